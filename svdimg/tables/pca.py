"""`table_pca`: the principal components of a table, correspondence analysis, and LSI."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Method, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import share_text
from svdimg.errors import SvdimgError
from svdimg.linalg.factors import Factors
from svdimg.linalg.pca import mean_of
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.linalg.rules import ALL_TERMS, VARIANCE, RankRule, Spectrum
from svdimg.linalg.svd import as_matrix, decompose
from svdimg.tables.inputs import TableLike, as_table
from svdimg.tables.table import Table

# A smaller residual is only rounding, as in a table whose rows and columns are independent.
_MIN_RESIDUAL = 1e-14


@dataclass(frozen=True, eq=False, repr=False)
class TableAnalysis:
    """The components of a table, as `table_pca` returns them.

    Attributes
    ----------
    scores : ndarray (rows, rank)
        Each row's coordinates along the components.
    loadings : ndarray (columns, rank)
        Each column's weights: unit vectors for "covariance" and "lsi", correlations with the
        scores for "correlation", and principal coordinates for "correspondence".
    variances : ndarray (rank,)
        Each component's variance, or for "correspondence" its inertia.
    spectrum : Spectrum
        All the singular values, including those of the components that were not kept.
    method : str
    rows : ndarray of int
        The index in the table of each row of `scores`.
    """

    scores: Array
    loadings: Array
    variances: Array
    spectrum: Spectrum
    method: Method
    rows: Array

    def __repr__(self) -> str:
        """Describe the table's size and what was kept, in one line."""
        size = f"{len(self.scores)}x{len(self.loadings)}"
        share = share_text(self.variance)
        return f"<TableAnalysis of {size}: rank {self.rank}, {share} of the variance>"

    @property
    def rank(self) -> int:
        """Return the number of components."""
        return len(self.variances)

    @property
    def singular_values(self) -> Array:
        """Return each component's singular value, largest first."""
        return self.spectrum.singular_values[: self.rank]

    @property
    def variance(self) -> float:
        """Return the share of the total variance that the components explain together."""
        return self.spectrum.share(self.rank, VARIANCE)

    @property
    def shares(self) -> Array:
        """Return the share of the total variance that each component explains."""
        return self.spectrum.own_variances[: self.rank]


