"""What the text of a table's cells means: numbers, nothing, or words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError

EMPTY = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "\u2013", "\u2014"))
_UNIT = re.compile(r"\s*([%$¢£¥\u20a0-\u20bf])\s*")
# A leading zero, as in 007, makes a code and not a number.
_WHOLE = r"(0|[1-9]\d*|[1-9]\d{0,2}([, '\u2019\xa0\u202f]\d{3})+)"
_NUMBER = re.compile(rf"[-+]?({_WHOLE}(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_ORDINARY = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_CODE = re.compile(rb";[-+]?0\d")
_SWAPPED = str.maketrans(".,", ",.")


def plain_number(cell: str, mark: str) -> str | None:
    """`cell` as Python reads numbers, or None if it is none with the decimal `mark`."""
    if mark == "." and _ORDINARY.fullmatch(cell):
        return cell
    bare = _UNIT.sub("", cell.strip(), count=1).replace("\u2212", "-")
    bare = bare.translate(_SWAPPED) if mark == "," else bare
    bare = re.sub(r"^\((.*)\)$", r"-\1", bare)  # an accountant's minus
    return re.sub(r"[^-+\d.eE]", "", bare) if _NUMBER.fullmatch(bare) else None


def is_empty(cell: str) -> bool:
    # A spreadsheet may put a sign before its dash. A sign alone is a unit, and so text.
    return not cell or (_UNIT.sub("", cell) or cell).strip().lower() in EMPTY


def is_text(cell: str) -> bool:
    if is_empty(cell) or plain_number(cell, ".") or plain_number(cell, ","):
        return False
    # Digits that make no number, such as full-width ones, must not pass for a header either.
    return cell.isascii() or not cell.isdigit()


def is_wordy(cells: Iterable[str]) -> bool:
    """Whether at least half of those that are not empty are text."""
    kinds = [is_text(cell) for cell in cells if not is_empty(cell)]
    return any(kinds) and 2 * sum(kinds) >= len(kinds)


def decimal_mark(cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """From the first of the (line, cell) pairs that can be read in only one way."""
    doubts, has_whole = [], False
    for line, cell in cells:
        with_point, with_comma = plain_number(cell, "."), plain_number(cell, ",")
        if bool(with_point) != bool(with_comma):
            return "." if with_point else ","
        has_whole |= cell.isdecimal()
        if with_point != with_comma:
            doubts.append((line, cell))
    for line, cell in doubts:
        # 1.200 is in doubt only among semicolons, or among tabs and beside a number such as 950.
        if "," in cell or delimiter == ";" or (delimiter == "\t" and has_whole):
            cure = "say which is the decimal one with `decimal=.` or `decimal=,`"
            raise SvdimgError(f"line {line}: {cell} may have a decimal or a thousands mark; {cure}")
    return "."


def numbers_of(cells: Sequence[str], mark: str) -> Array:
    """A column's. It is NaN where a cell is empty, and infinite where it is bad."""
    joined = f";{';'.join(cells)};".encode(errors="replace")
    if mark == "." and not (joined.translate(None, b"-+.0123456789eE;") or _CODE.search(joined)):
        with suppress(ValueError):  # ordinary numbers and blanks, all at once
            return np.array([c or "nan" for c in cells] if b";;" in joined else cells, float)
    found = {c: np.nan if is_empty(c) else float(plain_number(c, mark) or "inf") for c in {*cells}}
    units = {c: "".join(_UNIT.findall(c)) for c, n in found.items() if 0 < abs(n) < np.inf}
    # Among amounts of money a bare number is one too. Beside 12%, it could be a fraction.
    units = units if "%" in units.values() else {c: unit for c, unit in units.items() if unit}
    if units:
        [(usual, _)] = Counter(units[c] for c in cells if c in units).most_common(1)
        found |= {c: np.inf for c, unit in units.items() if unit != usual}
    return np.array([found[cell] for cell in cells])
