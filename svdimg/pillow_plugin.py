"""Lets Pillow's `Image.open` and `Image.save` handle `.svd`."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from PIL import Image, ImageFile

from svdimg.compression.compress import compress
from svdimg.compression.decompress import decompress_picture
from svdimg.compression.pillow_modes import is_svd_file, pillow_header, pillow_pixels
from svdimg.errors import SvdimgError

FORMAT = "SVD"
_COMPRESS_KEYWORDS = inspect.signature(compress).parameters.keys() - {"image", "file_format"}
# The keywords of Pillow's `save` that stand in for entries of the image's `info`.
_INFO_KEYWORDS = ("icc_profile", "dpi", "xmp")
# What a Pillow decoder returns when it has finished: no more bytes wanted, and no error.
_FINISHED = (-1, 0)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Turn an `SvdimgError` inside the block into the `OSError` that Pillow raises for damage."""
    try:
        yield
    except SvdimgError as error:
        raise OSError(str(error)) from error


class _SvdImageFile(ImageFile.ImageFile):
    """A `.svd` file that Pillow has opened, and whose pixels it decodes on first use."""

    format = FORMAT
    format_description = "svdimg"

    def _open(self) -> None:
        """Read the mode, the size and the metadata, and name the decoder of the pixels."""
        assert self.fp is not None
        with _as_os_error():
            self._mode, self._size, info = pillow_header(self.fp.read())
        self.info.update(info)
        self.tile = [ImageFile._Tile(FORMAT, (0, 0, *self.size))]


class _SvdDecoder(ImageFile.PyDecoder):
    """Pillow's decoder of `.svd` pixels, which reads the file itself instead of being fed."""

    _pulls_fd = True

    def decode(self, buffer: object) -> tuple[int, int]:
        """Decode the whole file into the image. Pillow's `buffer` is not used."""
        assert self.fd is not None
        with _as_os_error():
            picture = decompress_picture(self.fd.read()).picture
            self.set_as_raw(pillow_pixels(picture).tobytes())
        return _FINISHED


def _save(image: Image.Image, file: IO[bytes], filename: str | bytes) -> None:
    """Compress `image` into `file`, with the keywords that were passed to Pillow's `save`."""
    given = image.encoderinfo
    info = {key: given[key] for key in _INFO_KEYWORDS if key in given}
    if info:
        image = copy.copy(image)
        image.info = image.info | info
    keywords = {key: given[key] for key in _COMPRESS_KEYWORDS if key in given}
    file.write(compress(image, **keywords).data)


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
    Image.register_open(FORMAT, _SvdImageFile, is_svd_file)
    Image.register_decoder(FORMAT, _SvdDecoder)
    Image.register_save(FORMAT, _save)
    Image.register_extension(FORMAT, ".svd")
