"""A `.svd` file that has been encoded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from svdimg.codec.factors_encoder import encode_factors
from svdimg.image.picture import Picture

if TYPE_CHECKING:
    from svdimg.truncation.approximate import Approximation
    from svdimg.truncation.cut import Cut


@dataclass(frozen=True, eq=False)
class Encoding:
    """A file's `data`, and how to get the picture that it holds, which may take a decoding."""

    data: bytes
    layout: str
    decode: Callable[[], Picture]
    original_format: str | None = None  # of an input file's own data
    cut: "Cut | None" = None  # where a rank rule cut
    other_layout_bytes: Callable[[], float] | None = None  # of the one that `auto` passed over


def store_factors(picture: Picture, exact: "Approximation") -> Encoding:
    data, decoded = encode_factors(picture, exact.factors, exact.picture, exact.psnr)
    return Encoding(data, "whole", lambda: decoded)
