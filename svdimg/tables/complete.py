"""Fills a table's empty cells, and recommends the best of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.lowrank.completion import fit_known, starting_factors
from svdimg.progress import report

RANKS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32)
# A higher rank has to lower the held-out error by this share; after three that do not, stop.
WORTHWHILE, PATIENCE = 0.002, 3
# A tenth of the cells is held out, and a small table takes turns until this many have been.
FOLDS, ENOUGH_HELD = 10, 200
# A column is in other units if its spread is off the usual by this factor, or its mean by this
# many spreads.
OTHER_UNITS = 3
RECOMMENDED = 5
_MOST_RATING_LEVELS = 11


@dataclass(frozen=True, eq=False)
class Completion:
    """`error` is the root mean square error on held-out cells, in the table's own units."""

    values: Array = field(repr=False)
    rank: int
    error: float
    _preference: Array = field(repr=False)  # the fit at empty cells, unclipped; elsewhere -inf

    def recommend(self, row: int, top: int = RECOMMENDED) -> list[tuple[int, float]]:
        """The columns and values of the row's best empty cells."""
        order = np.argsort(-self._preference[row], kind="stable")[:top].tolist()
        return [
            (c, float(self.values[row, c])) for c in order if self._preference[row, c] > -np.inf
        ]


def _units(table: Array, known: Array) -> tuple[Array, Array]:
    """Each column's zero and unit. Columns that are alike share them, which ratings need."""
    counts = known.sum(axis=0)
    means = np.nansum(table, axis=0) / np.maximum(counts, 1)
    spreads = np.sqrt(np.nansum((table - means) ** 2, axis=0) / np.maximum(counts - 1, 1))
    varies = spreads > 1e-12 * np.abs(means)
    usual = np.quantile(spreads[varies], 0.5, method="lower") if varies.any() else 1.0
    middle = np.quantile(means[counts > 0], 0.5, method="lower")
    ratios = np.where(varies, spreads / usual, 1)
    own_unit = np.maximum(ratios, 1 / ratios) > OTHER_UNITS
    own_zero = own_unit | ((np.abs(means - middle) > OTHER_UNITS * usual) & (counts > 0))
    return np.where(own_zero, means, middle), np.where(own_unit, spreads, usual)


def _choose_rank(cells: Array, known: Array, ranks: list[int]) -> tuple[int, Array]:
    """The rank, and its errors at the held-out cells (NaN elsewhere)."""
    places = np.random.default_rng(0).permutation(np.flatnonzero(known))
    turns = min(FOLDS, len(places), -(-ENOUGH_HELD * FOLDS // len(places)))
    trials = []
    for held in (places[turn::FOLDS] for turn in range(turns)):
        seen = known.copy()
        seen.flat[held] = False
        trials.append((held, seen, starting_factors(cells, seen, ranks[-1])))
    best, least, best_errors = 0, np.inf, cells
    for index, rank in enumerate(ranks):
        report("choosing the rank", index, len(ranks))
        errors = np.full(cells.shape, np.nan)
        for held, seen, start in trials:
            errors.flat[held] = (fit_known(cells, seen, start, rank) - cells).flat[held]
        if (error := np.sqrt(np.nanmean(errors**2))) < least * (1 - WORTHWHILE) - 1e-4:
            best, least, best_errors = index, error, errors
        if index - best == PATIENCE:
            break
    return ranks[best], best_errors


def complete(table: Array, rank: int | None = None, columns: Sequence[str] = ()) -> Completion:
    """`table` is float64, with NaN in its empty cells. `columns` are names, for errors."""
    known = ~np.isnan(table)
    if min(table.shape) < 2 or known.sum() < 4:
        raise SvdimgError("at least two rows, two columns and four known cells are needed")
    zeros, units = _units(table, known)
    # Ratings cannot leave their scale, whereas a measurement may well exceed those seen.
    levels = np.unique(table[known])
    is_scale = len(levels) <= min(_MOST_RATING_LEVELS, known.sum() // 4)
    if np.ptp(zeros) and not is_scale and len(blank := np.flatnonzero(~known.any(axis=0))):
        name = columns[blank[0]] if columns else blank[0] + 1
        raise SvdimgError(
            f"column {name} has no values to give its units; leave it out with `ignore`"
        )
    cells, most = (table - zeros) / units, min(table.shape) - 1
    ranks = [r for r in RANKS if r <= most] if rank is None else [min(rank, most)]
    rank, errors = _choose_rank(cells, known, ranks)
    fit = fit_known(cells, known, starting_factors(cells, known, rank), rank) * units + zeros
    filled = np.where(known, table, fit.clip(levels[0], levels[-1]) if is_scale else fit)
    error = float(np.sqrt(np.nanmean((errors * units) ** 2)))
    return Completion(filled, rank, error, np.where(known, -np.inf, fit))
