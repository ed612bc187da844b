"""An array that lives in a temporary file, so that a large folder need not fit in memory."""

import errno
import math
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO, Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def blaming_temporary_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        cause = "the temporary folder has no room for this set; point TMPDIR at a larger one"
        raise SvdimgError(cause, tempfile.gettempdir()) from error


@dataclass(frozen=True)
class DiskRows:
    """Sliced like an array, by rows or by columns. A memory map would count as memory in use."""

    file: IO[bytes]
    shape: tuple[int, ...]
    dtype: np.dtype
    _lock: Any = field(default_factory=threading.Lock)

    def __len__(self) -> int:
        return self.shape[0]

    def reshape(self, rows: int, columns: int, /) -> "DiskRows":
        return replace(self, shape=(rows, columns))

    def _seek(self, row: int, column: int = 0) -> None:
        self.file.seek((row * math.prod(self.shape[1:]) + column) * self.dtype.itemsize)

    def _read(self, row: int, column: int, count: int) -> Array:
        with self._lock:
            self._seek(row, column)
            return np.frombuffer(self.file.read(count * self.dtype.itemsize), self.dtype)

    def __getitem__(self, index: slice | tuple[slice, slice]) -> Array:
        if isinstance(index, slice):
            rows = range(len(self))[index]
            values = self._read(rows.start, 0, len(rows) * math.prod(self.shape[1:]))
            return values.reshape(len(rows), *self.shape[1:])
        rows, columns = range(len(self))[index[0]], range(self.shape[1])[index[1]]
        return np.array([self._read(row, columns.start, len(columns)) for row in rows])

    def __setitem__(self, rows: slice, values: Array) -> None:
        with self._lock, blaming_temporary_folder():
            self._seek(range(len(self))[rows].start)
            self.file.write(values.astype(self.dtype, copy=False).tobytes())
