"""Reads and writes the image file directories (IFDs) of EXIF blocks and TIFF files, byte for byte.

Pillow turns text that is not ASCII into question marks, and tifffile writes no EXIF directory.
"""

import io
import struct
from dataclasses import dataclass
from typing import IO, TypeAlias

import numpy as np
from PIL.ExifTags import IFD

from svdimg._shared.arrays import Array

# The tags that point to further directories.
EXIF = IFD.Exif.value
GPS = IFD.GPSInfo.value
INTEROPERABILITY = IFD.Interop.value
EXIF_PREFIX = b"Exif\0\0"

# The types of a field that svdimg writes.
BYTE = 1
ASCII = 2
SHORT = 3
LONG = 4
UNDEFINED = 7
# For each type: the dtype of its numbers, and how many of them make one value.
_TYPES = {
    BYTE: ("u1", 1),
    ASCII: ("u1", 1),
    SHORT: ("u2", 1),
    LONG: ("u4", 1),
    5: ("u4", 2),  # RATIONAL
    6: ("i1", 1),  # SBYTE
    UNDEFINED: ("u1", 1),
    8: ("i2", 1),  # SSHORT
    9: ("i4", 1),  # SLONG
    10: ("i4", 2),  # SRATIONAL
    11: ("f4", 1),  # FLOAT
    12: ("f8", 1),  # DOUBLE
    129: ("u1", 1),  # UTF-8, since EXIF 3.0
}

# Limits on what a damaged file can make the reader do.
_MAX_BYTES = 2**24
_MAX_OFFSET = 2**48
_MAX_ENTRIES = 2000
_MAX_DEPTH = 2
_BIG_TIFF_HEADER_BYTES = 16

# What is written is classic little-endian TIFF. A directory is a count, the entries, and the
# offset of the next directory. An entry is a tag, a type, a count, and a value or its offset.
_MAGIC = b"II*\0"
_COUNT = struct.Struct("<H")
_ENTRY = struct.Struct("<HHI4s")
_OFFSET = struct.Struct("<I")
_NO_NEXT_DIRECTORY = _OFFSET.pack(0)


@dataclass(frozen=True, eq=False)
class Field:
    """A tag's value: the number of its TIFF `type`, and its `numbers`, two for each fraction."""

    type: int
    numbers: Array

    @classmethod
    def of_text(cls, text: bytes) -> "Field":
        """Return an ASCII field that holds `text`, in whatever encoding that has."""
        return cls(ASCII, np.frombuffer(text + b"\0", np.uint8))


# By tag.
Directory: TypeAlias = dict[int, "Field | Directory"]


def subdirectory(directory: Directory, tag: int) -> Directory:
    """Return the directory that `tag` points to, which is empty if there is none."""
    value = directory.get(tag)
    return value if isinstance(value, dict) else {}


def bytes_of(directory: Directory, tag: int) -> bytes:
    """Return the value of `tag` as it is stored, or no bytes if `directory` lacks it."""
    field = directory.get(tag)
    return field.numbers.tobytes() if isinstance(field, Field) else b""


def text_of(directory: Directory, tag: int) -> bytes:
    """Return the text of `tag` without its padding, or no bytes if `directory` lacks it."""
    return bytes_of(directory, tag).rstrip(b"\0 ")


