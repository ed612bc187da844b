"""Reads a file's header to learn whether a command can take it, before any work is planned."""

from dataclasses import dataclass

from svdimg.codec.container import Container
from svdimg.codec.original import read_original
from svdimg.codec.svd_file import read_svd
from svdimg.errors import SvdimgError
from svdimg.inputs import open_image
from svdimg.io import file_types
from svdimg.io.faults import NotAnImageError
from svdimg.io.formats.capabilities import IMAGE_FORMATS, natural_extension
from svdimg.io.source import open_source

_IMAGE_SUFFIXES = tuple(f".{extension}" for extension in (*IMAGE_FORMATS, "heic", "svd"))


@dataclass(frozen=True)
class Sniffed:
    """What a file's header tells. The defaults stand for a damaged file, whose job will fail."""

    pixels: int = 0
    extension: str = "png"  # of a format that holds the picture


def has_image_extension(path: str) -> bool:
    """Return whether `path` is named as an image or a `.svd` file is."""
    return path.lower().endswith(_IMAGE_SUFFIXES)


def sniff_image(path: str) -> Sniffed | None:
    """Sniff an image or a `.svd` file. Return None if neither its name nor its start is of one."""
    try:
        with open_source(path) as stream:
            opened = open_image(stream)
            return Sniffed(opened.width * opened.height, "png" if opened.fits_png else "tif")
    except NotAnImageError:
        return Sniffed() if has_image_extension(path) else None
    except SvdimgError:
        return Sniffed()


def sniff_uncompressed(path: str) -> Sniffed | None:
    """Sniff an image as `sniff_image` does, but return None for a `.svd` file."""
    return None if path.lower().endswith(".svd") else sniff_image(path)


def _default_extension(container: Container, payload: bytes) -> str:
    """Return the extension of a stored original, or else of a format that holds the picture."""
    if container.header.layout == "original":
        original = read_original(container.header, payload)
        if not original.gray:
            return file_types.extensions_of(original.data)[0]
    return natural_extension(container.header.dtype, container.metadata)


def sniff_svd(path: str) -> Sniffed | None:
    """Sniff a `.svd` file. Return None if neither its name nor its start is of one."""
    is_meant_as_svd = path.lower().endswith(".svd")
    try:
        with open_source(path) as stream:
            is_meant_as_svd |= file_types.sniff(stream) is file_types.SVD
            container, payload = read_svd(stream)
            extension = _default_extension(container, payload)
    except SvdimgError:
        return Sniffed() if is_meant_as_svd else None
    return Sniffed(container.header.width * container.header.height, extension)


def check_svd(path: str) -> None:
    """Raise an error unless a `.svd` file is whole, by its checksum. Nothing is decoded."""
    with open_source(path) as stream:
        read_svd(stream)
