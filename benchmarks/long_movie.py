"""Measures the memory of a movie that is not read whole: long_movie.py [GIGABYTES], by default 4.

The movie is made up: 30 cells that flash, under photon noise. It needs four times that much disk.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile
from measure import SVDIMG, cost_of, heading, row
from scipy.ndimage import gaussian_filter

SIDE = 512
CELLS = 30
BACKGROUND = 300  # photons a pixel
DECAY = 0.95  # of a cell's light, from one frame to the next
FLASH_CHANCE = 0.01


def frames(count: int) -> Iterator[np.ndarray]:
    """Yield `count` frames of 16 bits."""
    rng = np.random.default_rng(0)
    cells = np.zeros((CELLS, SIDE, SIDE), np.float32)
    cells[np.arange(CELLS), *rng.integers(SIDE, size=(2, CELLS))] = 100 * BACKGROUND
    cells = gaussian_filter(cells, (0, 5, 5))
    light = np.zeros(CELLS, np.float32)
    for _ in range(count):
        light = DECAY * light + (rng.random(CELLS) < FLASH_CHANCE)
        mean = BACKGROUND + np.tensordot(light, cells, 1)
        noise = np.sqrt(mean) * rng.standard_normal(mean.shape, np.float32)
        yield (mean + noise).astype(np.uint16)


def main(gigabytes: float, scratch: Path) -> None:
    """Print the cost of compressing the movie, decoding all or a part, and denoising it."""
    count = round(gigabytes * 1e9 / (2 * SIDE**2))
    movie = scratch / "movie.tif"
    stored = scratch / "movie.svd"
    tifffile.imwrite(movie, frames(count), shape=(count, SIDE, SIDE), dtype="u2", bigtiff=True)
    jobs = {
        "`compress`": ["compress", movie, "-o", stored],
        "`decompress`": ["decompress", stored, "-o", scratch / "back.tif"],
        "`--frames 101-200`": [
            "decompress",
            stored,
            "--frames",
            "101-200",
            "-o",
            scratch / "a.npy",
        ],
        "`denoise`": ["denoise", movie, "-fo", scratch / "back.tif"],
    }
    heading(f"{count:,} frames of {SIDE}x{SIDE}", "Cost", "Output, MB")
    for name, arguments in jobs.items():
        cost = cost_of([*SVDIMG, *arguments, "-q"])
        row(name, str(cost), f"{arguments[-1].stat().st_size / 1e6:,.0f}")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(float(sys.argv[1]) if sys.argv[1:] else 4, Path(folder))
