"""PCA and completion of tables, from arrays or from CSV files."""

import os
from dataclasses import dataclass
from typing import TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import AnyPath
from svdimg.api.rules import RankOptions, rank_notices, rank_rule
from svdimg.api.spectra import Marked, spectrum_figure
from svdimg.choices import Method, check_choice
from svdimg.errors import SvdimgError
from svdimg.io.tables import reader
from svdimg.io.tables.reader import Table
from svdimg.io.tables.reader import TableOptions as TableOptions
from svdimg.io.tables.writer import as_text, encode_filled, encode_rows, encode_table
from svdimg.lowrank.rules import ALL_TERMS, Rank
from svdimg.lowrank.svd import as_matrix
from svdimg.tables import complete as completing
from svdimg.tables.analysis import TableAnalysis as TableAnalysis
from svdimg.tables.analysis import analyse
from svdimg.tables.complete import Completion as Completion

TableLike: TypeAlias = Table | ArrayLike

PCA_FILES = ("scores.csv", "loadings.csv", "variance.csv", "spectrum.png", "biplot.png")
RECOMMENDATION_COLUMNS = ("row", "column", "score")
DEFAULT_METHOD: Method = "covariance"
_NUMBER_STYLE = "%.15g"


@dataclass(frozen=True, eq=False)
class PcaReport:
    analysis: TableAnalysis
    method: Method
    files: dict[str, bytes]
    notices: tuple[str, ...]


def read_table(path: AnyPath, options: TableOptions) -> Table:
    return reader.read_table(os.fspath(path), options)


@with_shared_parameters
def table_pca(
    table: TableLike, *, method: Method = DEFAULT_METHOD, **rule: Unpack[RankOptions]
) -> TableAnalysis:
    """The principal components of a table; with no rule, every one.

    Parameters
    ----------
    table : array (rows, columns)
    method : {"covariance", "correlation", "correspondence", "lsi"}
        "correlation" suits mixed units, "correspondence" counts, and "lsi" counts of terms.
    {rule}

    Returns
    -------
    TableAnalysis
        With ``scores``, ``loadings``, ``variances`` and ``shares``.

    Examples
    --------
    >>> svdimg.table_pca([[1, 2], [2, 4], [3, 6]]).variances.round(9)
    array([5.])
    """
    check_choice("method", method, Method)
    chosen = rank_rule(**rule) or ALL_TERMS
    if not isinstance(table, Table):
        return analyse(np.asarray(table), method, chosen)
    if len(empty := np.argwhere(np.isnan(table.values))):
        where = f"line {table.lines[empty[0, 0]]}, column {table.columns[empty[0, 1]]}"
        raise SvdimgError(f"{where} is empty; svdimg table complete fills empty cells")
    return analyse(table.values, method, chosen, table.rows, table.columns)


def pca_report(
    table: Table, name: str, method: Method = DEFAULT_METHOD, **rule: Unpack[RankOptions]
) -> PcaReport:
    result, chosen = table_pca(table, method=method, **rule), rank_rule(**rule)

    from svdimg.figures.biplot import draw_biplot
    from svdimg.figures.canvas import file_bytes

    names = [f"pc{index + 1}" for index in range(result.rank)]
    summary = [result.singular_values, result.variances, result.shares, result.shares.cumsum()]
    heads = ["component", "singular_value", "variance", "share", "cumulative"]
    is_map = method == "correspondence"
    biplot = draw_biplot(result, table.rows, table.columns, f"{name}: {method}", one_map=is_map)
    contents = (
        encode_table([table.corner, *names], table.rows, result.scores, _NUMBER_STYLE),
        encode_table(["column", *names], table.columns, result.loadings, _NUMBER_STYLE),
        encode_table(heads, names, np.transpose(summary), _NUMBER_STYLE),
        file_bytes(spectrum_figure([Marked(name, result.spectrum, chosen)]), "png"),
        file_bytes(biplot, "png"),
    )
    files = dict(zip(PCA_FILES, contents, strict=True))
    return PcaReport(result, method, files, rank_notices(chosen, result.rank))


def complete(table: TableLike, *, rank: int | None = None) -> Completion:
    """Fill a table's empty cells from a low-rank fit to the known ones.

    Parameters
    ----------
    table : array (rows, columns)
        With NaN in its empty cells.
    rank : int, optional
        By default it is chosen on held-out cells.

    Returns
    -------
    Completion
        With ``values``, ``rank``, the held-out ``error`` and ``recommend(row, top)``.

    Examples
    --------
    >>> table = np.outer(np.arange(1.0, 9), np.arange(1.0, 7))
    >>> table[3, 2] = np.nan
    >>> round(svdimg.complete(table).values[3, 2])
    12
    """
    count = None if rank is None else Rank(rank).count
    if isinstance(table, Table):
        return completing.complete(table.values, count, table.columns)
    values = np.asarray(table, np.float64)
    as_matrix(np.where(np.isnan(values), 0, values))
    return completing.complete(values, count)


def completed_file(table: Table, rank: int | None) -> tuple[Completion, bytes, tuple[str, ...]]:
    result = complete(table, rank=rank)
    notices = rank_notices(Rank(rank), result.rank) if rank else ()
    return result, encode_filled(table, result.values), notices


def recommendations(
    table: Table, row: str | None, rank: int | None, top: int | None
) -> tuple[Completion, list[tuple[str, str, float]]]:
    """The best empty cells of `row`, or of every row."""
    chosen = [index for index, name in enumerate(table.rows) if row in (None, name)]
    if not chosen:
        raise SvdimgError(f"it has no row {row!r}; the first is {table.rows[0]!r}")
    if not table.empty_cells:
        raise SvdimgError("it has no empty cells to recommend; if 0 means empty, add `missing=0`")
    result = complete(table, rank=rank)
    return result, [
        (table.rows[index], table.columns[column], score)
        for index in chosen
        for column, score in result.recommend(index, top or completing.RECOMMENDED)
    ]


def recommendations_csv(found: list[tuple[str, str, float]]) -> str:
    rows = ((as_text(row), as_text(column), f"{score:.6g}") for row, column, score in found)
    return encode_rows([RECOMMENDATION_COLUMNS, *rows]).decode()
