"""Cheap looks at a file in a folder: is it of the kind wanted, and how many pixels has it?

A file that ought to be readable and is not counts as wanted, so that its failure is reported.
"""

from pathlib import Path

from svdimg.codec.container import MAGIC, declared_pixels
from svdimg.errors import SvdimgError
from svdimg.io.images.header import NotAnImageError, open_image
from svdimg.io.images.writer import IMAGE_FORMATS
from svdimg.io.source import open_source


def has_image_extension(path: str) -> bool:
    return Path(path).suffix[1:].lower() in (*IMAGE_FORMATS, "heic")


def probe_image(path: str) -> int | None:
    try:
        with open_source(path) as stream:
            image = open_image(stream)
            return image.width * image.height
    except NotAnImageError:
        return 0 if has_image_extension(path) else None
    except SvdimgError:
        return 0


def probe_svd(path: str) -> int | None:
    try:
        with open_source(path) as stream:
            start = stream.read(64)
    except SvdimgError:
        start = b""
    wanted = start.startswith(MAGIC) or path.lower().endswith(".svd")
    return declared_pixels(start) if wanted else None
