"""The singular value spectrum, and the rank rules that say how many of its terms to keep."""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.linalg.threshold import hard_threshold

# Energy sums the singular values, and variance their squares. These are the two powers.
ENERGY = 1
VARIANCE = 2
TOO_LARGE = "this rule needs the whole spectrum, and the set is too large; use `rank` or `variance`"

_VALUES_IN_REPR = 3
# A share that is reached exactly must not be missed by rounding.
_SHARE_TOLERANCE = 1e-14
_MAX_NOISE = 1e100

DEFAULT_RANK_COUNT = 7  # with the original, they fill a figure of two rows of four
# The round numbers of one decade, for a short and for a long series of ranks.
_COARSE_STEPS = (1, 2, 5)
_FINE_STEPS = (1, 1.5, 2, 3, 5, 7)
_MIN_COUNT_FOR_FINE_STEPS = 10
_DECADES = 6
# The last rank of a series is at least this many times the one before it.
_MIN_LAST_RATIO = 1.2


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """The singular values of a matrix.

    Attributes
    ----------
    singular_values : ndarray
        Largest first. Those that are only rounding error are set to zero.
    shape : (int, int)
        The rows and columns of the matrix.
    remainder : float
        If only the leading values were computed, the sum of the squares of the rest.
    """

    singular_values: Array
    shape: tuple[int, int]
    remainder: float = 0

    def __repr__(self) -> str:
        """Return the shape, the rank and the first few values."""
        first = ", ".join(f"{value:.6g}" for value in self.singular_values[:_VALUES_IN_REPR])
        more = ", ..." if len(self.singular_values) > _VALUES_IN_REPR else ""
        return f"<Spectrum of {self.shape[0]}x{self.shape[1]}: rank {self.rank}; {first}{more}>"

    def require_all(self) -> Array:
        """Return the singular values, or raise an error if only the leading ones are known."""
        if self.remainder:
            raise SvdimgError(TOO_LARGE)
        return self.singular_values

    @property
    def rank(self) -> int:
        """Return the number of singular values that are not zero."""
        return int(np.count_nonzero(self.singular_values))

    def shares(self, power: int) -> Array:
        """Return the cumulative share of the energy (`power` 1) or the variance (2), by rank."""
        values = self.singular_values if power == VARIANCE else self.require_all()
        sums = np.cumsum(values**power)
        if sums[-1] == 0:  # of a zero matrix, any rank holds everything
            return np.ones_like(sums)
        return np.asarray(sums / (sums[-1] + self.remainder))

    def share(self, rank: int, power: int) -> float:
        """Return the share of the energy (`power` 1) or variance (2) in the first `rank` terms."""
        # Rank 0 is taken to be that of a zero matrix, all of whose shares are 1.
        return float(self.shares(power)[max(rank, 1) - 1])

    @property
    def own_variances(self) -> Array:
        """Return each term's explained variance ratio, of which `shares(2)` is the running sum."""
        squares = self.singular_values**2
        total = squares.sum() + self.remainder
        return np.asarray(squares / (total or 1))

    def stored_values(self, rank: int) -> int:
        """Count the numbers in U, S and Vt at `rank`, which is r(m + n + 1)."""
        return rank * (sum(self.shape) + 1)


@dataclass(frozen=True)
class Rank:
    """The rule that keeps a fixed `count` of terms."""

    count: int

    def __post_init__(self) -> None:
        """Raise SvdimgError unless `count` is a positive integer."""
        if not isinstance(self.count, Integral) or self.count < 1:
            raise SvdimgError(f"`rank` must be a whole number from 1 up, not {self.count}")

    def __str__(self) -> str:
        """Return the rule's label in figures and reports."""
        return "fixed rank"

    def cut(self, spectrum: Spectrum) -> int:
        """Return `count`, or the rank of `spectrum` if that is lower."""
        return min(int(self.count), spectrum.rank)


