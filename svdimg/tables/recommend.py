"""Recommendations by name: the empty cells of each row that are predicted to be highest."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from svdimg.errors import SvdimgError
from svdimg.tables.complete import DEFAULT_TOP, Completion, complete
from svdimg.tables.csv.writer import as_text, encode_rows
from svdimg.tables.table import Table


class Recommendation(NamedTuple):
    """An empty cell, by the names of its row and its column, with its predicted value."""

    row: str
    column: str
    score: float


def recommend(
    table: Table, *, row: str | None = None, top: int = DEFAULT_TOP, rank: int | None = None
) -> tuple[Completion, list[Recommendation]]:
    """Fit `table` at `rank`, and return the fit with the `top` best empty cells of each row.

    If `row` is given, only the rows of that name get recommendations.
    """
    row_indices = [index for index, name in enumerate(table.rows) if row is None or name == row]
    if not row_indices:
        raise SvdimgError(f"it has no row {row!r}; the first is {table.rows[0]!r}")
    if len(table.known_cells) == math.prod(table.shape):
        raise SvdimgError(
            "it has no empty cells to recommend; add `missing=0` if 0 means empty, "
            "or `long` if a line is a row, a column and a value"
        )
    completion = complete(table, rank=rank)
    column_names = table.columns
    recommendations = [
        Recommendation(table.rows[index], column_names[column], score)
        for index in row_indices
        for column, score in completion.recommend(index, top)
    ]
    return completion, recommendations


def recommendations_csv(recommendations: Iterable[Recommendation]) -> str:
    """Return `recommendations` as CSV text, under the header `row,column,score`."""
    rows = [
        (as_text(row), as_text(column), f"{score:.6g}") for row, column, score in recommendations
    ]
    return encode_rows([Recommendation._fields, *rows]).decode()
