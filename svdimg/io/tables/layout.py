"""Finds a table among the rows of a file: its title, header and labels. It asks if in doubt."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from svdimg.errors import SvdimgError
from svdimg.io.tables.cells import is_empty, is_number, is_text, plain_number

_NAMES_AN_ID = re.compile(
    r"(?i:(.*[\W_])?id|.+[\W_](no|nr|code|key)\.?|user|sample|subject)|.*[a-z]I[dD]"
)
# These also head columns of data, so they count only above rising whole numbers.
_NAMES_A_COUNTER = re.compile(r"(?i)no\.?|nr\.?|index|row|#|year|unnamed: 0")
_ROWS_JUDGED = 100


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def _whole(cells: list[str]) -> list[int]:
    """The cells as integers, if they all are such."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 20]
    return numbers if len(numbers) == len(cells) else []


def _ordered(cells: list[str]) -> list[float]:
    """The cells as numbers, if there are several and they rise or fall throughout."""
    numbers = [
        float(plain) for cell in cells if (plain := plain_number(cell.replace(",", "."), "."))
    ]
    directions = {(a < b) - (a > b) for a, b in pairwise(numbers)}
    return numbers if len(numbers) == len(cells) and directions in ({1}, {-1}) else []


def _is_sparse(rows: list[Row]) -> bool:
    return 2 * sum(row.filled for row in rows) < sum(len(row.cells) for row in rows)


def _looks_like_an_axis(names: list[str], rest: list[Row], is_labelled: bool) -> bool:
    """Wavelengths, doses or item numbers: in order, and unlike the rows below."""
    if not (axis := _ordered(names)):
        return False
    below = [
        float(plain) for row in rest for cell in row.cells[1:] if (plain := plain_number(cell, "."))
    ]
    if is_labelled and len(rest) > 2 and min(axis) > 10 * max(map(abs, below), default=math.inf):
        return True
    is_long = len(axis) > 4 or (len(axis) == 4 and _whole(names) and axis[0] < axis[1])
    return bool(is_long and (is_labelled or _whole(names))) and not any(
        _ordered(r.cells[1:]) for r in rest
    )


def _has_header(first: Row, rest: list[Row]) -> bool:
    corner, *names = first.cells
    words = [name for name in names if is_text(name)]
    if words and 2 * len(words) >= sum(map(bool, names)):
        return True
    first_column = [row.cells[0] for row in rest]
    is_labelled, numbers = any(map(is_text, first_column)), _ordered(names) if _whole(names) else []
    if is_labelled and not words and (not corner or _NAMES_AN_ID.fullmatch(corner)):
        return True
    if numbers and not is_labelled and not is_number(corner):
        return bool(corner or (len(rest) > 2 and _ordered(first_column)))
    are_years = numbers and 1800 < min(numbers) < max(numbers) < min(
        2200, min(numbers) + 10 * len(numbers)
    )
    if are_years and not all(1800 < n < 2200 for n in _whole(rest[0].cells[1:]) or [0]):
        return True
    words += [corner] if is_text(corner) and not is_labelled else []
    if words or _looks_like_an_axis(names, rest, is_labelled):
        shown = f"{words[0]!r} among numbers" if words else "numbers in order"
        raise SvdimgError(f"line {first.line} has {shown}; say `header=True` or `header=False`")
    return False


def has_labels(corner: str | None, body: list[Row]) -> bool:
    """Whether the first column names the rows. `corner` is its header."""
    cells = [row.cells[0] for row in body]
    words = [row for row in body if is_text(row.cells[0])]
    if corner == "" or (words and 2 * len(words) >= sum(not is_empty(cell) for cell in cells)):
        return True
    numbers = _whole(cells)
    rises = bool(numbers) and all(a < b for a, b in pairwise(numbers))
    is_id = bool(numbers and corner and _NAMES_AN_ID.fullmatch(corner))
    if (is_id and len(set(numbers)) == len(numbers)) or (
        rises and _NAMES_A_COUNTER.fullmatch(corner or "")
    ):
        return True
    if words or is_id or (rises and len(numbers) > 7 and numbers[-1] - numbers[0] < len(numbers)):
        row = (words or body)[0]
        shown = f"has {row.cells[0]!r} among numbers" if words else "may be numbering or data"
        raise SvdimgError(
            f"line {row.line}: the first column {shown}; say `labels=True` or `labels=False`"
        )
    return False


def _without_margins(rows: list[Row]) -> list[Row]:
    """Without the columns at either side that are wholly empty."""
    used = [index for index in range(len(rows[0].cells)) if any(row.cells[index] for row in rows)]
    if used[-1] - used[0] + 1 == len(rows[0].cells):
        return rows
    return [Row(row.line, row.cells[used[0] : used[-1] + 1]) for row in rows]


def _split_off_titles(filled: list[Row]) -> tuple[list[Row], list[Row]]:
    """The rows above the table, and the table's, which all have its width."""
    widths = Counter(len(row.cells) for row in filled)
    width = max(widths, key=lambda each: (widths[each], each))
    start = next(
        (i for i, row in enumerate(filled) if len(row.cells) >= width and row.filled > 1), 0
    )
    above, table = filled[:start], filled[start:]
    if above and above[-1].filled == width - 1 and any(map(is_number, table[0].cells)):
        # R leaves the corner out, and pandas leaves it empty.
        if len((last := above.pop()).cells) == width:
            table.insert(0, last)
        elif width > 2:
            table.insert(0, Row(last.line, ["", *last.cells]))
        else:
            width = 1  # a heading over decimal commas
    if width < 2:
        raise SvdimgError("it has one column; cells are separated by commas, semicolons or tabs")
    for row in table:
        if len(row.cells) < width or any(row.cells[width:]):
            raise SvdimgError(f"line {row.line} has {len(row.cells)} cells, and most lines {width}")
        del row.cells[width:]
    return above, table


def find_table(rows: list[Row], header: bool | None) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the body. All have one width."""
    filled = [row for row in rows if row.filled]
    if len(filled) < 2:
        raise SvdimgError("it holds no table: at least two rows are needed")
    above, table = _split_off_titles(filled)
    first, *rest = trimmed = _without_margins(table)
    if header or (header is None and rest and _has_header(first, rest[:_ROWS_JUDGED])):
        return first, rest

    # With no header, a row that is nearly empty may be data, and not a title or a blank line.
    is_labelled, width = any(is_text(row.cells[0]) for row in table), len(table[0].cells)
    early = [r for r in above if len(r.cells) == width and (is_labelled or not is_text(r.cells[0]))]
    for row in above:
        if row not in early and any(map(is_number, row.cells)):
            raise SvdimgError(f"line {row.line} is neither a title nor a full row")
        if row in early and header is None and is_text(row.cells[0]):
            raise SvdimgError(
                f"line {row.line} may be a title or a row; remove it, or say `header=False`"
            )
    if _is_sparse(table) and not is_labelled:
        blanks = [row for row in rows if len(row.cells) == width and not row.filled]
        return None, sorted(early + table + blanks, key=lambda row: row.line)
    return None, early + table if early or _is_sparse(table) else trimmed
