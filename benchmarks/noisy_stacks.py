"""Measures `denoise` on movies and cubes, beside DIPY's MP-PCA: noisy_stacks.py STACKS KODAK.

STACKS is a folder of samson.tif, moffett.tif and water.tif, to which noise is added. The other
stacks are made up, some from the photos in KODAK.
"""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import tifffile
from dipy.denoise.localpca import mppca
from measure import heading, images_in, row, timed
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import svdimg

PATCH_RADII = (2, 5)  # of MP-PCA: its default, and one that does better on most of these
NOISE_SHARE = 0.02  # of a cube's range
SIDE = 80

Case = tuple[str, np.ndarray, np.ndarray]  # a name, the noisy frames and the true ones


def flashing_cells(rng: np.random.Generator, frames: int, cells: int) -> np.ndarray:
    """Return the light (frames, SIDE, SIDE) of cells that flash and fade, each with a peak of 1."""
    shapes = np.zeros((cells, SIDE, SIDE))
    shapes[np.arange(cells), *rng.integers(4, SIDE - 4, (2, cells))] = 1
    shapes = gaussian_filter(shapes, (0, 2.5, 2.5))
    traces = lfilter([1], [1, -0.92], rng.random((frames, cells)) < 0.015, axis=0)
    return np.tensordot(traces * rng.uniform(0.1, 1, cells), shapes / shapes.max(), 1)


def made_up_cases(photos: list[np.ndarray], rng: np.random.Generator) -> Iterator[Case]:
    """Yield movies and a cube whose noise follows the light, or differs by frame."""
    scene = photos[0][:SIDE, :SIDE].astype(float)
    light = 10 + scene / 10 + 30 * flashing_cells(rng, 240, 40)
    yield "Cells, in photon noise", rng.poisson(light).astype("u2"), light
    light = 0.1 + 0.6 * flashing_cells(rng, 240, 6)
    yield "A tenth of a photon a pixel", rng.poisson(light).astype("u2"), light
    fading = np.geomspace(1, 0.1, 150)[:, None, None]
    light = (100 + 2 * scene + 300 * flashing_cells(rng, 150, 8)) * fading
    yield "A bleaching sample", rng.poisson(light).astype("u2"), light
    shares = np.array([photo[:SIDE, :SIDE] + 10.0 for photo in photos[1:6]])
    spectra = 4000 * gaussian_filter1d(rng.random((120, 5)), 3, axis=0)
    cube = np.tensordot(spectra, shares / shares.sum(axis=0), 1)
    levels = np.where(rng.random(120) < 0.05, 250, 20)[:, None, None]
    yield "A cube with bad bands", cube + levels * rng.normal(size=cube.shape), cube


def real_cases(folder: Path, rng: np.random.Generator) -> Iterator[Case]:
    """Yield the real stacks in `folder`, cut to 128 pixels a side, with white noise added."""
    for name, sigma in (("samson", None), ("moffett", None), ("water", 5)):
        clean = tifffile.imread(folder / f"{name}.tif")[:, :128, :128].astype(np.float32)
        noise = rng.standard_normal(clean.shape, np.float32) * (
            sigma or NOISE_SHARE * np.ptp(clean)
        )
        yield name.capitalize(), clean + noise, clean


def denoise_dipy(frames: np.ndarray, radius: int) -> np.ndarray:
    """Denoise `frames` by MP-PCA, as one slice of a volume, with square patches of `radius`."""
    volume = np.moveaxis(frames, 0, -1)[:, :, None].astype(np.float32)
    # Its many small LAPACK calls take several times as long with more threads.
    with threadpool_limits(1):
        clean = mppca(volume, patch_radius=np.array([radius, radius, 0]), suppress_warning=True)
    return np.moveaxis(clean[:, :, 0], -1, 0)


def rms_text(frames: np.ndarray, truth: np.ndarray) -> str:
    """Return the RMS error of `frames`, to three digits."""
    return f"{np.sqrt(np.mean((frames - truth) ** 2)):#.3g}"


def main(stacks: Path, kodak: Path) -> None:
    """Print each method's error on each stack, and how much longer MP-PCA takes."""
    rng = np.random.default_rng(0)
    photos = [svdimg.read_image(path, gray=True)[::4, ::4] for path in images_in(kodak)[9:15]]
    peers = [f"`mppca`, radius {radius}" for radius in PATCH_RADII]
    heading("RMS error", "Input", "`denoise`", "`stack`", *peers)
    for name, frames, truth in (*made_up_cases(photos, rng), *real_cases(stacks, rng)):
        seconds, result = timed(partial(svdimg.denoise, frames))
        cells = [
            rms_text(frames, truth),
            f"{rms_text(result.pixels, truth)} in {seconds:.1f} s",
            rms_text(svdimg.stack(frames).frames, truth),
        ]
        for radius in PATCH_RADII:
            peer_seconds, clean = timed(partial(denoise_dipy, frames, radius), repeats=1)
            cells.append(f"{rms_text(clean, truth)}, {peer_seconds / seconds:.0f}x as long")
        row(name, *cells)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
