"""From the bytes of a `.svd` file to its picture, or to a description of it."""

from svdimg.codec import whole
from svdimg.codec.bits import BitReader
from svdimg.codec.container import Container, unseal
from svdimg.codec.patch import payload
from svdimg.codec.patch.render import render
from svdimg.errors import SvdimgError
from svdimg.pixels.colour import from_planes
from svdimg.pixels.picture import Picture


def stored_rank(container: Container) -> int | None:
    """None for the patch layout, where each patch has a rank of its own."""
    if container.header.layout != "whole":
        return None
    return whole.read_rank(BitReader(container.payload), container.header)


def decode(container: Container, rank: int | None = None) -> Picture:
    """The picture, or that of the first `rank` terms."""
    header = container.header
    if header.layout == "whole":
        planes = whole.render(whole.read(container.payload, header, rank), header)
    elif rank is None:
        planes = render(*payload.read(container.payload, header), header)
    else:
        raise SvdimgError("it holds patches, which have no one rank; --layout whole stores factors")
    return Picture(from_planes(planes, header.channels, container.alpha()), container.metadata)


def decompress(data: bytes, rank: int | None = None) -> Picture:
    return decode(unseal(data), rank)
