"""The tag directories that EXIF blocks and TIFF files share, read and written byte for byte.

Pillow turns text that is not ASCII into question marks, and tifffile writes no EXIF directory.
"""

import io
import struct
from dataclasses import dataclass
from typing import IO, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array

EXIF, GPS, INTEROPERABILITY = 0x8769, 0x8825, 0xA005
EXIF_PREFIX = b"Exif\0\0"
_TEXT, _LONG = 2, 4
# For each of TIFF's types: its numbers, and how many of them make one value.
_TYPES = {
    1: ("u1", 1), 2: ("u1", 1), 3: ("u2", 1), 4: ("u4", 1), 5: ("u4", 2), 6: ("i1", 1),
    7: ("u1", 1), 8: ("i2", 1), 9: ("i4", 1), 10: ("i4", 2), 11: ("f4", 1), 12: ("f8", 1),
    129: ("u1", 1),
}  # fmt: skip
_MAX_BYTES, _MAX_ENTRIES, _MAX_DEPTH = 2**24, 2000, 2


@dataclass(frozen=True, eq=False)
class Field:
    type: int
    numbers: Array

    @classmethod
    def of_text(cls, text: bytes) -> "Field":
        return cls(_TEXT, np.frombuffer(text + b"\0", np.uint8))

    @property
    def text(self) -> bytes:
        return self.numbers.tobytes().rstrip(b"\0 ")


Directory: TypeAlias = dict[int, "Field | Directory"]


class _Reader:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._room = stream, _MAX_BYTES
        start = self._read(0, 16)
        self._order = "<" if start.startswith(b"II") else ">"
        is_big_tiff = b"+" in start[2:4]
        self._length = struct.Struct(self._order + ("Q" if is_big_tiff else "H"))
        self._offset = struct.Struct(self._order + ("Q" if is_big_tiff else "I"))
        self._entry = struct.Struct(self._order + ("HHQ8s" if is_big_tiff else "HHI4s"))
        has_header = len(start) == 16 and start.startswith((b"II", b"MM"))
        self.first = self._offset.unpack_from(start, self._offset.size)[0] if has_header else 0

    def _read(self, at: int, count: int) -> bytes:
        """Fewer bytes where the tags point astray, as those of cameras and editors often do."""
        if count > self._room or at > 2**48:
            return b""
        self._room -= count
        self._stream.seek(at)
        return self._stream.read(count)

    def _field(self, kind: int, count: int, inline: bytes) -> Field | None:
        if kind not in _TYPES:
            return None
        dtype = np.dtype(self._order + _TYPES[kind][0])
        size = count * _TYPES[kind][1] * dtype.itemsize
        fits_inline = size <= len(inline)
        data = inline[:size] if fits_inline else self._read(self._offset.unpack(inline)[0], size)
        return Field(kind, np.frombuffer(data, dtype)) if len(data) == size else None

    def following(self, at: int) -> int:
        """Where the directory after the one `at` is; 0 at the end."""
        self._room = _MAX_BYTES
        head = self._read(at, self._length.size)
        if len(head) < self._length.size:
            return 0
        end = at + len(head) + self._length.unpack(head)[0] * self._entry.size
        link = self._read(end, self._offset.size)
        return int(self._offset.unpack(link)[0]) if len(link) == self._offset.size else 0

    def directory(self, at: int, depth: int = 0) -> Directory:
        head = self._read(at, self._length.size)
        if not at or len(head) < self._length.size:
            return {}
        count = min(self._length.unpack(head)[0], _MAX_ENTRIES)
        table, found = self._read(at + len(head), count * self._entry.size), Directory()
        whole_entries = table[: len(table) - len(table) % self._entry.size]
        for tag, kind, count, inline in self._entry.iter_unpack(whole_entries):
            if tag not in (EXIF, GPS, INTEROPERABILITY):
                if field := self._field(kind, count, inline):
                    found[tag] = field
            elif depth < _MAX_DEPTH and tag not in found:
                found[tag] = self.directory(self._offset.unpack(inline)[0], depth + 1)
        return found


def read_directory(source: bytes | IO[bytes]) -> Directory:
    """The first directory of an EXIF block or a TIFF file, less whatever is broken in it."""
    stream = io.BytesIO(source.removeprefix(EXIF_PREFIX)) if isinstance(source, bytes) else source
    reader = _Reader(stream)
    return reader.directory(reader.first)


def pages_form_a_loop(stream: IO[bytes]) -> bool:
    """tifffile would follow such a chain for ever."""
    reader, seen = _Reader(stream), set[int]()
    at = reader.first
    while at and at not in seen:
        seen.add(at)
        at = reader.following(at)
    stream.seek(0)
    return bool(at)


def _packed(directory: Directory, at: int, following: bytes = bytes(4)) -> bytes:
    """Little-endian, to stand at the offset `at`. Its values and directories come after it."""
    entries = {tag: item for tag, item in sorted(directory.items()) if item}
    table, rest = struct.pack("<H", len(entries)), b""
    for tag, item in entries.items():
        place = at + 2 + 12 * len(entries) + len(following) + len(rest)
        if isinstance(item, Field):
            name, width = _TYPES[item.type]
            kind, count = item.type, len(item.numbers) // width
            data = item.numbers.astype("<" + name).tobytes()
        else:
            kind, count, data = _LONG, 1, _packed(item, place)
        if len(data) > 4:
            rest += data + bytes(len(data) % 2)
            data = struct.pack("<I", place)
        table += struct.pack("<HHI4s", tag, kind, count, data)
    return table + following + rest


def exif_block(directory: Directory) -> bytes:
    if not any(directory.values()):
        return b""
    return EXIF_PREFIX + b"II*\0" + struct.pack("<I", 8) + _packed(directory, 8)


def add_to_tiff(file: io.BytesIO, more: Directory) -> None:
    """Move a little-endian classic TIFF's first directory to its end, with `more` tags in it."""
    directory = more | read_directory(file)
    with file.getbuffer() as data:
        [first] = struct.unpack_from("<I", data, 4)
        end_of_table = first + 2 + 12 * struct.unpack_from("<H", data, first)[0]
        following, at = bytes(data[end_of_table : end_of_table + 4]), len(data) + len(data) % 2
        struct.pack_into("<I", data, 4, at)
    file.seek(at)
    file.write(_packed(directory, at, following))
