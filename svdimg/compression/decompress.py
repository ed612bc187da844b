"""Gets the picture of a `.svd` file back."""

import io
import os
import zlib
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.decompress import stored_rank
from svdimg.codec.svd_file import decode_svd, read_svd
from svdimg.compression.compress import (
    Compressed,
)
from svdimg.image.picture import Picture
from svdimg.inputs import AnyPath
from svdimg.io.originals.kinds import extensions_of
from svdimg.io.results import PictureResult
from svdimg.io.source import open_source, stream_size
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank


@dataclass(frozen=True, eq=False, repr=False)
class Decompressed(PictureResult):
    """The picture of a `.svd` file. `rank` is that of the terms decoded; None for patches."""

    layout: str
    rank: int | None
    input_bytes: int
    original_data: bytes = b""  # the image file that was stored, in the layout "original"
    _checksum: int = 0  # of the pixels that `original_data` shows

    def own_file(self, extension: str) -> bytes:
        """Return the stored image file if it suits `extension` and still shows `pixels`."""
        if extension and extension not in extensions_of(self.original_data):
            return b""
        return self.original_data if _checksum(self.picture) == self._checksum else b""


def _checksum(picture: Picture) -> int:
    """Return a number that changes when a caller changes the pixels."""
    return zlib.crc32(np.ascontiguousarray(picture.pixels).data)


def _decompressed(stream: IO[bytes], rule: Rank | None) -> Decompressed:
    size = stream_size(stream)
    shell, payload = read_svd(stream)
    rank, layout = stored_rank(shell, payload), shell.header.layout
    picture, original_data = decode_svd(shell, payload, rule.count if rule else None)
    picture = replace(picture, pixels=np.require(picture.pixels, requirements="W"))
    if original_data:
        return Decompressed(picture, (), layout, rank, size, original_data, _checksum(picture))
    if rule is None or rank is None:
        return Decompressed(picture, (), layout, rank, size)
    return Decompressed(picture, rank_notices(rule, rank), layout, min(rule.count, rank), size)


def decompress_picture(
    data: bytes | Compressed | AnyPath, *, rank: int | None = None
) -> Decompressed:
    """Like `decompress`, but the result keeps the profile, rights and units, for `write_image`.

    Parameters
    ----------
    data : bytes, Compressed or path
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
            return _decompressed(stream, rule)
    return _decompressed(io.BytesIO(data.data if isinstance(data, Compressed) else data), rule)


def decompress(data: bytes | Compressed | AnyPath, *, rank: int | None = None) -> Array:
    """The pixels of a ``.svd`` file.

    Parameters
    ----------
    data : bytes, Compressed or path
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
