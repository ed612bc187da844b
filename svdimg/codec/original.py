"""The original layout, which stores the input's own image file, whole or stripped of metadata.

The payload is a short prefix that says how to read the file, and then the file. One of a format
that may be uncompressed, such as BMP, is packed by Zstandard if that makes it smaller.
"""

import io
import math
import struct
from dataclasses import dataclass, replace
from typing import get_args

from svdimg._shared.choices import MetadataPolicy
from svdimg.codec.container import Container, exact_container
from svdimg.codec.header import Header, damaged
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture, check_size
from svdimg.io.faults import decoding
from svdimg.io.file_types import IMAGE_TYPES, JPEG, PNG, FileType, image_type_of
from svdimg.io.formats.heif import open_burst
from svdimg.io.metadata.orientation import UPRIGHT
from svdimg.io.metadata.policy import under_policy
from svdimg.io.opened import Opened
from svdimg.io.originals.strip import strip
from svdimg.io.read import decode_picture, decode_single_image, in_gray, open_image_file

_POLICIES: tuple[MetadataPolicy, ...] = get_args(MetadataPolicy)
# The format, the policy, whether to convert to gray, the length that Zstandard unpacks to, and the
# number of images of a stack or else 0.
_PREFIX = struct.Struct("<BB?II")
_VERSION_2_PREFIX = struct.Struct("<BB")
_ZSTANDARD_LEVEL = 6
_MAX_VALUES_PER_PIXEL = 16
_MAX_TAG_BYTES = 2**24
_MAX_UNPACKED_BYTES = 2**32 - 1  # as the prefix has four bytes for the length
_QUARTER_TURN = 6  # EXIF's orientation for a camera that is held upright


@dataclass(frozen=True)
class Original:
    """An image file's `data`, and how it is read: under a `policy`, and perhaps as gray."""

    data: bytes
    file_type: FileType
    policy: MetadataPolicy
    gray: bool = False
    images: int = 0  # how many the file holds if it is a stack, and 0 if it is a single image

    def open(self) -> Opened:
        """Check the file's header. A HEIC that was stored as a stack stands for all its images."""
        stream = io.BytesIO(self.data)
        burst = open_burst(stream) if self.images else None
        return burst or open_image_file(stream)


def _max_unpacked_bytes(header: Header, images: int) -> int:
    """Return the most bytes that a packed file of that size and `images` may unpack to.

    `images` is 0 for a single image. The limit keeps a small, damaged file from filling memory.
    """
    values = _MAX_VALUES_PER_PIXEL * header.width * header.height * max(images, 1)
    return min(values * header.dtype.itemsize + _MAX_TAG_BYTES, _MAX_UNPACKED_BYTES)


def original_file(picture: Picture, data: bytes, policy: MetadataPolicy, gray: bool) -> bytes:
    """Return a `.svd` file that holds the image file `data`, which should read as `picture`.

    The decoder will read it under the metadata `policy`, and convert it to gray if `gray` is set.
    """
    file_type = image_type_of(data)
    assert file_type
    container = exact_container(picture, "original", Metadata())
    images = math.prod(picture.lengths) if picture.axes else 0
    unpacked_length = 0
    if file_type.may_be_uncompressed and len(data) <= _max_unpacked_bytes(container.header, images):
        import imagecodecs

        packed = bytes(imagecodecs.zstd_encode(data, _ZSTANDARD_LEVEL))
        if len(packed) < len(data):
            unpacked_length = len(data)
            data = packed
    prefix = _PREFIX.pack(
        IMAGE_TYPES.index(file_type), _POLICIES.index(policy), gray, unpacked_length, images
    )
    return container.pack(prefix + data)


def read_original(header: Header, payload: bytes) -> Original:
    """Return the image file that a payload holds, without decoding it."""
    prefix = _PREFIX if header.version > 2 else _VERSION_2_PREFIX
    # The fields that version 2 lacks read as zeros.
    fields = payload[: prefix.size].ljust(_PREFIX.size, b"\0")
    type_code, policy_code, gray, unpacked_length, images = _PREFIX.unpack(fields)
    check_size(header.width, header.height, max(images, 1))
    is_known = type_code < len(IMAGE_TYPES) and policy_code < len(_POLICIES)
    if not is_known or unpacked_length > _max_unpacked_bytes(header, images):
        raise damaged("its data is of an unknown format")
    file_type = IMAGE_TYPES[type_code]
    data = payload[prefix.size :]
    if unpacked_length:  # 0 means that the file was not packed
        import imagecodecs

        with decoding():
            data = bytes(imagecodecs.zstd_decode(data, out=unpacked_length))
    if not file_type.matches(data):
        raise damaged(f"its data is not the {file_type.name} that it claims to be")
    return Original(data, file_type, _POLICIES[policy_code], gray, images)


def _decode_image(original: Original, header: Header) -> Picture:
    """Decode the image file with all its metadata, after checking its sides against the header."""
    opened = original.open()
    images = opened.frames if opened.axes else 0  # 0 stands for a single image, not a stack
    # The sides are sorted, since turning the picture upright may still exchange them.
    if images != original.images or sorted((opened.height, opened.width)) != sorted(header.size):
        raise damaged(f"its {original.file_type.name} data is not the picture that it claims to be")
    return decode_picture(opened) if images else decode_single_image(opened, "all")


def _turned_to_fit(original: Original, picture: Picture, header: Header) -> Original:
    """Return the file with an orientation that gives it the header's width and height.

    Version 2 could write a wrong one. Which way the picture was turned is then not known.
    """
    stored = open_image_file(io.BytesIO(original.data))
    orientation = UPRIGHT if (stored.height, stored.width) == header.size else _QUARTER_TURN
    data = strip(original.data, picture, original.policy, orientation)
    return replace(original, data=data or original.data)


def decode_original(container: Container, payload: bytes) -> tuple[Picture, bytes]:
    """Decode a file that embeds an image file, and return its picture and that image file.

    The bytes are empty if the picture is made gray, since the image file then shows another.
    """
    header = container.header
    original = read_original(header, payload)
    picture = _decode_image(original, header)
    is_turned = (picture.height, picture.width) != header.size
    # Version 2 wrote the orientation of a JPEG or a PNG anew, and could get it wrong.
    if is_turned and header.version == 2 and original.file_type in (JPEG, PNG):
        original = _turned_to_fit(original, picture, header)
        picture = _decode_image(original, header)
    picture = replace(picture, metadata=under_policy(picture.metadata, original.policy))
    # Version 2 read every unsigned white-is-zero TIFF with zero as black.
    if header.version == 2 and picture.metadata.is_inverted and picture.dtype.kind == "u":
        picture = Picture(~picture.pixels, picture.metadata.with_inversion(False))
    if original.gray:
        picture = in_gray(picture)
    decoded_as = (picture.height, picture.width), picture.channels, picture.dtype
    if decoded_as != (header.size, header.channels, header.dtype):
        raise damaged(f"its {original.file_type.name} data is not the picture that it claims to be")
    return picture, b"" if original.gray else original.data
