"""Opens an input: a file, a pipe, or `-` for standard input."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from svdimg.errors import SvdimgError, errors_name_file

STANDARD_STREAM = "-"


@contextmanager
def open_source(path: str) -> Iterator[IO[bytes]]:
    """A seekable stream. Any failure inside the block names `path`."""
    with errors_name_file(path):
        if path != STANDARD_STREAM:
            with open(path, "rb") as file:
                yield file if file.seekable() else io.BytesIO(file.read())
        elif sys.stdin.isatty():
            raise SvdimgError("standard input is a terminal; pipe a file in, or name one")
        else:
            yield io.BytesIO(sys.stdin.buffer.read())


def identities(paths: Iterable[str]) -> set[tuple[int, int]]:
    """What the existing files among `paths` are, whichever name or link reaches them."""
    found = set()
    for path in paths:
        with suppress(OSError, ValueError):
            status = os.stat(0 if path == STANDARD_STREAM else path)
            found.add((status.st_dev, status.st_ino))
    return found


def stream_size(stream: IO[bytes]) -> int:
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


def starts_with(stream: IO[bytes], magic: bytes) -> bool:
    start = stream.read(len(magic))
    stream.seek(0)
    return start == magic
