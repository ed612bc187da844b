"""Scores faces against each person by ridge regression on their descriptors' principal components.

Each person has a linear function of the descriptors, which is fitted to be 1 on their own faces and
0 on all others. It thereby ignores whatever varies within a person, as Fisher's discriminant does.
A score is one person's function less the mean of the others', which cancels what all people share.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg._shared.threads import threaded_blas
from svdimg.faces.recognise.descriptors import KIND_WEIGHTS

NOBODY = -1  # the label of a training face that is none of the people's
# The penalty on the weights, as a share of a face's mean squared distance from the mean.
RIDGE = 0.02
# The components come from at most this many faces, so that the time is linear in the rest.
MAX_BASIS_FACES = 2000
# A component with less than this variance is rounding. A descriptor's length is about 1.
_MIN_EIGENVALUE = 1e-4
# With one of two people left out, no other's function is left to subtract. A score is then cut to
# this share, which is about what subtracting would leave.
_LONE_SCORE_SHARE = 0.55
_EPSILON = 1e-9


def _less_others(values: Array) -> Array:
    """Subtract from each of `values` (N, people) the mean of its row's others, passing over NaN."""
    other_counts = np.sum(~np.isnan(values), axis=1, keepdims=True) - 1
    if not other_counts.all():
        return values * _LONE_SCORE_SHARE
    return np.asarray(values - (np.nansum(values, axis=1, keepdims=True) - values) / other_counts)


@dataclass(frozen=True, eq=False)
class Classifier:
    """A linear function of the descriptors for each person."""

    mean: Array  # (length)
    weights: Array  # (people, length)
    labels: Array  # the person number of each enrolled face, sorted
    rank: int  # the most directions in which it compares faces

    def scores(self, descriptors: Sequence[Array]) -> Array:
        """Return each face's score for each person (N, people). A stranger's are near 0."""
        return np.asarray((np.hstack(descriptors) - self.mean) @ self.weights.T)


class Regression:
    """The principal components of a training set, on which classifiers of any rank are fitted.

    A descriptor is far longer than there are faces. So the components are found from the products
    of the faces with each other, and are kept as combinations of faces (Turk and Pentland, 1991).
    """

    def __init__(self, parts: Sequence[list[Array]], labels: Array) -> None:
        """Decompose the descriptors of all `parts`, whose people are `labels`.

        The first part is of the enrolled faces, and any other of made-up ones.
        """
        rows = np.block(list(parts))
        self._mean = rows.mean(axis=0)
        lengths = [kind.shape[1] for kind in parts[0]]
        self._gains = np.repeat(KIND_WEIGHTS, lengths).astype(np.float32)
        rows -= self._mean
        rows *= self._gains
        self._labels = labels
        self._enrolled = slice(len(parts[0][0]))
        self._targets = np.equal.outer(labels, range(labels.max() + 1)).astype(np.float32)
        ridge = RIDGE * float(np.vdot(rows, rows)) / len(rows)

        chosen = evenly(len(rows), MAX_BASIS_FACES)
        self._basis = rows if len(chosen) == len(rows) else rows[chosen]
        with threaded_blas(rows.size * len(chosen)):
            products = rows @ self._basis.T
            eigenvalues, vectors = np.linalg.eigh(products[chosen])
            kept = np.flatnonzero(eigenvalues > _MIN_EIGENVALUE)[::-1]
            # Each column combines the basis faces into one component, of length 1.
            self._combinations = vectors[:, kept] / np.sqrt(eigenvalues[kept])
            coordinates = (products @ self._combinations).astype(float)
            coordinates -= coordinates.mean(axis=0)
            scatter = coordinates.T @ coordinates + ridge * np.eye(len(kept))
            # This (components, N) takes any targets to the weights of the components.
            self._solver = np.linalg.solve(scatter, coordinates.T)
        self._coordinates = coordinates

    def _reduced(self, values: Array, rank: int) -> Array:
        """Return `values` (N, people) as they are in `rank` directions of face space.

        Those are the first principal components of the people's mean faces. There is one fewer of
        them than there are people, so a higher rank changes nothing.
        """
        if rank >= values.shape[1] - 1:
            return values
        means = (self._targets / self._targets.sum(axis=0)).T @ self._coordinates
        left = np.linalg.svd(means - means.mean(axis=0), full_matrices=False).U[:, :rank]
        # Each person's direction gets a length of 1, or those near the centre could never win.
        directions = left / (np.linalg.norm(left, axis=1, keepdims=True) + _EPSILON)
        return np.where(np.isnan(values), np.nan, np.nan_to_num(values) @ left @ directions.T)

    def fit(self, rank: int) -> Classifier:
        """Return the classifier that compares faces in up to `rank` directions."""
        component_weights = self._reduced(_less_others(self._solver @ self._targets), rank)
        face_weights = self._combinations @ component_weights.astype(np.float32)
        # A file holds half precision, and a saved gallery is to give the very same scores.
        weights = (face_weights.T @ self._basis * self._gains).astype(np.float16).astype(np.float32)
        labels = self._labels[self._enrolled]
        direction_count = min(self._targets.shape[1] - 1, len(self._solver))
        return Classifier(self._mean, weights, labels, min(rank, direction_count))

    def stranger_scores(self, rank: int) -> tuple[Array, Array]:
        """Return scores (N, people) by classifiers that were fitted without the faces they score.

        The first are of the enrolled faces, with each person left out in turn; that person's own
        score is NaN. The second are of the cohort's faces, with each of them left out in turn.
        """
        coordinates = self._coordinates
        solver = self._solver
        intercepts = self._targets.mean(axis=0)
        residuals = self._targets - intercepts - coordinates @ (solver @ self._targets)
        people = [np.flatnonzero(self._labels == person) for person in range(len(intercepts))]
        cohort = np.flatnonzero(self._labels == NOBODY)

        scores = np.empty_like(residuals)
        for rows in [*people, *cohort[:, np.newaxis]]:
            # Least squares needs no new fit to leave rows out: their block of the hat matrix turns
            # their residuals into those that they would have had.
            hat = coordinates[rows] @ solver[:, rows] + 1 / len(coordinates)
            scores[rows] = -np.linalg.solve(np.eye(len(rows)) - hat, residuals[rows]) - intercepts
        scores[self._targets > 0] = np.nan
        of_people = self._reduced(_less_others(scores[self._enrolled]), rank)
        return of_people, self._reduced(_less_others(scores[cohort]), rank)
