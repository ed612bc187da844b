"""The one way to read an image file, whether an ordinary one or svdimg's own."""

import io
from typing import IO

from svdimg.choices import MetadataPolicy
from svdimg.codec.header import MAGIC
from svdimg.io.images.formats import natural_extension
from svdimg.io.images.opened import Opened
from svdimg.io.images.original_layout import read_original
from svdimg.io.images.reader import open_ordinary, single_image
from svdimg.io.images.svd_file import decode_svd, read_svd
from svdimg.io.source import starts_with
from svdimg.pixels.picture import Picture


def open_image(stream: IO[bytes], enough: int | None = None) -> Opened:
    """With `enough`, a JPEG may be read at a reduced scale with sides that long."""
    if not starts_with(stream, MAGIC):
        return open_ordinary(stream, enough)
    shell, payload = read_svd(stream)
    header = shell.header
    if header.layout == "original":
        fits_png = open_ordinary(io.BytesIO(read_original(header, payload).data)).fits_png
    else:
        fits_png = natural_extension(header.dtype, shell.metadata) == "png"
    return Opened(
        header.width,
        header.height,
        lambda: decode_svd(shell, payload)[0],
        fits_png=fits_png,
        is_array=True,
    )


def decode_image(stream: IO[bytes], policy: MetadataPolicy, enough: int | None = None) -> Picture:
    return single_image(open_image(stream, enough), policy)
