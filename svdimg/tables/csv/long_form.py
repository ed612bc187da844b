"""Long form, in which each line gives one cell of the table: a row id, a column id and a value."""

import re
from collections.abc import Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.linalg.completion import KnownCells
from svdimg.tables.csv.headers import ID_HEADING
from svdimg.tables.csv.layout import Grid
from svdimg.tables.csv.options import TableOptions
from svdimg.tables.table import Table

_AXIS_HEADING = re.compile(
    r"(?i)(user|item|movie|film|product|book|song|customer|row|col(umn)?)(id)?"
)
_VALUE_HEADING = re.compile(r"(?i)(.*[\W_])?(rating|score|value|count|stars)s?")
_LONG_FORM_COLUMNS = 3


def is_id_heading(heading: str) -> bool:
    """Return whether `heading` may name the row ids or the column ids of long form."""
    return bool(ID_HEADING.fullmatch(heading) or _AXIS_HEADING.fullmatch(heading))


def _is_repeated_id(heading: str, cells: Sequence[str]) -> bool:
    """Return whether a column's `heading` names an id, and some of its `cells` occur twice."""
    return is_id_heading(heading) and len(set(cells)) < len(cells)


def _ids_first(grid: Grid, positions: list[int]) -> list[int]:
    """Reorder the `positions` of a value and two repeated ids so that the value comes last.

    Any other columns are returned as they are.
    """
    if not grid.header or len(positions) != _LONG_FORM_COLUMNS:
        return positions
    ids = [index for index in positions if _is_repeated_id(grid.header[index], grid.columns[index])]
    values = [index for index in positions if index not in ids]
    if len(values) == 1 and _VALUE_HEADING.fullmatch(grid.header[values[0]]):
        return ids + values
    return positions


def long_form_positions(grid: Grid, options: TableOptions) -> list[int]:
    """Return the positions of the row ids, column ids and values; none if `grid` is a wide table.

    Unless `options.long` decides it, long form is known by two columns of repeated ids, with
    either one further column, or one whose heading is like "rating".
    """
    if options.long is False:
        return []
    headings = grid.header or ["?"] * len(grid.columns)
    usable = [index for index, name in enumerate(headings) if name and name not in options.ignore]
    if len(usable) < _LONG_FORM_COLUMNS:
        if options.long:
            raise SvdimgError("long form needs three columns: a row, a column and a value")
        return []
    # The ids are expected first, but a file may have the value before them, as in rating,user,item.
    if any(_VALUE_HEADING.fullmatch(headings[index]) for index in usable[:2]):
        usable = _ids_first(grid, usable)
    id_positions = usable[:2]
    others = usable[2:]
    named_values = [index for index in others if _VALUE_HEADING.fullmatch(headings[index])]
    positions = [*id_positions, (named_values or others)[0]]
    if options.long:
        return positions
    if not named_values and len(others) > 1:  # nothing says which of them holds the values
        return []
    are_ids = all(_is_repeated_id(headings[index], grid.columns[index]) for index in id_positions)
    return positions if are_ids else []


def _id_sort_key(name: str) -> tuple[int, str]:
    """Return a key that sorts words alphabetically, and after them integers by their value."""
    return len(name) if name.isdecimal() else 0, name


def _factorise(ids: Sequence[str]) -> tuple[list[str], Array]:
    """Return the distinct `ids` in sorted order, and the index of each id among those."""
    distinct = sorted(set(ids), key=_id_sort_key)
    index_by_id = {name: index for index, name in enumerate(distinct)}
    # Copies, since the originals lie among millions of cells, whose memory they would keep in use.
    copies = [name.encode().decode() for name in distinct]
    return copies, np.array([index_by_id[name] for name in ids])


def _ids_at(grid: Grid, position: int) -> list[str]:
    """Return the ids in the column of `grid` at `position`. A blank one raises SvdimgError."""
    ids = [cell.strip() for cell in grid.columns[position]]
    if not all(ids):
        line = grid.line_numbers[ids.index("")]
        heading = (grid.header or ["row", "column"])[position]
        raise SvdimgError(f"line {line} has no {heading}; fill it in, or remove the line")
    return ids


def pivot(grid: Grid, values: Array) -> Table:
    """Build the table whose cells the lines of `grid` list.

    The grid's three columns are the row ids, the column ids and the values, and `values` holds
    the last as numbers. A cell that is listed twice raises SvdimgError.
    """
    row_ids = _ids_at(grid, 0)
    column_ids = _ids_at(grid, 1)
    row_names, rows = _factorise(row_ids)
    column_names, columns = _factorise(column_ids)

    order = np.lexsort((columns, rows))
    repeats_next = (np.diff(rows[order]) == 0) & (np.diff(columns[order]) == 0)
    if repeats_next.any():
        first = order[repeats_next.argmax()]
        second = order[repeats_next.argmax() + 1]
        raise SvdimgError(
            f"lines {grid.line_numbers[first]} and {grid.line_numbers[second]} are both for "
            f"{row_ids[first]} and {column_ids[first]}; remove one, or say `long=False`"
        )
    # A line with no value gives its row and its column a place, but is no known cell.
    order = order[~np.isnan(values[order])]
    shape = (len(row_names), len(column_names))

    notice = "read in long form"
    if grid.header:
        notice += ": rows {}, columns {} and values {}".format(*grid.header)
    names = [grid.header[0] if grid.header else "row", *column_names]
    return Table(
        cells=KnownCells(shape, rows[order], columns[order], values[order]),
        names=names,
        numeric_positions=list(range(1, len(names))),
        texts={0: row_names},
        is_labelled=True,
        header=names,
        notices=(notice,),
    )
