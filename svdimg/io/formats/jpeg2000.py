"""Reads and writes the JPEG 2000 files that Pillow would cut to 8 bits (ITU-T T.800)."""

import re
import struct

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.dtypes import over_whole_type
from svdimg.image.picture import check_size
from svdimg.io.file_types import J2K_CODESTREAM_START
from svdimg.io.formats.high_bit_depth import HighBitDepthDecoder

# The start of a codestream, up to the SIZ segment's list of components: the right, bottom, left
# and top edges of the picture, and the number of components.
_SIZ = struct.Struct(">8x4I16xH")
_BYTES_PER_COMPONENT = 3  # its precision, and its subsampling in two directions
_SIGNED_FLAG = 0x80  # of a precision, whose other bits count the bits of a sample less one
_MAX_COMPONENTS = 4
# A `colr` box of the method 2 or 3, which holds a profile. A profile starts with its own length.
_PROFILE_BOX = re.compile(rb"colr[\2\3]..(?P<length>....)", re.DOTALL)


def jpeg_2000_decoder(head: bytes) -> HighBitDepthDecoder | None:
    """Return the decoder for a file that starts with `head`, or None if Pillow reads it exactly."""
    start = head.index(J2K_CODESTREAM_START, max(head.find(b"jp2c"), 0))
    right, bottom, left, top, component_count = _SIZ.unpack_from(head, start)
    # The decoders go by this size, whatever the boxes before it claim.
    check_size(right - left, bottom - top)
    if component_count > _MAX_COMPONENTS:
        raise SvdimgError(f"it has {component_count} bands; save it as TIFF for svdimg stack")
    first = start + _SIZ.size
    components = head[first : first + _BYTES_PER_COMPONENT * component_count]
    precisions = components[::_BYTES_PER_COMPONENT]
    bits = 1 + max(precision & ~_SIGNED_FLAG for precision in precisions)
    is_signed = any(precision & _SIGNED_FLAG for precision in precisions)
    if bits <= 8 and not is_signed:
        return None

    def decode(data: bytes) -> Array:
        """Decode the file `data`, with any alpha scaled so that opaque stays opaque."""
        import imagecodecs

        values = np.asarray(imagecodecs.jpeg2k_decode(data))
        has_alpha = values.ndim == 3 and values.shape[2] in (2, 4)
        if has_alpha and not is_signed:
            values[..., -1] = over_whole_type(values[..., -1], precisions[-1] + 1)
        return values

    return HighBitDepthDecoder(decode, fits_png=bits <= 16 and not is_signed)


def jpeg_2000_profile(head: bytes) -> bytes:
    """Return the ICC profile of a file that starts with `head`, or no bytes if it has none."""
    box = _PROFILE_BOX.search(head.partition(b"jp2c")[0])
    if not box:
        return b""
    start = box.start("length")
    return head[start : start + int.from_bytes(box["length"])]


def encode_jpeg_2000(pixels: Array) -> bytes:
    """Return a lossless JP2 file of `pixels`, which may be 16-bit colour."""
    import imagecodecs

    values = np.ascontiguousarray(pixels)
    return bytes(imagecodecs.jpeg2k_encode(values, codecformat="jp2", reversible=True))
