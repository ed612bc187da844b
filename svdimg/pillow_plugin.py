"""Lets Pillow's `Image.open` and `Image.save` handle `.svd`."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from PIL import Image, ImageFile

from svdimg.compression.compress import compress
from svdimg.compression.decompress import decompress_picture
from svdimg.compression.pillow_modes import MAGIC, pillow_header, pillow_pixels
from svdimg.compression.request import CodingOptions
from svdimg.errors import SvdimgError

FORMAT = "SVD"
_KEYWORDS = {*CodingOptions.__annotations__, *inspect.signature(compress).parameters}
_KEYWORDS -= {"image", "file_format", "options"}


@contextmanager
def _as_pillows_error() -> Iterator[None]:
    try:
        yield
    except SvdimgError as error:
        raise OSError(str(error)) from error


class _SvdFile(ImageFile.ImageFile):
    format = FORMAT
    format_description = "svdimg"

    def _open(self) -> None:
        assert self.fp is not None
        with _as_pillows_error():
            self._mode, self._size, info = pillow_header(self.fp.read())
        self.info.update(info)
        # A plain tuple is what Pillow's guide to plugins shows.
        self.tile = [(FORMAT, (0, 0, *self.size), 0, None)]  # type: ignore[list-item]


class _Decoder(ImageFile.PyDecoder):
    _pulls_fd = True

    def decode(self, buffer: object) -> tuple[int, int]:
        assert self.fd is not None
        with _as_pillows_error():
            self.set_as_raw(pillow_pixels(decompress_picture(self.fd.read()).picture).tobytes())
        return -1, 0


def _save(image: Image.Image, file: IO[bytes], _: str | bytes) -> None:
    given = image.encoderinfo
    if info := {key: given[key] for key in ("icc_profile", "dpi", "xmp") if key in given}:
        image = copy.copy(image)
        image.info = image.info | info
    file.write(compress(image, **{key: given[key] for key in _KEYWORDS if key in given}).data)


def register_pillow() -> None:
    """Let Pillow open and save ``.svd`` files. Its ``save`` takes the keywords of `compress`.

    Returns
    -------
    None

    Examples
    --------
    >>> from PIL import Image
    >>> svdimg.register_pillow()
    >>> Image.open("photo.jpg").save("photo.svd", quality=60)
    >>> Image.open("photo.svd").size
    (600, 400)
    """
    Image.register_open(FORMAT, _SvdFile, lambda start: start.startswith(MAGIC))
    Image.register_decoder(FORMAT, _Decoder)
    Image.register_save(FORMAT, _save)
    Image.register_extension(FORMAT, ".svd")
