"""Reads a `.svd` file."""

from typing import IO

from svdimg.codec.container import Shell, unseal
from svdimg.codec.header import MAGIC


def read_svd(stream: IO[bytes]) -> tuple[Shell, bytes]:
    start = stream.read(len(MAGIC))
    # A file of another kind may be huge, and its start is enough to refuse it.
    return unseal(start + stream.read() if start == MAGIC else start)
