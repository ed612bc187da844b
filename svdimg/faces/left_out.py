"""Cross-validates the distance from face space: how far do faces lie that were not trained on?

Each tenth of the training faces is left out in turn, and projected onto the eigenfaces of the
others. The tenths are consecutive, so they are mostly whole people. No pixels are needed: if the
model kept every component, the training scores give the exact answer. What it dropped is modelled
as a residual that is as large in each face, and uncorrelated between faces.
"""

import numpy as np

from svdimg._shared.arrays import Array, sample_of, spans
from svdimg.linalg.rules import Spectrum

FOLDS = 10
MAX_FACES_PER_FOLD = 100  # that are projected, which is plenty for a median
_RELATIVE_EPSILON = 1e-9


def cross_validated_distances(scores: Array, spectrum: Spectrum) -> Array:
    """Return the distances (faces, r) of left-out faces from face space at ranks 1 to r.

    `scores` (N, r) and `spectrum` are those of the model of all N faces. Each tenth of the faces is
    projected onto the principal components of the others' scores. What the model dropped counts as
    a residual that is as large in each face, and uncorrelated between faces.
    """
    face_count, rank = scores.shape
    energies = spectrum.singular_values.astype(float) ** 2
    dropped_energy = energies[rank:].sum() + spectrum.remainder
    residual_energy = dropped_energy / max(face_count - 1 - rank, 1)  # of one face
    # The kept components hold their share of the residual too, which is taken out here.
    signal = scores * np.sqrt(np.maximum(1 - residual_energy / energies[:rank], 0))
    total = signal.sum(axis=0)
    gram = signal.T @ signal

    squared_distances = []
    for fold in spans(face_count, face_count // FOLDS):
        left_out = signal[fold]
        train_count = face_count - len(left_out)
        mean = (total - left_out.sum(axis=0)) / train_count
        # The (r, r) scatter of the other faces about their own mean, by subtracting from the sums.
        scatter = gram - left_out.T @ left_out - train_count * np.outer(mean, mean)
        eigenvalues, eigenvectors = np.linalg.eigh(scatter)
        eigenvalues = eigenvalues[::-1].clip(0)
        eigenvalues[train_count - 1 :] = 0  # N faces span only N - 1 directions
        # A component also follows the training faces' residuals, which explain no other face.
        signal_shares = eigenvalues / (
            eigenvalues + residual_energy + _RELATIVE_EPSILON * energies[0]
        )

        centred = sample_of(left_out, MAX_FACES_PER_FOLD) - mean
        explained = np.cumsum((centred @ eigenvectors[:, ::-1]) ** 2 * signal_shares, axis=1)
        squared_norms = np.sum(centred**2, axis=1, keepdims=True)
        # Add the face's own residual, and that of the mean which was subtracted from it.
        squared_norms += residual_energy * (1 + 1 / train_count)
        squared_distances.append(squared_norms - explained)
    return np.asarray(np.sqrt(np.concatenate(squared_distances).clip(0)))
