"""Decides whether a table's first row names its columns, and its first column its rows.

The corner is the cell at the top left, where the two meet.
"""

import re
from collections.abc import Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.tables.csv.cells import is_mostly_text, is_text, parse_column

ID_HEADING = re.compile(
    r"""
    (?i:
        (.*[\W_])?id                    # id, user_id, Sample ID
        | .+[\W_](no|nr|code|key)\.?    # order no., zip_code
        | user | sample | subject
    )
    | .*[a-z]I[dD]                      # userId
    """,
    re.VERBOSE,
)
# These also head columns of data, so they count only above rising integers.
_COUNTER_HEADING = re.compile(r"(?i)no\.?|nr\.?|index|row|#|year|unnamed: 0")
# Text that may be a number gone wrong: #DIV/0!, inf, or "about 1.5".
_SPOILT_NUMBER = re.compile(r"(?i)#.+[!?]|[-+]?inf(inity)?|.*\b\d.*")
_DEFAULT_INDEXES = (["0", "1", "2"], ["1", "2", "3"])  # how pandas and R start numbering rows

_HEADER_SAMPLE_ROWS = 100
_LABEL_SAMPLE_ROWS = 1000
_YEARS = (1800, 2200)  # both excluded
# Sorted numbers in the first row stand out if they are this many times as large as all the rest,
_OUTLIER_FACTOR = 10
# or if there are this many and no other row is sorted.
_MIN_TELLING_LENGTH = 4
_MIN_COUNTING_ROWS = 8  # from this many, a column that goes 1, 2, 3, ... is hardly chance
_MAX_INT64_DIGITS = 18


def has_header(columns: Sequence[Sequence[str]], line: int) -> bool:
    """Return whether the first cells of `columns` are their names.

    Only the cells above numbers tell, since a word above words may be data. If the row can be
    either, raise SvdimgError, naming its `line`.
    """
    first_column, *other_columns = (column[:_HEADER_SAMPLE_ROWS] for column in columns)
    corner = first_column[0].strip()
    has_text_labels = is_mostly_text(first_column[1:])
    numeric_columns = [column for column in other_columns if not is_mostly_text(column[1:])]
    headings = [column[0] for column in numeric_columns] or [corner]
    if is_mostly_text(headings):
        return True

    words = [heading for heading in headings if is_text(heading)]
    if not has_text_labels and is_text(corner):
        words.append(corner)
    # Above the names of the rows, a blank or "id" is no such name, so its row is the header.
    if has_text_labels and not words and (not corner or ID_HEADING.fullmatch(corner)):
        return True
    if not numeric_columns:
        return False

    # The first row is mostly numbers. It may still name the columns, as years or wavelengths do.
    # That takes whole numbers in order, and one more sign of a header.
    values = _approximate_values(numeric_columns)
    has_default_index = not corner and list(first_column[1:4]) in _DEFAULT_INDEXES
    has_corner_name = words == [corner] and not _SPOILT_NUMBER.fullmatch(corner)
    has_other_evidence = _only_first_row_is_years(values) or has_corner_name or has_default_index
    are_sorted_integers = _are_monotonic(values)[0] and not (values[0] % 1).any()
    if are_sorted_integers and has_other_evidence:
        return True
    if words:
        raise _header_doubt(line, f"{words[0]!r} among numbers")
    if _first_row_stands_out(values):
        raise _header_doubt(line, "numbers in order")
    return False


def _header_doubt(line: int, evidence: str) -> SvdimgError:
    """Build the error for a `line` that may be a header, since it has the `evidence`."""
    return SvdimgError(f"line {line} has {evidence}; say `header=True` or `header=False`")


def _approximate_values(columns: Sequence[Sequence[str]]) -> Array:
    """Parse `columns` into a matrix (rows, columns), taking either mark for the decimal one.

    Empty cells are NaN, and bad ones are infinite.
    """
    with_points = ([cell.replace(",", ".") for cell in column] for column in columns)
    return np.transpose([parse_column(column, ".") for column in with_points])


def _are_monotonic(values: Array) -> Array:
    """Return for each row of `values` whether it has several numbers that strictly rise or fall."""
    steps = np.diff(np.where(np.isinf(values), np.nan, values))
    is_monotonic = (steps > 0).all(axis=1) | (steps < 0).all(axis=1)
    return np.asarray(is_monotonic & (values.shape[1] > 1))


def _only_first_row_is_years(values: Array) -> bool:
    """Return whether the first row of `values` could all be years, and some value below cannot."""
    could_be_year = (values > _YEARS[0]) & (values < _YEARS[1])
    return bool(could_be_year[0].all() and not could_be_year[1:].all())


def _first_row_stands_out(values: Array) -> bool:
    """Return whether the first row of `values` is sorted, and unlike the rows below it."""
    is_monotonic = _are_monotonic(values)
    largest_below = np.fmax.reduce(np.abs(values[1:]), axis=None, initial=0)
    is_far_larger = values[0].min() > _OUTLIER_FACTOR * largest_below
    is_alone_in_order = values.shape[1] >= _MIN_TELLING_LENGTH and not is_monotonic[1:].any()
    return bool(is_monotonic[0] and (is_far_larger or is_alone_in_order))


def has_row_labels(cells: Sequence[str], corner: str | None, line: int) -> bool:
    """Return whether `cells`, the first column without its heading, are the names of the rows.

    `corner` is that heading, or None if the table has no header. If the column can be either
    numbering or data, raise SvdimgError, naming its first `line`.
    """
    # pandas and R leave the heading above the row names blank.
    if corner == "" or is_mostly_text(cells[:_LABEL_SAMPLE_ROWS]):
        return True
    # Of numbers, only whole ones can be labels.
    if not all(cell.strip().isdecimal() and len(cell) <= _MAX_INT64_DIGITS for cell in cells):
        return False
    steps = np.diff(np.array(cells, np.int64))
    if _COUNTER_HEADING.fullmatch(corner or "") and (steps > 0).all():
        return True
    has_id_heading = ID_HEADING.fullmatch(corner or "")
    if has_id_heading and len(set(cells)) == len(cells):
        return True
    if has_id_heading or (len(cells) >= _MIN_COUNTING_ROWS and (steps == 1).all()):
        raise SvdimgError(
            f"line {line}: the first column may be numbering or data; "
            "say `labels=True` or `labels=False`"
        )
    return False
