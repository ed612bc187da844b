"""Principal component analysis of a matrix of samples: the SVD of its rows minus their mean.

It serves faces and frames. tables/pca.py adds the scalings and the names that a table needs.
"""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, Rows, spans
from svdimg.linalg.blocks import BLOCK_VALUES
from svdimg.linalg.factors import Factors
from svdimg.linalg.rules import RankRule
from svdimg.linalg.svd import decompose


@dataclass(frozen=True, eq=False)
class Subspace:
    """The PCA of N samples of p values: their `mean` (p,), and the `factors` of the centred rows.

    The samples are approximately `mean + scores @ components`.
    """

    mean: Array
    factors: Factors

    @property
    def components(self) -> Array:
        """Return the principal axes as orthonormal rows, (rank, p)."""
        return self.factors.right

    @property
    def scores(self) -> Array:
        """Return each sample's coordinates along the components, (N, rank)."""
        left = self.factors.left
        scores: Array = left * self.factors.singular_values.astype(left.dtype)
        return scores


def mean_of(samples: Rows) -> Array:
    """Return the mean of `samples` (N, ...) over the first axis as float64, reading in blocks."""
    blocks = spans(len(samples), BLOCK_VALUES // math.prod(samples.shape[1:]))
    if samples.dtype.itemsize < 8:
        total = sum(samples[rows].sum(axis=0, dtype=np.float64) for rows in blocks)
        return np.asarray(total / len(samples))
    # Sums of 64-bit values round. Summing differences from the first sample makes the mean of a
    # constant column exact, so that centring leaves zeros and no false component.
    first = samples[:1][0].astype(np.float64)
    total = sum((samples[rows] - first).sum(axis=0) for rows in blocks)
    return np.asarray(first + total / len(samples))


def principal_components(samples: Rows, rule: RankRule) -> Subspace:
    """Return the mean of `samples` (N, p), with N at least 2, and the components `rule` keeps."""
    mean = mean_of(samples)
    return Subspace(mean, decompose(samples, rule, mean))
