"""A rank-r approximation whose rank, and often whose PSNR, are known before it is computed."""

from __future__ import annotations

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
# Below this mean squared error, rounding counts for too much.
_MIN_ERROR = 0.75
# A sample whose error is further than this factor from the spectrum's is not representative.
_MAX_SAMPLE_BIAS = 2
# Where clipping leaves less than this share of the error, a sample does not tell it well enough.
_MIN_UNCLIPPED_SHARE = 0.95
# The sample is filtered softly, and loses less to clipping than the picture does: by this power.
_CLIPPING_EXPONENT = 1.2


@dataclass(frozen=True, eq=False)
class LazyApproximation:
    """The picture `original`, its image `matrix`, and that matrix's `solution` for a rank rule.

    The singular vectors and the rank-r picture cost as much again as the spectrum. Compressing to
    patches needs only their PSNR, so they are not computed until `exact` is used.
    """

    original: Picture
    matrix: Array
    solution: Solution

    @classmethod
    def for_rule(cls, original: Picture, rule: RankRule) -> LazyApproximation:
        """Find the spectrum of `original`, and the rank that `rule` keeps of it."""
        matrix = image_matrix(original.planes)
        return cls(original, matrix, solve(matrix, rule, solver="randomized"))

    @cached_property
    def exact(self) -> Approximation:
        """Compute the singular vectors and the rank-r picture."""
        return Approximation.from_factors(self.original, self.solution.factors())

    @property
    def psnr(self) -> float:
        """Return the predicted PSNR where there is one, and otherwise that of `exact`."""
        return self.predicted_psnr or self.exact.psnr

    @cached_property
    def predicted_psnr(self) -> float | None:
        """Predict the PSNR of `exact` to about 0.1 dB, or return None if there is no cheap way.

        The discarded singular values give the error before clipping and rounding. A sample of
        the matrix's columns shows what those two do to it.
        """
        original = self.original
        residual_of = self.solution.residual_of
        # The prediction needs a solver that can estimate residuals, and pixels of 8 or 16 bits.
        if residual_of is None or not is_display_type(original.dtype):
            return None
        discarded = self.solution.spectrum.singular_values[self.solution.rank :]
        error = float(discarded @ discarded) / original.planes.size
        # The PSNR leaves out missing and transparent pixels, which the spectrum does not. And in a
        # very small error, rounding counts for too much.
        if original.unseen is not None or error <= _MIN_ERROR:
            return None

        sample = np.random.default_rng(0).permutation(self.matrix.shape[1])[:_SAMPLED_COLUMNS]
        columns = self.matrix[:, sample].astype(np.float64)
        residual = residual_of(columns)
        sample_error = float(np.mean(residual**2))
        # A sample whose error is far from the whole matrix's is not representative.
        if not error / _MAX_SAMPLE_BIAS < sample_error < _MAX_SAMPLE_BIAS * error:
            return None
        clipped_residual = columns - (columns - residual).clip(*type_range(original.dtype))
        clipped_error = float(np.mean(clipped_residual**2))
        # Where clipping removes much of the error, a sample does not tell well enough how much.
        if clipped_error < _MIN_UNCLIPPED_SHARE * sample_error:
            return None

        # The exponent makes up for the estimated residual, which is clipped less than the true one.
        unclipped_share = (clipped_error / sample_error) ** _CLIPPING_EXPONENT
        rounding_error = float(np.mean(np.rint(clipped_residual) ** 2)) - clipped_error
        return decibels(error * unclipped_share + rounding_error, original.peak)