@with_shared_parameters
def table_pca(
    table: TableLike,
    *,
    method: Method = "covariance",
    drop_incomplete: bool = False,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> TableAnalysis:
    """Find the principal components of a table. With no rank rule, keep all of them.

    Parameters
    ----------
    table : path of a CSV file, result of `read_table`, or array (rows, columns)
    method : {"covariance", "correlation", "correspondence", "lsi"}
        "covariance" centres the columns. "correlation" also scales them, for mixed units.
        "correspondence" is for tables of counts. "lsi", latent semantic indexing, is the SVD of
        the table as it is, for counts of terms in documents.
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
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    table = as_table(table)
    rows = _complete_rows(table, drop_incomplete)
    matrix = as_matrix(table.values if len(rows) == table.shape[0] else table.values[rows])
    if method == "correspondence":
        _check_counts(matrix, table, rows)
        return _correspondence_analysis(matrix, rule, rows)
    if method == "correlation":
        matrix = _scale_to_unit_variance(matrix, table)

    is_centred = method != "lsi"
    factors = _exact_svd(matrix, rule, mean_of(matrix) if is_centred else None)
    scores = factors.left * factors.singular_values
    # LSI is no analysis of a sample about its mean, so it reports the plain squares.
    variances = factors.singular_values**2 / (len(matrix) - 1 if is_centred else 1)
    loadings = factors.right.T
    if method == "correlation":
        # This makes each loading the correlation of its column with the component's scores.
        loadings = loadings * np.sqrt(variances)
    return TableAnalysis(scores, loadings, variances, factors.spectrum, method, rows)


def _complete_rows(table: Table, drop_incomplete: bool) -> Array:
    """Return the indices of the rows of `table` that have no empty cell.

    Raise SvdimgError if there are fewer than two, or if others exist and may not be dropped.
    """
    is_empty = np.isnan(table.values)
    rows = np.flatnonzero(~is_empty.any(axis=1))
    if is_empty.any() and (not drop_incomplete or len(rows) < 2):
        raise _empty_cell_error(table, is_empty, can_drop=len(rows) >= 2)
    if len(rows) < 2:
        raise SvdimgError("at least two rows of numbers are needed")
    return rows


def _empty_cell_error(table: Table, is_empty: Array, *, can_drop: bool) -> SvdimgError:
    """Build the error that names the first cell in the mask `is_empty`, and what can be done.

    `can_drop` says whether leaving out the incomplete rows would leave enough.
    """
    row, column = divmod(int(is_empty.argmax()), is_empty.shape[1])
    column_name = table.columns[column]
    # Only a table from a file has line numbers, and only for a file is there `ignore`.
    if table.line_numbers and is_empty[:, column].all():
        return SvdimgError(f"a column is empty; leave it out with `ignore={column_name!r}`")
    where = f"line {table.line_numbers[row]}" if table.line_numbers else f"row {table.rows[row]}"
    if can_drop:
        alternative = "`drop_incomplete` leaves such rows out"
    else:
        alternative = "too few rows are whole for `drop_incomplete`"
    return SvdimgError(
        f"{where}, column {column_name} is empty; "
        f"svdimg table complete fills empty cells, and {alternative}"
    )


def _scale_to_unit_variance(matrix: Array, table: Table) -> Array:
    """Divide each column of `matrix` by its standard deviation. `table` names them in errors."""
    is_constant = np.ptp(matrix, axis=0) == 0
    if is_constant.any():
        name = table.columns[is_constant.argmax()]
        raise SvdimgError(f"column {name} is constant, so it has no correlation")
    return np.asarray(matrix / matrix.std(axis=0, ddof=1))


def _exact_svd(matrix: Array, rule: RankRule | None, mean: Array | None) -> Factors:
    """Return the terms that `rule` keeps, or all, of the SVD of `matrix` minus the row `mean`."""
    # Columns in mixed units have real singular values that only LAPACK's SVD resolves.
    factors = decompose(matrix, rule or ALL_TERMS, mean, solver="lapack")
    if factors.rank == 0:
        raise SvdimgError("the rows do not differ, so there are no components")
    return factors


def _check_counts(counts: Array, table: Table, rows: Array) -> None:
    """Raise SvdimgError if `counts`, the `rows` of `table`, has a negative value or a zero sum."""
    has_negative = (counts < 0).any(axis=1)
    if has_negative.any():
        name = table.rows[rows[has_negative.argmax()]]
        raise SvdimgError(f"row {name} has a negative value; correspondence needs counts")
    is_zero_row = counts.sum(axis=1) == 0
    if is_zero_row.any():
        raise SvdimgError(f"row {table.rows[rows[is_zero_row.argmax()]]} is all zeros; remove it")
    is_zero_column = counts.sum(axis=0) == 0
    if is_zero_column.any():
        name = table.columns[is_zero_column.argmax()]
        raise SvdimgError(f"column {name} is all zeros; remove it")


def _correspondence_analysis(counts: Array, rule: RankRule | None, rows: Array) -> TableAnalysis:
    """Decompose the standardised residuals of `counts` from independent rows and columns.

    Scores and loadings are both principal coordinates. `rows` is passed on to the result.
    """
    proportions = counts / counts.sum()
    # A row's or a column's mass is its share of all the counts.
    root_row_masses = np.sqrt(proportions.sum(axis=1))
    root_column_masses = np.sqrt(proportions.sum(axis=0))
    root_expected = np.outer(root_row_masses, root_column_masses)
    residuals = proportions / root_expected - root_expected  # (observed - expected) / its root
    residuals[np.abs(residuals) < _MIN_RESIDUAL] = 0

    factors = _exact_svd(residuals, rule, mean=None)
    scores = factors.left * factors.singular_values / root_row_masses[:, None]
    loadings = factors.right.T * factors.singular_values / root_column_masses[:, None]
    inertias = factors.singular_values**2
    return TableAnalysis(scores, loadings, inertias, factors.spectrum, "correspondence", rows)
