"""Reads a `.svd` file of any layout, and writes the two that hold a library's data."""

import io
from typing import IO, get_args

from svdimg.choices import MetadataPolicy
from svdimg.codec.container import Shell, bare_shell, unseal
from svdimg.codec.decompress import decode
from svdimg.codec.header import MAGIC, damaged
from svdimg.errors import SvdimgError
from svdimg.io.images.lossless import decode_lossless, encode_lossless
from svdimg.io.images.opened import decoding
from svdimg.io.images.originals import KINDS, kind_of
from svdimg.io.images.reader import open_ordinary, single_image
from svdimg.pixels.bare_arrays import checked
from svdimg.pixels.metadata import Metadata
from svdimg.pixels.picture import Picture

_POLICIES = get_args(MetadataPolicy)


def read_svd(stream: IO[bytes]) -> tuple[Shell, bytes]:
    start = stream.read(len(MAGIC))
    # A file of another kind may be huge, and its start is enough to refuse it.
    return unseal(start + stream.read() if start == MAGIC else start)


def lossless_file(picture: Picture) -> bytes:
    return bare_shell(picture, "lossless", picture.metadata).seal(encode_lossless(picture.pixels))


def original_file(picture: Picture, data: bytes, policy: MetadataPolicy) -> bytes:
    """`data` is an image file that reads as `picture` under `policy`, metadata and all."""
    numbers = bytes([KINDS.index(str(kind_of(data))), _POLICIES.index(policy)])
    return bare_shell(picture, "original", Metadata()).seal(numbers + data)


def original_format(shell: Shell, payload: bytes) -> str | None:
    if shell.header.layout != "original":
        return None
    if len(payload) < 2 or payload[0] >= len(KINDS) or payload[1] >= len(_POLICIES):
        raise damaged("its data is of an unknown format")
    if kind_of(payload[2:66]) != KINDS[payload[0]]:
        raise damaged(f"its data is not the {KINDS[payload[0]]} that it claims to be")
    return KINDS[payload[0]]


def original_data(shell: Shell, payload: bytes) -> bytes:
    """The image file inside, if there is one."""
    return payload[2:] if original_format(shell, payload) else b""


def _decode_original(shell: Shell, payload: bytes) -> Picture:
    header, kind = shell.header, original_format(shell, payload)
    wrong = damaged(f"its {kind} data is not the picture that it claims to be")
    opened = open_ordinary(io.BytesIO(payload[2:]))
    # The sides may still be exchanged, by turning it upright.
    if opened.axes or sorted((opened.height, opened.width)) != sorted(header.size):
        raise wrong
    picture = single_image(opened, _POLICIES[payload[1]])
    found = (picture.height, picture.width), picture.channels, picture.dtype
    if found != (header.size, header.channels, header.dtype):
        raise wrong
    return Picture(picture.pixels, picture.metadata)


def decode_svd(shell: Shell, payload: bytes, rank: int | None = None) -> Picture:
    """The picture, or that of the first `rank` terms."""
    layout = shell.header.layout
    if rank is not None and layout != "whole":
        held = "patches" if layout == "patch" else "an exact copy"
        raise SvdimgError(
            f"it holds {held}, with no one rank; compress with `layout=whole` for factors"
        )
    if layout == "original":
        return _decode_original(shell, payload)
    if layout == "lossless":
        with decoding():
            return checked(Picture(decode_lossless(payload, shell.header), shell.metadata))
    return decode(shell, payload, rank)


def metadata_of(shell: Shell, payload: bytes) -> Metadata:
    is_inside = shell.header.layout == "original"
    return _decode_original(shell, payload).metadata if is_inside else shell.metadata
