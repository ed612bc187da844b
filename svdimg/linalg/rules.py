"""Rank rules: each is a pure function from a spectrum to the number of terms to keep."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.linalg.threshold import hard_threshold

# The power of the singular values that each kind of share sums.
ENERGY, VARIANCE = 1, 2
TOO_LARGE = "this rule needs the whole spectrum, and the set is too large; use `rank` or `variance`"


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """The singular values of a matrix of `shape`, largest first. Rounding noise is zero."""

    singular_values: Array
    shape: tuple[int, int]
    # If only the leading values were computed, the sum of the squares of the rest.
    remainder: float = 0

    def __repr__(self) -> str:
        first = ", ".join(f"{value:.6g}" for value in self.singular_values[:3])
        more = ", ..." if len(self.singular_values) > 3 else ""
        return f"<Spectrum of {self.shape[0]}x{self.shape[1]}: rank {self.rank}; {first}{more}>"

    def require_all(self) -> Array:
        if self.remainder:
            raise SvdimgError(TOO_LARGE)
        return self.singular_values

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.singular_values))

    def shares(self, power: int) -> Array:
        """The cumulative share of the values (`power` 1, energy) or their squares (2, variance)."""
        values = self.singular_values if power == VARIANCE else self.require_all()
        sums = np.cumsum(values**power)
        return sums / (sums[-1] + self.remainder) if sums[-1] else np.ones_like(sums)

    @property
    def own_variances(self) -> Array:
        """Each value's own share of the variance, where `shares` gives the running total."""
        squares = self.singular_values**2
        return np.asarray(squares / (squares.sum() + self.remainder or 1))

    def stored_values(self, rank: int) -> int:
        """r(m + n + 1)."""
        return rank * (sum(self.shape) + 1)

    def share(self, rank: int, power: int) -> float:
        return float(self.shares(power)[max(rank, 1) - 1])


@dataclass(frozen=True)
class Rank:
    count: int

    def __post_init__(self) -> None:
        if not isinstance(self.count, Integral) or self.count < 1:
            raise SvdimgError(f"`rank` must be a whole number from 1 up, not {self.count}")

    def __str__(self) -> str:
        return "fixed rank"

    def cut(self, spectrum: Spectrum) -> int:
        return min(int(self.count), spectrum.rank)


@dataclass(frozen=True)
class Share:
    """The fewest values whose powers sum to `fraction` of the sum of all."""

    fraction: float
    name: ClassVar[str]
    power: ClassVar[int]

    def __post_init__(self) -> None:
        if not 0 < self.fraction <= 1:
            raise SvdimgError(f"`{self.name}` must be above 0 and at most 1, not {self.fraction}")

    def __str__(self) -> str:
        return f"{100 * self.fraction:g}% {self.name}"

    def cut(self, spectrum: Spectrum) -> int:
        if spectrum.shares(self.power)[-1] < self.fraction:
            spectrum.require_all()
        if self.fraction == 1:
            return spectrum.rank
        # A share that is reached exactly must not be missed by rounding.
        short = np.searchsorted(spectrum.shares(self.power), self.fraction - 1e-14)
        return min(int(short) + 1, spectrum.rank)


class Energy(Share):
    name, power = "energy", ENERGY


class Variance(Share):
    name, power = "variance", VARIANCE


def check_noise(noise: float | None) -> None:
    if noise is not None and not 0 <= noise <= 1e100:
        raise SvdimgError(f"`noise` must be from 0 to 1e100, not {noise}")


@dataclass(frozen=True)
class Threshold:
    noise: float | None = None

    def __post_init__(self) -> None:
        check_noise(self.noise)

    def __str__(self) -> str:
        return "threshold" + ("" if self.noise is None else f" for noise {self.noise:g}")

    def level(self, spectrum: Spectrum) -> float:
        return hard_threshold(spectrum.require_all(), spectrum.shape, self.noise)

    def cut(self, spectrum: Spectrum) -> int:
        return int(np.count_nonzero(spectrum.singular_values > self.level(spectrum)))


RankRule: TypeAlias = Rank | Share | Threshold

ALL_TERMS = Energy(1)


class NothingKeptError(SvdimgError):
    pass


def rank_to_keep(rule: RankRule, spectrum: Spectrum) -> int:
    """The rule's cut, which is 0 only for a matrix of zeros."""
    rank = rule.cut(spectrum)
    if rank == 0 and spectrum.rank:
        raise NothingKeptError(
            "the threshold keeps nothing: no singular value stands above the noise; "
            "give a lower `noise`, or use `rank` or `energy`"
        )
    return rank


def rising_ranks(highest: int, count: int = 7) -> list[int]:
    """At most `count` round numbers, near evenly spaced on a log scale, that end at `highest`."""
    firsts = (1, 2, 5) if count < 10 else (1, 1.5, 2, 3, 5, 7)
    round_numbers = sorted({round(first * 10**power) for power in range(6) for first in firsts})
    below = [rank for rank in round_numbers if rank * 1.2 <= highest]
    picks = np.linspace(0, len(below) - 1, min(count - 1, len(below)))
    # Rounding up favours the higher ranks, where the picture still visibly changes.
    return [below[math.ceil(pick - 1e-9)] for pick in picks] + [highest]
