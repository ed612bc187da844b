"""Checks the items of an AVIF or HEIC file (ISO/IEC 23008-12).

Their boxes refer to each other by offsets, so such a file is only ever cut at its end.
"""

import io
from collections.abc import Iterator

from svdimg.io.originals.boxes import Box, boxes

_VERSION_AND_FLAGS = 4  # the bytes with which a "full" box starts
_TOP_BOXES = (b"ftyp", b"meta", b"mdat")
_META_BOXES = {b"hdlr", b"dinf", b"pitm", b"iloc", b"iinf", b"iref", b"iprp", b"idat"}
_IMAGE_ITEMS = {b"av01", b"hvc1", b"grid"}
_PROPERTIES = {
    *(b"av1C", b"hvcC", b"ispe", b"pixi", b"pasp", b"clap", b"irot", b"imir"),
    *(b"colr", b"clli", b"mdcv", b"auxC"),
}
# A picture refers to its tiles; alpha refers to its picture, and says if that is premultiplied.
_TILES = b"dimg"
_REFERENCES = {_TILES, b"auxl", b"prem"}
_ALPHA_TYPES = {b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1"}
# The names that encoders give. Any other is somebody's text.
_PLAIN_NAMES = {b"", b"Color", b"Alpha", b"Image", b"HEVC Image", b"PictureHandler", b"libavif"}
_HANDLER_NAME_OFFSET = 24
_FILE_OFFSETS = 0  # of the ways in which `iloc` can place an item


def end_of_picture(data: bytes) -> int:
    """Return the length of the file up to the last box that a still picture needs."""
    return max((box.end for box in boxes(data) if box.name in _TOP_BOXES), default=len(data))


def _meta_boxes(data: bytes) -> list[Box]:
    """Return the boxes inside the file's `meta` box."""
    meta = next((box.body for box in boxes(data) if box.name == b"meta"), b"")
    return list(boxes(meta, _VERSION_AND_FLAGS))


def _id_width(body: bytes, widest_short_version: int = 0) -> int:
    """Return the bytes in an item's number, which depend on the version of the box `body`."""
    return 2 if body[:1] <= bytes([widest_short_version]) else 4


def _items(iinf: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield each item's number, type and name."""
    for entry in boxes(iinf, _VERSION_AND_FLAGS + _id_width(iinf)):
        end_of_number = _VERSION_AND_FLAGS + _id_width(entry.body, widest_short_version=2)
        number = int.from_bytes(entry.body[_VERSION_AND_FLAGS:end_of_number])
        rest = entry.body[end_of_number + 2 :]  # after the protection index
        yield number, rest[:4], rest[4:].strip(b"\0")


def _references(iref: bytes) -> Iterator[tuple[bytes, int, list[int]]]:
    """Yield each reference's type, the item that makes it, and the items that it leads to."""
    width = _id_width(iref)
    for reference in boxes(iref, _VERSION_AND_FLAGS):
        body = reference.body
        targets = [
            int.from_bytes(body[at : at + width]) for at in range(width + 2, len(body), width)
        ]
        yield reference.name, int.from_bytes(body[:width]), targets


def _extents(iloc: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each range of the file that an item's data fills."""
    stream = io.BytesIO(iloc)

    def number(width: int) -> int:
        """Read the next big-endian number of `width` bytes."""
        return int.from_bytes(stream.read(width))

    version = number(_VERSION_AND_FLAGS) >> 24
    offset_width, length_width = divmod(number(1), 16)
    base_width, index_width = divmod(number(1), 16)
    id_width = _id_width(iloc, widest_short_version=1)
    for _ in range(min(number(id_width), len(iloc))):
        number(id_width)
        method = number(2) % 16 if version else _FILE_OFFSETS
        number(2)  # the data reference
        base = number(base_width)
        for _ in range(number(2)):
            number(index_width if version else 0)
            start = base + number(offset_width)
            end = start + number(length_width)
            if method == _FILE_OFFSETS:
                yield start, end


def count_further_images(data: bytes) -> int:
    """Count the images that are neither the main one, nor a tile, alpha or thumbnail of another."""
    meta = {box.name: box.body for box in _meta_boxes(data)}
    attached = {int.from_bytes(meta.get(b"pitm", b"")[_VERSION_AND_FLAGS:])}
    for kind, source, targets in _references(meta.get(b"iref", b"")):
        attached.update(targets if kind == _TILES else [source])
    items = _items(meta.get(b"iinf", b""))
    return sum(kind in _IMAGE_ITEMS and number not in attached for number, kind, _ in items)


def _has_plain_properties(iprp: bytes) -> bool:
    """Return whether the items' properties only say how to decode and show the picture."""
    for container in boxes(iprp):
        if container.name not in (b"ipco", b"ipma"):
            return False
        for box in boxes(container.body) if container.name == b"ipco" else ():
            purpose = box.body[_VERSION_AND_FLAGS:].partition(b"\0")[0]
            if box.name not in _PROPERTIES or (box.name == b"auxC" and purpose not in _ALPHA_TYPES):
                return False
    return True


def _has_plain_items(meta: dict[bytes, bytes]) -> bool:
    """Return whether the `meta` box describes coded images only, and names none of them."""
    items = list(_items(meta.get(b"iinf", b"")))
    names = {name for *_, name in items}
    names.add(meta.get(b"hdlr", b"")[_HANDLER_NAME_OFFSET:].strip(b"\0"))
    return (
        meta.keys() <= _META_BOXES
        and names <= _PLAIN_NAMES
        and all(kind in _IMAGE_ITEMS for _, kind, _ in items)
        and all(kind in _REFERENCES for kind, *_ in _references(meta.get(b"iref", b"")))
        and _has_plain_properties(meta.get(b"iprp", b""))
    )


def _is_all_used(mdat: Box, iloc: bytes) -> bool:
    """Return whether every byte of the box of coded data belongs to an item."""
    covered_to = mdat.end - len(mdat.body)
    for start, end in sorted(_extents(iloc)):
        if start <= covered_to:
            covered_to = max(covered_to, end)
    return covered_to >= mdat.end


def picture_alone(data: bytes) -> bytes | None:
    """Return the file without the boxes after its picture, or None if it holds anything else."""
    data = data[: end_of_picture(data)]
    top = list(boxes(data))
    if sorted(box.name for box in top) != sorted(_TOP_BOXES):
        return None
    inner = _meta_boxes(data)
    meta = {box.name: box.body for box in inner}
    if len(meta) < len(inner) or not _has_plain_items(meta) or count_further_images(data):
        return None
    [mdat] = [box for box in top if box.name == b"mdat"]
    return data if _is_all_used(mdat, meta.get(b"iloc", b"")) else None
