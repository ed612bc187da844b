"""Rotates modes among themselves, so that they have fewer large coefficients.

The SVD packs the most energy into the fewest modes, but it spreads a local thing, such as one cell
or one shadow, over many. Any rotation of the modes spans the same frames. This finds one whose
coefficients are sparse, and so cheap to code, much as independent component analysis does.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array

# In steps. The bits of a coefficient c are taken to be log(1 + (c / knee)^2).
_KNEE = 0.45
# A column's chance of being sampled grows with its largest squared coefficient, in squared steps.
# It is 0 up to the first of these, and stops growing at about the second.
_SAMPLED_SQUARES = (0.8, 100)
_OVERRELAXATION = 2
_MOMENTUM = 0.8


@dataclass(frozen=True)
class RotationEffort:
    """How many leading modes are rotated, on how many sampled columns, in how many iterations."""

    modes: int
    columns: int
    iterations: int


def systematic_sample(scores: Array, count: int) -> tuple[Array, Array]:
    """Draw `count` times with chances in proportion to `scores`, which must not all be 0.

    Return the indices that were drawn, and for each how many of all the items it stands for.
    """
    expected_draws = scores * (count / scores.sum(dtype=np.float64))
    ends = np.cumsum(expected_draws, dtype=np.float64)
    draws = np.searchsorted(ends, (np.arange(count) + 0.5) * (ends[-1] / count))
    indices, repeats = np.unique(draws, return_counts=True)
    return indices, repeats / expected_draws[indices]


def sparse_rotation(modes: Array, weights: Array, effort: RotationEffort) -> tuple[Array, Array]:
    """Return the rotation (k, k) that makes `modes` (k, columns), in steps, cheapest to code.

    Each column stands for its `weights` of them. The second result (k, k) says for each pair of
    modes how fast their cost rises with the square of an error in the angle between them.
    """
    identity = np.eye(len(modes))
    low, high = _SAMPLED_SQUARES
    # The first mode is large everywhere, so it does not tell which columns matter.
    largest = np.square(modes[1:]).max(axis=0, initial=0)
    scores = np.sqrt((largest - low).clip(0, high)) * weights
    if not scores.any():  # all would round to zero, so no rotation can save bits
        return identity, np.zeros_like(identity)
    columns, repeats = systematic_sample(scores, effort.columns)
    weights = (weights[columns] * repeats).astype(np.float32)
    sample = modes.take(columns, axis=1)

    rotation = identity
    angles = np.zeros_like(identity)
    for _ in range(effort.iterations):
        # Reweighted least squares gives each pair of modes its own Newton step.
        squares = np.square(sample)
        slopes = weights / (_KNEE**2 + squares)
        gradients = (slopes * sample) @ sample.T
        one_way = slopes @ squares.T
        curvatures = one_way + one_way.T + np.finfo(np.float32).tiny
        angles = _MOMENTUM * angles - _OVERRELAXATION * (gradients - gradients.T) / curvatures
        turn = np.linalg.solve(identity - angles / 2, identity + angles / 2)  # Cayley's transform
        sample = turn.astype(np.float32) @ sample
        rotation = turn @ rotation
    return rotation, curvatures
