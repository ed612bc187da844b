"""Parses CSV text into a `Table`, cell by cell."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.tables.csv.cells import detect_decimal_mark, is_mostly_text, parse_column
from svdimg.tables.csv.headers import has_row_labels
from svdimg.tables.csv.layout import Grid, find_grid, without_placeholder_rows
from svdimg.tables.csv.long_form import long_form_positions, pivot
from svdimg.tables.csv.options import TableOptions
from svdimg.tables.table import Table

MAX_MAGNITUDE = 1e100  # the squares of larger numbers are not safe in float64
TOTALS_LABEL = re.compile(r"(?i)(grand )?(total|sum)s?:?")

_TOTALS_TOLERANCE = 0.01  # relative; a total may be the sum of values before they were rounded
_TEXT_SAMPLE_ROWS = 200  # about this many cells decide whether a column is text
# The most that an error message lists.
_MAX_CELLS_SHOWN = 10
_MAX_CHARACTERS_SHOWN = 40
_MAX_NAMES_SHOWN = 12


def parse_table(text: str, delimiter: str, options: TableOptions) -> Table:
    """Parse the CSV `text`, whose cells `delimiter` separates, as a wide table or in long form."""
    grid = find_grid(text, delimiter, options.header)
    positions = long_form_positions(grid, options)
    if not positions:
        return _wide_table(grid, delimiter, options)

    _check_columns_exist(options.ignore, grid.header)
    if options.group:
        raise SvdimgError("in long form its rows have no column for `group`")
    grid = grid._replace(
        header=[grid.header[position] for position in positions] if grid.header else [],
        columns=[grid.columns[position] for position in positions],
    )
    grid = without_placeholder_rows(grid)
    value_position = 2
    names = _column_names(grid, is_labelled=True)
    values, _ = _parse_numbers(grid, names, [value_position], delimiter, options)
    return pivot(grid, values[:, 0])


def _wide_table(grid: Grid, delimiter: str, options: TableOptions) -> Table:
    """Build the table whose rows are those of `grid`, telling its numbers from its labels."""
    is_labelled = options.labels
    if is_labelled is None:
        corner = grid.header[0] if grid.header else None
        is_labelled = has_row_labels(grid.columns[0], corner, grid.line_numbers[0])
    if is_labelled:
        grid = without_placeholder_rows(grid)
    names = _column_names(grid, is_labelled)
    set_aside = [name for name in (*options.ignore, options.group) if name]
    _check_columns_exist(set_aside, names)

    sample_stride = len(grid.line_numbers) // _TEXT_SAMPLE_ROWS + 1
    numeric_positions = []
    texts = {}
    for position, column in enumerate(grid.columns):
        is_label = is_labelled if position == 0 else is_mostly_text(column[::sample_stride])
        if is_label or names[position] in set_aside:
            texts[position] = [cell.strip() for cell in column]
        else:
            numeric_positions.append(position)
    if not numeric_positions:
        raise SvdimgError("it has no column of numbers")

    values, decimal_mark = _parse_numbers(grid, names, numeric_positions, delimiter, options)
    return Table(
        cells=values,
        names=names,
        numeric_positions=numeric_positions,
        texts=texts,
        is_labelled=is_labelled,
        header=grid.header,
        line_numbers=grid.line_numbers,
        raw_columns=grid.columns,
        decimal_mark=decimal_mark,
        # Rows without labels are known by their numbers, which leaving out a row shifts.
        notices=() if is_labelled else _empty_row_notices(grid),
    )


def _column_names(grid: Grid, is_labelled: bool) -> list[str]:
    """Return each column's heading, or else its number from 1. A column of row labels is 0."""
    headings = grid.header or [""] * len(grid.columns)
    first_number = 0 if is_labelled else 1
    return [heading or str(number) for number, heading in enumerate(headings, first_number)]


def _check_columns_exist(requested: Sequence[str], names: Sequence[str]) -> None:
    """Raise SvdimgError if one of the `requested` columns is not among `names`."""
    for name in requested:
        if name not in names:
            shown = ", ".join(names[:_MAX_NAMES_SHOWN])
            raise SvdimgError(f"it has no column {name!r}; it has {shown}")


def _empty_row_notices(grid: Grid) -> tuple[str, ...]:
    """Return a notice if rows of blank cells within the table were left out of `grid`."""
    kept = grid.line_numbers
    left_out = sorted(set(grid.empty_lines) - set(kept))
    skipped = [line for line in left_out if kept[0] < line < kept[-1]]
    if not skipped:
        return ()
    return (f"left out {count_text(len(skipped), 'empty row')}, first at line {skipped[0]}",)


def _cells_of_marked_columns(grid: Grid, positions: list[int]) -> Iterator[tuple[int, str]]:
    """Yield (line, cell) down each column at `positions` that has a point or a comma in it."""
    for position in positions:
        column = grid.columns[position]
        if re.search("[.,]", "".join(column)):
            yield from zip(grid.line_numbers, column, strict=True)


def _parse_numbers(
    grid: Grid, names: list[str], positions: list[int], delimiter: str, options: TableOptions
) -> tuple[Array, str]:
    """Return the columns of `grid` at `positions` as a float matrix, and their decimal mark.

    Empty cells are NaN. A cell that is not a number, or a row of totals, raises SvdimgError,
    in which `names` are the columns' names.
    """
    decimal_mark = options.decimal or detect_decimal_mark(
        _cells_of_marked_columns(grid, positions), delimiter
    )
    values = np.transpose([parse_column(grid.columns[index], decimal_mark) for index in positions])
    # A cell that is no number was parsed as infinity, so this finds it too.
    bad_cells = [(row, positions[index]) for row, index in np.argwhere(abs(values) > MAX_MAGNITUDE)]
    if bad_cells:
        raise _bad_cells_error(bad_cells, grid, names)
    if _ends_with_totals(grid, values):
        raise SvdimgError(f"line {grid.line_numbers[-1]} is a row of totals, not data; remove it")
    if options.missing is not None:
        values[values == options.missing] = np.nan
    return values, decimal_mark


def _ends_with_totals(grid: Grid, values: Array) -> bool:
    """Return whether the last row is labelled like "Total", and holds some column's sum."""
    if not TOTALS_LABEL.fullmatch(grid.columns[0][-1].strip()):
        return False
    sums = np.nansum(values[:-1], axis=0)
    return bool(np.isclose(sums, values[-1], rtol=_TOTALS_TOLERANCE).any())


def _bad_cells_error(bad_cells: list[tuple[int, int]], grid: Grid, names: list[str]) -> SvdimgError:
    """Build the error that lists the first few `bad_cells`, each a (row, position) in `grid`."""
    shown = []
    for row, position in bad_cells[:_MAX_CELLS_SHOWN]:
        cell = grid.columns[position][row][:_MAX_CHARACTERS_SHOWN]
        shown.append(f"line {grid.line_numbers[row]}, {names[position]}: {cell!r}")
    if len(bad_cells) > len(shown):
        shown.append(f"and {len(bad_cells) - len(shown):,} more")
    _, first_position = bad_cells[0]
    cure = "`labels=True`" if first_position == 0 else f"`ignore={names[first_position]!r}`"
    return SvdimgError(f"not numbers like the others: {'; '.join(shown)}; fix them, or say {cure}")
