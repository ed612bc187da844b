"""Reads a `.svd` file of any layout, and writes the one that holds an exact copy."""

from typing import IO

from svdimg.codec.container import Shell, bare_shell, unseal
from svdimg.codec.decompress import decode
from svdimg.codec.header import MAGIC
from svdimg.errors import SvdimgError
from svdimg.io.images.lossless import decode_lossless, encode_lossless
from svdimg.io.images.opened import decoding
from svdimg.io.images.original_layout import decode_original
from svdimg.pixels.bare_arrays import checked
from svdimg.pixels.metadata import Metadata
from svdimg.pixels.picture import Picture


def read_svd(stream: IO[bytes]) -> tuple[Shell, bytes]:
    start = stream.read(len(MAGIC))
    # A file of another kind may be huge, and its start is enough to refuse it.
    return unseal(start + stream.read() if start == MAGIC else start)


def lossless_file(picture: Picture) -> bytes:
    return bare_shell(picture, "lossless", picture.metadata).seal(encode_lossless(picture.pixels))


def decode_svd(shell: Shell, payload: bytes, rank: int | None = None) -> tuple[Picture, bytes]:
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


def metadata_of(shell: Shell, payload: bytes) -> Metadata:
    """Return a file's metadata, which in the original layout takes a decoding."""
    if shell.header.layout == "original":
        return decode_original(shell.header, payload)[0].metadata
    return shell.metadata
