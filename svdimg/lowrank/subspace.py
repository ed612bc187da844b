"""Principal components: the SVD of samples less their mean."""

from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array
from svdimg.lowrank.rules import RankRule
from svdimg.lowrank.svd import Factors, decompose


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
        scores: Array = self.factors.left * self.factors.singular_values
        return scores


def principal_components(samples: Array, rule: RankRule) -> Subspace:
    """`samples` is (N, p), with N at least 2."""
    if samples.dtype.kind == "f":
        # Measured from the first sample, so that equal samples leave exactly nothing.
        mean = samples[0] + (samples - samples[0]).mean(axis=0, dtype=np.float64)
    else:
        mean = samples.mean(axis=0, dtype=np.float64)
    return Subspace(mean, decompose(samples, rule, mean))
