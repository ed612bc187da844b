"""`read_table`: reads a CSV file, with a fast path for large files of plain numbers."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.inputs import AnyPath
from svdimg.io.source import open_source
from svdimg.tables.csv.layout import detect_delimiter
from svdimg.tables.csv.long_form import is_id_heading
from svdimg.tables.csv.options import DEFAULT_ENCODING, TableOptions
from svdimg.tables.csv.parser import MAX_MAGNITUDE, TOTALS_LABEL, parse_table
from svdimg.tables.table import Table

MAX_BYTES = 200 * 10**6
_HEAD_CHARACTERS = 50_000  # the fast path learns a large table's layout from this much of it


def read_table(
    path: AnyPath,
    *,
    encoding: str = DEFAULT_ENCODING,
    delimiter: str | None = None,
    header: bool | None = None,
    labels: bool | None = None,
    long: bool | None = None,
    decimal: str | None = None,
    ignore: str | Sequence[str] = (),
    group: str | None = None,
    missing: float | None = None,
) -> Table:
    """Read a CSV file as the ``svdimg table`` commands do.

    The layout is worked out from the file. Where that leaves doubt, the error names the keyword
    that settles it.

    Parameters
    ----------
    path : path
    encoding : str
        The text encoding, such as "cp1252" or "utf-16". It is never guessed.
    delimiter : str, optional
        What separates the cells. By default a comma, a semicolon or a tab.
    header : bool, optional
        Whether the first row names the columns.
    labels : bool, optional
        Whether the first column names the rows.
    long : bool, optional
        Whether each line is a row id, a column id and a value.
    decimal : {".", ","}, optional
        The decimal mark.
    ignore : str or sequence of str
        The names of columns to leave out.
    group : str, optional
        The name of a column to take as labels, even if it holds numbers.
    missing : float, optional
        A value that means an empty cell, such as 0 or -999.

    Returns
    -------
    Table
        With ``values``, and the names of its ``rows`` and ``columns``.

    Examples
    --------
    >>> np.savetxt("marks.csv", [[1, 2], [4, 3]], delimiter=";", header="maths;art", comments="")
    >>> svdimg.read_table("marks.csv").columns
    ['maths', 'art']
    """
    options = TableOptions(
        encoding=encoding,
        delimiter=delimiter,
        header=header,
        labels=labels,
        long=long,
        decimal=decimal,
        ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore),
        group=group,
        missing=missing,
    )
    with open_source(os.fspath(path)) as stream:
        text = _decode(stream.read(MAX_BYTES + 1), encoding)
        delimiter = delimiter or detect_delimiter(text)
        return _parse_with_numpy(text, delimiter, options) or parse_table(text, delimiter, options)


def _decode(data: bytes, encoding: str) -> str:
    """Decode a file's `data` and drop any byte-order mark. Raise SvdimgError if it is not text."""
    if len(data) > MAX_BYTES:
        raise SvdimgError(f"it is above the limit of {MAX_BYTES // 10**6} MB")
    cure = "save it as CSV in UTF-8, or give `encoding`, such as cp1252 or utf-16"
    try:
        text = data.decode(encoding).removeprefix("\N{BYTE ORDER MARK}")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise SvdimgError(f"line {line} is not {encoding} text; {cure}") from error
    if "\0" in text:
        raise SvdimgError(f"it is not {encoding} text; {cure}")
    return text


def _needs_full_parser(text: str, delimiter: str) -> bool:
    """Return whether the rows in `text` have quotes, blank cells, totals, or codes such as 007."""
    # The pattern starts with the zero and then looks behind it, which searches much faster.
    at_start_of_number = rf"(?<![^-+ \n{re.escape(delimiter)}]0)"
    not_in_exponent = r"(?<![eE][-+]0)"
    leading_zero = rf"0{at_start_of_number}{not_in_exponent}\d"
    return bool(
        '"' in text
        or 2 * delimiter in text
        or TOTALS_LABEL.search(text[-_HEAD_CHARACTERS:])
        or re.search(leading_zero, text)
    )


def _head_leaves_doubt(head: Table, tail_text: str, delimiter: str) -> bool:
    """Return whether the rows in `tail_text` could change how the table's `head` is to be read."""
    # Long form is known by two columns of ids that repeat, which they may first do in the tail.
    if sum(is_id_heading(heading) for heading in head.header) >= 2:
        return True
    # Unless commas part the cells, a first point, as in 1.200, may be a thousands mark.
    number_texts = ("".join(head.raw_columns[position]) for position in head.numeric_positions)
    return delimiter != "," and not any("." in text for text in number_texts) and "." in tail_text


def _parse_with_numpy(text: str, delimiter: str, options: TableOptions) -> Table | None:
    """Parse the head of a large table in full, and its other rows with `np.loadtxt`, far faster.

    Return None if the table is small, or if the full parser might read it differently.
    """
    head_end = text.find("\n", _HEAD_CHARACTERS) + 1
    # Either no line ends beyond the head, or there is a `missing`, which only the full parser
    # applies.
    if head_end == 0 or options.missing is not None:
        return None
    tail_text = text[head_end:]
    if not tail_text.strip() or _needs_full_parser(tail_text, delimiter):
        return None
    try:
        head = parse_table(text[:head_end], delimiter, options)
        # `np.loadtxt` reads only a wide table with decimal points and no empty cells.
        if head.is_long_form or head.decimal_mark != "." or np.isnan(head.values).any():
            return None
        if _head_leaves_doubt(head, tail_text, delimiter):
            return None
        fields = [
            (str(position), object if position in head.texts else float)
            for position in range(len(head.names))
        ]
        tail = np.loadtxt(
            tail_text.split("\n"), dtype=fields, comments=None, delimiter=delimiter, ndmin=1
        )
    except (ValueError, TypeError):  # the full parser will read it, or say what is wrong
        return None

    tail_values = np.transpose([tail[str(position)] for position in head.numeric_positions])
    values = np.vstack([head.values, tail_values])
    if not (np.abs(values) <= MAX_MAGNITUDE).all():  # NaN fails the comparison too
        return None
    texts = {
        position: head_cells + [cell.strip() for cell in tail[str(position)]]
        for position, head_cells in head.texts.items()
    }
    # Ids that were distinct in the head may repeat later, which puts their meaning in doubt.
    first_column = texts.get(0)
    if first_column and first_column[0].isdecimal() and len(set(first_column)) < len(values):
        return None
    return replace(head, cells=values, texts=texts, line_numbers=(), raw_columns=())
