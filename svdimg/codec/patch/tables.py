"""The fitted constants that are part of the format. benchmarks/training made them."""

from functools import cache
from importlib.resources import files

import numpy as np

from svdimg._shared.arrays import Array


@cache
def tables(name: str) -> dict[str, Array]:
    with files(__package__).joinpath(f"{name}.npz").open("rb") as file, np.load(file) as archive:
        return dict(archive)
