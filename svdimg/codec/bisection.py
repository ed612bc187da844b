"""Bisection on the quantisation step, for the encoders of all the lossy layouts."""

import math
from collections.abc import Callable


def bisect_step(
    is_fine_enough: Callable[[float], bool], finest: float, coarsest: float, iterations: int
) -> tuple[float, float]:
    """Return the two steps that bracket the coarsest one that is fine enough.

    Steps span many octaves, so the interval is halved at its geometric mean. Of the result
    `(fine, coarse)`, `fine` passed the test and `coarse` failed it, unless one of them is still
    the limit that was given, which is never tested.
    """
    fine = finest
    coarse = coarsest
    for _ in range(iterations):
        step = math.sqrt(fine * coarse)
        if is_fine_enough(step):
            fine = step
        else:
            coarse = step
    return fine, coarse