class _Reader:
    """Reads the directories of a classic TIFF or a BigTIFF, in either byte order."""

    def __init__(self, stream: IO[bytes]) -> None:
        """Read the header of `stream`. If it is no TIFF header, `first_offset` is 0."""
        self._stream = stream
        self._budget = _MAX_BYTES
        header = self._read(0, _BIG_TIFF_HEADER_BYTES)
        self._order = "<" if header.startswith(b"II") else ">"
        is_big_tiff = b"+" in header[2:4]  # its version is 43, which is "+", in either byte order
        self._count = struct.Struct(self._order + ("Q" if is_big_tiff else "H"))
        self._offset = struct.Struct(self._order + ("Q" if is_big_tiff else "I"))
        self._entry = struct.Struct(self._order + ("HHQ8s" if is_big_tiff else "HHI4s"))
        self.first_offset = 0
        if len(header) == _BIG_TIFF_HEADER_BYTES and header.startswith((b"II", b"MM")):
            # The offset is bytes 4 to 8 of a classic TIFF, and 8 to 16 of a BigTIFF.
            [self.first_offset] = self._offset.unpack_from(header, self._offset.size)

    def _read(self, offset: int, size: int) -> bytes:
        """Read `size` bytes at `offset`, or fewer if that is outside the file or the budget.

        The tags of cameras and editors often point astray. The budget is how many more bytes may be
        read in all, which bounds the work that a damaged file can cause.
        """
        if size > self._budget or offset > _MAX_OFFSET:
            return b""
        self._budget -= size
        self._stream.seek(offset)
        return self._stream.read(size)

    def _read_number(self, offset: int, layout: struct.Struct) -> int | None:
        """Read one number of that `layout` at `offset`. Return None if it is not all there."""
        data = self._read(offset, layout.size)
        return layout.unpack(data)[0] if len(data) == layout.size else None

    def _read_field(self, field_type: int, count: int, inline: bytes) -> Field | None:
        """Read `count` values, from the entry's `inline` bytes or from the offset that they hold.

        Return None if the type is unknown or the values are not all there.
        """
        if field_type not in _TYPES:
            return None
        dtype_name, numbers_per_value = _TYPES[field_type]
        dtype = np.dtype(self._order + dtype_name)
        size = count * numbers_per_value * dtype.itemsize
        fits_inline = size <= len(inline)
        data = inline[:size] if fits_inline else self._read(self._offset.unpack(inline)[0], size)
        return Field(field_type, np.frombuffer(data, dtype)) if len(data) == size else None

    def next_offset(self, offset: int) -> int:
        """Return the offset of the directory after the one at `offset`, or 0 after the last."""
        self._budget = _MAX_BYTES  # anew for each page, since a stack may have very many
        entry_count = self._read_number(offset, self._count)
        if entry_count is None:
            return 0
        end_of_entries = offset + self._count.size + entry_count * self._entry.size
        return self._read_number(end_of_entries, self._offset) or 0

    def read_directory(self, offset: int, depth: int = 0) -> Directory:
        """Read the directory at `offset` and its subdirectories. `depth` counts those above it."""
        entry_count = self._read_number(offset, self._count)
        if not offset or entry_count is None:
            return {}
        table_size = min(entry_count, _MAX_ENTRIES) * self._entry.size
        table = self._read(offset + self._count.size, table_size)
        whole_entries = table[: len(table) - len(table) % self._entry.size]
        directory: Directory = {}
        for tag, field_type, count, inline in self._entry.iter_unpack(whole_entries):
            if tag not in (EXIF, GPS, INTEROPERABILITY):
                field = self._read_field(field_type, count, inline)
                if field:
                    directory[tag] = field
            elif depth < _MAX_DEPTH and tag not in directory:  # damaged pointers may form a loop
                directory[tag] = self.read_directory(self._offset.unpack(inline)[0], depth + 1)
        return directory


def read_directory(source: bytes | IO[bytes]) -> Directory:
    """Read the first directory of an EXIF block or a TIFF file, less whatever is broken in it."""
    stream = io.BytesIO(source.removeprefix(EXIF_PREFIX)) if isinstance(source, bytes) else source
    reader = _Reader(stream)
    return reader.read_directory(reader.first_offset)


def pages_form_a_loop(stream: IO[bytes]) -> bool:
    """Return whether a TIFF's chain of pages leads back into itself, and rewind the stream.

    tifffile would follow such a chain for ever.
    """
    reader = _Reader(stream)
    seen = set()
    offset = reader.first_offset
    while offset and offset not in seen:
        seen.add(offset)
        offset = reader.next_offset(offset)
    stream.seek(0)
    return offset != 0


def _pack(directory: Directory, offset: int, next_link: bytes = _NO_NEXT_DIRECTORY) -> bytes:
    """Return the bytes of `directory`, to stand at `offset` in a little-endian classic TIFF.

    Its entries are followed by `next_link`, and then by its longer values and its subdirectories.
    Empty subdirectories are left out.
    """
    entries = {tag: value for tag, value in sorted(directory.items()) if value}
    start_of_values = offset + _COUNT.size + _ENTRY.size * len(entries) + len(next_link)
    table = _COUNT.pack(len(entries))
    long_values = b""
    for tag, value in entries.items():
        value_offset = start_of_values + len(long_values)
        if isinstance(value, Field):
            field_type = value.type
            dtype_name, numbers_per_value = _TYPES[field_type]
            count = len(value.numbers) // numbers_per_value
            data = value.numbers.astype("<" + dtype_name).tobytes()
        else:
            field_type = LONG
            count = 1
            data = _pack(value, value_offset)
        # An entry holds up to four bytes itself, and otherwise the offset of its value.
        if len(data) > _OFFSET.size:
            long_values += data + bytes(len(data) % 2)  # offsets have to be even
            data = _OFFSET.pack(value_offset)
        table += _ENTRY.pack(tag, field_type, count, data)
    return table + next_link + long_values


def exif_block(directory: Directory) -> bytes:
    """Return an EXIF block that holds `directory`, or no bytes if that has no fields."""
    if not any(directory.values()):
        return b""
    offset = len(_MAGIC) + _OFFSET.size
    return EXIF_PREFIX + _MAGIC + _OFFSET.pack(offset) + _pack(directory, offset)


def add_to_tiff(file: io.BytesIO, tags: Directory) -> None:
    """Add `tags` to the first page of a little-endian classic TIFF. The page's own tags prevail.

    The page's directory is written anew at the end of the file.
    """
    directory = tags | read_directory(file)
    with file.getbuffer() as data:
        [old_offset] = _OFFSET.unpack_from(data, len(_MAGIC))
        [entry_count] = _COUNT.unpack_from(data, old_offset)
        end_of_entries = old_offset + _COUNT.size + _ENTRY.size * entry_count
        next_link = bytes(data[end_of_entries : end_of_entries + _OFFSET.size])
        new_offset = len(data) + len(data) % 2
        _OFFSET.pack_into(data, len(_MAGIC), new_offset)
    file.seek(new_offset)
    file.write(_pack(directory, new_offset, next_link))
