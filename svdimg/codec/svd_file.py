"""Reads and decodes a `.svd` file of any layout.

`read_svd` checks a file and splits it into its container and its payload, which is cheap.
`decode_svd` hands those to the module of their layout, and returns the picture.
"""

from __future__ import annotations

from contextlib import nullcontext
from typing import IO, TYPE_CHECKING

from svdimg.codec.container import Container, read_container, unpack
from svdimg.codec.factors import decode_whole, read_rank
from svdimg.codec.header import MAGIC, MAX_HEADER_BYTES, claimed_length, claims_layout
from svdimg.codec.lossless import decode_lossless
from svdimg.codec.original import decode_original, read_original
from svdimg.codec.patch.decoder import decode_patches
from svdimg.errors import SvdimgError
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture

if TYPE_CHECKING:
    from svdimg.codec.stack_file import Opener, StackReader


def read_svd(stream: IO[bytes]) -> tuple[Container, bytes]:
    """Read and check a `.svd` file, and return its container and its undecoded payload.

    Of a stack this reads only the index, and leaves `stream` at the first group.
    """
    start = stream.read(MAX_HEADER_BYTES)
    if not start.startswith(MAGIC):
        return unpack(start)  # a file of another kind may be huge, and this refuses it
    if claims_layout(start, "stack"):
        return unpack(read_container(stream, claimed_length(start)))
    return unpack(start + stream.read())


def read_stack_index(
    container: Container, index: bytes, stream: IO[bytes], opener: Opener | None = None
) -> StackReader:
    """Return the reader of a stack, whose `stream` is where `read_svd` has left it.

    It reads from that stream, or with an `opener` from the one that this opens for each read.
    """
    from svdimg.codec.stack_file import StackReader  # which a photo has no need to load

    return StackReader(container, index, stream.tell(), opener or (lambda: nullcontext(stream)))


def _no_rank_error(layout: str) -> SvdimgError:
    """Return the error for a rank that was asked of a file in a `layout` that has none."""
    if layout == "stack":
        return SvdimgError("it holds a stack, with no one rank; svdimg stack takes a `rank`")
    content = "patches" if layout in ("patch", "modes") else "an exact copy"
    return SvdimgError(
        f"it holds {content}, with no one rank; compress with `layout=whole` for factors"
    )


def decode_svd(
    container: Container, payload: bytes, rank: int | None = None
) -> tuple[Picture, bytes]:
    """Decode a file's picture, and return it with the image file that the file holds.

    Only the original layout holds an image file; for the others the bytes are empty. With `rank`,
    which only the whole layout allows, the picture is that of the first `rank` terms.
    """
    layout = container.header.layout
    if layout == "whole":
        return decode_whole(container, payload, rank), b""
    if rank is not None:
        raise _no_rank_error(layout)
    if layout == "stack":
        raise SvdimgError("it holds a stack of frames; svdimg decompress gives those back")
    if layout == "modes":
        from svdimg.codec.modes.decoder import decode_group  # which a photo has no need to load

        return decode_group(container, payload), b""
    if layout == "patch":
        return decode_patches(container, payload), b""
    if layout == "lossless":
        return decode_lossless(container, payload), b""
    return decode_original(container, payload)


def is_stack(container: Container, payload: bytes) -> bool:
    """Return whether a file holds a stack: in the stack layout, or as an original file of one."""
    header = container.header
    if header.layout == "original":
        return read_original(header, payload).images > 0
    return header.layout == "stack"


def stored_rank(container: Container, payload: bytes) -> int | None:
    """Return the rank of a file in the whole layout, or None for a layout with no one rank."""
    if container.header.layout != "whole":
        return None
    return read_rank(payload, container.header)


def metadata_of(container: Container, payload: bytes) -> Metadata:
    """Return a file's metadata, which in the original layout takes a decoding."""
    if container.header.layout == "original":
        picture, _ = decode_original(container, payload)
        return picture.metadata
    return container.metadata
