"""Compares faces with the nearest enrolled ones, in the principal components of their descriptors.

The textbook method takes the Euclidean distance there. A gallery of version 1 or 2 with the default
features takes the cosine, after damping the directions in which one person's faces vary.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.linalg.pca import principal_components
from svdimg.linalg.rules import Rank

# A person's score is their similarity less the mean of this many runners-up.
RUNNERS_UP = 5
_EPSILON = 1e-12
_BLOCK_FACES = 1024
PEOPLE_FOLDS = 5  # that are left out in turn, to play strangers
_ENOUGH_STRANGER_FACES = 120  # after which further folds would change little
_ENOUGH_STRANGERS = 10


@dataclass(frozen=True, eq=False)
class Embedding:
    """A linear map from one kind of descriptor to k dimensions, and the enrolled faces there."""

    mean: Array  # (length)
    components: Array  # (k, length), orthonormal
    gains: Array  # (k), below 1 along what varies within a person
    points: Array  # (enrolled faces * copies, k), after the gains

    def cosines(self, descriptors: Array) -> Array:
        """Return the cosine between each of `descriptors` (N, length) and each enrolled point."""
        centred = descriptors - self.mean
        scores = centred @ self.components.T
        # What lies outside the components counts in a face's norm, so that a stranger, who is
        # mostly outside, is like nobody. A small gallery depends on this.
        squared_norms = np.sum(centred**2, axis=1) - scores**2 @ (1 - self.gains**2)
        norms = np.outer(np.sqrt(np.abs(squared_norms)), np.linalg.norm(self.points, axis=1))
        return np.asarray((scores * self.gains) @ self.points.T / (norms + _EPSILON))

    def negative_distances(self, descriptors: Array) -> Array:
        """Return minus the distance from each of `descriptors` (N, length) to each enrolled point.

        The unit is the root mean square distance between two enrolled points.
        """
        scores = (descriptors - self.mean) @ self.components.T
        point_squares = np.sum(self.points**2, axis=1)
        score_squares = np.sum(scores**2, axis=1, keepdims=True)
        squared_distances = score_squares + point_squares - 2 * scores @ self.points.T
        # The points are centred, so the mean squared distance of two is twice their mean square.
        squared_unit = 2 * point_squares.mean() + _EPSILON
        return np.asarray(-np.sqrt(np.maximum(squared_distances, 0) / squared_unit))


@dataclass(frozen=True, eq=False)
class Matcher:
    """Scores faces against each enrolled person, with an embedding for each kind of descriptor."""

    embeddings: tuple[Embedding, ...]
    labels: Array  # the person number of each enrolled face, sorted
    is_textbook: bool

    @property
    def mean(self) -> Array:
        """Return the mean of each kind of descriptor, end to end."""
        return np.concatenate([embedding.mean for embedding in self.embeddings])

    @property
    def rank(self) -> int:
        """Return the number of components of the largest embedding."""
        return max(len(embedding.components) for embedding in self.embeddings)

    def similarities(self, descriptors: Sequence[Array]) -> Array:
        """Return the similarity (N, people) of each face to each person's nearest enrolled face.

        It is averaged over the kinds of `descriptors`.
        """
        compare = Embedding.negative_distances if self.is_textbook else Embedding.cosines
        # The points are sorted by person, with one for each face, or two with its mirror image.
        copies = len(self.embeddings[0].points) // len(self.labels)
        person_starts = copies * np.flatnonzero(np.diff(self.labels, prepend=-1))
        face_count = len(descriptors[0])
        total = np.zeros((face_count, len(person_starts)))
        for embedding, kind in zip(self.embeddings, descriptors, strict=True):
            for block in spans(face_count, _BLOCK_FACES):
                to_points = compare(embedding, kind[block])
                total[block] += np.maximum.reduceat(to_points, person_starts, axis=1)
        return total / len(self.embeddings)

    def scores(self, descriptors: Sequence[Array]) -> Array:
        """Return each face's similarities (N, people), less the mean of its runners-up's."""
        similarities = self.similarities(descriptors)
        runners_up = np.sort(similarities, axis=1)[:, -1 - RUNNERS_UP : -1]
        return np.asarray(similarities - runners_up.mean(axis=1, keepdims=True))


class Eigenspace:
    """The eigenfaces of a training set, on which the textbook's matchers are fitted."""

    def __init__(self, pixels: Array, labels: Array, max_rank: int) -> None:
        """Find up to `max_rank` components of `pixels` (N, length), whose people are `labels`."""
        self._pca = principal_components(pixels, Rank(max_rank))
        self._labels = labels

    def fit(self, rank: int) -> Matcher:
        """Return the nearest-neighbour matcher in up to `rank` components."""
        components = self._pca.components[:rank]
        embedding = Embedding(
            mean=self._pca.mean.astype(np.float32),
            components=components.astype(np.float32),
            gains=np.ones(len(components), np.float32),
            points=self._pca.scores[:, :rank].astype(np.float32),
        )
        return Matcher((embedding,), self._labels, is_textbook=True)

    def stranger_scores(self, rank: int) -> Array:
        """Return the best scores of faces by matchers that were fitted without their people.

        With two people there are none, since a score needs a runner-up.
        """
        # The faces' coordinates stand for their pixels, and are far fewer.
        points = self._pca.scores[:, :rank]
        person_count = self._labels[-1] + 1
        scores = np.empty(0)
        if person_count == 2:
            return scores
        folds = self._labels % PEOPLE_FOLDS
        for fold in range(min(PEOPLE_FOLDS, person_count)):
            others = Eigenspace(points[folds != fold], self._labels[folds != fold], rank)
            best = others.fit(rank).scores([points[folds == fold]]).max(axis=1)
            scores = np.concatenate([scores, best])
            stranger_count = len(np.unique(self._labels[folds <= fold]))
            if len(scores) >= _ENOUGH_STRANGER_FACES and stranger_count >= _ENOUGH_STRANGERS:
                break
        return scores
