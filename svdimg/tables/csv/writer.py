"""Writes tables as UTF-8 CSV, with labels that stay text when a spreadsheet opens the file."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
import orjson

from svdimg._shared.arrays import Array, spans
from svdimg.tables.csv.cells import is_number, normalise_number
from svdimg.tables.table import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_LABEL = re.compile(r"\w[\w./ -]*")  # needs neither quotes nor an apostrophe
_BLOCK_CELLS = 2**18  # bounds the temporaries while a large table is written
# The significant figures of filled cells. Long form gets fewer, since it can fill many millions.
_FILLED_FIGURES = 10
_LONG_FORM_FIGURES = 6


def as_text(label: str) -> str:
    """Return `label`, with an apostrophe before it if a spreadsheet would run it as a formula."""
    is_formula = label.startswith(_FORMULA_STARTS) and not is_number(label)
    return "'" + label if is_formula else label


def encode_rows(rows: Iterable[Iterable[object]]) -> bytes:
    """Encode `rows` of cells as CSV, quoting where needed. Formulas are not escaped."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue().encode(errors="backslashreplace")


def _encode_label(label: str) -> bytes:
    """Encode `label` as one CSV cell, quoted and escaped where needed."""
    if _PLAIN_LABEL.fullmatch(label):
        return label.encode()
    # With a second cell, since the csv module would put quotes round an empty label alone.
    return encode_rows([[as_text(label), ""]]).removesuffix(b",\n")


def _encode_numbers(values: Array) -> list[bytes]:
    """Encode each row of the matrix `values` as a CSV line without its end. NaN is left blank."""
    # A JSON array of numbers is CSV within brackets, and orjson writes it ten times as fast.
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    return text.removeprefix(b"[[").removesuffix(b"]]").replace(b"null", b"").split(b"],[")


def _round_columns(values: Array, figures: int) -> None:
    """Round each column of `values` in place, to that many `figures` of its largest magnitude."""
    # fmax and fmin pass over NaN, and this makes no copy as `abs` would.
    magnitudes = np.fmax(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
    for column, magnitude in zip(values.T, magnitudes, strict=True):
        column[:] = column.round(figures - math.ceil(math.log10(magnitude or 1)))


def encode_table(
    header: Sequence[str], values: Array, *labels: Sequence[str], last: Sequence[str] = ()
) -> bytes:
    """Encode a `header`, then for each row its `labels` followed by its `values`, as CSV.

    Each of `labels` is a column of text, and `last` is one that follows the values. NaN in the
    matrix `values` becomes a blank cell.
    """
    file = io.BytesIO()
    file.write(encode_rows([map(as_text, header)]))
    row_count, column_count = values.shape
    for rows in spans(row_count, _BLOCK_CELLS // max(column_count, 1)):
        parts = [[_encode_label(label) for label in column[rows]] for column in labels]
        if column_count:
            parts.append(_encode_numbers(values[rows]))
        if last:
            parts.append([_encode_label(label) for label in last[rows]])
        lines = map(b",".join, zip(*parts, strict=True))
        file.write(b"\n".join(lines) + b"\n")
    return file.getvalue()


def _filled_column(table: Table, index: int, filled: Array) -> list[str]:
    """Return the text of column `index` of `table.values`, with empty cells taken from `filled`.

    A known number keeps the digits that were typed. That column of `filled` is rounded in place.
    """
    column = filled[:, index : index + 1]
    _round_columns(column, _FILLED_FIGURES)
    # As one row, the whole column is encoded in a single line, which is then split.
    cells = _encode_numbers(column.T)[0].decode().split(",")
    known = table.values[:, index]
    if table.raw_columns:
        typed = table.raw_columns[table.numeric_positions[index]]
    else:  # the text was not kept, as for an array or a large file
        typed = [repr(value) for value in known.tolist()]
    for row in np.flatnonzero(~np.isnan(known)).tolist():
        cells[row] = normalise_number(typed[row], table.decimal_mark) or cells[row]
    return cells


def encode_filled(table: Table, filled: Array) -> bytes:
    """Encode `table` as CSV in its own layout, with its empty cells taken from the matrix `filled`.

    A table in long form is written wide. `filled` is rounded in place, since a copy of a large
    one would double the memory.
    """
    if table.is_long_form:
        _round_columns(filled, _LONG_FORM_FIGURES)
        table.known_cells.write_into(filled)
        return encode_table(table.names, filled, table.rows)
    columns = {position: list(map(as_text, cells)) for position, cells in table.texts.items()}
    for index, position in enumerate(table.numeric_positions):
        columns[position] = _filled_column(table, index, filled)
    rows = zip(*(columns[position] for position in sorted(columns)), strict=True)
    header_rows = [map(as_text, table.header)] if table.header else []
    return encode_rows([*header_rows, *rows])
