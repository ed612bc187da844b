"""Strips an AVIF or HEIC file, if its items are only its picture (ISO/IEC 23008-12).

The `mdat` box holds the coded data of the file's items, such as images, tiles and EXIF blocks. In
the `meta` box, `iinf` lists the items, `iloc` locates their data, `iref` links them, `iprp` gives
their properties and `pitm` names the primary one. The data is located by offsets, so such a file is
only ever cut at its end.
"""

import io
from collections.abc import Iterator

from svdimg.io.formats.boxes import Box, walk_boxes

_VERSION_AND_FLAGS = 4  # the bytes with which a "full" box starts
_TOP_BOXES = (b"ftyp", b"meta", b"mdat")
_META_BOXES = {b"hdlr", b"dinf", b"pitm", b"iloc", b"iinf", b"iref", b"iprp", b"idat"}
_IMAGE_ITEMS = {b"av01", b"hvc1", b"grid"}
# The codec's configuration and the geometry, and then the colour.
_PROPERTIES = {
    *(b"av1C", b"hvcC", b"ispe", b"pixi", b"pasp", b"clap", b"irot", b"imir"),
    *(b"colr", b"clli", b"mdcv"),
}
# A picture refers to its tiles; alpha refers to its picture, and says if that is premultiplied.
_TILES = b"dimg"
_REFERENCES = {_TILES, b"auxl", b"prem"}
_ALPHA_TYPES = {b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1"}
# The names that encoders give. Any other is somebody's text.
_PLAIN_NAMES = {b"", b"Color", b"Alpha", b"Image", b"HEVC Image", b"PictureHandler", b"libavif"}
_HANDLER_NAME_OFFSET = 24
_IN_FILE = 0  # the construction method of an item that is located by offsets into the file
_SHORT_BYTES = 2  # of a count, an index, or an early version's item ID
_LONG_BYTES = 4


def end_of_picture(data: bytes) -> int:
    """Return the length of the file up to the last box that a still picture needs."""
    return max((box.end for box in walk_boxes(data) if box.name in _TOP_BOXES), default=len(data))


def _meta_boxes(data: bytes) -> list[Box]:
    """Return the boxes inside the file's `meta` box."""
    for box in walk_boxes(data):
        if box.name == b"meta":
            return list(walk_boxes(box.read(), _VERSION_AND_FLAGS))
    return []


def _id_bytes(body: bytes, first_long_version: int = 1) -> int:
    """Return the bytes in an item's ID, which depend on the version of the full box `body`."""
    version = int.from_bytes(body[:1])
    return _LONG_BYTES if version >= first_long_version else _SHORT_BYTES


def _items(iinf: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """Yield the ID, the type and the name of each item in the body of an `iinf` box."""
    count_bytes = _id_bytes(iinf)  # the count of entries grows with the version, as an ID does
    for entry in walk_boxes(iinf, _VERSION_AND_FLAGS + count_bytes):
        body = entry.read() if entry.is_whole else b""
        end_of_id = _VERSION_AND_FLAGS + _id_bytes(body, first_long_version=3)
        item_id = int.from_bytes(body[_VERSION_AND_FLAGS:end_of_id])
        type_and_name = body[end_of_id + _SHORT_BYTES :]  # after the protection index
        yield item_id, type_and_name[:4], type_and_name[4:].strip(b"\0")


def _references(iref: bytes) -> Iterator[tuple[bytes, int, list[int]]]:
    """Yield the type, the source ID and the target IDs of each link in the body of `iref`."""
    id_bytes = _id_bytes(iref)
    for reference in walk_boxes(iref, _VERSION_AND_FLAGS):
        body = reference.read()
        source = int.from_bytes(body[:id_bytes])
        offsets = range(id_bytes + _SHORT_BYTES, len(body), id_bytes)  # after the targets' count
        targets = [int.from_bytes(body[offset : offset + id_bytes]) for offset in offsets]
        yield reference.name, source, targets


def _extents(iloc: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each range of the file that the body of `iloc` locates."""
    stream = io.BytesIO(iloc)

    def read_number(byte_count: int) -> int:
        """Read the next big-endian number of that many bytes."""
        return int.from_bytes(stream.read(byte_count))

    def read_nibbles() -> tuple[int, int]:
        """Read the next byte as its high and its low four bits."""
        return divmod(read_number(1), 16)

    version = read_number(1)
    stream.seek(_VERSION_AND_FLAGS)
    offset_bytes, length_bytes = read_nibbles()
    base_bytes, index_bytes = read_nibbles()
    id_bytes = _id_bytes(iloc, first_long_version=2)
    item_count = min(read_number(id_bytes), len(iloc))  # a damaged count must not take for ever
    for _ in range(item_count):
        read_number(id_bytes)  # the item's ID
        method = _IN_FILE
        if version > 0:
            read_number(1)  # reserved
            _, method = read_nibbles()
        read_number(_SHORT_BYTES)  # the data reference
        base = read_number(base_bytes)
        extent_count = read_number(_SHORT_BYTES)
        for _ in range(extent_count):
            if version > 0:
                read_number(index_bytes)  # the extent's index
            start = base + read_number(offset_bytes)
            end = start + read_number(length_bytes)
            if method == _IN_FILE:
                yield start, end


def count_further_images(data: bytes) -> int:
    """Count the images that are neither the main one, nor a tile, alpha or thumbnail of another."""
    meta = {box.name: box.read() for box in _meta_boxes(data)}
    primary_id = int.from_bytes(meta.get(b"pitm", b"")[_VERSION_AND_FLAGS:])
    attached = {primary_id}
    for kind, source, targets in _references(meta.get(b"iref", b"")):
        # A picture points to its tiles, whereas an alpha or a thumbnail points to its picture.
        attached.update(targets if kind == _TILES else [source])
    items = _items(meta.get(b"iinf", b""))
    return sum(kind in _IMAGE_ITEMS and item_id not in attached for item_id, kind, _ in items)


def _is_plain_property(box: Box) -> bool:
    """Return whether a property is an allowed one. An auxiliary image may only be an alpha."""
    if box.name != b"auxC":
        return box.name in _PROPERTIES
    auxiliary_type, _, _ = box.read()[_VERSION_AND_FLAGS:].partition(b"\0")
    return auxiliary_type in _ALPHA_TYPES


def _has_plain_properties(iprp: bytes) -> bool:
    """Return whether the items' properties only say how to decode and show the picture."""
    for container in walk_boxes(iprp):
        if container.name == b"ipma":  # only says which item has which property
            continue
        if container.name != b"ipco":
            return False
        if not all(map(_is_plain_property, walk_boxes(container.read()))):
            return False
    return True


def _has_plain_items(meta: dict[bytes, bytes]) -> bool:
    """Return whether `meta`, the bodies of boxes by name, describes only unnamed coded images."""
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
    """Return whether every byte of the `mdat` box belongs to an item that `iloc` locates.

    Bytes that belong to none could hold anything, such as metadata that was only unlinked.
    """
    covered_to = mdat.start
    for start, end in sorted(_extents(iloc)):
        if start <= covered_to:
            covered_to = max(covered_to, end)
    return covered_to >= mdat.end


def strip_to_picture(data: bytes) -> bytes | None:
    """Return the file without the boxes after its picture, or None if it holds anything else."""
    data = data[: end_of_picture(data)]
    top = list(walk_boxes(data))
    if sorted(box.name for box in top) != sorted(_TOP_BOXES):
        return None
    inner = _meta_boxes(data)
    meta = {box.name: box.read() for box in inner}
    # The first test finds a box that occurs twice, of which only one copy would be checked.
    if len(meta) < len(inner) or not _has_plain_items(meta) or count_further_images(data):
        return None
    [mdat] = [box for box in top if box.name == b"mdat"]
    return data if _is_all_used(mdat, meta.get(b"iloc", b"")) else None
