"""Loads the fitted constants of the patch layout, which benchmarks/training made.

All but `quality.npz` are part of the format. Those of the perceptual style are named `eye-*.npz`.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from svdimg._shared.arrays import Array


@cache
def load_table(name: str) -> dict[str, Array]:
    """Return the arrays in this package's `name.npz`, which all callers share."""
    with files(__package__).joinpath(f"{name}.npz").open("rb") as file, np.load(file) as archive:
        return dict(archive)
