"""From an image and a target to the bytes of a `.svd` file."""

from dataclasses import dataclass, field

from svdimg.arrays import Array
from svdimg.codec.container import envelope, header_of, seal
from svdimg.codec.truncation import Truncation, truncate
from svdimg.codec.whole_encoder import encode_whole
from svdimg.lowrank.rules import RankRule
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture


@dataclass(frozen=True, eq=False)
class Compressed:
    """A `.svd` file's `data`, the `pixels` that it decodes to, and their `psnr`."""

    data: bytes = field(repr=False)
    pixels: Array = field(repr=False)
    psnr: float
    layout: str
    exact: Truncation | None = field(default=None, repr=False)  # what a rank rule chose


def store_factors(picture: Picture, exact: Truncation) -> Compressed:
    image = picture.pixels
    header = header_of(image, "whole", exact.factors.right.shape[1] // max(image.shape[:2]))
    payload, decoded = encode_whole(image, exact, header)
    data = seal(envelope(header, picture), payload)
    return Compressed(data, decoded, psnr(image, decoded), "whole", exact)


def compress(picture: Picture, target: RankRule) -> Compressed:
    return store_factors(picture, truncate(picture.pixels, target))
