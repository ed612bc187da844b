"""How far from face space faces lie that had no part in making it."""

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.lowrank.rules import Spectrum

FOLDS = 10


def left_out_distances(scores: Array, spectrum: Spectrum, rank: int) -> Array:
    """Of each training face from the first `rank` eigenfaces of the faces outside its tenth.

    The tenths are consecutive, so they are mostly whole people. The `scores` (N, r) say all that is
    needed if the model kept every component. What it dropped is taken to be as large in each face,
    and to have nothing in common between faces.
    """
    count, kept = scores.shape
    squares = spectrum.singular_values.astype(float) ** 2
    own = (squares[kept:].sum() + spectrum.remainder) / max(count - 1 - kept, 1)
    shared = scores * np.sqrt(np.maximum(1 - own / squares[:kept], 0))
    total, scatter = shared.sum(axis=0), shared.T @ shared
    distances = []
    for fold in spans(count, count // FOLDS):
        held, others = shared[fold], count - len(shared[fold])
        mean = (total - held.sum(axis=0)) / others
        energies, axes = np.linalg.eigh(scatter - held.T @ held - others * np.outer(mean, mean))
        energies, axes = energies[::-1][: min(rank, others - 1)], axes[:, ::-1]
        # An eigenface also follows what is each face's own, which is of no use to another.
        useful = energies.clip(0) / (energies.clip(0) + own + 1e-9 * squares[0])
        explained = ((held - mean) @ axes[:, : len(energies)]) ** 2 @ useful
        distances.append(np.sum((held - mean) ** 2, axis=1) + own * (1 + 1 / others) - explained)
    result: Array = np.sqrt(np.concatenate(distances).clip(0))
    return result
