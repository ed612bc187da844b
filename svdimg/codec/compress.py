"""From an image and a target to the bytes of a `.svd` file."""

from dataclasses import dataclass, field
from functools import cached_property

from svdimg.arrays import Array
from svdimg.choices import Effort
from svdimg.codec.container import envelope, header_of, seal
from svdimg.codec.patch.encoder import Trial, encode_patches
from svdimg.codec.targets import PatchTarget, Psnr, Request
from svdimg.codec.truncation import Truncation, truncate
from svdimg.codec.whole_encoder import encode_whole, estimate_bytes
from svdimg.lowrank.rules import Share
from svdimg.pixels.colour import distinct_planes, like
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture

# The factors take at least this share of their estimated size.
ESTIMATE_MARGIN = 0.9
# A rank-r picture may be lossless, which patches would pay dearly to match.
HIGHEST_MATCHED_PSNR = 60.0


@dataclass(frozen=True, eq=False)
class Compressed:
    """A `.svd` file's `data`, the `pixels` that it decodes to, and their `psnr`.

    Decoding patches takes as long as encoding them, so it waits until one of those is asked for.
    """

    data: bytes = field(repr=False)
    layout: str
    exact: Truncation | None = field(repr=False)  # what a rank rule chose
    _original: Array = field(repr=False)
    _decoded: Array | Trial = field(repr=False)

    @cached_property
    def pixels(self) -> Array:
        source = self._decoded
        return like(self._original, source.decoded) if isinstance(source, Trial) else source

    @cached_property
    def psnr(self) -> float:
        return psnr(self._original, self.pixels)


def store_factors(picture: Picture, exact: Truncation) -> Compressed:
    image = picture.pixels
    header = header_of(image, "whole", exact.factors.right.shape[1] // max(image.shape[:2]))
    payload, decoded = encode_whole(image, exact, header)
    data = seal(envelope(header, picture), payload)
    return Compressed(data, "whole", exact, image, decoded)


def _store_patches(
    picture: Picture, target: PatchTarget, effort: Effort, exact: Truncation | None = None
) -> Compressed:
    planes = distinct_planes(picture.pixels)
    header = header_of(picture.pixels, "patch", planes.shape[2])
    opening = envelope(header, picture)
    best = encode_patches(planes, header, target, effort, overhead=len(seal(opening, b"")))
    return Compressed(seal(opening, best.payload), "patch", exact, picture.pixels, best)


def compress(picture: Picture, request: Request, input_bytes: int | None = None) -> Compressed:
    """With the layout `auto`, a share's factors are stored unless they outgrow `input_bytes`."""
    if isinstance(request.target, PatchTarget):
        return _store_patches(picture, request.target, request.effort)
    exact = truncate(picture.pixels, request.target)
    same_psnr = Psnr(min(max(exact.psnr, 1), HIGHEST_MATCHED_PSNR))
    if request.layout == "patch":
        return _store_patches(picture, same_psnr, request.effort, exact)
    if request.layout == "whole" or input_bytes is None or not isinstance(request.target, Share):
        return store_factors(picture, exact)

    at_least = ESTIMATE_MARGIN * estimate_bytes(picture.pixels, exact)
    factors = store_factors(picture, exact) if at_least <= input_bytes else None
    if factors and len(factors.data) <= input_bytes:
        return factors
    patches = _store_patches(picture, same_psnr, request.effort, exact)
    if len(patches.data) <= max(at_least, input_bytes):
        return patches
    return min(factors or store_factors(picture, exact), patches, key=lambda each: len(each.data))
