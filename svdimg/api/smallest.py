"""Chooses what a `.svd` file holds: the target's encoding, or an exact copy if that is smaller."""

import math
from dataclasses import replace

import numpy as np

from svdimg.api.inputs import Input
from svdimg.api.rules import Request
from svdimg.choices import MetadataPolicy
from svdimg.codec.compress import Encoding, compress
from svdimg.codec.targets import Lossless, MaxSize, OutOfReachError
from svdimg.io.images.lossless import fewest_bytes
from svdimg.io.images.originals import kind_of, own_data
from svdimg.io.images.svd_file import lossless_file, original_file
from svdimg.lowrank.rules import Rank, Threshold
from svdimg.pixels.picture import Picture

# Whatever a lossless file holds, its own size shows that an exact copy can be about that small.
NEAR_THE_INPUT = 1.5
_LOSSLESS_SOURCES = (None, "PNG", "TIFF")


def _without_hidden_colour(picture: Picture) -> Picture:
    """`picture` itself where its fully transparent pixels are all alike, and so show nothing."""
    if picture.alpha is None:
        return picture
    clear = picture.alpha == 0
    hidden = picture.pixels[clear]
    if (hidden == hidden[:1]).all():
        return picture
    return replace(picture, pixels=np.where(clear[..., None], 0, picture.pixels))


def _exact_copy(
    source: Input, policy: MetadataPolicy, below: float, is_whole: bool
) -> Encoding | None:
    """The smallest, if it has fewer bytes than `below`. `is_whole` keeps hidden colours too."""
    picture, best = source.picture, None
    kept = picture if is_whole else _without_hidden_colour(picture)
    content = source.content() if source.content else b""
    if kept is picture and not picture.metadata.describes_units:
        data = own_data(content, picture.metadata, policy)
        if data and len(file := original_file(picture, data, policy)) < below:
            best, below = (
                Encoding(file, "original", lambda: picture, kind_of(data)),
                len(file),
            )
    is_from_lossless = kind_of(content) in _LOSSLESS_SOURCES
    is_promising = is_from_lossless and 0 < len(content) < NEAR_THE_INPUT * below
    may_win = is_promising or fewest_bytes(kept.pixels, may_be_drawing=is_from_lossless) < below
    if may_win and len(file := lossless_file(kept)) < below:
        return Encoding(file, "lossless", lambda: kept)
    return best


def smallest_encoding(source: Input, request: Request, policy: MetadataPolicy) -> Encoding:
    target = request.target
    if isinstance(target, Lossless):
        copy = _exact_copy(source, policy, math.inf, is_whole=True)
        assert copy
        return copy

    def encode() -> Encoding:
        return compress(source.picture, target, request.layout, request.effort, source.byte_count)

    if request.layout != "auto" or isinstance(target, Rank | Threshold):
        return encode()
    if isinstance(target, MaxSize):  # whose own encoding would fill the budget
        return _exact_copy(source, policy, target.byte_count + 1, is_whole=False) or encode()
    try:
        lossy = encode()
    except OutOfReachError:
        if copy := _exact_copy(source, policy, math.inf, is_whole=False):
            return copy
        raise
    copy = _exact_copy(source, policy, len(lossy.data), is_whole=False)
    return replace(copy, cut=lossy.cut) if copy else lossy
