"""Chooses what a `.svd` file holds: the lossy encoding, or an exact copy if that is smaller."""

import math
from dataclasses import replace

from svdimg.codec.targets import Lossless, MaxSize, OutOfReachError
from svdimg.compression.exact_copies import lossless_copy, visible_copy
from svdimg.compression.lossy import store_lossy
from svdimg.compression.request import Request
from svdimg.compression.result import Compressed
from svdimg.inputs import Input
from svdimg.linalg.rules import Rank, Threshold


def compress_as_svd(source: Input, request: Request) -> Compressed:
    """Return the smallest `.svd` file of `source` that meets the request."""
    target = request.target
    if isinstance(target, Lossless):
        return lossless_copy(source)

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
