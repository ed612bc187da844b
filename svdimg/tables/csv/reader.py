"""Reads a table of numbers from CSV, as spreadsheets save it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.io.source import open_source
from svdimg.tables.csv import layout
from svdimg.tables.csv.cells import decimal_mark, is_text, is_wordy, numbers_of
from svdimg.tables.csv.layout import AN_ID, Column, Row
from svdimg.tables.table import Table

MAX_BYTES, LARGEST, MAX_REPORTED = 200 * 10**6, 1e100, 10
_START = 50_000  # characters, by which a large table is judged
_A_SIDE = re.compile(r"(?i)(user|item|movie|film|product|book|song|customer|row|col(umn)?)(id)?")
_TOTALS = re.compile(r"(?i)(grand )?(total|sum)s?:?")
_A_VALUE = re.compile(r"(?i)(.*[\W_])?(rating|score|value|count|stars)s?")


@dataclass(frozen=True)
class TableOptions:
    """What cannot always be told from the file. None means that it is worked out."""

    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    labels: bool | None = None
    long: bool | None = None
    decimal: str | None = None
    ignore: tuple[str, ...] = ()
    group: str | None = None
    missing: float | None = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except LookupError as error:
            raise SvdimgError(f"`encoding` {self.encoding!r} is not a text encoding") from error
        if self.decimal not in (None, ".", ","):
            raise SvdimgError(f"`decimal` is a point or a comma, not {self.decimal!r}")
        if not isinstance(self.missing, Real | None):
            raise SvdimgError(f"`missing` is a number, not {self.missing!r}")


def _text(data: bytes, encoding: str) -> str:
    if len(data) > MAX_BYTES:
        raise SvdimgError(f"it is above the limit of {MAX_BYTES // 10**6} MB")
    cure = "save it as CSV in UTF-8, or give `encoding`, such as cp1252 or utf-16"
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SvdimgError(f"line {line} is not {encoding} text; {cure}") from error
    if "\0" in text:
        raise SvdimgError(f"it is not {encoding} text; {cure}")
    return text


def _columns(rows: list[Row], header: bool | None) -> tuple[list[str], list[Column], list[int]]:
    """The header, which may be empty; the columns below it; and their rows' lines."""
    titles, table = layout.table_rows(rows)
    columns: list[Column] = [*zip(*(cells for _, cells in table), strict=True)]
    used = np.flatnonzero([any(column) for column in columns])
    inside, lines = columns[used[0] : used[-1] + 1], [line for line, _ in table]  # less margins
    if header or (header is None and layout.has_header(lines[0], inside)):
        return [c[0].strip() for c in inside], [c[1:] for c in inside], lines[1:]
    if header is None and (worded := [line for line, cells in titles if is_text(cells[0])]):
        raise SvdimgError(f"line {worded[0]} may be a title; remove it, or say `header=False`")
    if not titles and 2 * sum(c.count("") for c in columns) < len(columns) * len(table):
        return [], inside, lines
    # In a sparse table with no header, even an empty row or column may be data.
    body = [row for row in rows if len(row[1]) == len(columns)]
    return [], [*zip(*(cells for _, cells in body), strict=True)], [line for line, _ in body]


def _refusal(bad: Array, columns: list[Column], names: Column, lines: list[int]) -> SvdimgError:
    """Of the `bad` cells, each as its row and its place."""
    shown = [f"line {lines[r]}, {names[p]}: {columns[p][r][:40]!r}" for r, p in bad[:MAX_REPORTED]]
    if len(bad) > len(shown):
        shown.append(f"and {len(bad) - len(shown):,} more")
    cure = f"`ignore={names[bad[0][1]]!r}`" if bad[0][1] else "`labels=True`"
    return SvdimgError(f"not numbers like the others: {'; '.join(shown)}; fix them, or say {cure}")


def _long_form(header: list[str], columns: list[Column], options: TableOptions) -> list[int]:
    """The places of the row, the column and the value, if it is in long form."""
    names = header or ["?"] * len(columns)
    free = [place for place, name in enumerate(names) if name and name not in options.ignore]
    valued = [place for place in free[2:] if _A_VALUE.fullmatch(names[place])]
    if options.long is False or len(free) < 3:
        return []
    are_ids = all(AN_ID.fullmatch(names[p]) or _A_SIDE.fullmatch(names[p]) for p in free[:2])
    is_known = are_ids and (valued or len(free) == 3)
    if options.long or (is_known and all(len({*columns[p]}) < len(columns[p]) for p in free[:2])):
        return [*free[:2], (valued or free[2:])[0]]
    return []


