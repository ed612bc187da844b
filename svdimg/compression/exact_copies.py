"""Makes the `.svd` files that lose no pixel. Each is read back before it is trusted.

An exact copy is either the pixels in the lossless layout, or the input file's own data in the
original layout, stripped of the metadata that must go. Throughout, `below` is a number of bytes
that a copy must stay under to be of any use.
"""

import io
import math
from dataclasses import replace

import numpy as np

from svdimg.codec.container import unpack
from svdimg.codec.header import MAGIC, claims_layout
from svdimg.codec.lossless import estimate_min_bytes, lossless_file, without_hidden_colour
from svdimg.codec.original import original_file, read_original
from svdimg.codec.svd_file import decode_svd
from svdimg.compression.result import Compressed
from svdimg.errors import SvdimgError
from svdimg.image.metadata import COLOUR_FIELDS, Metadata
from svdimg.image.picture import Picture
from svdimg.inputs import Input, decode_image
from svdimg.io import file_types
from svdimg.io.file_types import extensions_of, image_type_of
from svdimg.io.metadata.orientation import UPRIGHT, orientation_between
from svdimg.io.originals.strip import has_hidden_bytes, may_hold_more, strip

# A lossless input shows that an exact copy can be about its size, whatever it holds. So the
# lossless coder is tried if the input is less than this many times the size to beat.
MAX_INPUT_RATIO = 1.5
_LOSSY_TYPES = (
    file_types.JPEG,
    file_types.WEBP,
    file_types.AVIF,
    file_types.HEIC,
    file_types.JPEG_2000,
)


def _decode_if_exact(svd_file: bytes, expected: Picture) -> Picture | None:
    """Decode `svd_file`. Return None unless it has the values, colours and units of `expected`."""
    try:
        decoded, _ = decode_svd(*unpack(svd_file))
    except SvdimgError:
        return None
    if decoded.dtype != expected.dtype:
        return None
    if not np.array_equal(decoded.pixels, expected.pixels, equal_nan=decoded.dtype.kind == "f"):
        return None
    for name in (*COLOUR_FIELDS, *Metadata.UNIT_FIELDS):
        if getattr(decoded.metadata, name) != getattr(expected.metadata, name):
            return None
    return decoded


def _store_pixels(picture: Picture, input_file: bytes, below: float) -> Compressed | None:
    """Return `picture` in the lossless layout, or None if that is not under `below` bytes.

    The coder is slow, so it is not run where a sample shows that it cannot win. `input_file` is
    the image file that the picture came from, or empty.
    """
    is_from_lossless = image_type_of(input_file) not in _LOSSY_TYPES
    is_promising = is_from_lossless and 0 < len(input_file) < MAX_INPUT_RATIO * below
    if (
        not is_promising
        and estimate_min_bytes(picture.pixels, may_be_drawing=is_from_lossless) >= below
    ):
        return None
    svd_file = lossless_file(picture)
    if len(svd_file) >= below or _decode_if_exact(svd_file, picture) is None:
        return None
    return Compressed(svd_file, "lossless", picture, lambda: picture)


def _store_image_file(source: Input, image_file: bytes, below: float) -> Compressed | None:
    """Return `image_file` in the original layout, if it is under `below` and reads as `source`.

    That layout is a `.svd` file that wraps the bytes of an image file.
    """
    file_type = image_type_of(image_file)
    if file_type is None:
        return None
    svd_file = original_file(source.picture, image_file, source.policy, source.is_made_gray)
    if len(svd_file) >= below:
        return None
    decoded = _decode_if_exact(svd_file, source.picture)
    if decoded is None:
        return None
    return Compressed(
        svd_file, "original", source.picture, lambda: decoded, original_format=file_type.name
    )


def _find_orientation(image_file: bytes, upright: Picture) -> int:
    """Return the EXIF orientation that turns the picture of `image_file` into `upright`, or 1."""
    try:
        stored = decode_image(io.BytesIO(image_file), "none")
    except SvdimgError:
        return UPRIGHT
    return orientation_between(stored.pixels, upright.pixels)


def _store_stripped_file(
    source: Input, input_file: bytes, stripped: bytes, below: float
) -> Compressed | None:
    """Return `input_file` in the original layout, stripped and upright, or None if it cannot be.

    `stripped` is that file as `strip` gives it with no orientation, which is tried first.
    """
    if has_hidden_bytes(stripped):  # stray bytes could hold the metadata that must go
        return None
    copy = _store_image_file(source, stripped, below)
    if copy is not None:
        return copy
    # A file can give its orientation in many places. Its pixels show which one the reader obeyed.
    orientation = _find_orientation(stripped, source.as_read)
    if orientation == UPRIGHT:  # so the first try did not fail for want of a turn
        return None
    oriented = strip(input_file, source.as_read, source.policy, orientation)
    return _store_image_file(source, oriented, below) if oriented else None


