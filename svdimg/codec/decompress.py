"""From the parts of a `.svd` file to its picture."""

from svdimg.codec import whole
from svdimg.codec.bits import BitReader
from svdimg.codec.container import Shell
from svdimg.codec.patch import payload as patches
from svdimg.codec.patch.render import render
from svdimg.errors import SvdimgError
from svdimg.pixels.picture import Picture


def stored_rank(shell: Shell, payload: bytes) -> int | None:
    """None for the patch layout, where each patch has a rank of its own."""
    if shell.header.layout != "whole":
        return None
    return whole.read_rank(BitReader(payload), shell.header)


def decode(shell: Shell, payload: bytes, rank: int | None = None) -> Picture:
    """The picture, or that of the first `rank` terms."""
    header = shell.header
    if header.layout == "whole":
        return shell.around(whole.render(whole.read(payload, header, rank), header))
    if rank is not None:
        raise SvdimgError("it holds patches, which have no one rank; `layout=whole` stores factors")
    return shell.around(render(*patches.read(payload, header), header))
