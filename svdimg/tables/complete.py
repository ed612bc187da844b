"""Fills a table's empty cells, and recommends the best of them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.progress import report
from svdimg.errors import SvdimgError
from svdimg.linalg.completion import Fit, Known, fit_known, starting_factors
from svdimg.tables.table import check_dense

RANKS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32)
# A higher rank has to lower the held-out error by this share; after three that do not, stop.
WORTHWHILE, PATIENCE = 0.002, 3
# A tenth of the cells is held out, and a small table takes turns until this many have been.
FOLDS, ENOUGH_HELD = 10, 200
# A column is in other units if its spread is off the usual by this factor, or its mean by this
# many spreads.
OTHER_UNITS = 3
RECOMMENDED = 5
_MAX_RATING_LEVELS = 11


@dataclass(frozen=True, eq=False)
class _Scaling:
    """Between a table's values and the cells near 1 that are fitted, which may be of logarithms."""

    zeros: Array
    units: Array
    shift: float | None  # what is added before the logarithm is taken

    def restored(self, cells: Array, columns: Array | slice = slice(None)) -> Array:
        values: Array = cells * self.units[columns] + self.zeros[columns]
        return values if self.shift is None else np.exp(np.minimum(values, 300)) - self.shift


@dataclass(frozen=True, eq=False)
class Completion:
    """`error` is the root mean square error on held-out cells, in the table's own units."""

    rank: int
    error: float
    _known: Known = field(repr=False)
    _fit: Fit = field(repr=False)
    _scaling: _Scaling = field(repr=False)
    _limits: tuple[float, float] = field(repr=False)
    notices: tuple[str, ...] = ()

    def _predict(self, rows: slice) -> Array:
        return self._scaling.restored(self._fit.of_rows(rows))

    @cached_property
    def blank_columns(self) -> Array:
        """The indices of the columns that have no known cell, and stay empty."""
        return np.setdiff1d(np.arange(self._known.shape[1]), self._known.columns)

    @cached_property
    def values(self) -> Array:
        """The table, with its empty cells filled."""
        check_dense(shape := self._known.shape)
        filled = np.empty(shape)
        for rows in spans(shape[0], 2**20 // shape[1]):
            filled[rows] = self._predict(rows).clip(*self._limits)
        filled[:, self.blank_columns] = np.nan
        return self._known.over(filled)

    def recommend(self, row: int, top: int = RECOMMENDED) -> list[tuple[int, float]]:
        """The columns and values of the row's best empty cells."""
        if not -(count := self._known.shape[0]) <= row < count:
            raise SvdimgError(f"it has no row {row}; they run from 0 to {count - 1}")
        row %= count
        [fit], own = (
            self._predict(slice(row, row + 1)),
            np.searchsorted(self._known.rows, [row, row + 1]),
        )
        fit[self._known.columns[slice(*own)]] = fit[self.blank_columns] = -np.inf
        best, values = np.argsort(-fit, kind="stable")[:top].tolist(), fit.clip(*self._limits)
        return [(column, float(values[column])) for column in best if fit[column] > -np.inf]


def _scaled(known: Known, shift: float | None) -> tuple[Known, _Scaling]:
    """Columns that are alike share their zero and unit, which ratings need."""
    values = known.values if shift is None else np.log(known.values + shift)
    counts = known.column_sums(np.ones(len(values)))
    means = known.column_sums(values) / np.maximum(counts, 1)
    squares = known.column_sums((values - means[known.columns]) ** 2)
    spreads = np.sqrt(squares / np.maximum(counts - 1, 1))
    varies = spreads > 1e-12 * np.abs(means)
    usual = np.quantile(spreads[varies], 0.5, method="lower") if varies.any() else 1.0
    middle = np.quantile(means[counts > 0], 0.5, method="lower")
    ratios = np.where(varies, spreads / usual, 1)
    own_unit = np.maximum(ratios, 1 / ratios) > OTHER_UNITS
    own_zero = own_unit | ((np.abs(means - middle) > OTHER_UNITS * usual) & (counts > 0))
    zeros, units = np.where(own_zero, means, middle), np.where(own_unit, spreads, usual)
    cells = (values - zeros[known.columns]) / units[known.columns]
    return replace(known, values=cells), _Scaling(zeros, units, shift)


def _choose_rank(cells: Known, ranks: list[int]) -> tuple[int, Array, Array]:
    """The rank, the indices of the held-out cells, and what it predicts for them."""
    order = np.random.default_rng(0).permutation(len(cells.values))
    turns = min(FOLDS, len(order), -(-ENOUGH_HELD * FOLDS // len(order)))
    folds, trials = [order[turn::FOLDS] for turn in range(turns)], []
    for held in folds:
        seen = cells.without(held)
        trials.append((held, seen, starting_factors(seen, ranks[-1])))
    best, least, best_guesses, tested = 0, np.inf, cells.values, np.concatenate(folds)
    for index, rank in enumerate(ranks):
        report("choosing the rank", index, len(ranks))
        guesses = np.concatenate(
            [
                fit_known(seen, start, rank).at(cells.rows[held], cells.columns[held])
                for held, seen, start in trials
            ]
        )
        error = np.sqrt(np.mean((guesses - cells.values[tested]) ** 2))
        if error < least * (1 - WORTHWHILE) - 1e-4:
            best, least, best_guesses = index, error, guesses
        if index - best == PATIENCE:
            break
    return ranks[best], tested, best_guesses


def _shifts_to_try(values: Array, is_scale: bool) -> list[float | None]:
    """Amounts, which cannot be negative and have a long tail, may fit better as logarithms."""
    if is_scale or values.min() < 0 or values.mean() <= 1.1 * np.median(values):
        return [None]
    return [None, 0.0 if values.min() > 0 else float(values[values > 0].min())]


def complete(known: Known, rank: int | None) -> Completion:
    if min(known.shape) < 2 or len(known.values) < 4:
        raise SvdimgError("at least two rows, two columns and four known cells are needed")
    # Ratings cannot leave their scale, whereas a measurement may well exceed those seen.
    levels, most = np.unique(known.values), min(known.shape) - 1
    is_scale = len(levels) <= min(_MAX_RATING_LEVELS, len(known.values) // 4)
    ranks = [r for r in RANKS if r <= most] if rank is None else [min(rank, most)]
    units, attempts = _scaled(known, None)[1].units, []
    for shift in _shifts_to_try(known.values, is_scale):
        cells, scaling = _scaled(known, shift)
        chosen, held, guesses = _choose_rank(cells, ranks)
        errors = scaling.restored(guesses, known.columns[held]) - known.values[held]
        attempts.append(
            (np.mean(np.abs(errors) / units[known.columns[held]]), chosen, errors, cells, scaling)
        )
    _, rank, errors, cells, scaling = min(attempts, key=lambda attempt: attempt[0])
    fit = fit_known(cells, starting_factors(cells, rank), rank)
    # Where no known cell is negative, no filled one is.
    limits = (levels[0], levels[-1]) if is_scale else (0 if levels[0] >= 0 else -np.inf, np.inf)
    return Completion(rank, float(np.sqrt(np.mean(errors**2))), known, fit, scaling, limits)
