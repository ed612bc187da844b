"""Splits CSV text into rows, and finds the table among titles, blank lines and margins."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.tables.csv.cells import is_empty, is_mostly_text, is_text
from svdimg.tables.csv.headers import has_header

# A line number and the cells that start on it. A plain tuple, since there may be millions.
Row: TypeAlias = tuple[int, list[str]]

_DELIMITERS = ",;\t"
# The delimiter is judged from this much of the file.
_SAMPLE_CHARACTERS = 200_000
_SAMPLE_LINES = 100
_SAMPLE_CELLS_PER_LINE = 50
_MAX_RUNNER_UP_SHARE = 0.9  # of the best delimiter's score; a closer second leaves doubt
_QUOTED_CELL = re.compile(r'"[^"\n]*"')
_UNIT_SEPARATOR = "\x1f"  # an ASCII control character that text does not use


class Grid(NamedTuple):
    """The cells of a table as text, without what stood around it in the file."""

    header: list[str]  # empty if there is none
    columns: list[Sequence[str]]  # the cells below the header
    line_numbers: list[int]  # of the rows below the header
    empty_lines: list[int]  # the lines, anywhere in the file, that have delimiters and nothing else


def detect_delimiter(text: str) -> str:
    """Return whichever of comma, semicolon and tab leaves the least text in the first lines' cells.

    Raise SvdimgError if two of them do about equally well.
    """
    sample = _QUOTED_CELL.sub("0", text[:_SAMPLE_CHARACTERS])  # a delimiter in quotes is not one
    scores = Counter(dict.fromkeys(_DELIMITERS, 0))
    for line in sample.splitlines()[:_SAMPLE_LINES]:
        for delimiter in _DELIMITERS:
            if delimiter in line:
                cells = line.split(delimiter)[:_SAMPLE_CELLS_PER_LINE]
                percent_not_text = 100 * sum(not is_text(cell) for cell in cells) // len(cells)
                scores[delimiter] += percent_not_text
    (best, best_score), (runner_up, runner_up_score) = scores.most_common(2)
    if runner_up_score > _MAX_RUNNER_UP_SHARE * best_score:
        raise SvdimgError(
            f"it can be split at {best!r} or {runner_up!r}; say which with `delimiter`"
        )
    return best


def _contains_data_row(cell: str, delimiter: str, width: int) -> bool:
    """Return whether one line of a multi-line `cell` looks like a row of `width` cells of data.

    That happens when a stray quote is not closed on its own line.
    """
    if "\n" not in cell:
        return False
    for line in cell.splitlines():
        _first, *rest = line.split(delimiter)
        if len(rest) + 1 >= width and any(rest) and not is_mostly_text(rest):
            return True
    return False


def _split_rows(text: str, delimiter: str) -> Iterator[Row]:
    """Yield each row of the CSV `text`, with the number of the line on which it starts."""
    if len(delimiter) > 1:  # the csv module takes only one character
        text = text.replace(delimiter, _UNIT_SEPARATOR)
        delimiter = _UNIT_SEPARATOR
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            spans_lines = reader.line_num > line
            if spans_lines and any(_contains_data_row(c, delimiter, len(cells)) for c in cells):
                raise csv.Error("a quote opens here, and swallows the rows below")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SvdimgError(f"line {line}: {error}") from error


def _filled_count(cells: list[str]) -> int:
    """Count the `cells` that are not blank."""
    return len(cells) - cells.count("")


def _first_table_row(rows: list[Row], width: int) -> int:
    """Return the index of the first row with `width` cells or more, two of them filled; else 0."""
    for index, (_, cells) in enumerate(rows):
        if len(cells) >= width and _filled_count(cells) > 1:
            return index
    return 0


def _trim_to_width(rows: list[Row], width: int) -> None:
    """Cut blank cells beyond `width` off `rows`, in place. Any other misfit raises SvdimgError."""
    for line, cells in rows:
        if len(cells) < width or any(cells[width:]):
            raise SvdimgError(
                f"line {line} has {count_text(len(cells), 'cell')}, and most lines {width}"
            )
        del cells[width:]


def _separate_titles(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """Split `rows` into the titles above the table and the table's own, which get one width.

    Rows with nothing in them are in neither.
    """
    filled_rows = [row for row in rows if any(row[1])]
    if len(filled_rows) < 2:
        raise SvdimgError("it holds no table: at least two rows are needed")
    width_counts = Counter(len(cells) for _, cells in filled_rows)
    # The table's width is the commonest one, and of several such the greatest.
    width = max(width_counts, key=lambda candidate: (width_counts[candidate], candidate))
    start = _first_table_row(filled_rows, width)
    titles = filled_rows[:start]
    table = filled_rows[start:]

    if titles:
        # The last "title" may be a header without a corner: R omits it, and pandas leaves it blank.
        line, cells = titles[-1]
        _, cells_below = table[0]
        if _filled_count(cells) == width - 1 and not all(map(is_text, cells_below)):
            titles.pop()
            table.insert(0, (line, [""] * (width - len(cells)) + cells))
            if len(cells) == 1:  # one heading: a single column, split at its decimal commas
                width = 1
    if width < 2:
        raise SvdimgError("it has one column; if another sign parts its cells, give `delimiter`")
    if len(width_counts) > 1:
        _trim_to_width(table, width)
    return titles, table


def _to_columns(rows: list[Row]) -> tuple[list[Sequence[str]], list[int]]:
    """Transpose `rows` of one width, and return the columns with the rows' line numbers."""
    columns: list[Sequence[str]] = list(zip(*(cells for _, cells in rows), strict=True))
    return columns, [line for line, _ in rows]


