"""PCA and completion of tables, from arrays or from CSV files."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Method, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError
from svdimg.inputs import AnyPath, is_path
from svdimg.linalg.completion import Known
from svdimg.linalg.rule_keywords import (
    RankOptions,
    rank_notices,
    rank_rule,
    refuse_unknown,
)
from svdimg.linalg.rules import ALL_TERMS, Rank
from svdimg.linalg.svd import as_matrix
from svdimg.tables import complete as completing
from svdimg.tables.analysis import TableAnalysis as TableAnalysis
from svdimg.tables.analysis import analyse
from svdimg.tables.complete import Completion as Completion
from svdimg.tables.csv import reader
from svdimg.tables.csv.reader import TableOptions
from svdimg.tables.csv.writer import as_text, encode_filled, encode_rows
from svdimg.tables.table import Table as Table
from svdimg.tables.table import check_dense

if TYPE_CHECKING:
    pass

TableLike: TypeAlias = Table | AnyPath | ArrayLike

_PCA_TABLES = ("scores.csv", "loadings.csv", "variance.csv")
PCA_FILES = (*_PCA_TABLES, "spectrum.png", "biplot.png")
RECOMMENDATION_COLUMNS = ("row", "column", "score")
DEFAULT_METHOD: Method = "covariance"
MAX_GROUPS = 12  # in a column that colours the biplot unasked


def read_table(path: AnyPath, **options: Any) -> Table:
    """Read a CSV file as the ``svdimg table`` commands do.

    Parameters
    ----------
    path : path
    **options
        Those of the commands, for what the file does not tell: ``encoding``, ``delimiter``,
        ``header``, ``labels``, ``long``, ``decimal``, ``ignore``, ``group`` and ``missing``.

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
    refuse_unknown(options, TableOptions)
    if isinstance(options.get("ignore"), str):
        options["ignore"] = (options["ignore"],)
    return reader.read_table(os.fspath(path), TableOptions(**options))


def _taken(table: TableLike) -> Table | Array:
    """What is masked in an array is empty."""
    if isinstance(table, Table):
        return table
    if is_path(table):
        return read_table(table)
    try:
        if np.iscomplexobj(np.asarray(table)):
            raise TypeError
        return np.asarray(np.ma.filled(np.ma.asarray(table, np.float64), np.nan))
    except (ValueError, TypeError) as error:
        raise SvdimgError("a table holds real numbers, in rows of one length") from error


@with_shared_parameters
def table_pca(
    table: TableLike,
    *,
    method: Method = DEFAULT_METHOD,
    drop_incomplete: bool = False,
    **rule: Unpack[RankOptions],
) -> TableAnalysis:
    """The principal components of a table; with no rule, every one.

    Parameters
    ----------
    table : path of a CSV file, result of `read_table`, or array (rows, columns)
    method : {"covariance", "correlation", "correspondence", "lsi"}
        "correlation" suits mixed units, "correspondence" counts, and "lsi" counts of terms.
    drop_incomplete : bool
        Leave out the rows that have NaN. The result's ``rows`` are the indices of the others.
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
    table = _taken(table)
    values = table.values if isinstance(table, Table) else table
    is_empty = np.isnan(values) if values.ndim == 2 else None
    kept = np.arange(len(values) if values.ndim else 0)
    if is_empty is not None and is_empty.any():
        kept = np.flatnonzero(~is_empty.any(axis=1))
        if not drop_incomplete or len(kept) < 2:
            raise _incomplete(table, is_empty, len(kept))
        values = values[kept]
    rows, columns = (table.rows, table.columns) if isinstance(table, Table) else ((), ())
    names = [rows[row] for row in kept.tolist()] if rows else ()
    return replace(analyse(values, method, chosen, names, columns), rows=kept)


def _incomplete(table: TableLike, is_empty: Array, whole_rows: int) -> SvdimgError:
    row, column = divmod(int(is_empty.argmax()), is_empty.shape[1])
    where = f"row {row + 1}, column {column + 1}"
    if isinstance(table, Table):
        if is_empty[:, column].all() and table.lines:
            return SvdimgError(
                f"a column is empty; leave it out with `ignore={table.columns[column]!r}`"
            )
        place = f"line {table.lines[row]}" if table.lines else f"row {table.rows[row]}"
        where = f"{place}, column {table.columns[column]}"
    other = (
        "`drop_incomplete` leaves such rows out"
        if whole_rows > 1
        else "too few rows are whole for `drop_incomplete`"
    )
    return SvdimgError(f"{where} is empty; svdimg table complete fills empty cells, and {other}")


def complete(table: TableLike, *, rank: int | None = None) -> Completion:
    """Fill a table's empty cells from a low-rank fit to the known ones.

    Parameters
    ----------
    table : path of a CSV file, result of `read_table`, or array (rows, columns)
        NaN and masked cells are empty. A column that is wholly empty stays so.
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
    if isinstance(table := _taken(table), Table):
        known, notices = table.known, table.notices
    else:
        as_matrix(np.where(np.isnan(table), 0, table))
        known, notices = Known.of(table), ()
    result = completing.complete(known, count)
    return replace(
        result, notices=notices + rank_notices(Rank(rank) if rank else None, result.rank)
    )


def completed_file(table: Table, rank: int | None) -> tuple[Completion, int, bytes, list[str]]:
    """Also how many cells were filled, the file, and notices."""
    check_dense(table.known.shape)
    result = complete(table, rank=rank)
    notices = [*result.notices]
    if blank := [table.columns[index] for index in result.blank_columns]:
        notices.append(f"left empty, with no values to go by: {', '.join(blank[:10])}")
    filled = len(table.rows) * (len(table.places) - len(blank)) - len(table.known.values)
    return result, filled, encode_filled(table, result.values), notices


def recommendations(
    table: Table, row: str | None, rank: int | None, top: int | None
) -> tuple[Completion, list[tuple[str, str, float]]]:
    """The best empty cells of `row`, or of every row."""
    chosen = [index for index, name in enumerate(table.rows) if row in (None, name)]
    if not chosen:
        raise SvdimgError(f"it has no row {row!r}; the first is {table.rows[0]!r}")
    if len(table.known.values) == len(table.rows) * len(table.places):
        raise SvdimgError(
            "it has no empty cells to recommend; add `missing=0` if 0 means empty, "
            "or `long` if a line is a row, a column and a value"
        )
    result, columns = complete(table, rank=rank), table.columns
    return result, [
        (table.rows[index], columns[column], score)
        for index in chosen
        for column, score in result.recommend(index, top or completing.RECOMMENDED)
    ]


def recommendations_csv(found: list[tuple[str, str, float]]) -> str:
    rows = ((as_text(row), as_text(column), f"{score:.6g}") for row, column, score in found)
    return encode_rows([RECOMMENDATION_COLUMNS, *rows]).decode()
