"""Moves a rough square onto the face in it, and says whether it is one.

Each step is a linear map from what the square shows to how it should move (Xiong and De la Torre,
2013). benchmarks/training/fit_finder.py fits the tables.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.detect.photo import Photo, composed
from svdimg.faces.features import brighten_shadows, contrast_pixels, orientation_maps
from svdimg.image.filters import blurred

SEEN = (40, 40)
# The descriptions ignore contrast, so they can see a face in a wall's noise. A true one has more.
_MIN_CONTRAST = 0.06


@cache
def tables() -> dict[str, Array]:
    with files(__package__).joinpath("finder.npz").open("rb") as file, np.load(file) as archive:
        return {name: values.astype(np.float32) for name, values in archive.items()}


def described(views: Array) -> Array:
    """A row for each of `views` (N, *SEEN). It ends in 1, which stands for a map's offset."""
    bright = brighten_shadows(views)
    parts = orientation_maps(bright), contrast_pixels(blurred(bright, 0.8, 2))
    return np.hstack([*parts, np.ones((len(views), 1), np.float32)])


def moved(squares: Array, moves: Array) -> Array:
    """`moves` (N, 4) are the logarithm of the scale, the turn, and the shift along and down."""
    turns, shifts = np.ascontiguousarray(moves, float).view(complex).T
    return composed(squares, np.stack([np.exp(turns), shifts], axis=1))


def settled(photo: Photo, squares: Array, steps: Array) -> Array:
    for step in steps:
        squares = moved(squares, described(photo.views(squares, SEEN)) @ step)
    return squares


def sureness(views: Array) -> Array:
    """The log-odds that each of `views`, of a settled square, is a face."""
    hidden = np.maximum(described(views) @ tables()["hidden"], 0)
    is_flat = views.std(axis=(1, 2)) <= _MIN_CONTRAST * views.mean(axis=(1, 2))
    return np.where(is_flat, -np.inf, hidden @ tables()["output"] + tables()["offset"])
