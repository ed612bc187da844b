"""Reads a `.svd` file."""

from typing import BinaryIO

from svdimg.codec.container import MAGIC, Container, unseal


def read_container(stream: BinaryIO) -> Container:
    start = stream.read(len(MAGIC))
    # A file of another kind may be huge, and its start is enough to refuse it.
    return unseal(start + stream.read() if start == MAGIC else start)
