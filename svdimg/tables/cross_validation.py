"""Chooses the rank of a matrix completion by how well it predicts cells that were held out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.progress import report
from svdimg.linalg.completion import KnownCells, fit_factor_model, initial_factors

# One fold of ten is held out. A small table uses further folds, until this many cells are tested.
_FOLDS = 10
_MIN_HELD_OUT = 200
# A higher rank must lower the held-out RMSE by this share, and by this much besides.
_MIN_RELATIVE_GAIN = 0.002
_MIN_ABSOLUTE_GAIN = 1e-4
_PATIENCE = 3  # the search stops after this many ranks in a row without such a gain


class RankChoice(NamedTuple):
    """The rank that predicted the held-out cells best, and what it predicted."""

    rank: int
    held_out: Array  # indices into the known cells
    predictions: Array  # one for each of those


class _Fold:
    """One split of the known cells into those that are fitted and those that are predicted."""

    def __init__(self, cells: KnownCells, held_out: Array, max_rank: int) -> None:
        """Hold out the `cells` at the indices `held_out`, for fits of ranks up to `max_rank`."""
        self._rows = cells.rows[held_out]
        self._columns = cells.columns[held_out]
        self._training = cells.without(held_out)
        self._start = initial_factors(self._training, max_rank)

    def predict(self, rank: int) -> Array:
        """Fit a model of `rank` to the training cells, and predict the held-out ones."""
        model = fit_factor_model(self._training, self._start, rank)
        return model.predict_cells(self._rows, self._columns)


def _held_out_indices(cell_count: int) -> list[Array]:
    """Return, for each fold that is needed, the indices of a random tenth of `cell_count` cells.

    Only as many folds are needed as hold out `_MIN_HELD_OUT` cells in all.
    """
    shuffled = np.random.default_rng(0).permutation(cell_count)
    fold_count = min(_FOLDS, cell_count, math.ceil(_MIN_HELD_OUT * _FOLDS / cell_count))
    return [shuffled[fold::_FOLDS] for fold in range(fold_count)]


def choose_rank(cells: KnownCells, ranks: Sequence[int]) -> RankChoice:
    """Try the rising `ranks` on `cells`, whose values are scaled to about 1, while they help."""
    indices_by_fold = _held_out_indices(len(cells))
    folds = [_Fold(cells, indices, ranks[-1]) for indices in indices_by_fold]
    held_out = np.concatenate(indices_by_fold)

    best_index = 0
    best_rmse = np.inf
    best_predictions = np.zeros(len(held_out))
    for index, rank in enumerate(ranks):
        report("choosing the rank", index, len(ranks))
        predictions = np.concatenate([fold.predict(rank) for fold in folds])
        rmse = np.sqrt(np.mean((predictions - cells.values[held_out]) ** 2))
        if rmse < best_rmse * (1 - _MIN_RELATIVE_GAIN) - _MIN_ABSOLUTE_GAIN:
            best_index = index
            best_rmse = rmse
            best_predictions = predictions
        if index - best_index == _PATIENCE:
            break
    return RankChoice(ranks[best_index], held_out, best_predictions)
