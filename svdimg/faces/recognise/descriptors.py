"""Turns thumbnails of faces into descriptors, which are the vectors that a gallery compares.

A describer gives a face several kinds of descriptor, each of which is an array (N, length) for N
faces. There is one for the default method, one for the textbook's, and one for older galleries.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from svdimg._shared.arrays import Array, sample_of, spans
from svdimg._shared.threads import map_threads
from svdimg.faces.align import Aligner, fit_aligner
from svdimg.faces.detect.finder import FaceFinder
from svdimg.faces.detect.network import correct_crops
from svdimg.faces.detect.photo import Photo
from svdimg.faces.features import (
    edge_features,
    gamma_correct,
    histogram_coverage,
    local_contrast,
    orientation_histograms,
)
from svdimg.faces.recognise.filters import code_coverage, code_histograms, learn_filters
from svdimg.faces.similarity import Similarity, warp_images

KIND_WEIGHTS = (0.22, 1)  # of the kinds of descriptor that a `FilterDescriber` gives
_ALIGNING_STEPS = 2  # at each level; more would align no better for recognition
_MAX_SAMPLED_FACES = 40
_BLOCK_FACES = 24  # for one thread


def _in_blocks(describe: Callable[[Array], list[Array]], thumbnails: Array) -> list[Array]:
    """Run `describe` on blocks of `thumbnails` in threads, and join each kind of result."""
    blocks = [thumbnails[block] for block in spans(len(thumbnails), _BLOCK_FACES)]
    results = map_threads(describe, blocks, "describing")
    return [np.concatenate(kind) for kind in zip(*results, strict=True)]


def find_usual_pose(thumbnails: Array) -> Similarity | None:
    """Return the normalised pose of the mean of `thumbnails` (N, h, w), if that is a face."""
    mean = Photo(thumbnails.mean(axis=0))
    pose = FaceFinder(mean).close_up
    return None if pose is None else mean.full_pose.inverse() @ pose


@dataclass(frozen=True, eq=False)
class FilterDescriber:
    """Describes a face by the codes of learnt filters, counted over two alignments of it.

    The aligner matches the whole head, which suits posed portraits. The finder's judge follows the
    eyes, nose and mouth, wherever the head is turned.
    """

    aligner: Aligner
    filters: Array
    # Where the face is in a thumbnail, in its normalised coordinates; None for other things.
    usual_pose: Similarity | None

    @classmethod
    def fit(cls, thumbnails: Array) -> "FilterDescriber":
        """Fit an aligner on `thumbnails` (N, h, w), and the rest on some of them once aligned."""
        aligner = fit_aligner(thumbnails, _ALIGNING_STEPS)
        sample = sample_of(thumbnails, _MAX_SAMPLED_FACES)
        aligned = warp_images(sample, aligner.find_warps(sample, _ALIGNING_STEPS))
        return cls(aligner, learn_filters(gamma_correct(aligned)), find_usual_pose(aligned))

    def _follow_features(self, thumbnails: Array, corrected: Array) -> Array:
        """Return the `corrected` thumbnails with each face at the usual pose, if there is one."""
        if self.usual_pose is None:
            return corrected
        poses = correct_crops(thumbnails, self.usual_pose)
        return warp_images(corrected, poses @ self.usual_pose.inverse())

    def describe(self, thumbnails: Array) -> list[Array]:
        """Return the edges of `thumbnails` (N, h, w), and the histograms of their codes."""

        def describe_block(block: Array) -> list[Array]:
            """Return each kind of descriptor of some of the thumbnails."""
            corrected = gamma_correct(block)
            by_head = warp_images(corrected, self.aligner.find_warps(block, _ALIGNING_STEPS))
            views = [by_head, self._follow_features(block, corrected)]
            return [orientation_histograms(corrected), code_histograms(views, self.filters)]

        return _in_blocks(describe_block, thumbnails)

    def coverage(self, masks: Array) -> list[Array]:
        """Return how much of each entry of each descriptor lies within `masks` (N, h, w)."""
        return [histogram_coverage(masks), code_coverage(masks)]


@dataclass(frozen=True, eq=False)
class EdgeDescriber:
    """Describes a face as the galleries of versions 1 and 2 do."""

    aligner: Aligner

    def describe(self, thumbnails: Array) -> list[Array]:
        """Return the edges before and after alignment, and the local contrast."""

        def describe_block(block: Array) -> list[Array]:
            """Return each kind of descriptor of some of the thumbnails."""
            corrected = gamma_correct(block)
            aligned = warp_images(corrected, self.aligner.find_warps(block))
            return [
                orientation_histograms(corrected),
                orientation_histograms(aligned),
                local_contrast(corrected),
            ]

        return _in_blocks(describe_block, thumbnails)

    def coverage(self, masks: Array) -> list[Array]:
        """Return how much of each entry of each descriptor lies within `masks` (N, h, w)."""
        edges = histogram_coverage(masks)
        return [edges, edges, masks.reshape(len(masks), -1)]


class PixelDescriber:
    """Describes a face by its pixels, as the textbook does."""

    def describe(self, thumbnails: Array) -> list[Array]:
        """Return a row of pixels for each of `thumbnails` (N, h, w), as the only kind."""
        return [thumbnails.reshape(len(thumbnails), -1)]

    def coverage(self, masks: Array) -> list[Array]:
        """Return how much of each pixel lies within `masks` (N, h, w)."""
        return self.describe(masks)


Describer: TypeAlias = FilterDescriber | EdgeDescriber | PixelDescriber


def edges_of(thumbnails: Array, descriptors: list[Array]) -> Array:
    """Return the edge features of `thumbnails`, taken from their `descriptors` if possible.

    They are the first kind that every describer gives, except the textbook's, which has only one.
    """
    if len(descriptors) > 1:
        return descriptors[0]
    [edges] = _in_blocks(lambda block: [edge_features(block)], thumbnails)
    return edges
