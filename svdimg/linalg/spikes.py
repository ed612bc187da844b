"""The spiked model: what the SVD of a noisy matrix says about the low-rank signal in it.

In white noise of variance 1, a term of the signal shows only above the edge of the Marchenko-Pastur
law. Its singular value is then too large by a known amount, and each of its singular vectors is the
true one plus a known share of noise (Benaych-Georges and Nadakuditi, 2012). Correcting for both
gives the optimal shrinkage of Gavish and Donoho (2017).

`matrices` is a batch (N, m, n). `aspect` is their shorter side divided by their longer side.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array

# The largest singular value of noise scatters about the edge, by the Tracy-Widom law. A term counts
# as signal from this many of that law's units above it.
_TRACY_WIDOM_MARGIN = 0.75


@dataclass(frozen=True, eq=False)
class NoisyVectors:
    """Singular vectors (terms, length), each of which is a true unit vector plus white noise."""

    values: Array
    sigma: Array  # (terms, 1): the standard deviation of the noise in each entry


@dataclass(frozen=True, eq=False)
class Spikes:
    """The terms that stand above the noise in a batch of matrices, in the order of the matrices."""

    is_signal: Array  # (N, highest rank): each matrix's row has one True for each of its terms
    strengths: Array  # (terms): the singular values that they would have without noise
    left: NoisyVectors
    right: NoisyVectors

    def matrices(self, left: Array, right: Array) -> Array:
        """Return the batch (N, m, n) that these terms add up to, given their clean vectors."""
        lefts = np.zeros((*self.is_signal.shape, left.shape[1]))
        rights = np.zeros((*self.is_signal.shape, right.shape[1]))
        lefts[self.is_signal] = left * self.strengths[:, None]
        rights[self.is_signal] = right
        return np.asarray(lefts.mT @ rights)


def squared_singular_values(matrices: Array) -> Array:
    """Return the squares of the singular values of each of `matrices`, smallest first."""
    wide = matrices if matrices.shape[1] <= matrices.shape[2] else matrices.mT
    return np.linalg.eigvalsh(wide @ wide.mT)


def _noisy_vectors(vectors: Array, noise_to_signal: Array) -> NoisyVectors:
    """Rescale unit `vectors` (terms, length) so that their signal has a norm of 1.

    `noise_to_signal` (terms) is the ratio of the two parts' squared norms in each vector.
    """
    ratio = noise_to_signal[:, None]
    return NoisyVectors(vectors * np.sqrt(1 + ratio), np.sqrt(ratio / vectors.shape[1]))


def find_spikes(matrices: Array) -> Spikes:
    """Return the signal's terms in float64 `matrices`, whose noise is white and of variance 1."""
    short, long = sorted(matrices.shape[1:])
    if matrices.shape[1] > short:
        turned = find_spikes(matrices.mT)
        return Spikes(turned.is_signal, turned.strengths, left=turned.right, right=turned.left)

    aspect = short / long
    edge = 1 + aspect**0.5
    edge *= 1 + _TRACY_WIDOM_MARGIN * (long * edge) ** (-2 / 3) * aspect ** (-1 / 6)
    eigenvalues, eigenvectors = np.linalg.eigh(matrices @ matrices.mT / long)
    is_signal = eigenvalues > edge**2
    largest = slice(short - is_signal.sum(axis=1).max(), short)
    is_signal = is_signal[:, largest]
    left = eigenvectors[..., largest].mT
    right = (left @ matrices)[is_signal]
    observed = eigenvalues[:, largest][is_signal]
    right /= np.sqrt(observed * long)[:, None]

    # A true square x is observed as (1 + x) (aspect + x) / x, which is solved here for x.
    excess = observed - aspect - 1
    true = (excess + np.sqrt(excess**2 - 4 * aspect)) / 2
    return Spikes(
        is_signal,
        strengths=np.sqrt(true * long),
        left=_noisy_vectors(left[is_signal], aspect * (1 + true) / (true**2 - aspect)),
        right=_noisy_vectors(right, (aspect + true) / (true**2 - aspect)),
    )
