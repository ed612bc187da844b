"""PNG, JPEG 2000, AVIF and PNM with more than 8 bits, of which Pillow reads only the headers."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import numpy as np
from PIL import ImageFile

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.dtypes import over_whole_type
from svdimg.image.picture import check_size
from svdimg.io.formats import netpbm

# The boxes that describe an AVIF or JPEG 2000 picture precede its pixels.
_HEAD_BYTES = 2**22
_CODESTREAM = b"\xff\x4f\xff\x51"


@dataclass(frozen=True)
class Deep:
    decode: Callable[[bytes], Array]
    bits: int = 16
    fits_png: bool = True


def head_of(stream: IO[bytes]) -> bytes:
    position = stream.tell()
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    stream.seek(position)
    return head


def _codec(name: str) -> Callable[[bytes], Array]:
    import imagecodecs

    decode: Callable[[bytes], Array] = getattr(imagecodecs, f"{name}_decode")
    return decode


def deep_png(chunks: dict[bytes, bytes], frames: int) -> Deep | None:
    bits, colour_type = chunks[b"IHDR"][8:10]
    is_gray, has_key = colour_type == 0, b"tRNS" in chunks
    # Pillow also scales 2 and 4 bits to 8, but not the value that means transparent.
    if (bits == 16 and not is_gray) or (is_gray and has_key and bits != 8):
        return Deep(_codec("apng" if frames > 1 else "png"))
    return None


def _deep_jpeg_2000(head: bytes) -> Deep | None:
    start = head.index(_CODESTREAM, max(head.find(b"jp2c"), 0))
    right, bottom, left, top, count = struct.unpack_from(">4I16xH", head, start + 8)
    # The decoders go by this size, whatever the boxes before it claim.
    check_size(right - left, bottom - top)
    if count > 4:
        raise SvdimgError(f"it has {count} bands; save it as TIFF for svdimg stack")
    depths = head[start + 42 : start + 42 + 3 * count : 3]
    bits, is_signed = max(depth % 128 for depth in depths) + 1, max(depths) >= 128
    if bits <= 8 and not is_signed:
        return None

    def decode(data: bytes) -> Array:
        values = _codec("jpeg2k")(data)
        if values.shape[2:] in ((2,), (4,)) and not is_signed:  # opaque must stay opaque
            values[..., -1] = over_whole_type(values[..., -1], depths[-1] + 1)
        return values

    return Deep(decode, fits_png=bits <= 16 and not is_signed)


def _deep_avif(head: bytes) -> Deep | None:
    configuration = re.search(rb"av1C..(.)", head, re.DOTALL)
    flags = configuration[1][0] if configuration else 0
    is_deep, has_twelve = flags & 0x40, flags & 0x20
    return Deep(_codec("avif"), 12 if has_twelve else 10) if is_deep else None


def _deep_pnm(head: bytes) -> Deep | None:
    """Return the decoder of a PGM or PPM file with two bytes a value, or None for one byte."""
    header = netpbm.HEADER.match(head)
    if not header or int(header[4]) < 256:
        return None
    kind, width, height = map(int, header.groups()[:3])
    shape = (height, width, 3) if kind in (3, 6) else (height, width)

    def decode(data: bytes) -> Array:
        body, count = data[header.end() :], int(np.prod(shape))
        if kind in (5, 6):
            return np.frombuffer(body, ">u2", count).astype(np.uint16).reshape(shape)
        return np.array(re.sub(rb"#.*", b"", body).split()[:count], np.uint16).reshape(shape)

    return Deep(decode)


def deep_other(image: ImageFile.ImageFile, head: bytes) -> Deep | None:
    finders = {"JPEG2000": _deep_jpeg_2000, "AVIF": _deep_avif, "PPM": _deep_pnm}
    return finders[image.format](head) if image.format in finders else None


def jpeg_2000_profile(head: bytes) -> bytes:
    """From a `colr` box of the methods 2 or 3. A profile starts with its own length."""
    box = re.search(rb"colr[\2\3]..(....)", head.partition(b"jp2c")[0], re.DOTALL)
    return head[box.start(1) : box.start(1) + int.from_bytes(box[1])] if box else b""


def avif_colour(head: bytes) -> tuple[int, int]:
    """The primaries and the transfer curve; 2 is unspecified."""
    box = re.search(rb"colrnclx(..)(..)", head.partition(b"mdat")[0], re.DOTALL)
    return (int.from_bytes(box[1]), int.from_bytes(box[2])) if box else (2, 2)


def over_16_bits(values: Array, bits: int) -> Array:
    """So that white stays white. The original numbers remain as the top bits."""
    return np.asarray(values << 16 - bits | values >> 2 * bits - 16)
