"""Decoders for files of more than 8 bits a sample, of which Pillow reads only the headers."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from svdimg._shared.arrays import Array

_PNG_BIT_DEPTH = 8  # offsets in the body of IHDR
_PNG_COLOUR_TYPE = 9
_PNG_GRAY = 0  # a colour type
_AV1_CONFIGURATION = re.compile(rb"av1C..(?P<flags>.)", re.DOTALL)
_AV1_HIGH_BIT_DEPTH = 0x40
_AV1_TWELVE_BITS = 0x20


@dataclass(frozen=True)
class HighBitDepthDecoder:
    """How to `decode` a whole file to its pixels.

    `bits` is below 16 if the values of a picture to look at are to be scaled up to 16 bits.
    `fits_png` is whether they are unsigned and of at most 16 bits.
    """

    decode: Callable[[bytes], Array]
    bits: int = 16
    fits_png: bool = True


def png_decoder(chunks: dict[bytes, bytes], frame_count: int) -> HighBitDepthDecoder | None:
    """Return the decoder for a PNG with these `chunks`, or None if Pillow reads it exactly."""
    bits = chunks[b"IHDR"][_PNG_BIT_DEPTH]
    if chunks[b"IHDR"][_PNG_COLOUR_TYPE] == _PNG_GRAY:
        # Pillow reads 16 bits and scales 2 and 4 to 8, but not the value that means transparent.
        pillow_is_exact = bits == 8 or b"tRNS" not in chunks
    else:
        pillow_is_exact = bits != 16
    if pillow_is_exact:
        return None
    import imagecodecs

    if frame_count > 1:
        return HighBitDepthDecoder(imagecodecs.apng_decode)
    return HighBitDepthDecoder(imagecodecs.png_decode)


def avif_decoder(head: bytes) -> HighBitDepthDecoder | None:
    """Return the decoder for an AVIF that starts with `head`, or None if it has 8 bits."""
    configuration = _AV1_CONFIGURATION.search(head)
    flags = ord(configuration["flags"]) if configuration else 0
    if not flags & _AV1_HIGH_BIT_DEPTH:
        return None
    import imagecodecs

    bits = 12 if flags & _AV1_TWELVE_BITS else 10
    return HighBitDepthDecoder(imagecodecs.avif_decode, bits)


def scale_to_16_bits(values: Array, bits: int) -> Array:
    """Move uint16 `values` of that many `bits` to the top of their type.

    The bits that this frees repeat the highest ones, so that white stays white.
    """
    shift = 16 - bits
    scaled: Array = (values << shift) | (values >> (bits - shift))
    return scaled
