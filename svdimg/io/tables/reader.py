"""Reads a table of numbers from CSV, as spreadsheets save it."""

import csv
import io
import math
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.io.source import open_source
from svdimg.io.tables.cells import decimal_mark, is_empty, is_number, plain_number, plain_numbers
from svdimg.io.tables.layout import Row, find_table, has_labels

MOST_BYTES = 200 * 10**6
_LARGEST = 1e100


@dataclass(frozen=True)
class TableOptions:
    """What cannot always be told from the file. None means that it is worked out."""

    encoding: str = "utf-8"
    header: bool | None = None
    labels: bool | None = None
    decimal: str | None = None
    ignore: tuple[str, ...] = ()
    missing: float | None = None


@dataclass(frozen=True, eq=False)
class Table:
    values: Array  # NaN where empty
    rows: list[str]  # labels, or else numbers from 1
    columns: list[str]
    corner: str
    lines: list[int]
    header: list[str] | None
    cells: list[list[str]]  # the body as it was read, with numbers in their plain form
    places: list[int]  # where among the cells each column of `values` is

    @property
    def empty_cells(self) -> int:
        return int(np.isnan(self.values).sum())


def _delimiter(text: str) -> str:
    """Lines vote one by one, because a title or one odd line defeats the sniffer on the whole."""
    sniffer, votes = csv.Sniffer(), Counter[str]()
    sniffer.preferred = ["\t", ";", ","]
    lines = re.sub(r'"[^"]*"', "x", text[:200_000]).splitlines()
    for line in lines[:: len(lines) // 25 + 1]:
        with suppress(csv.Error):
            votes[sniffer.sniff(line[:2000].replace("'", ""), "\t;,").delimiter] += 1
    return max(votes, key=votes.__getitem__, default=",")


def _rows(data: bytes, encoding: str) -> tuple[list[Row], str]:
    if len(data) > MOST_BYTES:
        raise SvdimgError(f"it is above the limit of {MOST_BYTES // 10**6} MB")
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cure = "save it as CSV in UTF-8, or give `encoding`, such as cp1252 or utf-16"
        raise SvdimgError(f"line {line} is not {encoding} text; {cure}") from error
    delimiter = _delimiter(text)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return [Row(reader.line_num, list(map(str.strip, row))) for row in reader], delimiter
    except csv.Error as error:
        raise SvdimgError(f"line {reader.line_num}: {error}") from error


def _numbers(row: Row, places: list[int], names: list[str], mark: str) -> list[float]:
    """Also rewrites the row's numbers in their plain form."""
    cells = [row.cells[place] for place in places]
    if mark == "." and (plain_row := plain_numbers(cells)):
        return plain_row
    values = [math.nan] * len(places)
    for index, place in enumerate(places):
        if (cell := row.cells[place]) and not is_empty(cell):
            plain = plain_number(cell, mark)
            if plain is None:
                hint = f"correct it, or leave the column out with `ignore={names[place]!r}`"
                kind = (
                    f" like the others, with {mark!r} as the decimal mark"
                    if is_number(cell)
                    else ""
                )
                raise SvdimgError(f"line {row.line}: {cell[:40]!r} is not a number{kind}; {hint}")
            row.cells[place], values[index] = plain, float(plain)
    return values


def read_table(path: str, options: TableOptions) -> Table:
    with open_source(path) as stream:
        rows, delimiter = _rows(stream.read(MOST_BYTES + 1), options.encoding)
        header, body = find_table(rows, options.header)
        if not body:
            raise SvdimgError("it has a header and no rows")
        corner = header.cells[0] if header else None
        labelled = has_labels(corner, body) if options.labels is None else options.labels
        numbered = [str(index + 1 - labelled) for index in range(len(body[0].cells))]
        names = (
            [a or b for a, b in zip(header.cells, numbered, strict=True)] if header else numbered
        )
        if unknown := [name for name in options.ignore if name not in names]:
            raise SvdimgError(f"it has no column {unknown[0]!r} to ignore")
        places = [p for p in range(labelled, len(names)) if names[p] not in options.ignore]
        if not places:
            raise SvdimgError("it has no column of numbers")
        cells = ((row.line, row.cells[place]) for row in body for place in places)
        mark = options.decimal or decimal_mark(cells, delimiter)
        values = np.array([_numbers(row, places, names, mark) for row in body])
        if len(huge := np.argwhere(np.abs(values) > _LARGEST)):
            raise SvdimgError(f"line {body[huge[0, 0]].line} has a number above {_LARGEST:g}")
        is_total = re.fullmatch(r"(grand )?(total|sum)s?:?", body[-1].cells[0].lower())
        if is_total and np.isclose(np.nansum(values[:-1], axis=0), values[-1], rtol=0.01).any():
            raise SvdimgError(f"line {body[-1].line} is a row of totals, not data; remove it")
    values[values == options.missing] = math.nan
    return Table(
        values,
        [row.cells[0] if labelled else str(index) for index, row in enumerate(body, 1)],
        [names[place] for place in places],
        (labelled and corner) or "row",
        [row.line for row in body],
        header.cells if header else None,
        [row.cells for row in body],
        places,
    )
