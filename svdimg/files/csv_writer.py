"""Writes CSV whose labels stay text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Sequence

import numpy as np

from svdimg.arrays import Array
from svdimg.files.table_cells import is_number
from svdimg.files.table_reader import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(label: str) -> str:
    return "'" + label if label.startswith(_FORMULA_STARTS) and not is_number(label) else label


def encode_rows(rows: Iterable[Sequence[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue().encode(errors="backslashreplace")


def encode_table(header: Sequence[str], labels: Sequence[str], values: Array, digits: int) -> bytes:
    """A header, then each label followed by its row of `values`."""
    # Formatting a whole row at once is three times faster than the csv module's cell by cell.
    numbers = f",%.{digits}g" * values.shape[1] + "\n"
    buffer = io.BytesIO()
    buffer.write(encode_rows([[as_text(name) for name in header]]))
    for label, row in zip(labels, values, strict=True):
        buffer.write(
            encode_rows([[as_text(label), ""]])[:-2] + (numbers % tuple(row.tolist())).encode()
        )
    return buffer.getvalue()


def encode_filled(table: Table, filled: Array) -> bytes:
    """`table` as it was read, with its empty cells taken from `filled`."""
    rows = [[as_text(name) for name in table.header]] if table.header else []
    others = set(range(len(table.cells[0]))) - set(table.places)
    for cells, known, values in zip(table.cells, table.values, filled, strict=True):
        rows.append(row := list(cells))
        for place in others:
            row[place] = as_text(row[place])
        empty = np.flatnonzero(np.isnan(known))
        for index, value in zip(empty.tolist(), values[empty].tolist(), strict=True):
            row[table.places[index]] = f"{value:.10g}"
    return encode_rows(rows)
