"""Turns thumbnails of faces into descriptors, which are the vectors that a gallery compares.

With an aligner, a face has three: its orientation histograms, the same after alignment, and its
local contrast. Alignment can go wrong under hard lighting, which is why two do without it. The
textbook method has no aligner, and one descriptor: the pixels.

The descriptors of one kind are an array (N, copies, length). The first copy is of the face, and a
second, for training, is of its mirror image.
"""

from collections.abc import Callable, Sequence

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_blocks, map_threads
from svdimg.faces.align import Aligner
from svdimg.faces.features import (
    edge_features,
    gamma_correct,
    local_contrast,
    orientation_histograms,
)
from svdimg.faces.similarity import warp_images

_BLOCK_FACES = 24  # for one thread
_BLOCK_PIXELS = 2**16


def _describe_copies(features: Callable[[Array], Array], faces: Array, mirrored: bool) -> Array:
    """Return the `features` of `faces`, and if `mirrored` of their mirror images, as copies.

    `features` maps faces (N, h, w) to rows (N, length), and the result is (N, 1 or 2, length).
    """
    copies = [faces, faces[..., ::-1]] if mirrored else [faces]
    return np.stack([features(copy) for copy in copies], axis=1)


def _describe_in_blocks(
    describe_block: Callable[[Array], list[Array]], thumbnails: Array
) -> list[Array]:
    """Run `describe_block` on blocks of `thumbnails` in threads, and join each kind of result."""
    blocks = [thumbnails[block] for block in spans(len(thumbnails), _BLOCK_FACES)]
    results = map_threads(describe_block, blocks, "describing")
    return [np.concatenate(kind) for kind in zip(*results, strict=True)]


def describe_unaligned(thumbnails: Array, *, mirrored: bool) -> list[Array]:
    """Return the two descriptors that need no aligner: the histograms and the local contrast.

    Each is (N, copies, length) for `thumbnails` (N, h, w). If `mirrored`, a second copy describes
    the mirror image.
    """

    def describe_block(block: Array) -> list[Array]:
        """Return both descriptors of some of the thumbnails."""
        corrected = gamma_correct(block)
        return [
            _describe_copies(orientation_histograms, corrected, mirrored),
            _describe_copies(local_contrast, corrected, mirrored),
        ]

    return _describe_in_blocks(describe_block, thumbnails)


def describe(
    thumbnails: Array,
    aligner: Aligner | None,
    *,
    mirrored: bool = False,
    unaligned: Sequence[Array] = (),
) -> list[Array]:
    """Return each kind of descriptor of `thumbnails` (N, h, w); pixels are never `mirrored`.

    A descriptor is a face's feature vector, and each kind is an array (N, copies, length), whose
    second copy, if `mirrored`, is of the mirror image. With no `aligner` the only kind is the
    pixels. `unaligned` is the result of `describe_unaligned`, if that is at hand.
    """
    if aligner is None:
        return [thumbnails.reshape(len(thumbnails), 1, -1)]

    def describe_block(block: Array) -> list[Array]:
        """Return the histograms of some of the thumbnails after alignment."""
        aligned = warp_images(gamma_correct(block), aligner.find_warps(block))
        return [_describe_copies(orientation_histograms, aligned, mirrored)]

    histograms, contrast = unaligned or describe_unaligned(thumbnails, mirrored=mirrored)
    [aligned_histograms] = _describe_in_blocks(describe_block, thumbnails)
    return [histograms, aligned_histograms, contrast]


def descriptor_lengths(thumbnail_shape: tuple[int, ...]) -> tuple[int, int]:
    """Return the length of a thumbnail's histograms, and that of its pixels or local contrast."""
    blank = np.zeros((1, *thumbnail_shape), np.float32)
    return orientation_histograms(blank).size, blank.size


def edges_of(thumbnails: Array, descriptors: Sequence[Array], aligner: Aligner | None) -> Array:
    """Return the edge features of `thumbnails`; with an aligner, the first descriptor is those.

    They are the gradient histograms (N, length). Each of `descriptors` is (N, copies, length), with
    the unmirrored copy first.
    """
    if aligner:
        return descriptors[0][:, 0]
    return map_blocks(edge_features, thumbnails, _BLOCK_PIXELS, "describing")
