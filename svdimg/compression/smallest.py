"""Chooses what a `.svd` file holds: the target's encoding, or an exact copy if that is smaller."""

import math
from dataclasses import replace

from svdimg.codec.encoding import Encoding
from svdimg.codec.targets import Lossless, MaxSize, OutOfReachError
from svdimg.compression.exact_copies import exact_copy, lossless_copy
from svdimg.compression.layouts import compress
from svdimg.compression.request import Request
from svdimg.inputs import Input
from svdimg.linalg.rules import Rank, Threshold


def smallest_encoding(source: Input, request: Request) -> Encoding:
    """Return the smallest file that meets the request."""
    target = request.target
    if isinstance(target, Lossless):
        return lossless_copy(source)

    def encode() -> Encoding:
        """Return the factors or the patches that the target asks for."""
        return compress(source.picture, target, request.layout, request.effort, source.byte_count)

    if request.layout != "auto" or isinstance(target, Rank | Threshold):
        return encode()
    if isinstance(target, MaxSize):  # whose own encoding would fill the budget
        return exact_copy(source, below=target.byte_count + 1) or encode()
    try:
        lossy = encode()
    except OutOfReachError:
        if copy := exact_copy(source, below=math.inf):
            return copy
        raise
    copy = exact_copy(source, below=len(lossy.data))
    return replace(copy, cut=lossy.cut) if copy else lossy
