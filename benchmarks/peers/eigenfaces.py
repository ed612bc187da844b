"""A plain script that does the job of `svdimg eigenfaces`.

Usage: eigenfaces.py FOLDER OUTPUT numpy|sklearn RANK
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

DPI = 150
EIGENFACES_DRAWN = 24
RANKS_DRAWN = (1, 2, 5, 10, 20, 50, 100)  # and the full rank


def save_grid(pictures: np.ndarray, row_count: int, path: Path) -> None:
    """Save a figure of the gray `pictures` (N, H, W), in so many rows."""
    figure = Figure((13, 7))
    grid = figure.subplots(row_count, len(pictures) // row_count)
    for axes, picture in zip(grid.flat, pictures, strict=True):
        axes.imshow(picture, "gray")
        axes.set_axis_off()
    figure.savefig(path, dpi=DPI)


def save_spectrum(singular_values: np.ndarray, path: Path) -> None:
    """Save a figure of the `singular_values`, and of their cumulative share of the variance."""
    figure = Figure((12, 5.6))
    left, right = figure.subplots(1, 2)
    left.semilogy(singular_values)
    right.plot(np.cumsum(singular_values**2) / np.sum(singular_values**2))
    figure.savefig(path, dpi=DPI)


def main(folder: Path, output: Path, library: str, rank: int) -> None:
    """Fit `rank` eigenfaces to the PNG files in `folder`, and write a model and its figures."""
    paths = sorted(folder.rglob("*.png"))
    faces = np.array([np.asarray(Image.open(path).convert("L")) for path in paths], dtype=float)
    shape = faces.shape[1:]
    samples = faces.reshape(len(faces), -1)
    mean = samples.mean(axis=0)
    if library == "sklearn":
        from sklearn.decomposition import PCA  # here, so that numpy's time does not include it

        pca = PCA(rank, random_state=0)
        scores = pca.fit_transform(samples)
        values = pca.singular_values_
        components = pca.components_
    else:
        u, values, vt = np.linalg.svd(samples - mean, full_matrices=False)
        scores = u[:, :rank] * values[:rank]
        components = vt[:rank]

    output.mkdir(exist_ok=True)
    np.savez(output / "model.npz", mean=mean, eigenfaces=components, singular_values=values)
    np.savetxt(output / "scores.csv", scores, fmt="%.8g", delimiter=",")
    Image.fromarray(mean.reshape(shape).astype(np.uint8)).save(output / "mean.png")
    save_grid(components[:EIGENFACES_DRAWN].reshape(-1, *shape), 3, output / "eigenfaces.png")
    rebuilt = np.array([mean + scores[0, :r] @ components[:r] for r in (*RANKS_DRAWN, rank)])
    save_grid(rebuilt.reshape(-1, *shape), 2, output / "reconstruction.png")
    save_spectrum(values, output / "spectrum.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
