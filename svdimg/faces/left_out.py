"""How far from face space faces lie that had no part in making it."""

import numpy as np

from svdimg._shared.arrays import Array, sample_of, spans
from svdimg.linalg.rules import Spectrum

FOLDS, MAX_OF_A_FOLD = 10, 100


def left_out_distances(scores: Array, spectrum: Spectrum) -> Array:
    """(faces, r): of training faces from the first 1 to r eigenfaces of those outside their tenth.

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
        # N faces span N - 1 directions, and those also follow what is each face's own.
        energies = energies[::-1].clip(0) * (np.arange(kept) < others - 1)
        useful = energies / (energies + own + 1e-9 * squares[0])
        centred = sample_of(held, MAX_OF_A_FOLD) - mean
        explained = np.cumsum((centred @ axes[:, ::-1]) ** 2 * useful, axis=1)
        lengths = np.sum(centred**2, axis=1, keepdims=True) + own * (1 + 1 / others)
        distances.append(lengths - explained)
    result: Array = np.sqrt(np.concatenate(distances).clip(0))
    return result
