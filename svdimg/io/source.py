"""Opens an input: a file, a pipe, or `-` for standard input."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

from svdimg.errors import SvdimgError, errors_name_file

STANDARD_STREAM = "-"
_STDIN_DESCRIPTOR = 0


@contextmanager
def open_source(path: str) -> Iterator[IO[bytes]]:
    """Open `path` as a seekable stream. Any failure inside the block names that path."""
    with errors_name_file(path):
        if path != STANDARD_STREAM:
            with open(path, "rb") as file:
                yield file if file.seekable() else io.BytesIO(file.read())
        elif sys.stdin.isatty():
            raise SvdimgError("standard input is a terminal; pipe a file in, or name one")
        else:
            yield io.BytesIO(sys.stdin.buffer.read())


def file_identities(paths: Iterable[str]) -> set[tuple[int, int]]:
    """Return the device and inode of each existing file in `paths`, which no link disguises."""
    found = set()
    for path in paths:
        with suppress(OSError, ValueError):
            status = os.stat(_STDIN_DESCRIPTOR if path == STANDARD_STREAM else path)
            found.add((status.st_dev, status.st_ino))
    return found


def stream_size(stream: IO[bytes]) -> int:
    """Return the number of bytes in `stream`, and rewind it."""
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    return size


def starts_with(stream: IO[bytes], magic: bytes) -> bool:
    """Return whether a `stream` that is at its start begins with `magic`, and rewind it."""
    start = stream.read(len(magic))
    stream.seek(0)
    return start == magic
