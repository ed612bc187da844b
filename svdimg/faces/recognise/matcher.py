"""Compares faces with enrolled ones, in the principal components of their descriptors.

The textbook method takes the Euclidean distance there. The default method first damps the
directions in which one person's faces vary (within-class whitening), and takes the cosine.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.linalg.pca import principal_components
from svdimg.linalg.rules import Rank
from svdimg.linalg.svd import decompose

# A person's score is their similarity less the mean of this many runners-up.
RUNNERS_UP = 5
# The within-class scatter is regularised by this share of its mean eigenvalue.
RIDGE = 0.15
_MIN_RIDGE = 1e-9
_EPSILON = 1e-12
_BLOCK_FACES = 1024


@dataclass(frozen=True, eq=False)
class DescriptorPCA:
    """The principal components of one kind of descriptor, over a training set."""

    mean: Array  # (length)
    components: Array  # (k, length), by falling variance
    scores: Array  # (N * copies, k), with the copies of a face next to each other


def fit_descriptor_pca(descriptors: Array, rank: int) -> DescriptorPCA:
    """Return up to `rank` principal components of `descriptors` (N, copies, length).

    A second copy, if there is one, describes the face's mirror image. The even part of a descriptor
    is the mean of its copies, and the odd part is half their difference.
    """
    even = principal_components(descriptors.mean(axis=1), Rank(rank))
    if descriptors.shape[1] == 1:
        return DescriptorPCA(even.mean, even.components, even.scores)

    # Mirroring only reorders a descriptor, so its even and odd parts are orthogonal, and two SVDs
    # of half the size give the whole. A face is even + odd, and its mirror image even - odd.
    odd = decompose((descriptors[:, 0] - descriptors[:, 1]) / 2, Rank(rank))
    odd_scores = odd.left * odd.singular_values
    face_scores = np.hstack([even.scores, odd_scores])
    mirror_scores = np.hstack([even.scores, -odd_scores])
    singular_values = np.concatenate([even.factors.singular_values, odd.singular_values])
    leading = np.argsort(-singular_values, kind="stable")[:rank]
    components = np.vstack([even.components, odd.right])[leading]
    scores = np.stack([face_scores, mirror_scores], axis=1)[..., leading]
    return DescriptorPCA(even.mean, components, scores.reshape(2 * len(descriptors), len(leading)))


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


def fit_embedding(
    pca: DescriptorPCA, rank: int, labels: Array, is_enrolled: Array, *, whiten: bool
) -> Embedding:
    """Return the embedding in the first `rank` components of `pca`, whitened if asked.

    `labels` (N) is the sorted person number of each training face. All of them count in the
    whitening, but only those that the mask `is_enrolled` (N) selects become points.
    """
    components = pca.components[:rank]
    points = pca.scores[:, :rank]
    # A face has one row, or two adjacent ones if its mirror image was described too.
    copies = len(points) // len(labels)
    gains = np.ones(len(components))
    if whiten:
        # Turn to the axes along which one person's faces vary, and damp each by how much they do.
        person_starts = copies * (np.flatnonzero(np.diff(labels)) + 1)
        by_person = np.split(points, person_starts)
        deviations = np.concatenate([own - own.mean(axis=0) for own in by_person])
        scatter, axes = np.linalg.eigh(deviations.T @ deviations)
        gains = 1 / np.sqrt(1 + np.abs(scatter) / (RIDGE * scatter.mean() + _MIN_RIDGE))
        components = axes.T @ components
        points = points @ axes * gains
    return Embedding(
        mean=pca.mean.astype(np.float32),
        components=components.astype(np.float32),
        gains=gains.astype(np.float32),
        points=points[np.repeat(is_enrolled, copies)].astype(np.float32),
    )


@dataclass(frozen=True, eq=False)
class Matcher:
    """Scores faces against each enrolled person, with an embedding for each kind of descriptor."""

    embeddings: tuple[Embedding, ...]
    labels: Array  # the person number of each enrolled face, sorted
    is_textbook: bool

    @property
    def rank(self) -> int:
        """Return the number of components of the largest embedding."""
        return max(len(embedding.components) for embedding in self.embeddings)

    def similarities(self, descriptors: Sequence[Array]) -> Array:
        """Return the similarity (N, people) of each face to each person's nearest enrolled face.

        It is averaged over the kinds of `descriptors`, of which only the first copy is used.
        """
        compare = Embedding.negative_distances if self.is_textbook else Embedding.cosines
        # The points are sorted by person, with one for each face, or two with its mirror image.
        copies = len(self.embeddings[0].points) // len(self.labels)
        person_starts = copies * np.flatnonzero(np.diff(self.labels, prepend=-1))
        face_count = len(descriptors[0])
        total = np.zeros((face_count, len(person_starts)))
        for embedding, kind in zip(self.embeddings, descriptors, strict=True):
            for block in spans(face_count, _BLOCK_FACES):
                to_points = compare(embedding, kind[block, 0])
                total[block] += np.maximum.reduceat(to_points, person_starts, axis=1)
        return total / len(self.embeddings)

    def scores(self, descriptors: Sequence[Array]) -> Array:
        """Return each face's similarities (N, people), less the mean of its runners-up's."""
        similarities = self.similarities(descriptors)
        runners_up = np.sort(similarities, axis=1)[:, -1 - RUNNERS_UP : -1]
        return np.asarray(similarities - runners_up.mean(axis=1, keepdims=True))
