"""Writes CSV whose labels stay text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import numpy as np

from svdimg.arrays import Array
from svdimg.io.tables.cells import is_number
from svdimg.io.tables.reader import Table

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_PLAIN_LABEL = re.compile(r"\w[\w./ -]*")


def as_text(label: str) -> str:
    return "'" + label if label.startswith(_FORMULA_STARTS) and not is_number(label) else label


def encode_rows(rows: Iterable[Iterable[object]]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue().encode(errors="backslashreplace")


def encode_table(header: Sequence[str], labels: Sequence[str], values: Array, style: str) -> bytes:
    """A header, then each label followed by its row of `values`, in a `style` like `%.3f`."""
    # Formatting a whole row at once is faster than the csv module's cell by cell.
    numbers = f",{style}" * values.shape[1] + "\n"
    buffer = io.BytesIO()
    text = io.TextIOWrapper(buffer, "utf-8", "backslashreplace", newline="")
    text.write(encode_rows([map(as_text, header)]).decode())
    for label, row in zip(labels, values, strict=True):
        is_plain = _PLAIN_LABEL.fullmatch(label)
        text.write(label if is_plain else encode_rows([[as_text(label), ""]]).decode()[:-2])
        text.write(numbers % tuple(row.tolist()))
    text.flush()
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