def _smaller_copy(source: Input, input_file: bytes, below: float) -> Compressed | None:
    """Return the smaller of the two kinds of exact copy, or None if neither is under `below`.

    One codes the pixels losslessly. The other wraps `input_file`, less the metadata that must go.
    """
    stripped = strip(input_file, source.as_read, source.policy, orientation=UPRIGHT)
    if stripped is None or len(stripped) >= below:
        return _store_pixels(source.picture, input_file, below)
    # The pixels must first beat the stripped file. If that proves unusable, they need not.
    return (
        _store_pixels(source.picture, input_file, below=len(stripped))
        or _store_stripped_file(source, input_file, stripped, below)
        or _store_pixels(source.picture, input_file, below)
    )


def _image_file_inside(svd_file: bytes) -> bytes:
    """Return the image file that `svd_file` holds in the original layout, or else no bytes."""
    if not claims_layout(svd_file, "original"):
        return b""
    container, payload = unpack(svd_file)
    return read_original(container.header, payload).data


def _with_input_file(source: Input) -> tuple[Input, bytes]:
    """Return `source`, and the bytes of the image file that it was read from, if there is one.

    For a `.svd` file that is the image file inside it, and a single image's `as_read` becomes that
    file's, with the tags that it really holds.
    """
    content = source.content()
    if not content.startswith(MAGIC):
        return source, content
    image_file = _image_file_inside(content)
    if image_file and not source.stack:
        source = replace(source, as_read=decode_image(io.BytesIO(image_file), policy="all"))
    return source, image_file


def hides_colour(source: Input) -> bool:
    """Return whether the input's own data holds a picture under its fully transparent pixels."""
    if source.file_type is file_types.GIF:  # a frame's transparent pixels share one palette entry
        return False
    return without_hidden_colour(source.picture) is not source.picture


def visible_copy(source: Input, below: float) -> Compressed | None:
    """Return the smallest exact copy of all that can be seen, if it is under `below` bytes."""
    source, input_file = _with_input_file(source)
    visible = without_hidden_colour(source.picture)
    if visible is source.picture:
        return _smaller_copy(source, input_file, below)
    # The input file's own data would still hold the hidden colours, so only pixels will do.
    copy = _store_pixels(visible, input_file, below)
    # Errors are measured from the picture that was given, and not from the one with black added.
    return replace(copy, template=source.picture) if copy else None


def exact_copy(source: Input, below: float) -> Compressed | None:
    """Return the smallest copy of every value, hidden ones too, if it is under `below` bytes."""
    return _smaller_copy(*_with_input_file(source), below)


def stripped_copy(source: Input, below: float) -> Compressed | None:
    """Return the input file's own data, stripped, if that can be had in under `below` bytes."""
    source, input_file = _with_input_file(source)
    stripped = strip(input_file, source.as_read, source.policy, orientation=UPRIGHT)
    return _store_stripped_file(source, input_file, stripped, below) if stripped else None


def _must_be_stored_whole(source: Input, input_file: bytes) -> bool:
    """Return whether everything is to be kept, and the file may hold more than pixels and tags."""
    keeps_everything = source.policy == "all" and not source.is_made_gray
    is_image_file = image_type_of(input_file) is not None
    return keeps_everything and is_image_file and may_hold_more(input_file, source.as_read)


def stored_whole(source: Input) -> Compressed | None:
    """Return the input file as it is, if a copy of its values and tags would lose something."""
    source, input_file = _with_input_file(source)
    if not _must_be_stored_whole(source, input_file):
        return None
    return _store_image_file(source, input_file, math.inf)


def lossless_copy(source: Input) -> Compressed:
    """Return the smallest copy of every value. Under the policy "all" it loses nothing else."""
    source, input_file = _with_input_file(source)
    if _must_be_stored_whole(source, input_file):
        copy = _store_image_file(source, input_file, math.inf)
    else:
        copy = _smaller_copy(source, input_file, math.inf)
    if copy is None:
        raise SvdimgError("no exact copy of it reads back as it should; keep the file itself")
    return copy


def stripped_input_file(source: Input, extension: str, max_size: int) -> Compressed | None:
    """Return the input file itself, stripped, if it suits `extension` and fits `max_size` bytes.

    The result's data is that image file, not a `.svd` file. Encoding it again could only lose more.
    """
    source, input_file = _with_input_file(source)
    if source.is_made_gray or extension not in extensions_of(input_file) or hides_colour(source):
        return None
    stripped = strip(input_file, source.as_read, source.policy, orientation=UPRIGHT)
    if stripped is None or len(stripped) > max_size:
        return None
    copy = _store_stripped_file(source, input_file, stripped, math.inf)
    if copy is None:
        return None
    image_file = _image_file_inside(copy.data)
    return replace(copy, content=image_file) if len(image_file) <= max_size else None
