"""Reads a `.svd` file of any layout, and writes the one that holds an exact copy."""

from typing import IO

from svdimg.codec.container import Container, bare_container, unpack
from svdimg.codec.decompress import decode
from svdimg.codec.header import MAGIC
from svdimg.codec.lossless import decode_lossless, encode_lossless
from svdimg.codec.original import decode_original
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import checked
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io.opened import decoding


def read_svd(stream: IO[bytes]) -> tuple[Container, bytes]:
    start = stream.read(len(MAGIC))
    # A file of another kind may be huge, and its start is enough to refuse it.
    return unpack(start + stream.read() if start == MAGIC else start)


def lossless_file(picture: Picture) -> bytes:
    return bare_container(picture, "lossless", picture.metadata).pack(
        encode_lossless(picture.pixels)
    )


def decode_svd(shell: Container, payload: bytes, rank: int | None = None) -> tuple[Picture, bytes]:
    """Return the picture, or that of the first `rank` terms; and the image file inside, if any."""
    layout = shell.header.layout
    if rank is not None and layout != "whole":
        held = "patches" if layout == "patch" else "an exact copy"
        raise SvdimgError(
            f"it holds {held}, with no one rank; compress with `layout=whole` for factors"
        )
    if layout == "original":
        return decode_original(shell.header, payload)
    if layout == "lossless":
        with decoding():
            return checked(Picture(decode_lossless(payload, shell.header), shell.metadata)), b""
    return decode(shell, payload, rank), b""


def metadata_of(shell: Container, payload: bytes) -> Metadata:
    """Return a file's metadata, which in the original layout takes a decoding."""
    if shell.header.layout == "original":
        return decode_original(shell.header, payload)[0].metadata
    return shell.metadata
