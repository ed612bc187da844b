"""The exact rank-r picture of an image, and what can be said of it before it is made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.dtypes import is_display_type, type_range
from svdimg.image.matrix import image_matrix
from svdimg.image.metrics import decibels
from svdimg.image.picture import Picture
from svdimg.linalg.rules import RankRule
from svdimg.linalg.svd import Solution, solve
from svdimg.truncation.approximate import Approximation

_SAMPLED_COLUMNS = 128
_MIN_ERROR = 0.75  # squared; below it, rounding counts for too much
# Where clipping leaves less than this share of the error, a sample does not tell it well enough.
_MIN_UNCLIPPED = 0.95
# The sample is filtered softly, and loses less to clipping than the picture does: by this power.
_SHARPER = 1.2


Truncation = Approximation  # TEMPORARY


@dataclass(frozen=True, eq=False)
class Cut:
    """Where a rule cuts a picture's spectrum. The `exact` picture is made when it is asked for."""

    original: Picture
    matrix: Array
    solution: Solution

    @classmethod
    def of(cls, original: Picture, rule: RankRule) -> "Cut":
        matrix = image_matrix(original.planes)
        return cls(original, matrix, solve(matrix, rule, care="fast"))

    @cached_property
    def exact(self) -> Approximation:
        return Approximation.from_factors(self.original, self.solution.factors())

    @cached_property
    def foreseen_psnr(self) -> float | None:
        """`exact`'s, to within about 0.1 dB, if it can be told more cheaply than by making that.

        The spectrum gives the error. A few columns show what clipping and rounding do to it.
        """
        original, solution = self.original, self.solution
        left_over = solution.spectrum.singular_values[solution.rank :]
        error = float(left_over @ left_over) / original.planes.size
        is_plain = original.unseen is None and is_display_type(original.dtype)
        if not (solution.left_out and is_plain and error > _MIN_ERROR):
            return None
        some = np.random.default_rng(0).permutation(self.matrix.shape[1])[:_SAMPLED_COLUMNS]
        columns = self.matrix[:, some].astype(np.float64)
        errors = solution.left_out(columns)
        sampled = float(np.mean(errors**2))
        errors = columns - (columns - errors).clip(*type_range(original.dtype))
        clipped = float(np.mean(errors**2))
        if not error / 2 < sampled < 2 * error or clipped < _MIN_UNCLIPPED * sampled:
            return None
        rounding = float(np.mean(np.rint(errors) ** 2)) - clipped
        return decibels(error * (clipped / sampled) ** _SHARPER + rounding, original.peak)
