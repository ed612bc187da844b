"""Makes the `.svd` files that lose no pixel. Each is read back before it is trusted."""

import io
import math
from dataclasses import replace

import numpy as np

from svdimg.codec.container import unpack
from svdimg.codec.encoding import Encoding
from svdimg.codec.header import MAGIC
from svdimg.codec.lossless import fewest_bytes
from svdimg.codec.original import original_file, read_original
from svdimg.codec.svd_file import decode_svd, lossless_file
from svdimg.codec.targets import MaxSize
from svdimg.errors import SvdimgError
from svdimg.image.metadata import COLOUR_FIELDS, Metadata
from svdimg.image.picture import Picture
from svdimg.inputs import Input, decode_image
from svdimg.io.metadata.exif import orientation_between
from svdimg.io.originals import kinds
from svdimg.io.originals.kinds import extensions_of, kind_of
from svdimg.io.originals.strip import has_hidden_bytes, may_hold_more, strip

# Whatever a lossless file holds, its own size shows that an exact copy can be about that small.
NEAR_THE_INPUT = 1.5
_LOSSY_KINDS = (kinds.JPEG, kinds.WEBP, kinds.AVIF, kinds.HEIC, kinds.JPEG_2000)


def _read_back(file: bytes) -> Picture | None:
    """Decode a `.svd` file as `decompress` will. Return None if that fails."""
    try:
        return decode_svd(*unpack(file))[0]
    except SvdimgError:
        return None


def _is_same(picture: Picture, other: Picture) -> bool:
    """Return whether two pictures have the same values, colours and units."""
    fields = (*COLOUR_FIELDS, *Metadata.UNIT_FIELDS)
    return (
        picture.dtype == other.dtype
        and np.array_equal(picture.pixels, other.pixels, equal_nan=picture.dtype.kind == "f")
        and all(getattr(picture.metadata, name) == getattr(other.metadata, name) for name in fields)
    )


def _stored_original(source: Input, data: bytes | None, below: float) -> Encoding | None:
    """Return a `.svd` file of the image file `data`, if it is small enough and reads back right."""
    kind = kind_of(data or b"")
    if not data or not kind:
        return None
    file = original_file(source.picture, data, source.policy, source.is_made_gray)
    if len(file) >= below:
        return None
    decoded = _read_back(file)
    if decoded is None or not _is_same(decoded, source.picture):
        return None
    return Encoding(file, "original", lambda: decoded, kind.name)


def _orientation(data: bytes, upright: Picture) -> int:
    """Return the EXIF orientation that turns the picture of `data` into `upright`, or else 1."""
    try:
        stored = decode_image(io.BytesIO(data), "none")
    except SvdimgError:
        return 1
    return orientation_between(stored.pixels, upright.pixels)


def _checked_original(source: Input, content: bytes, data: bytes, below: float) -> Encoding | None:
    """Return a `.svd` file of `data`, which is `content` stripped, with the right orientation."""
    if has_hidden_bytes(data):
        return None
    if copy := _stored_original(source, data, below):
        return copy
    # A file can give its orientation in many places. Its pixels show which one the reader obeyed.
    orientation = _orientation(data, source.as_read)
    if orientation == 1:
        return None
    turned = strip(content, source.as_read, source.policy, orientation)
    return _stored_original(source, turned, below)


def _without_hidden_colour(picture: Picture) -> Picture:
    """Return `picture` with black under its fully transparent pixels, unless they are alike."""
    if picture.alpha is None:
        return picture
    clear = picture.alpha == 0
    hidden = picture.pixels[clear]
    if (hidden == hidden[:1]).all():
        return picture
    return replace(picture, pixels=np.where(clear[..., None], 0, picture.pixels))


def _recoded(picture: Picture, content: bytes, below: float) -> Encoding | None:
    """Return `picture` in the lossless layout, if that has fewer bytes than `below`.

    The coder is slow, so it is not run where a sample shows that it cannot win.
    """
    is_from_lossless = kind_of(content) not in _LOSSY_KINDS
    is_promising = is_from_lossless and 0 < len(content) < NEAR_THE_INPUT * below
    if not is_promising and fewest_bytes(picture.pixels, may_be_drawing=is_from_lossless) >= below:
        return None
    file = lossless_file(picture)
    decoded = _read_back(file) if len(file) < below else None
    if decoded is None or not _is_same(decoded, picture):
        return None
    return Encoding(file, "lossless", lambda: picture)


def _smaller_copy(source: Input, content: bytes, below: float) -> Encoding | None:
    """Return the smaller exact copy that reads back right, if it has fewer bytes than `below`."""
    data = strip(content, source.as_read, source.policy, orientation=1)
    if data is None or len(data) >= below:
        return _recoded(source.picture, content, below)
    return (
        _recoded(source.picture, content, below=len(data))
        or _checked_original(source, content, data, below)
        or _recoded(source.picture, content, below)
    )


def _image_file(source: Input) -> tuple[Input, bytes]:
    """Return `source` and its file's bytes; for a `.svd` file, those of the image file in it."""
    content = source.content()
    if not content.startswith(MAGIC):
        return source, content
    shell, payload = unpack(content)
    if shell.header.layout != "original":
        return source, b""
    inner = read_original(shell.header, payload).data
    as_read = decode_image(io.BytesIO(inner), "all")
    return replace(source, as_read=as_read), inner


def exact_copy(source: Input, below: float) -> Encoding | None:
    """Return the smallest copy of all that can be seen, if it has fewer bytes than `below`."""
    source, content = _image_file(source)
    visible = _without_hidden_colour(source.picture)
    if visible is not source.picture:
        return _recoded(visible, content, below)
    return _smaller_copy(source, content, below)


def lossless_copy(source: Input) -> Encoding:
    """Return the smallest copy of every value. Under the policy "all" it loses nothing else."""
    source, content = _image_file(source)
    keeps_everything = source.policy == "all" and not source.is_made_gray
    if keeps_everything and kind_of(content) and may_hold_more(content, source.as_read):
        copy = _stored_original(source, content, math.inf)
    else:
        copy = _smaller_copy(source, content, math.inf)
    if copy is None:
        raise SvdimgError("no exact copy of it reads back as it should; keep the file itself")
    return copy


def own_file_within(source: Input, extension: str, limit: MaxSize) -> Encoding | None:
    """Return the input file itself, less all that must go, if it is within the `limit`.

    It has to be of the type that `extension` names. Encoding it again could only lose more.
    """
    source, content = _image_file(source)
    if source.is_made_gray or extension not in extensions_of(content):
        return None
    data = strip(content, source.as_read, source.policy, orientation=1)
    if data is None or len(data) > limit.byte_count:
        return None
    copy = _checked_original(source, content, data, math.inf)
    if copy is None:
        return None
    shell, payload = unpack(copy.data)
    file = read_original(shell.header, payload).data
    return replace(copy, data=file) if len(file) <= limit.byte_count else None
