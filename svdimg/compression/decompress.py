"""Gets the picture of a `.svd` file back."""

from __future__ import annotations

import io
import os
import zlib
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.svd_file import decode_svd, read_svd, stored_rank
from svdimg.compression.result import Compressed
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture
from svdimg.inputs import AnyPath
from svdimg.io.file_types import IMAGE_TYPES, extensions_of
from svdimg.io.formats.capabilities import IMAGE_FORMATS
from svdimg.io.results import PictureResult
from svdimg.io.source import open_source, stream_size
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank

# The formats that svdimg cannot encode, and writes only by giving back a stored file.
STORED_ONLY_EXTENSIONS = tuple(
    extension
    for kind in IMAGE_TYPES
    for extension in kind.extensions
    if extension not in IMAGE_FORMATS
)


@dataclass(frozen=True, eq=False, repr=False)
class Decompressed(PictureResult):
    """The `pixels` of a `.svd` file, and as `picture` the same with their metadata.

    Attributes
    ----------
    layout : str
        "whole", "patch", "lossless" or "original".
    rank : int or None
        The number of terms that were decoded, in the whole layout.
    input_bytes : int
        The size of the `.svd` file.
    original_data : bytes
        The image file that was stored, in the original layout.
    """

    layout: str
    rank: int | None
    input_bytes: int
    original_data: bytes = b""
    _original_checksum: int = 0  # of the pixels that `original_data` shows

    def _can_write_original(self, extension: str, max_size: int | None) -> bool:
        """Return whether a stored image file suits the arguments and still shows `pixels`."""
        if not self.original_data:
            return False
        if extension and extension not in extensions_of(self.original_data):
            return False
        if max_size is not None and len(self.original_data) > max_size:
            return False
        return _checksum(self.picture) == self._original_checksum

    def encode(self, extension: str, max_size: int | None = None) -> tuple[bytes, tuple[str, ...]]:
        """Return the bytes of an image file, and notices. A stored file comes back as it was."""
        if self._can_write_original(extension, max_size):
            return self.original_data, ()
        if extension in STORED_ONLY_EXTENSIONS:
            raise SvdimgError(f".{extension} is written only for a file that was stored as one")
        data, notices = super().encode(extension, max_size)
        return data, self.picture.notices + notices


def _checksum(picture: Picture) -> int:
    """Return a number that changes when a caller changes the pixels of `picture`."""
    return zlib.crc32(np.ascontiguousarray(picture.pixels).data)


def _decode(stream: IO[bytes], rule: Rank | None) -> Decompressed:
    """Decode the `.svd` file in `stream`: all of it, or only the terms that `rule` keeps."""
    input_bytes = stream_size(stream)
    container, payload = read_svd(stream)
    rank = stored_rank(container, payload)
    picture, original_data = decode_svd(container, payload, rule.count if rule else None)
    # With writable pixels, a caller's change to the result's `pixels` shows in its `picture`.
    picture = replace(picture, pixels=np.require(picture.pixels, requirements="W"))
    notices: tuple[str, ...] = ()
    if rule is not None and rank is not None:
        notices = rank_notices(rule, rank)
        rank = min(rule.count, rank)
    return Decompressed(
        picture=picture,
        notices=notices,
        layout=container.header.layout,
        rank=rank,
        input_bytes=input_bytes,
        original_data=original_data,
        _original_checksum=_checksum(picture) if original_data else 0,
    )


def decompress_picture(
    data: bytes | Compressed | AnyPath, *, rank: int | None = None
) -> Decompressed:
    """Decode a ``.svd`` file with its profile, rights and units, which `write_image` then keeps.

    Parameters
    ----------
    data : bytes, Compressed or path
        The file, or its path.
    rank : int, optional
        Decode only the first terms of a file in the whole layout.

    Returns
    -------
    Decompressed
        With ``pixels``, ``picture``, ``layout`` and ``rank``.

    Examples
    --------
    >>> back = svdimg.decompress_picture(svdimg.compress("photo.jpg", rank=20))
    >>> back.layout, back.rank
    ('whole', 20)
    """
    rule = None if rank is None else Rank(rank)
    if isinstance(data, str | os.PathLike):
        with open_source(os.fspath(data)) as stream:
            return _decode(stream, rule)
    content = data.data if isinstance(data, Compressed) else data
    return _decode(io.BytesIO(content), rule)


def decompress(data: bytes | Compressed | AnyPath, *, rank: int | None = None) -> Array:
    """Return the pixels of a ``.svd`` file.

    Parameters
    ----------
    data : bytes, Compressed or path
        The file, or its path.
    rank : int, optional
        Decode only the first terms of a file in the whole layout.

    Returns
    -------
    ndarray
        In the type, shape and units that were compressed.

    Examples
    --------
    >>> svdimg.decompress(svdimg.compress("photo.jpg").data).shape
    (400, 600, 3)
    """
    return decompress_picture(data, rank=rank).pixels
