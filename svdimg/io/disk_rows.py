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
def errors_name_temporary_folder() -> Iterator[None]:
    """Turn a full disk inside the block into an error that names the temporary folder."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        cause = "the temporary folder has no room for this set; point TMPDIR at a larger one"
        raise SvdimgError(cause, tempfile.gettempdir()) from error


@dataclass(frozen=True)
class DiskRows:
    """A C-ordered array in a `file`, which any thread may slice by rows or by columns.

    Slices have a step of 1. A memory map would be simpler, but would count as memory in use.
    """

    file: IO[bytes]
    shape: tuple[int, ...]
    dtype: np.dtype
    _lock: Any = field(default_factory=threading.Lock)

    def __len__(self) -> int:
        """Return the number of rows."""
        return self.shape[0]

    @property
    def _row_size(self) -> int:
        """Return the number of values in a row."""
        return math.prod(self.shape[1:])

    def reshape(self, rows: int, columns: int, /) -> "DiskRows":
        """Return a view of the same file as a matrix."""
        return replace(self, shape=(rows, columns))

    def _seek(self, row: int, column: int = 0) -> None:
        """Move to the value at `row` and `column`. The caller must hold the lock."""
        self.file.seek((row * self._row_size + column) * self.dtype.itemsize)

    def _read(self, row: int, column: int, count: int) -> Array:
        """Read `count` consecutive values, from `row` and `column` on."""
        with self._lock:
            self._seek(row, column)
            return np.frombuffer(self.file.read(count * self.dtype.itemsize), self.dtype)

    def __getitem__(self, index: slice | tuple[slice, slice]) -> Array:
        """Read a slice of whole rows, or a block of a matrix's rows and columns."""
        if isinstance(index, slice):
            rows = range(len(self))[index]
            values = self._read(rows.start, 0, len(rows) * self._row_size)
            return values.reshape(len(rows), *self.shape[1:])
        row_slice, column_slice = index
        rows = range(len(self))[row_slice]
        columns = range(self.shape[1])[column_slice]
        return np.array([self._read(row, columns.start, len(columns)) for row in rows])

    def __setitem__(self, rows: slice, values: Array) -> None:
        """Write `values` as whole rows, from the first of `rows` on."""
        with self._lock, errors_name_temporary_folder():
            self._seek(range(len(self))[rows].start)
            self.file.write(values.astype(self.dtype, copy=False).tobytes())