@dataclass(frozen=True)
class Share:
    """The base of the rules that keep the fewest terms that hold a `fraction` of a total."""

    fraction: float
    name: ClassVar[str]
    power: ClassVar[int]  # to which the singular values are raised before they are summed

    def __post_init__(self) -> None:
        """Raise SvdimgError unless `fraction` is above 0 and at most 1."""
        if not 0 < self.fraction <= 1:
            raise SvdimgError(f"`{self.name}` must be above 0 and at most 1, not {self.fraction}")

    def __str__(self) -> str:
        """Return the rule's label in figures and reports, such as "90% energy"."""
        return f"{100 * self.fraction:g}% {self.name}"

    def cut(self, spectrum: Spectrum) -> int:
        """Return the lowest rank whose cumulative share of `spectrum` reaches `fraction`."""
        shares = spectrum.shares(self.power)
        if shares[-1] < self.fraction:
            spectrum.require_all()  # raises if the share lies among values that were not computed
        if self.fraction == 1:  # the rounded shares may reach 1 before the last small values
            return spectrum.rank
        ranks_below = np.searchsorted(shares, self.fraction - _SHARE_TOLERANCE)
        return min(int(ranks_below) + 1, spectrum.rank)


class Energy(Share):
    """The rule that keeps a share of the sum of the singular values."""

    name = "energy"
    power = ENERGY


class Variance(Share):
    """The rule that keeps a share of the sum of the squared singular values."""

    name = "variance"
    power = VARIANCE


def check_noise(noise: float | None) -> None:
    """Raise an error unless `noise` is None or a usable standard deviation."""
    if noise is not None and not 0 <= noise <= _MAX_NOISE:
        raise SvdimgError(f"`noise` must be from 0 to 1e100, not {noise}")


@dataclass(frozen=True)
class Threshold:
    """The rule that keeps the terms above the optimal hard threshold of Gavish and Donoho.

    `noise` is the standard deviation of the noise. Without it, the median singular value is used.
    """

    noise: float | None = None

    def __post_init__(self) -> None:
        """Raise SvdimgError if `noise` cannot be a standard deviation."""
        check_noise(self.noise)

    def __str__(self) -> str:
        """Return the rule's label in figures and reports."""
        return "threshold" if self.noise is None else f"threshold for noise {self.noise:g}"

    def level(self, spectrum: Spectrum) -> float:
        """Return the singular value above which the terms of `spectrum` count as signal."""
        return hard_threshold(spectrum.require_all(), spectrum.shape, self.noise)

    def cut(self, spectrum: Spectrum) -> int:
        """Count the singular values above the threshold. There may be none."""
        return int(np.count_nonzero(spectrum.singular_values > self.level(spectrum)))


@dataclass(frozen=True)
class MeanOnly:
    """The rule that keeps a stack's mean and no component, which `Rank` cannot express."""


RankRule: TypeAlias = Rank | Share | Threshold

ALL_TERMS = Energy(1)


class NothingKeptError(SvdimgError):
    """No singular value stands above the threshold, though the matrix is not zero."""


def rank_to_keep(rule: RankRule, spectrum: Spectrum) -> int:
    """Return the rank that `rule` chooses. A rank of 0 is an error, unless the matrix is zero."""
    rank = rule.cut(spectrum)
    if rank == 0 and spectrum.rank:
        raise NothingKeptError(
            "the threshold keeps nothing: no singular value stands above the noise; "
            "give a lower `noise`, or use `rank` or `energy`"
        )
    return rank


def rising_ranks(highest: int, count: int = DEFAULT_RANK_COUNT) -> list[int]:
    """Return up to `count` ranks: round numbers spread over a log scale, and then `highest`."""
    steps = _COARSE_STEPS if count < _MIN_COUNT_FOR_FINE_STEPS else _FINE_STEPS
    round_numbers = {round(step * 10**decade) for decade in range(_DECADES) for step in steps}
    candidates = sorted(rank for rank in round_numbers if rank * _MIN_LAST_RATIO <= highest)
    positions = np.linspace(0, len(candidates) - 1, min(count - 1, len(candidates)))
    # Rounding up favours the higher ranks, where the picture still visibly changes.
    rounding_error = 1e-9
    ranks = [candidates[math.ceil(position - rounding_error)] for position in positions]
    return [*ranks, highest]
