"""`Table`: a matrix of numbers, some of them empty, with the names and labels around it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.linalg.completion import KnownCells

MAX_DENSE_CELLS = 10**8


def check_dense_size(shape: tuple[int, ...]) -> None:
    """Raise SvdimgError if a table of `shape` has too many cells to hold as a dense array."""
    rows, columns = shape
    if rows * columns > MAX_DENSE_CELLS:
        raise SvdimgError(
            f"{rows:,} x {columns:,} is above the limit of {MAX_DENSE_CELLS:,} cells to fill"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A table of numbers with its row names, column names and columns of labels.

    Most users need only `values`, `rows` and `columns`. The attributes below keep the file's
    layout, so that it can be written back. A position is a column's index in the file, counting
    columns of text as well as columns of numbers.

    Attributes
    ----------
    cells : ndarray or KnownCells
        The numbers, with NaN where a cell is empty. For a file in long form, only the known ones.
    names : list of str
        The name of the column at each position. Without a header, it is a number.
    numeric_positions : list of int
        The positions of the columns that make up `cells`.
    texts : dict of int to list of str
        The cells of every other column, by position.
    is_labelled : bool
        Whether the column at position 0 names the rows.
    header : list of str
        The file's header row; empty if it has none.
    line_numbers : sequence of int
        Each row's line in the file, for error messages; empty if they are not known.
    raw_columns : sequence of sequence of str
        The text of every cell as it was typed, by position; empty if it was not kept.
    decimal_mark : {".", ","}
        The decimal mark in `raw_columns`.
    notices : tuple of str
        Messages for the user about how the file was read.
    """

    cells: Array | KnownCells
    names: list[str]
    numeric_positions: list[int]
    texts: dict[int, list[str]] = field(default_factory=dict)
    is_labelled: bool = False
    header: list[str] = field(default_factory=list)
    line_numbers: Sequence[int] = ()
    raw_columns: Sequence[Sequence[str]] = ()
    decimal_mark: str = "."
    notices: tuple[str, ...] = ()

    @classmethod
    def from_matrix(cls, matrix: Array) -> Table:
        """Wrap a float matrix, in which NaN is empty. Rows and columns are numbered from 1."""
        positions = list(range(matrix.shape[1]))
        return cls(matrix, [str(position + 1) for position in positions], positions)

    def __repr__(self) -> str:
        """Describe the table's size in one line."""
        rows, columns = self.shape
        return f"<Table: {count_text(rows, 'row')} of {count_text(columns, 'number')}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """Return the number of rows, and the number of columns of numbers."""
        return self.cells.shape

    @property
    def is_long_form(self) -> bool:
        """Return whether the file listed a row, a column and a value on each line."""
        return isinstance(self.cells, KnownCells)

    @cached_property
    def known_cells(self) -> KnownCells:
        """Return the cells that are not empty, in coordinate form."""
        if isinstance(self.cells, KnownCells):
            return self.cells
        return KnownCells.from_dense(self.cells)

    @cached_property
    def values(self) -> Array:
        """Return the numbers as a float matrix (rows, columns), with NaN in the empty cells."""
        if not isinstance(self.cells, KnownCells):
            return self.cells
        check_dense_size(self.shape)
        matrix = np.full(self.shape, np.nan)
        self.cells.write_into(matrix)
        return matrix

    @cached_property
    def rows(self) -> list[str]:
        """Return the name of each row: its label, or else its number from 1."""
        if self.is_labelled:
            return self.texts[0]
        return [str(number) for number in range(1, self.shape[0] + 1)]

    @property
    def columns(self) -> list[str]:
        """Return the name of each column of `values`."""
        return [self.names[position] for position in self.numeric_positions]

    @property
    def corner(self) -> str:
        """Return the heading above the row names, or "row" if the file has none."""
        has_heading = self.is_labelled and self.header and self.header[0]
        return self.header[0] if has_heading else "row"
