"""Cheap looks at a file in a folder: is it of the kind wanted, and what will it need?

A file that ought to be readable and is not counts as wanted, so that its failure is reported.
"""

from dataclasses import dataclass

from svdimg.codec.container import Shell
from svdimg.codec.header import MAGIC
from svdimg.errors import SvdimgError
from svdimg.io.images.any_file import open_image
from svdimg.io.images.formats import IMAGE_FORMATS, natural_extension
from svdimg.io.images.opened import NotAnImageError
from svdimg.io.images.original_layout import read_original
from svdimg.io.images.originals.kinds import extensions_of
from svdimg.io.images.svd_file import read_svd
from svdimg.io.source import open_source, starts_with

_EXTENSIONS = tuple(f".{extension}" for extension in (*IMAGE_FORMATS, "heic", "svd"))


@dataclass(frozen=True)
class Probe:
    pixels: int = 0
    extension: str = "png"  # of a format that holds the picture


def has_image_extension(path: str) -> bool:
    return path.lower().endswith(_EXTENSIONS)


def probe_image(path: str) -> Probe | None:
    try:
        with open_source(path) as stream:
            opened = open_image(stream)
            return Probe(opened.width * opened.height, "png" if opened.fits_png else "tif")
    except NotAnImageError:
        return Probe() if has_image_extension(path) else None
    except SvdimgError:
        return Probe()


def probe_uncompressed(path: str) -> Probe | None:
    return None if path.lower().endswith(".svd") else probe_image(path)


def _default_extension(shell: Shell, payload: bytes) -> str:
    """Return the extension of a stored original, or else of a format that holds the picture."""
    if shell.header.layout == "original":
        original = read_original(shell.header, payload)
        if not original.gray:
            return extensions_of(original.data)[0]
    return natural_extension(shell.header.dtype, shell.metadata)


def probe_svd(path: str) -> Probe | None:
    is_wanted = path.lower().endswith(".svd")
    try:
        with open_source(path) as stream:
            is_wanted |= starts_with(stream, MAGIC)
            shell, payload = read_svd(stream)
            extension = _default_extension(shell, payload)
    except SvdimgError:
        return Probe() if is_wanted else None
    return Probe(shell.header.width * shell.header.height, extension)
