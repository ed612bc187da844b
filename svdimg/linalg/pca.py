"""Principal components: the SVD of samples less their mean."""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, Rows, spans
from svdimg.linalg.blocks import BLOCK_VALUES
from svdimg.linalg.rules import RankRule
from svdimg.linalg.svd import Factors, decompose


@dataclass(frozen=True, eq=False)
class Subspace:
    """The `mean` sample (p) and the `factors` of the N samples less that mean."""

    mean: Array
    factors: Factors

    @property
    def components(self) -> Array:
        """Orthonormal rows (r, p)."""
        return self.factors.right

    @property
    def scores(self) -> Array:
        """Each sample's coordinates (N, r)."""
        scores: Array = self.factors.left * self.factors.singular_values.astype(
            self.factors.left.dtype
        )
        return scores


def mean_of(samples: Rows) -> Array:
    parts = spans(len(samples), BLOCK_VALUES // math.prod(samples.shape[1:]))
    if samples.dtype.itemsize < 8:
        return np.asarray(
            sum(samples[p].sum(axis=0, dtype=np.float64) for p in parts) / len(samples)
        )
    # Measured from the first sample, so that a constant column leaves exactly nothing.
    first = samples[:1][0].astype(np.float64)
    return np.asarray(first + sum((samples[p] - first).sum(axis=0) for p in parts) / len(samples))


def principal_components(samples: Rows, rule: RankRule) -> Subspace:
    """`samples` is (N, p), with N at least 2."""
    mean = mean_of(samples)
    return Subspace(mean, decompose(samples, rule, mean))