def _without_margins(columns: list[Sequence[str]]) -> list[Sequence[str]]:
    """Return `columns` without the blank ones at the left and at the right."""
    filled = [position for position, column in enumerate(columns) if any(column)]
    return columns[filled[0] : filled[-1] + 1]


def find_grid(text: str, delimiter: str, header: bool | None) -> Grid:
    """Find the table in the CSV `text`.

    `header` says whether its first row holds names. If it is None, that is worked out.
    """
    rows = list(_split_rows(text, delimiter))
    empty_lines = [line for line, cells in rows if len(cells) > 1 and not any(cells)]
    titles, table_rows = _separate_titles(rows)
    all_columns, line_numbers = _to_columns(table_rows)
    columns = _without_margins(all_columns)

    if header or (header is None and has_header(columns, line_numbers[0])):
        names = [column[0].strip() for column in columns]
        return Grid(names, [column[1:] for column in columns], line_numbers[1:], empty_lines)
    if header is None:
        # Above a table with no header, a lone word could also be the label of an empty row.
        for line, cells in titles:
            if is_text(cells[0]):
                raise SvdimgError(f"line {line} may be a title; remove it, or say `header=False`")
    blank_count = sum(column.count("") for column in all_columns)
    is_sparse = 2 * blank_count >= len(all_columns) * len(table_rows)
    if titles or is_sparse:
        # In a sparse table with no header, even an empty row or column may be data.
        full_width_rows = [row for row in rows if len(row[1]) == len(all_columns)]
        columns, line_numbers = _to_columns(full_width_rows)
    return Grid([], columns, line_numbers, empty_lines)


def without_placeholder_rows(grid: Grid) -> Grid:
    """Return `grid` without the rows that have no name, and only marks such as "-" for values."""
    names, *others = grid.columns
    if all(names):
        return grid
    kept = [
        row
        for row, name in enumerate(names)
        if name or not all(is_empty(column[row]) for column in others)
    ]
    if not kept:
        raise SvdimgError("it holds no table: every row is empty")
    return grid._replace(
        columns=[[column[row] for row in kept] for column in grid.columns],
        line_numbers=[grid.line_numbers[row] for row in kept],
    )
