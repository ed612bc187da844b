"""Loads the fitted constants of the patch layout, which benchmarks/training made.

All but `quality.npz` are part of the format. Those of the perceptual style are named `eye-*.npz`.
"""

from functools import cache
from pathlib import Path

import numpy as np

from svdimg._shared.arrays import Array


@cache
def load_table(name: str) -> dict[str, Array]:
    """Return the arrays in this package's `name.npz`, which all callers share."""
    with np.load(Path(__file__).with_name(f"{name}.npz")) as archive:
        return dict(archive)
