"""The kinds of scientific TIFF that Pillow opens but reads wrongly."""

import numpy as np
from PIL import Image
from PIL import TiffImagePlugin as Tiff

from svdimg.arrays import Array
from svdimg.errors import SvdimgError

_UNSIGNED, _SIGNED = (1,), (2,)
_WHITE_IS_ZERO, _SEPARATE_PLANES, _UNCOMPRESSED = 0, 2, 1


def is_thumbnail(image: Image.Image) -> bool:
    return isinstance(image, Tiff.TiffImageFile) and bool(image.tag_v2.get(254, 0) & 1)


def mended(image: Image.Image, values: Array) -> Array:
    """`values`, which Pillow read from `image`, as the file means them."""
    if not isinstance(image, Tiff.TiffImageFile):
        return values
    tags = image.tag_v2
    bits, kind = tags.get(Tiff.BITSPERSAMPLE, (1,))[0], tags.get(Tiff.SAMPLEFORMAT, _UNSIGNED)[:1]
    is_compressed = tags.get(Tiff.COMPRESSION, _UNCOMPRESSED) != _UNCOMPRESSED
    in_planes = values.ndim == 3 and tags.get(Tiff.PLANAR_CONFIGURATION) == _SEPARATE_PLANES
    if bits > 8 and in_planes and not is_compressed:
        raise SvdimgError("16-bit colour in separate planes is not read; save it interleaved")
    if bits > 8 and kind != _UNSIGNED and is_compressed and tags.prefix == Tiff.MM:
        raise SvdimgError("compressed big-endian signed values are not read; save it uncompressed")
    if (bits, kind) == (8, _SIGNED):
        return values.view(np.int8)
    if (bits, kind) == (32, _UNSIGNED):
        return values.view(np.uint32)
    if bits == 16 and tags.get(Tiff.PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO:
        return ~values
    return values
