"""What the text of a table's cell means: a number, nothing, or words."""

import re
import unicodedata
from collections.abc import Iterable

from svdimg.errors import SvdimgError

EMPTY = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?"))


def _pattern(point: str, groupers: str) -> re.Pattern[str]:
    whole = rf"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{groupers} '\u2019\xa0\u202f]\d{{3}})+)"
    return re.compile(
        rf"[-+\u2212]?(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?", re.ASCII
    )


# By decimal mark. A leading zero, as in 007, makes a code and not a number.
_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_OTHER_SIGNS, _CODE = re.compile(r"[^-+.0-9eE;]"), re.compile(r";[-+]?0\d")
_NOT_DIGITS = re.compile(r"[^-+\d.eE]")


def is_empty(cell: str) -> bool:
    return cell.lower() in EMPTY


def is_number(cell: str) -> bool:
    return bool(_NUMBER["."].fullmatch(cell) or _NUMBER[","].fullmatch(cell))


def is_text(cell: str) -> bool:
    # Full-width digits are not read as numbers, but must not pass for a header either.
    return not (is_empty(cell) or is_number(unicodedata.normalize("NFKC", cell)))


def plain_number(cell: str, mark: str) -> str | None:
    """`cell` as Python reads numbers, or None if it is none with the decimal `mark`."""
    if not _NUMBER[mark].fullmatch(cell):
        return None
    with_point = cell.replace(".", "").replace(",", ".") if mark == "," else cell
    return _NOT_DIGITS.sub("", with_point.replace("\u2212", "-"))


def plain_numbers(cells: list[str]) -> list[float] | None:
    """A whole row at once, if it holds nothing but ordinary numbers and blanks."""
    joined = ";" + ";".join(cells)
    if _OTHER_SIGNS.search(joined) or _CODE.search(joined):
        return None
    try:
        return [float(cell or "nan") for cell in cells]
    except ValueError:
        return None


def decimal_mark(cells: Iterable[tuple[int, str]], delimiter: str) -> str:
    """From the first of the (line, cell) pairs that can be read in only one way."""
    doubt = None
    for line, cell in cells:
        if "," in cell or "." in cell:
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            # 1.234 is in doubt only where semicolons hint at decimal commas.
            if marks and not doubt and ("," in cell or delimiter == ";"):
                doubt = f"line {line}: {cell} may have a decimal mark or a thousands mark"
    if doubt:
        raise SvdimgError(f"{doubt}; say which is the decimal one with `decimal=.` or `decimal=,`")
    return "."
