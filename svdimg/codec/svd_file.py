"""Reads and decodes a `.svd` file of any layout.

`read_svd` checks a file and splits it into its container and its payload, which is cheap.
`decode_svd` hands those to the module of their layout, and returns the picture.
"""

from typing import IO

from svdimg.codec.container import Container, unpack
from svdimg.codec.factors import decode_whole, read_rank
from svdimg.codec.header import MAGIC
from svdimg.codec.lossless import decode_lossless
from svdimg.codec.original import decode_original
from svdimg.codec.patch.decoder import decode_patches
from svdimg.errors import SvdimgError
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture


def read_svd(stream: IO[bytes]) -> tuple[Container, bytes]:
    """Read and check a `.svd` file, and return its container and its undecoded payload."""
    start = stream.read(len(MAGIC))
    # A file of another kind may be huge, and its start is enough to refuse it.
    return unpack(start + stream.read() if start == MAGIC else start)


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
        content = "patches" if layout == "patch" else "an exact copy"
        raise SvdimgError(
            f"it holds {content}, with no one rank; compress with `layout=whole` for factors"
        )
    if layout == "patch":
        return decode_patches(container, payload), b""
    if layout == "lossless":
        return decode_lossless(container, payload), b""
    return decode_original(container, payload)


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
