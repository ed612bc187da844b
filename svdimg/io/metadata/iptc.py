"""Reads the datasets of an IPTC block (the Information Interchange Model, version 4)."""

import struct
from collections.abc import Iterator

PHOTOSHOP_RESOURCE = 0x0404  # the image resource in which a JPEG holds the block

# Datasets of the application record.
TITLE = 5
CREATOR = 80
CITY = 90
SUBLOCATION = 92
PROVINCE = 95
COUNTRY = 101
HEADLINE = 105
COPYRIGHT = 116
CAPTION = 120

_HEADER = struct.Struct(">BBBH")  # a marker, the record, the dataset and the value's length
_MARKER = 0x1C
_APPLICATION_RECORD = 2


def dataset_values(block: bytes, dataset: int) -> Iterator[bytes]:
    """Yield each value that the block's application record has for `dataset`."""
    offset = 0
    while offset + _HEADER.size <= len(block):
        marker, record, number, length = _HEADER.unpack_from(block, offset)
        if marker != _MARKER:
            return
        start = offset + _HEADER.size
        offset = start + length
        if record == _APPLICATION_RECORD and number == dataset:
            yield block[start:offset]
