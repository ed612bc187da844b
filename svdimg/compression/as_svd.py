"""Chooses what a `.svd` file holds: the lossy encoding, or an exact copy if that is smaller."""

import math
from dataclasses import replace

from svdimg.codec.targets import Lossless, MaxError, MaxSize, OutOfReachError, PatchTarget
from svdimg.compression.exact_copies import exact_copy, lossless_copy, visible_copy
from svdimg.compression.lossy import store_lossy, store_with_max_error
from svdimg.compression.request import Request
from svdimg.compression.result import Compressed
from svdimg.inputs import Input
from svdimg.linalg.rules import Rank, RankRule, Threshold


def compress_as_svd(source: Input, request: Request) -> Compressed:
    """Return the smallest `.svd` file of `source` that meets the request."""
    target = request.target
    if isinstance(target, Lossless):
        return lossless_copy(source)
    if isinstance(target, MaxError):
        bounded = store_with_max_error(source.picture, target, request.effort)
        copy = exact_copy(source, below=len(bounded.data) if bounded else math.inf)
        return copy or bounded or lossless_copy(source)
    assert isinstance(target, RankRule | PatchTarget)

    def encode_lossy() -> Compressed:
        """Return the factors or the patches that the target asks for."""
        picture = source.picture
        return store_lossy(picture, target, request.layout, request.effort, source.byte_count)

    # Whoever names a layout, a rank or a threshold wants that very picture, not a better one.
    if request.layout != "auto" or isinstance(target, Rank | Threshold):
        return encode_lossy()
    if isinstance(target, MaxSize):  # whose lossy encoding would fill the budget
        return visible_copy(source, below=target.byte_count + 1) or encode_lossy()

    try:
        lossy = encode_lossy()
    except OutOfReachError:
        copy = visible_copy(source, below=math.inf)
        if copy is None:
            raise
        return copy
    copy = visible_copy(source, below=len(lossy.data))
    if copy is None:
        return lossy
    return replace(
        copy, rank=lossy.rank, spectrum=lossy.spectrum, _approximation=lossy._approximation
    )
