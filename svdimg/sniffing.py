"""Reads a file's header to learn whether a command can take it, before any work is planned."""

import math
from dataclasses import dataclass
from typing import IO

from svdimg.codec.original import read_original
from svdimg.codec.svd_file import read_stack_index, read_svd
from svdimg.errors import SvdimgError
from svdimg.image.stacks import is_long
from svdimg.inputs import open_image
from svdimg.io import file_types
from svdimg.io.faults import NotAnImageError
from svdimg.io.formats.capabilities import IMAGE_FORMATS, natural_extension
from svdimg.io.formats.video import is_video
from svdimg.io.source import open_source
from svdimg.io.write import default_extension

_IMAGE_SUFFIXES = tuple(f".{extension}" for extension in (*IMAGE_FORMATS, "heic", "svd"))


@dataclass(frozen=True)
class Sniffed:
    """What a file's header tells. The defaults stand for a damaged file, whose job will fail."""

    pixels: int = 0  # in all the images together
    extension: str = "png"  # of a format that holds the picture
    is_long_stack: bool = False  # whether it is so large that it is worked on in parts


def has_image_extension(path: str) -> bool:
    """Return whether `path` is named as an image or a `.svd` file is."""
    return path.lower().endswith(_IMAGE_SUFFIXES)


def sniff_image(path: str) -> Sniffed | None:
    """Sniff an image or a `.svd` file. Return None if neither its name nor its start is of one."""
    try:
        with open_source(path) as stream:
            opened = open_image(stream)
            size = (opened.width, opened.height, opened.frames)
            return Sniffed(math.prod(size), opened.extension, is_long(*size))
    except NotAnImageError:
        return Sniffed() if has_image_extension(path) else None
    except SvdimgError:
        return Sniffed()


def sniff_video(path: str) -> Sniffed | None:
    """Sniff a video, which counts as long since its size is unknown. Return None for any other."""
    with open_source(path) as stream:
        return Sniffed(extension="tif", is_long_stack=True) if is_video(stream) else None


def sniff_uncompressed(path: str) -> Sniffed | None:
    """Sniff an image as `sniff_image` does, but return None for a `.svd` file."""
    return None if path.lower().endswith(".svd") else sniff_image(path)


def _sniff_open_svd(stream: IO[bytes]) -> Sniffed:
    """Sniff a `.svd` file. The extension is a stored original's, or else suits the picture."""
    container, payload = read_svd(stream)
    header = container.header
    if header.layout == "stack":
        template = read_stack_index(container, payload, stream).template
        size = (header.width, header.height, math.prod(template.lengths))
        return Sniffed(math.prod(size), default_extension(template), is_long(*size))
    extension = natural_extension(header.dtype, container.metadata)
    images = 1
    if header.layout == "original":
        original = read_original(header, payload)
        images = max(original.images, 1)  # 0 stands for a single image
        if not original.gray:  # one that is to be made gray cannot be written back as it is
            extension = file_types.extensions_of(original.data)[0]
        elif original.images:  # it is a stack, since a single image has 0 here
            extension = "tif"
    return Sniffed(header.width * header.height * images, extension)


def sniff_svd(path: str) -> Sniffed | None:
    """Sniff a `.svd` file. Return None if neither its name nor its start is of one."""
    is_meant_as_svd = path.lower().endswith(".svd")
    try:
        with open_source(path) as stream:
            is_meant_as_svd |= file_types.sniff(stream) is file_types.SVD
            return _sniff_open_svd(stream)
    except SvdimgError:
        return Sniffed() if is_meant_as_svd else None


def check_svd(path: str) -> None:
    """Raise an error unless a `.svd` file is whole, by its checksums. Nothing is decoded."""
    with open_source(path) as stream:
        container, payload = read_svd(stream)
        if container.header.layout == "stack":
            read_stack_index(container, payload, stream).check_whole_file()
