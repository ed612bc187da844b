"""Finds a table in a file's text: its delimiter, title, header and labels. It asks if in doubt."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.tables.csv.cells import is_text, is_wordy, numbers_of

Row = tuple[int, list[str]]  # with the line on which it starts
Column = Sequence[str]

AN_ID = re.compile(r"(?i:(.*[\W_])?id|.+[\W_](no|nr|code|key)\.?|user|sample|subject)|.*[a-z]I[dD]")
# These also head columns of data, so they count only above rising whole numbers.
_A_COUNTER = re.compile(r"(?i)no\.?|nr\.?|index|row|#|year|unnamed: 0")
_ROWS_JUDGED = 100


def _holds_a_row(cell: str, delimiter: str, width: int) -> bool:
    rows = [line.split(delimiter) for line in cell.splitlines()] if "\n" in cell else []
    return any(len(row) >= max(width, 2) and not is_wordy(row[1:]) and any(row[1:]) for row in rows)


def split(text: str, delimiter: str) -> Iterator[Row]:
    if len(delimiter) > 1:
        text, delimiter = text.replace(delimiter, "\x1f"), "\x1f"
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and any(
                _holds_a_row(c, delimiter, len(cells)) for c in cells
            ):
                raise csv.Error("a quote opens here, and swallows the rows below")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SvdimgError(f"line {line}: {error}") from error


def delimiter_of(text: str) -> str:
    """The one that leaves the least text in the first lines."""
    lines = re.sub(r'"[^"\n]*"', "0", text[:200_000]).splitlines()[:_ROWS_JUDGED]
    scores = Counter[str](dict.fromkeys(",;\t", 0))
    for line, delimiter in ((line, d) for line in lines for d in scores if d in line):
        cells = line.split(delimiter)[:50]
        scores[delimiter] += 100 * sum(not is_text(cell) for cell in cells) // len(cells)
    (best, most), (other, next_most) = scores.most_common(2)
    if next_most > 0.9 * most:
        raise SvdimgError(f"it can be split at {best!r} or {other!r}; say which with `delimiter`")
    return best


def table_rows(rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The titles above the table, and its own rows, which are of one width."""
    if len(filled := [row for row in rows if any(row[1])]) < 2:
        raise SvdimgError("it holds no table: at least two rows are needed")
    widths = Counter(len(cells) for _, cells in filled)
    width = max(widths, key=lambda each: (widths[each], each))
    is_full = (len(cells) >= width and len(cells) > cells.count("") + 1 for _, cells in filled)
    start = next((index for index, full in enumerate(is_full) if full), 0)
    titles, table = filled[:start], filled[start:]
    if titles and sum(map(bool, titles[-1][1])) == width - 1 and not all(map(is_text, table[0][1])):
        line, cells = titles.pop()  # R leaves the corner out, and pandas leaves it empty
        table.insert(0, (line, [""] * (width - len(cells)) + cells))
        width -= len(cells) == 1  # a heading over decimal commas
    if width < 2:
        raise SvdimgError("it has one column; if another sign parts its cells, give `delimiter`")
    for line, cells in table if len(widths) > 1 else ():
        if len(cells) < width or any(cells[width:]):
            raise SvdimgError(
                f"line {line} has {count_text(len(cells), 'cell')}, and most lines {width}"
            )
        del cells[width:]
    return titles, table


def has_header(line: int, columns: list[Column]) -> bool:
    """Only what stands above numbers tells, since a word above words may be data."""
    corner, is_labelled = columns[0][0].strip(), is_wordy(columns[0][1:_ROWS_JUDGED])
    numeric = [c[:_ROWS_JUDGED] for c in columns[1:] if not is_wordy(c[1:_ROWS_JUDGED])]
    names = [column[0] for column in numeric] or [corner]
    words = [name for name in (*names, "" if is_labelled else corner) if is_text(name)]
    if is_wordy(names) or (is_labelled and not words and (not corner or AN_ID.fullmatch(corner))):
        return True
    # Years, wavelengths or item numbers are in order, and unlike the rows below.
    values = np.transpose(
        [numbers_of([c.replace(",", ".") for c in n], ".") for n in numeric or [["", ""]]]
    )
    axis, largest = values[0], np.fmax.reduce(np.abs(values[1:]), axis=None, initial=0)
    steps = np.sign(np.diff(np.where(np.isinf(values), np.nan, values)))
    in_order = (np.abs(steps.sum(axis=1)) == len(axis) - 1) & (len(axis) > 1)
    are_years, *below = [all(1800 < n < 2200 for n in row) for row in values]
    is_index = not corner and list(columns[0][1:4]) in (list("012"), list("123"))
    is_axis = (are_years and not all(below)) or words == [corner] or is_index
    if in_order[0] and is_axis and not (axis % 1).any():
        return True
    is_unlike = axis.min() > 10 * largest or (len(axis) > 3 and not in_order[1:].any())
    if words or (in_order[0] and is_unlike):
        shown = f"{words[0]!r} among numbers" if words else "numbers in order"
        raise SvdimgError(f"line {line} has {shown}; say `header=True` or `header=False`")
    return False


def has_labels(line: int, corner: str | None, cells: Column) -> bool:
    """Whether the first column names the rows. `corner` is its header."""
    if corner == "" or is_wordy(cells[: 10 * _ROWS_JUDGED]):
        return True
    if not all(cell.strip().isdecimal() and len(cell) < 19 for cell in cells):
        return False
    steps, is_id = np.diff(np.array(cells, np.int64)), AN_ID.fullmatch(corner or "")
    is_counter = _A_COUNTER.fullmatch(corner or "") and (steps > 0).all()
    if is_counter or (is_id and len(set(cells)) == len(cells)):
        return True
    if is_id or (len(cells) > 7 and (steps == 1).all()):
        cure = "say `labels=True` or `labels=False`"
        raise SvdimgError(f"line {line}: the first column may be numbering or data; {cure}")
    return False
