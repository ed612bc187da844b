"""Writes CSV whose labels stay text when a spreadsheet opens it."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
import orjson

from svdimg._shared.arrays import Array, spans
from svdimg.tables.csv.cells import plain_number
from svdimg.tables.table import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_LABEL = re.compile(r"\w[\w./ -]*")


def as_text(label: str) -> str:
    is_formula = label.startswith(_FORMULA_STARTS) and not any(plain_number(label, m) for m in ".,")
    return "'" + label if is_formula else label


def encode_rows(rows: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue().encode(errors="backslashreplace")


def _label_cell(label: str) -> bytes:
    return (
        label.encode()
        if _PLAIN_LABEL.fullmatch(label)
        else encode_rows([[as_text(label), ""]])[:-2]
    )


def _as_lines(values: Array) -> list[bytes]:
    """A JSON array of numbers is CSV within brackets, and is written ten times as fast."""
    text = orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)
    return text[2:-2].replace(b"null", b"").split(b"],[")


def _rounded(filled: Array, figures: int) -> Array:
    """In place, to that many figures of each column's largest."""
    largest = np.fmax(np.fmax.reduce(filled, initial=0), -np.fmin.reduce(filled, initial=0))
    for column, size in zip(filled.T, largest, strict=True):
        column[:] = column.round(figures - math.ceil(math.log10(size or 1)))
    return filled


def encode_table(header: Sequence[str], values: Array, *labels: Sequence[str]) -> bytes:
    """A header, then each row's `labels` followed by its `values`. NaN is an empty cell."""
    file = io.BytesIO()
    file.write(encode_rows([map(as_text, header)]))
    for part in spans(len(values), 2**18 // max(values.shape[1], 1)):
        columns = [[*map(_label_cell, column[part])] for column in labels]
        if values.shape[1]:
            columns.append(_as_lines(values[part]))
        file.write(b"\n".join(map(b",".join, zip(*columns, strict=True))) + b"\n")
    return file.getvalue()


def _filled_column(typed: Sequence[str], mark: str, known: Array, filled: Array) -> list[str]:
    """A known number keeps the digits that were typed."""
    cells = _as_lines(_rounded(filled[:, np.newaxis], 10).T)[0].decode().split(",")
    for row in np.flatnonzero(~np.isnan(known)).tolist():
        cells[row] = plain_number(typed[row], mark) or cells[row]
    return cells


def encode_filled(table: Table, filled: Array) -> bytes:
    """`table` as it was read, with its empty cells taken from `filled`. Long form becomes wide.

    It rounds `filled`, since a copy of a large one would double the memory.
    """
    if not table.lines:
        return encode_table(table.names, table.known.over(_rounded(filled, 6)), table.rows)
    columns = {place: [*map(as_text, cells)] for place, cells in table.texts.items()}
    for place, known, values in zip(table.places, table.values.T, filled.T, strict=True):
        columns[place] = _filled_column(
            table.typed[place] if table.typed else [*map(repr, known.tolist())],
            table.decimal_mark,
            known,
            values,
        )
    header = [map(as_text, table.header)] if table.header else []
    return encode_rows([*header, *zip(*(columns[place] for place in sorted(columns)), strict=True)])
