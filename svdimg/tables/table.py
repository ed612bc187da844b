"""A table of numbers with its names, and the known cells of one that is mostly empty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.linalg.completion import Known

MAX_DENSE_CELLS = 10**8


def check_dense(shape: tuple[int, ...]) -> None:
    if shape[0] * shape[1] > MAX_DENSE_CELLS:
        size = f"{shape[0]:,} x {shape[1]:,}"
        raise SvdimgError(f"{size} is above the limit of {MAX_DENSE_CELLS:,} cells to fill")


def _numbered(ids: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct ids, in numeric order where they are numbers, and the place of each."""
    distinct = sorted(set(ids), key=lambda name: (len(name) * name.isdecimal(), name))
    places = {name: place for place, name in enumerate(distinct)}
    # Copies, since the originals lie among millions of cells, whose memory they would keep in use.
    copies = [name.encode().decode() for name in distinct]
    return copies, np.array([places[name] for name in ids])


@dataclass(frozen=True, eq=False)
class Table:
    """A place is a column's index in the file."""

    cells: Array | Known  # the array has NaN where it is empty
    names: list[str]  # by place
    places: list[int]  # of the columns of numbers
    texts: dict[int, list[str]]  # the other columns
    lines: Sequence[int]  # of the rows; none in long form
    is_labelled: bool  # whether the first column names the rows
    header: list[str]
    typed: Sequence[Sequence[str]] = ()  # every column, as it was typed
    decimal_mark: str = "."
    notices: tuple[str, ...] = ()

    @classmethod
    def from_long(
        cls,
        header: list[str],
        rows: Sequence[str],
        columns: Sequence[str],
        values: Array,
        lines: Sequence[int],
    ) -> "Table":
        (row_names, row_of), (column_names, column_of) = _numbered(rows), _numbered(columns)
        order = np.lexsort((column_of, row_of))
        if len(
            twice := np.flatnonzero(
                (np.diff(row_of[order]) == 0) & (np.diff(column_of[order]) == 0)
            )
        ):
            first, second = order[twice[0] :][:2]
            raise SvdimgError(
                f"lines {lines[first]} and {lines[second]} are both for {rows[first]} and "
                f"{columns[first]}; remove one, or say `long=False`"
            )
        order = order[~np.isnan(values[order])]
        known = Known(
            (len(row_names), len(column_names)), row_of[order], column_of[order], values[order]
        )
        names = [header[0] if header else "row", *column_names]
        named = ": rows {}, columns {} and values {}".format(*header) if header else ""
        return cls(
            known,
            names,
            [*range(1, len(names))],
            {0: row_names},
            (),
            True,
            names,
            notices=(f"read in long form{named}",),
        )

    @cached_property
    def known(self) -> Known:
        return self.cells if isinstance(self.cells, Known) else Known.of(self.cells)

    @cached_property
    def values(self) -> Array:
        if not isinstance(self.cells, Known):
            return self.cells
        check_dense(self.cells.shape)
        return self.cells.over(np.full(self.cells.shape, np.nan))

    @cached_property
    def rows(self) -> list[str]:
        """Labels, or else numbers from 1."""
        return self.texts[0] if self.is_labelled else [*map(str, range(1, self.cells.shape[0] + 1))]

    @property
    def columns(self) -> list[str]:
        return [self.names[place] for place in self.places]

    @property
    def corner(self) -> str:
        return (self.is_labelled and self.header and self.header[0]) or "row"
