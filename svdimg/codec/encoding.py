"""A `.svd` file that has been encoded."""

from collections.abc import Callable
from dataclasses import dataclass

from svdimg.codec.container import container_for
from svdimg.codec.factors_encoder import encode_whole
from svdimg.image.picture import Picture
from svdimg.truncation.cut import Cut, Truncation


@dataclass(frozen=True, eq=False)
class Encoding:
    """A file's `data`, and how to get the picture that it holds, which may take a decoding."""

    data: bytes
    layout: str
    decode: Callable[[], Picture]
    original_format: str | None = None  # of an input file's own data
    cut: Cut | None = None  # where a rank rule cut
    other_layout_bytes: Callable[[], float] | None = None  # of the one that `auto` passed over


def store_factors(picture: Picture, exact: Truncation) -> Encoding:
    shell = container_for(picture, "whole")
    payload, decoded = encode_whole(picture, exact, shell.header)
    return Encoding(shell.pack(payload), "whole", lambda: decoded)
