"""Opens an input: a file, a pipe, or `-` for standard input."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from svdimg.errors import SvdimgError, blaming

STANDARD_STREAM = "-"


@contextmanager
def open_source(path: str) -> Iterator[BinaryIO]:
    """A seekable stream. Any failure inside the block names `path`."""
    with blaming(path):
        if path != STANDARD_STREAM:
            with open(path, "rb") as file:
                yield file if file.seekable() else io.BytesIO(file.read())
        elif sys.stdin.isatty():
            raise SvdimgError("standard input is a terminal; pipe a file in, or name one")
        else:
            yield io.BytesIO(sys.stdin.buffer.read())


def stream_size(stream: BinaryIO) -> int:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


def starts_with(stream: BinaryIO, magic: bytes) -> bool:
    start = stream.read(len(magic))
    stream.seek(0)
    return start == magic
