"""The files of `table pca`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svdimg._shared.units import count_text
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import RankRule
from svdimg.plot.biplot import plot_biplot
from svdimg.plot.marked_spectrum import MarkedSpectrum
from svdimg.plot.saving import DrawFigure, figure_files
from svdimg.plot.spectrum import draw_spectra
from svdimg.plot.style import shorten
from svdimg.tables.csv.writer import encode_table
from svdimg.tables.pca import TableAnalysis
from svdimg.tables.table import Table

_PCA_TABLES = ("scores.csv", "loadings.csv", "variance.csv")
PCA_FILES = (*_PCA_TABLES, "spectrum.png", "biplot.png")
MAX_GROUPS = 12  # the most distinct labels in a column that colours the biplot by default


class _TextColumn(NamedTuple):
    """A column of a table that holds labels, with a cell for each row that was analysed."""

    name: str
    cells: list[str]


def pca_files(
    table: Table,
    analysis: TableAnalysis,
    *,
    name: str,
    reading: Mapping[str, Any],
    rule: RankRule | None,
    components: Sequence[int] | None = None,
    title: str | None = None,
) -> tuple[dict[str, bytes], tuple[str, ...]]:
    """Return the tables and figures of the `analysis` of `table` by file name, and notices.

    `name` is that of the table's file, `reading` holds the keywords with which it was read, and
    `rule` chose the rank. `components` are the biplot's, and `title` replaces that of both figures.
    """
    kept_rows = analysis.rows.tolist()
    row_names = [table.rows[row] for row in kept_rows]
    text_columns = _text_columns(table, kept_rows, reading)
    # The label columns are the columns of text other than that of the rows' names.
    label_columns = text_columns
    if table.is_labelled:
        label_columns = [column for column in text_columns if column.name != table.names[0]]

    notices = [*table.notices, *rank_notices(rule, analysis.rank)]
    if label_columns:
        names = ", ".join(column.name for column in label_columns)
        notices.append(f"taken as labels, not numbers: {names}")
    if len(kept_rows) < len(table.rows):
        notices.append(f"left out {count_text(len(table.rows) - len(kept_rows), 'incomplete row')}")

    groups = _groups(text_columns, reading.get("group"))
    point_names = row_names
    # Beside colours, row numbers or the groups' own names would only be clutter.
    if groups and (not table.is_labelled or row_names == groups):
        point_names = [""] * len(row_names)
    biplot_title = f"{shorten(name)}: {analysis.method}" if title is None else title
    figures: dict[str, DrawFigure] = {
        "spectrum": partial(draw_spectra, [MarkedSpectrum(name, analysis.spectrum, rule)], title),
        "biplot": lambda: plot_biplot(
            analysis,
            components,
            groups,
            rows=point_names,
            columns=table.columns,
            title=biplot_title,
        ),
    }
    files = _csv_files(table, analysis, row_names, label_columns) | figure_files(figures, "png")
    return files, tuple(notices)


def _text_columns(
    table: Table, kept_rows: Sequence[int], reading: Mapping[str, Any]
) -> list[_TextColumn]:
    """Return the columns of labels in `table`, but for those that `reading` says to ignore.

    `reading` holds the keywords of `read_table`. Its `group` column is kept even if it is ignored,
    and each column has only the cells of `kept_rows`.
    """
    columns = []
    for position, cells in table.texts.items():
        name = table.names[position]
        if name not in reading.get("ignore", ()) or name == reading.get("group"):
            columns.append(_TextColumn(name, [cells[row] for row in kept_rows]))
    return columns


def _groups(columns: Sequence[_TextColumn], group_name: str | None) -> list[str]:
    """Return the group of each row, by which the biplot is coloured, or an empty list.

    They are the cells of the column called `group_name`. By default that is the column with the
    fewest distinct values. It must have from 2 to `MAX_GROUPS`, and at least twice as many rows.
    """
    if group_name:
        return next(column.cells for column in columns if column.name == group_name)
    candidates = []
    for column in columns:
        if 1 < len(set(column.cells)) <= min(MAX_GROUPS, len(column.cells) / 2):
            candidates.append(column.cells)
    return min(candidates, key=lambda cells: len(set(cells)), default=[])


def _csv_files(
    table: Table,
    analysis: TableAnalysis,
    row_names: Sequence[str],
    label_columns: Sequence[_TextColumn],
) -> dict[str, bytes]:
    """Return the scores, the loadings and the variances as CSV files, by their names."""
    component_names = [f"pc{index + 1}" for index in range(analysis.rank)]
    header = [table.corner, *(column.name for column in label_columns), *component_names]
    label_cells = [column.cells for column in label_columns]
    scores = encode_table(header, analysis.scores, row_names, *label_cells)
    loadings = encode_table(["column", *component_names], analysis.loadings, table.columns)
    summary = {
        "singular_value": analysis.singular_values,
        "variance": analysis.variances,
        "share": analysis.shares,
        "cumulative": analysis.shares.cumsum(),
    }
    numbers = np.column_stack(list(summary.values()))
    variances = encode_table(["component", *summary], numbers, component_names)
    return dict(zip(_PCA_TABLES, (scores, loadings, variances), strict=True))
