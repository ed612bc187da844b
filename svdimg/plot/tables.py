"""Draws a table's biplot, and writes its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.linalg.rule_keywords import RankOptions, rank_notices, rank_rule, two_components
from svdimg.plot.painting import as_figure, figure_files
from svdimg.plot.sheets.biplot import Names, draw_biplot
from svdimg.plot.sheets.sheet import Sheet
from svdimg.plot.spectrum import Marked, spectrum_sheet
from svdimg.tables.analysis import TableAnalysis
from svdimg.tables.csv.reader import TableOptions
from svdimg.tables.csv.writer import encode_table
from svdimg.tables.pca import (
    _PCA_TABLES,
    MAX_GROUPS,
    table_pca,
)
from svdimg.tables.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class PcaReport:
    analysis: TableAnalysis
    files: dict[str, bytes]
    notices: tuple[str, ...]


def _groups(labels: Sequence[tuple[str, list[str]]], asked: str | None) -> list[str]:
    """The one of `labels` that was asked for, or else that with the fewest distinct values."""
    if asked:
        return next(cells for name, cells in labels if name == asked)
    counts = [(len(set(cells)), cells) for _, cells in labels]
    few = [(n, cells) for n, cells in counts if 1 < n <= min(MAX_GROUPS, len(cells) / 2)]
    return min(few, key=lambda each: each[0])[1] if few else []


def _biplot_sheet(
    analysis: TableAnalysis, components: Sequence[int] | None, names: Names, title: str
) -> Sheet:
    for name, given, named in (
        ("group", names.groups, analysis.scores),
        ("rows", names.rows, analysis.scores),
        ("columns", names.columns, analysis.loadings),
    ):
        if len(given) not in (0, len(named)):
            raise SvdimgError(f"`{name}` must have {len(named)} names, not {len(given)}")
    chosen = two_components("components", components, analysis.rank)
    return draw_biplot(analysis, chosen, names, title)


def plot_biplot(
    analysis: TableAnalysis,
    components: Sequence[int] | None = None,
    group: Sequence[str] = (),
    *,
    rows: Sequence[str] = (),
    columns: Sequence[str] = (),
    title: str = "Biplot",
) -> "Figure":
    """Draw a table's rows and columns on two components, as ``svdimg table pca`` does.

    Parameters
    ----------
    analysis : TableAnalysis
    components : (int, int), optional
        Counted from 1. By default the first two.
    group : sequence of str, optional
        A label for each row of the scores, which gives its colour.
    rows, columns : sequence of str, optional
        Their names.
    title : str

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> result = svdimg.table_pca([[1, 2, 0], [2, 4, 1], [3, 5, 7], [0, 1, 1]])
    >>> svdimg.plot_biplot(result, (2, 3), ["a", "a", "b", "b"]).savefig("biplot.png")
    """
    names = Names(*([*map(str, given)] for given in (rows, columns, group)))
    return as_figure(_biplot_sheet(analysis, components, names, title))


def pca_report(
    table: Table,
    name: str,
    reading: Mapping[str, Any],
    components: Sequence[int] | None = None,
    **given: Any,
) -> PcaReport:
    """`given` are the keywords of `table_pca`."""
    result, options = table_pca(table, **given), TableOptions(**reading)
    chosen = rank_rule(
        **{key: given[key] for key in given.keys() & RankOptions.__annotations__.keys()}
    )
    kept, notices = result.rows.tolist(), [*table.notices, *rank_notices(chosen, result.rank)]
    rows = [table.rows[row] for row in kept]
    labels = [
        (table.names[place], [cells[row] for row in kept])
        for place, cells in table.texts.items()
        if table.names[place] not in options.ignore or table.names[place] == options.group
    ]
    further = [label for label in labels if not (table.is_labelled and label[0] == table.names[0])]
    if further:
        notices.append(f"taken as labels, not numbers: {', '.join(name for name, _ in further)}")
    if len(kept) < len(table.rows):
        notices.append(f"left out {count_text(len(table.rows) - len(kept), 'incomplete row')}")
    title, group = f"{name}: {result.method}", _groups(labels, options.group)
    # Beside colours, numbers or the groups' own names would only be clutter.
    named = () if group and (not table.is_labelled or rows == group) else rows
    shown = Names(named or [""] * len(rows), table.columns, group)
    sheets = {
        "spectrum": spectrum_sheet([Marked(name, result.spectrum, chosen)]),
        "biplot": _biplot_sheet(result, components, shown, title),
    }
    names = [f"pc{index + 1}" for index in range(result.rank)]
    summary = [result.singular_values, result.variances, result.shares, result.shares.cumsum()]
    header = [table.corner, *(name for name, _ in further), *names]
    contents = (
        encode_table(header, result.scores, rows, *(cells for _, cells in further)),
        encode_table(["column", *names], result.loadings, table.columns),
        encode_table(
            ["component", "singular_value", "variance", "share", "cumulative"],
            np.transpose(summary),
            names,
        ),
    )
    files = dict(zip(_PCA_TABLES, contents, strict=True)) | figure_files(sheets, "png")
    return PcaReport(result, files, tuple(notices))
