"""What the text of a cell means: a number, an empty cell, or text."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError

_EMPTY_WORDS = frozenset(
    ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "\N{EN DASH}", "\N{EM DASH}")
)
# A percent sign or a currency sign. U+20A0 to U+20BF is Unicode's block of currencies.
_UNIT = re.compile(r"\s*([%$¢£¥\u20a0-\u20bf])\s*")
# Thousands are set apart by a comma, a straight or curly apostrophe, or one of three spaces.
_THOUSANDS_MARK = r"[, '\u2019\xa0\u202f]"
# A leading zero, as in 007, makes a code and not a number.
_INTEGER = rf"(0|[1-9]\d*|[1-9]\d{{0,2}}({_THOUSANDS_MARK}\d{{3}})+)"
_NUMBER = re.compile(rf"[-+]?({_INTEGER}(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_SIMPLE_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_ACCOUNTING_NEGATIVE = re.compile(r"^\((.*)\)$")  # (220) means -220
_NOT_PART_OF_FLOAT = re.compile(r"[^-+\d.eE]")
_SWAP_POINT_AND_COMMA = str.maketrans(".,", ",.")

# For a column whose cells have been joined with semicolons.
_SIMPLE_CHARACTERS = b"-+.0123456789eE;"
_LEADING_ZERO = re.compile(rb";[-+]?0\d")


def normalise_number(cell: str, decimal_mark: str) -> str | None:
    """Rewrite `cell` as text that `float` reads, or return None if it is not a number.

    A unit and thousands marks are dropped: with the `decimal_mark` ",", "1.200,5 €" is "1200.5".
    """
    if decimal_mark == "." and _SIMPLE_NUMBER.fullmatch(cell):
        return cell
    text = _UNIT.sub("", cell.strip(), count=1).replace("\N{MINUS SIGN}", "-")
    if decimal_mark == ",":
        text = text.translate(_SWAP_POINT_AND_COMMA)
    text = _ACCOUNTING_NEGATIVE.sub(r"-\1", text)
    return _NOT_PART_OF_FLOAT.sub("", text) if _NUMBER.fullmatch(text) else None


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number with either a decimal point or a decimal comma."""
    return bool(normalise_number(cell, ".") or normalise_number(cell, ","))


def is_empty(cell: str) -> bool:
    """Return whether `cell` is blank, or a placeholder such as "NA" or a dash."""
    if not cell:
        return True
    # A spreadsheet may write an empty amount as "$ -". A sign alone names a unit, and is text.
    without_unit = _UNIT.sub("", cell) or cell
    return without_unit.strip().lower() in _EMPTY_WORDS


def is_text(cell: str) -> bool:
    """Return whether `cell` is neither empty nor a number."""
    if is_empty(cell) or is_number(cell):
        return False
    # Digits that make no number, such as full-width ones, must not pass for a header either.
    return cell.isascii() or not cell.isdigit()


def is_mostly_text(cells: Iterable[str]) -> bool:
    """Return whether some of `cells` are text, and at least half of those that are not empty."""
    text_flags = [is_text(cell) for cell in cells if not is_empty(cell)]
    return any(text_flags) and 2 * sum(text_flags) >= len(text_flags)


def detect_decimal_mark(numbered_cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """Return "." or ",", going by the first cell that is a number with only one of them.

    `numbered_cells` are pairs of a line number and a cell. If no cell decides it, the mark is ".",
    unless a cell such as 1,234 leaves real doubt. Then SvdimgError is raised.
    """
    ambiguous = []
    has_plain_integer = False
    for line, cell in numbered_cells:
        with_point = normalise_number(cell, ".")
        with_comma = normalise_number(cell, ",")
        if bool(with_point) != bool(with_comma):
            return "." if with_point else ","
        has_plain_integer |= cell.isdecimal()
        # It is a number with either mark, but not the same number.
        if with_point != with_comma:
            ambiguous.append((line, cell))
    # 1.200 may mean 1200 only where decimal commas are likely: in a file split by semicolons, or in
    # one split by tabs that also has a whole number such as 950. 1,200 is always in doubt.
    may_group_with_points = delimiter == ";" or (delimiter == "\t" and has_plain_integer)
    for line, cell in ambiguous:
        if "," in cell or may_group_with_points:
            raise SvdimgError(
                f"line {line}: {cell} may have a decimal or a thousands mark; "
                "say which is the decimal one with `decimal=.` or `decimal=,`"
            )
    return "."


def _parse_simple_column(cells: Sequence[str]) -> Array | None:
    """Parse `cells` in one call to numpy, or return None unless all are bare numbers or blank."""
    joined = f";{';'.join(cells)};".encode(errors="replace")
    other_characters = joined.translate(None, delete=_SIMPLE_CHARACTERS)
    if other_characters or _LEADING_ZERO.search(joined):  # "007" is an id, and not a number
        return None
    if b";;" in joined:  # some cell is blank
        cells = [cell or "nan" for cell in cells]
    try:
        return np.array(cells, float)
    except ValueError:
        return None


def _parse_cell(cell: str, decimal_mark: str) -> float:
    """Return the number in `cell`: NaN if it is empty, and infinity if it is not a number."""
    if is_empty(cell):
        return np.nan
    number = normalise_number(cell, decimal_mark)
    return np.inf if number is None else float(number)


def _cells_in_other_units(cells: Sequence[str], numbers: dict[str, float]) -> list[str]:
    """Return the distinct `cells` of a column whose unit is not the column's commonest.

    `numbers` maps each cell to its value. Only cells with a finite value other than 0 count.
    """
    units = {
        cell: "".join(_UNIT.findall(cell))
        for cell, number in numbers.items()
        if 0 < abs(number) < np.inf
    }
    # Among amounts of money, a bare number is one too. Beside 12%, it could be a fraction.
    if "%" not in units.values():
        units = {cell: unit for cell, unit in units.items() if unit}
    if not units:
        return []
    unit_counts = Counter(units[cell] for cell in cells if cell in units)
    commonest, _ = unit_counts.most_common(1)[0]
    return [cell for cell, unit in units.items() if unit != commonest]


def parse_column(cells: Sequence[str], decimal_mark: str) -> Array:
    """Return the numbers in a column's `cells`, with NaN for empty cells and infinity for bad ones.

    A cell is bad if it is not a number, or if its unit differs from the rest of the column's.
    """
    if decimal_mark == ".":
        values = _parse_simple_column(cells)
        if values is not None:
            return values
    numbers = {cell: _parse_cell(cell, decimal_mark) for cell in set(cells)}
    for cell in _cells_in_other_units(cells, numbers):
        numbers[cell] = np.inf
    return np.array([numbers[cell] for cell in cells])