def _check_names(asked: Sequence[str], names: Sequence[str]) -> None:
    if unknown := [name for name in asked if name not in names]:
        raise SvdimgError(f"it has no column {unknown[0]!r}; it has {', '.join(names[:12])}")


def _table(text: str, options: TableOptions) -> Table:
    delimiter = options.delimiter or layout.delimiter_of(text)
    rows = [*layout.split(text, delimiter)]
    blank = [line for line, cells in rows if len(cells) > 1 and not any(cells)]
    header, columns, lines = _columns(rows, options.header)
    del rows
    triple = _long_form(header, columns, options)
    if is_long := bool(triple):
        _check_names(options.ignore, header)
        if options.group:
            raise SvdimgError("in long form its rows have no column for `group`")
        header, columns = [header[p] for p in triple if header], [columns[p] for p in triple]
    elif options.long:
        raise SvdimgError("long form needs three columns: a row, a column and a value")
    if (labelled := is_long or options.labels) is None:
        labelled = layout.has_labels(lines[0], header[0] if header else None, columns[0])
    names = [(header and header[p]) or str(p + 1 - labelled) for p in range(len(columns))]
    set_aside = [name for name in (*options.ignore, options.group) if name]
    if not is_long:
        _check_names(set_aside, names)
    places = [p for p in range(labelled, len(names)) if names[p] not in set_aside]
    places = [p for p in places if not (p and is_wordy(columns[p][:: len(lines) // 200 + 1]))]
    if not (places := [2] if is_long else places):
        raise SvdimgError("it has no column of numbers")
    marked = (columns[p] for p in places if re.search("[.,]", "".join(columns[p])))
    cells = (pair for column in marked for pair in zip(lines, column, strict=True))
    mark = options.decimal or decimal_mark(cells, delimiter)
    values = np.transpose([numbers_of(columns[place], mark) for place in places])
    if bad := [(row, places[at]) for row, at in np.argwhere(np.abs(values) > LARGEST)]:
        raise _refusal(np.array(bad), columns, names, lines)
    is_total = _TOTALS.fullmatch(columns[0][-1].strip())
    if is_total and np.isclose(np.nansum(values[:-1], axis=0), values[-1], rtol=0.01).any():
        raise SvdimgError(f"line {lines[-1]} is a row of totals, not data; remove it")
    values[values == options.missing] = np.nan
    others = {*range(len(names))} - {*places}
    texts = {place: [cell.strip() for cell in columns[place]] for place in sorted(others)}
    if is_long:
        return Table.from_long(header, texts[0], texts[1], values[:, 0], lines)
    table = Table(values, names, places, texts, lines, labelled, header, columns, mark)
    # With no labels, rows are known by their numbers, which this shifts.
    if not labelled and (
        gaps := [n for n in sorted({*blank} - {*lines}) if lines[0] < n < lines[-1]]
    ):
        return replace(
            table,
            notices=(f"left out {count_text(len(gaps), 'empty row')}, first at line {gaps[0]}",),
        )
    return table


def _at_once(text: str, options: TableOptions) -> Table | None:
    """A large table whose later rows hold no surprise, so that numpy can read those, far faster."""
    start = text.find("\n", _START) + 1
    delimiter, rest = options.delimiter or layout.delimiter_of(text), text[start:]
    leading_zero = rf"0(?<![^-+ \n{re.escape(delimiter)}]0)(?<![eE][-+]0)\d"
    is_odd = '"' in rest or 2 * delimiter in rest or _TOTALS.search(rest[-_START:])
    if is_odd or not (start and rest.strip()) or re.search(leading_zero, rest):
        return None
    try:
        head = _table(text[:start], options)
        if not head.lines or np.isnan(head.values).any() or head.decimal_mark != ".":
            return None
        types = [("", float if p in head.places else object) for p in range(len(head.names))]
        cells = np.loadtxt(rest.split("\n"), np.dtype(types), None, delimiter, ndmin=1)
    except (ValueError, TypeError):
        return None
    values = np.vstack([head.values, np.transpose([cells[f"f{p}"] for p in head.places])])
    texts = {p: own + [cell.strip() for cell in cells[f"f{p}"]] for p, own in head.texts.items()}
    has_repeated_ids = 0 in texts and len(set(texts[0])) < len(values) and texts[0][0].isdecimal()
    if has_repeated_ids or not (np.abs(values) <= LARGEST).all() or options.missing is not None:
        return None
    return replace(head, cells=values, texts=texts, lines=range(len(values)), typed=())


def read_table(path: str, options: TableOptions) -> Table:
    with open_source(path) as stream:
        text = _text(stream.read(MAX_BYTES + 1), options.encoding)
        return _at_once(text, options) or _table(text, options)
