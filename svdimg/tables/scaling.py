"""Brings a table's columns to a common scale near 1 for matrix completion, and back again."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.linalg.completion import KnownCells

# A column counts as being in other units if its standard deviation differs from the typical one
# by this factor, or its mean by this many typical deviations.
_OTHER_UNITS_FACTOR = 3
_MIN_RELATIVE_DEVIATION = 1e-12  # a column that varies less, for its mean, is constant
_MAX_EXPONENT = 300  # keeps a wild prediction of a logarithm, and its square, finite


@dataclass(frozen=True, eq=False)
class ColumnScaling:
    """The map from a table's values to `(value - offset) / scale`, with each column's own two.

    If `log_shift` is not None, `log(value + log_shift)` takes the place of the value.
    """

    offsets: Array
    scales: Array
    log_shift: float | None

    def invert(self, scaled: Array, columns: Array | slice = slice(None)) -> Array:
        """Map `scaled` values back to the table's units.

        `columns` gives the column of each value. By default, `scaled` holds whole rows.
        """
        values: Array = scaled * self.scales[columns] + self.offsets[columns]
        if self.log_shift is None:
            return values
        return np.asarray(np.exp(np.minimum(values, _MAX_EXPONENT)) - self.log_shift)


def _low_median(values: Array) -> float:
    """Return the median of `values`, or the lower of the middle two if their number is even."""
    return float(np.quantile(values, 0.5, method="lower"))


def scale_columns(cells: KnownCells, log_shift: float | None) -> tuple[KnownCells, ColumnScaling]:
    """Standardise `cells`, and return them with the scaling that was used.

    Columns that are alike share one offset and one scale, so that ratings stay comparable from
    film to film. Only a column in other units gets its own. If `log_shift` is not None, it is
    `log(value + log_shift)` that is standardised.
    """
    values = cells.values if log_shift is None else np.log(cells.values + log_shift)
    counts = cells.column_counts()
    means = cells.column_sums(values) / np.maximum(counts, 1)
    sums_of_squares = cells.column_sums((values - means[cells.columns]) ** 2)
    deviations = np.sqrt(sums_of_squares / np.maximum(counts - 1, 1))

    varies = deviations > _MIN_RELATIVE_DEVIATION * np.abs(means)
    typical_deviation = _low_median(deviations[varies]) if varies.any() else 1.0
    typical_mean = _low_median(means[counts > 0])
    ratios = np.where(varies, deviations / typical_deviation, 1)
    has_own_scale = np.maximum(ratios, 1 / ratios) > _OTHER_UNITS_FACTOR
    is_far_off = np.abs(means - typical_mean) > _OTHER_UNITS_FACTOR * typical_deviation
    has_own_offset = has_own_scale | (is_far_off & (counts > 0))

    offsets = np.where(has_own_offset, means, typical_mean)
    scales = np.where(has_own_scale, deviations, typical_deviation)
    scaled = (values - offsets[cells.columns]) / scales[cells.columns]
    return replace(cells, values=scaled), ColumnScaling(offsets, scales, log_shift)
