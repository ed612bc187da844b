"""Principal components of a table, and their relatives for counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Method
from svdimg._shared.units import share_text
from svdimg.errors import SvdimgError
from svdimg.linalg.pca import mean_of
from svdimg.linalg.rules import VARIANCE, RankRule, Spectrum
from svdimg.linalg.svd import as_matrix, decompose


@dataclass(frozen=True, eq=False, repr=False)
class TableAnalysis:
    """`scores` (rows, r), `loadings` (columns, r), and each component's variance or inertia."""

    scores: Array
    loadings: Array
    variances: Array
    spectrum: Spectrum
    method: Method
    rows: Array  # of the table, by index

    def __repr__(self) -> str:
        size, kept = f"{len(self.scores)}x{len(self.loadings)}", share_text(self.variance)
        return f"<TableAnalysis of {size}: rank {self.rank}, {kept} of the variance>"

    @property
    def rank(self) -> int:
        return len(self.variances)

    @property
    def singular_values(self) -> Array:
        return self.spectrum.singular_values[: self.rank]

    @property
    def variance(self) -> float:
        """The share that the components hold."""
        return self.spectrum.share(self.rank, VARIANCE)

    @property
    def shares(self) -> Array:
        return self.spectrum.own_variances[: self.rank]


def _refuse(flags: Array | np.bool, kind: str, names: Sequence[str], fault: str) -> None:
    if flags.any():
        index = int(flags.argmax())
        raise SvdimgError(f"{kind} {names[index] if names else index + 1} {fault}")


def _departures(
    counts: Array, rows: Sequence[str], columns: Sequence[str]
) -> tuple[Array, Array, Array]:
    """Standardised departures from independence, and the roots of the row and column masses."""
    _refuse(
        (counts < 0).any(axis=1), "row", rows, "has a negative value; correspondence needs counts"
    )
    for axis, kind, names in ((1, "row", rows), (0, "column", columns)):
        _refuse(counts.sum(axis=axis) == 0, kind, names, "is all zeros; remove it")
    shares = counts / counts.sum()
    row_roots, column_roots = np.sqrt(shares.sum(axis=1)), np.sqrt(shares.sum(axis=0))
    expected = np.outer(row_roots, column_roots)
    departures = shares / expected - expected
    departures[np.abs(departures) < 1e-14] = 0  # rounding, where a table is independent
    return departures, row_roots, column_roots


def analyse(
    values: Array,
    method: Method,
    rule: RankRule,
    rows: Sequence[str] = (),
    columns: Sequence[str] = (),
) -> TableAnalysis:
    """`rows` and `columns` are names, for errors."""
    if values.shape[:1] == (1,):
        raise SvdimgError("at least two rows of numbers are needed")
    matrix = as_matrix(values).astype(np.float64)
    is_centred = method in ("covariance", "correlation")
    if method == "correlation":
        _refuse(
            np.ptp(matrix, axis=0) == 0, "column", columns, "is constant, so it has no correlation"
        )
        matrix /= matrix.std(axis=0, ddof=1)
    elif method == "correspondence":
        matrix, row_roots, column_roots = _departures(matrix, rows, columns)
    mean = mean_of(matrix) if is_centred else None
    factors = decompose(matrix, rule, mean, care="direct")
    if factors.rank == 0:
        raise SvdimgError("the rows do not differ, so there are no components")
    variances = factors.singular_values**2 / (len(matrix) - 1 if is_centred else 1)
    scores, loadings = factors.left * factors.singular_values, factors.right.T
    if method in ("correlation", "correspondence"):
        loadings = loadings * np.sqrt(variances)
    if method == "correspondence":
        scores, loadings = scores / row_roots[:, None], loadings / column_roots[:, None]
    return TableAnalysis(
        scores, loadings, variances, factors.spectrum, method, np.arange(len(scores))
    )
