"""`complete`: fills a table's empty cells from a low-rank fit to the known ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.errors import SvdimgError
from svdimg.linalg.completion import FactorModel, KnownCells, fit_factor_model, initial_factors
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank
from svdimg.linalg.svd import as_matrix
from svdimg.tables.cross_validation import choose_rank
from svdimg.tables.inputs import TableLike, as_table
from svdimg.tables.scaling import ColumnScaling, scale_columns
from svdimg.tables.table import check_dense_size

DEFAULT_TOP = 5  # recommendations for a row

_CANDIDATE_RANKS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32)  # 0 is the biases alone
_MIN_KNOWN_CELLS = 4
# Values are ratings if they have at most this many levels, with this many cells to a level.
_MAX_RATING_LEVELS = 11
_MIN_CELLS_PER_LEVEL = 4
_LONG_TAIL_RATIO = 1.1  # of the mean to the median
_BLOCK_CELLS = 2**20  # bounds the temporaries while a large table is filled


@dataclass(frozen=True, eq=False)
class Completion:
    """A low-rank fit to a table, as `complete` returns it. `values` is the filled table.

    Attributes
    ----------
    rank : int
        The number of factors, besides the row and column biases.
    error : float
        The root mean square error on held-out cells, in the table's own units.
    notices : tuple of str
        Messages for the user, such as that the rank asked for was too high.
    """

    rank: int
    error: float
    _known: KnownCells = field(repr=False)
    _model: FactorModel = field(repr=False)
    _scaling: ColumnScaling = field(repr=False)
    _limits: tuple[float, float] = field(repr=False)  # the lowest and highest value to fill in
    notices: tuple[str, ...] = ()

    def _predict(self, rows: slice) -> Array:
        """Predict every cell of some `rows` in the table's units, without clipping to limits."""
        return self._scaling.invert(self._model.predict_rows(rows))

    @cached_property
    def blank_columns(self) -> Array:
        """Return the indices of the columns that have no known cell, and so stay empty."""
        return np.flatnonzero(self._known.column_counts() == 0)

    @property
    def filled_count(self) -> int:
        """Return the number of empty cells that `values` fills."""
        row_count, column_count = self._known.shape
        return row_count * (column_count - len(self.blank_columns)) - len(self._known)

    @cached_property
    def values(self) -> Array:
        """Return the table as a matrix, with its known cells unchanged and the others filled."""
        check_dense_size(self._known.shape)
        row_count, column_count = self._known.shape
        filled = np.empty((row_count, column_count))
        for rows in spans(row_count, _BLOCK_CELLS // column_count):
            filled[rows] = self._predict(rows).clip(*self._limits)
        filled[:, self.blank_columns] = np.nan
        self._known.write_into(filled)
        return filled

    def recommend(self, row: int, top: int = DEFAULT_TOP) -> list[tuple[int, float]]:
        """Return (column index, predicted value) for the `top` best empty cells of `row`.

        `row` is an index from 0. The highest prediction comes first.
        """
        row_count = self._known.shape[0]
        if not -row_count <= row < row_count:
            raise SvdimgError(f"it has no row {row}; they run from 0 to {row_count - 1}")
        row %= row_count
        predictions = self._predict(slice(row, row + 1))[0]
        # The known cells are sorted by row, so those of this row are one run.
        first, stop = np.searchsorted(self._known.rows, [row, row + 1])
        is_candidate = np.ones(len(predictions), bool)
        is_candidate[self._known.columns[first:stop]] = False
        is_candidate[self.blank_columns] = False
        candidates = np.flatnonzero(is_candidate)
        # Sort before clipping, which would make ties of all that exceed the top of the scale.
        best = candidates[np.argsort(-predictions[candidates], kind="stable")[:top]]
        scores = predictions[best].clip(*self._limits)
        return list(zip(best.tolist(), scores.tolist(), strict=True))


def complete(table: TableLike, *, rank: int | None = None) -> Completion:
    """Fill a table's empty cells from a low-rank fit to the known ones.

    Parameters
    ----------
    table : path of a CSV file, result of `read_table`, or array (rows, columns)
        NaN and masked cells are empty. A column that is wholly empty stays so.
    rank : int, optional
        The number of factors. By default, the one that best predicts held-out cells.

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
    rule = None if rank is None else Rank(rank)
    table = as_table(table)
    known = table.known_cells
    if min(known.shape) < 2 or len(known) < _MIN_KNOWN_CELLS:
        raise SvdimgError("at least two rows, two columns and four known cells are needed")
    as_matrix(known.values[np.newaxis])  # raises if a value is infinite or too large to square

    max_rank = min(known.shape) - 1
    if rank is None:
        ranks = [candidate for candidate in _CANDIDATE_RANKS if candidate <= max_rank]
    else:
        ranks = [min(rank, max_rank)]
    are_ratings = _are_ratings(known.values)
    # A shift of None means no logarithm, which ratings never need.
    best = _select_model(known, ranks, [None] if are_ratings else _log_shifts_to_try(known.values))
    model = fit_factor_model(best.cells, initial_factors(best.cells, best.rank), best.rank)
    rmse = float(np.sqrt(np.mean(best.errors**2)))
    limits = _prediction_limits(known.values, are_ratings)
    notices = table.notices + rank_notices(rule, best.rank)
    return Completion(best.rank, rmse, known, model, best.scaling, limits, notices)


def _are_ratings(values: Array) -> bool:
    """Return whether `values` take only a few levels, often repeated, as on a rating scale."""
    return len(np.unique(values)) <= min(_MAX_RATING_LEVELS, len(values) // _MIN_CELLS_PER_LEVEL)


def _prediction_limits(values: Array, are_ratings: bool) -> tuple[float, float]:
    """Return the lowest and the highest value that may be filled in beside the known `values`.

    Ratings cannot leave their scale. A measurement may well exceed those seen, but if none of
    them is negative, no prediction is.
    """
    if are_ratings:
        return values.min(), values.max()
    return (0 if values.min() >= 0 else -np.inf), np.inf


def _log_shifts_to_try(values: Array) -> list[float | None]:
    """List the transforms to try: None for the plain `values`, or c for `log(value + c)`.

    Amounts, which cannot be negative and have a long tail, may fit better as logarithms.
    """
    if values.min() < 0 or values.mean() <= _LONG_TAIL_RATIO * np.median(values):
        return [None]
    if values.min() > 0:
        return [None, 0.0]
    return [None, float(values[values > 0].min())]  # zero has no logarithm


class _Candidate(NamedTuple):
    """One way to scale a table, with the rank that suits it and its errors on held-out cells."""

    cells: KnownCells  # after scaling
    scaling: ColumnScaling
    rank: int
    errors: Array  # in the table's own units
    loss: float  # their mean size, each relative to its column's scale


def _select_model(
    known: KnownCells, ranks: Sequence[int], log_shifts: Sequence[float | None]
) -> _Candidate:
    """Return the transform among `log_shifts`, and the rank among `ranks`, that predict best."""
    # Every transform is judged on the plain values, with all columns counting alike.
    plain_scales = scale_columns(known, None)[1].scales
    candidates = []
    for log_shift in log_shifts:
        cells, scaling = scale_columns(known, log_shift)
        choice = choose_rank(cells, ranks)
        columns = known.columns[choice.held_out]
        errors = scaling.invert(choice.predictions, columns) - known.values[choice.held_out]
        loss = float(np.mean(np.abs(errors) / plain_scales[columns]))
        candidates.append(_Candidate(cells, scaling, choice.rank, errors, loss))
    return min(candidates, key=lambda candidate: candidate.loss)
