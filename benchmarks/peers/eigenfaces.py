"""The usual script: eigenfaces.py FOLDER OUTPUT numpy|sklearn RANK."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

folder, output, library, rank = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])
paths = sorted(folder.rglob("*.png"))
faces = np.array([np.asarray(Image.open(path).convert("L")) for path in paths], dtype=float)
shape, samples = faces.shape[1:], faces.reshape(len(faces), -1)
mean = samples.mean(axis=0)
if library == "sklearn":
    from sklearn.decomposition import PCA

    pca = PCA(rank, random_state=0)
    scores = pca.fit_transform(samples)
    values, components = pca.singular_values_, pca.components_
else:
    u, values, vt = np.linalg.svd(samples - mean, full_matrices=False)
    scores, components = u[:, :rank] * values[:rank], vt[:rank]

output.mkdir(exist_ok=True)
np.savez(output / "model.npz", mean=mean, eigenfaces=components, singular_values=values)
np.savetxt(output / "scores.csv", scores, "%.8g", ",")
Image.fromarray(mean.reshape(shape).astype(np.uint8)).save(output / "mean.png")
rebuilt = [mean + scores[0, :r] @ components[:r] for r in (1, 2, 5, 10, 20, 50, 100, rank)]
for name, pictures, rows in (("eigenfaces", components[:24], 3), ("reconstruction", rebuilt, 2)):
    figure = Figure((13, 7))
    for axes, picture in zip(
        figure.subplots(rows, len(pictures) // rows).flat, pictures, strict=True
    ):
        axes.imshow(picture.reshape(shape), "gray")
        axes.set_axis_off()
    figure.savefig(output / f"{name}.png", dpi=150)
figure = Figure((12, 5.6))
left, right = figure.subplots(1, 2)
left.semilogy(values)
right.plot(np.cumsum(values**2) / np.sum(values**2))
figure.savefig(output / "spectrum.png", dpi=150)
