"""From the parts of a `.svd` file to its picture."""

from svdimg.codec import factors as whole
from svdimg.codec.bits import BitReader
from svdimg.codec.container import Container
from svdimg.codec.patch import payload as patches
from svdimg.codec.patch.render import render
from svdimg.image.picture import Picture


def stored_rank(shell: Container, payload: bytes) -> int | None:
    """None for the other layouts, which have no one rank."""
    if shell.header.layout != "whole":
        return None
    return whole.read_rank(BitReader(payload), shell.header)


def decode(shell: Container, payload: bytes, rank: int | None = None) -> Picture:
    """Of the patch or the whole layout; of the latter, that of the first `rank` terms."""
    header = shell.header
    if header.layout == "whole":
        return shell.around(whole.render(whole.read(payload, header, rank), header))
    return shell.around(render(*patches.read(payload, header), header))
