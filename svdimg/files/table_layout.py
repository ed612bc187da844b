"""Finds a table among the rows of a file: its title, header and labels. It asks if in doubt."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from svdimg.errors import SvdimgError
from svdimg.files.table_cells import is_empty, is_number, is_text

_IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|no|nr|code|key)\.?"
    r"|index|row|#|user|sample|subject|name|label|year|unnamed: 0)"
    r"|.*[a-z]I[dD]|"
)


@dataclass(slots=True)
class Row:
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def _rising(cells: list[str]) -> list[int]:
    """The cells as integers, if they are such and each is above the last."""
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 20]
    return (
        numbers if len(numbers) == len(cells) and all(a < b for a, b in pairwise(numbers)) else []
    )


def _is_sparse(rows: list[Row]) -> bool:
    return 2 * sum(row.filled for row in rows) < sum(len(row.cells) for row in rows)


def _has_header(first: Row, rest: list[Row]) -> bool:
    corner, *names = first.cells
    words = [name for name in names if is_text(name)]
    if words and 2 * len(words) >= sum(map(bool, names)):
        return True
    is_labelled, numbers = any(is_text(row.cells[0]) for row in rest[:1000]), _rising(names)
    if not words and (not corner if is_labelled else is_text(corner) and numbers):
        return True
    words += [corner] if is_text(corner) and not is_labelled else []
    if (
        numbers
        and not corner
        and len(_rising([row.cells[0] for row in rest])) > 2
        and len(numbers) > 1
    ):
        return True
    stands_out = len(numbers) > 1 and not any(
        _rising(row.cells[1:])[:1] == numbers[:1] for row in rest
    )
    if (
        stands_out
        and 1800 < numbers[0] < numbers[-1] < 2200
        and numbers[-1] - numbers[0] <= 10 * len(numbers)
    ):
        return True
    if words or (
        stands_out and len(numbers) > 3 and not any(_rising(row.cells[1:]) for row in rest)
    ):
        shown = f"{words[0]!r} among numbers" if words else "rising whole numbers"
        raise SvdimgError(f"line {first.line} has {shown}; say --header or --no-header")
    return False


def has_labels(corner: str | None, body: list[Row]) -> bool:
    """Whether the first column names the rows. `corner` is its header."""
    cells = [row.cells[0] for row in body]
    words = [row for row in body if is_text(row.cells[0])]
    if words and 2 * len(words) >= sum(not is_empty(cell) for cell in cells):
        return True
    if corner is not None and _IDENTIFIER.fullmatch(corner):
        return True
    numbers = _rising(cells)
    if words or (len(numbers) > 7 and numbers[-1] - numbers[0] == len(numbers) - 1):
        row = (words or body)[0]
        shown = f"has {row.cells[0]!r} among numbers" if words else "counts up in ones"
        raise SvdimgError(f"line {row.line}: the first column {shown}; say --labels or --no-labels")
    return False


def _without_margins(rows: list[Row]) -> list[Row]:
    """Without the columns at either side that are wholly empty."""
    used = [index for index in range(len(rows[0].cells)) if any(row.cells[index] for row in rows)]
    if used[-1] - used[0] + 1 == len(rows[0].cells):
        return rows
    return [Row(row.line, row.cells[used[0] : used[-1] + 1]) for row in rows]


def find_table(rows: list[Row], header: bool | None) -> tuple[Row | None, list[Row]]:
    """The header, if there is one, and the body. All have one width."""
    filled = [row for row in rows if row.filled]
    if len(filled) < 2:
        raise SvdimgError("it holds no table: at least two rows are needed")
    widths = Counter(len(row.cells) for row in filled)
    width = max(widths, key=lambda each: (widths[each], each))
    if width < 2:
        raise SvdimgError("it has one column; cells are separated by commas, semicolons or tabs")
    start = next(
        (i for i, row in enumerate(filled) if len(row.cells) == width and row.filled > 1), 0
    )
    above, table = filled[:start], filled[start:]
    if above and above[-1].filled == width - 1 and any(map(is_number, table[0].cells)):
        # R leaves the corner out, and pandas leaves it empty.
        last = above.pop()
        table.insert(0, last if len(last.cells) == width else Row(last.line, ["", *last.cells]))
    for row in table:
        if len(row.cells) < width or any(row.cells[width:]):
            raise SvdimgError(f"line {row.line} has {len(row.cells)} cells, and the table {width}")
        del row.cells[width:]
    if header is None:
        first, *rest = _without_margins(table)
        header = _has_header(first, rest)
    if header:
        names, *body = _without_margins(table)
        return names, body
    # With no header, a nearly empty row of a sparse table is data, not a title or a blank line.
    if _is_sparse(table):
        keeps_blanks = not any(is_text(row.cells[0]) for row in table)
        return None, [
            row for row in rows if len(row.cells) == width and (row.filled or keeps_blanks)
        ]
    for row in above:
        if any(map(is_number, row.cells)):
            raise SvdimgError(f"line {row.line} is neither a title nor a full row")
    return None, _without_margins(table)
