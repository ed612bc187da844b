"""Rank rules: each is a pure function from a spectrum to the number of terms to keep."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TypeAlias, TypeVar

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.lowrank.threshold import hard_threshold

Target = TypeVar("Target")

TOO_LARGE = "this rule needs the whole spectrum, and the set is too large; use --rank or --resize"


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The singular values of a matrix of `shape`, largest first. Rounding noise is zero."""

    singular_values: Array
    shape: tuple[int, int]
    # If only the leading values were computed, the sum of the squares of the rest.
    remainder: float = 0

    def require_all(self) -> Array:
        if self.remainder:
            raise SvdimgError(TOO_LARGE)
        return self.singular_values

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.singular_values))

    def shares(self, power: int) -> Array:
        """The cumulative share of the values (`power` 1, energy) or their squares (2, variance)."""
        sums = np.cumsum((self.singular_values if power == 2 else self.require_all()) ** power)
        return sums / (sums[-1] + self.remainder) if sums[-1] else np.ones_like(sums)

    def share(self, rank: int, power: int) -> float:
        return float(self.shares(power)[max(rank, 1) - 1])


@dataclass(frozen=True)
class Rank:
    count: int

    def __post_init__(self) -> None:
        if not isinstance(self.count, Integral) or self.count < 1:
            raise SvdimgError(f"the rank must be a whole number from 1 up, not {self.count}")

    def __str__(self) -> str:
        return "fixed rank"

    def cut(self, spectrum: Spectrum) -> int:
        return min(int(self.count), spectrum.rank)


@dataclass(frozen=True)
class Share:
    """The fewest values whose sum (`power` 1) or sum of squares (2) reaches `fraction` of all."""

    fraction: float
    power: int

    def __post_init__(self) -> None:
        if not 0 < self.fraction <= 1:
            raise SvdimgError(f"{self.name} must be above 0 and at most 1, not {self.fraction}")

    def __str__(self) -> str:
        return f"{100 * self.fraction:g}% {self.name}"

    @property
    def name(self) -> str:
        return "energy" if self.power == 1 else "variance"

    def cut(self, spectrum: Spectrum) -> int:
        spectrum.require_all()
        if self.fraction == 1:
            return spectrum.rank
        # A share that is reached exactly must not be missed by rounding.
        short = np.searchsorted(spectrum.shares(self.power), self.fraction - 1e-14)
        return min(int(short) + 1, spectrum.rank)


def check_noise(noise: float | None) -> None:
    if noise is not None and not 0 <= noise < 1e15:
        raise SvdimgError(f"the noise must be from 0 to 1e15, not {noise}")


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

DEFAULT_ENERGY = Share(0.9, 1)


def rank_rule(
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> RankRule | None:
    """The one rule that the arguments ask for, if any."""
    if noise is not None and not threshold:
        raise SvdimgError("noise is a setting of the threshold rule; ask for threshold as well")
    rules: list[RankRule] = [Threshold(noise)] if threshold else []
    rules += [] if rank is None else [Rank(rank)]
    rules += [Share(f, power) for f, power in ((energy, 1), (variance, 2)) if f is not None]
    if len(rules) > 1:
        raise SvdimgError("give only one of rank, energy, variance and threshold")
    return rules[0] if rules else None


def in_pixel_values(rule: Target, scale: float) -> Target:
    """`rule`, for a file whose own units were multiplied by `scale`."""
    return (
        replace(rule, noise=rule.noise * scale)
        if isinstance(rule, Threshold) and rule.noise
        else rule
    )


class NothingKeptError(SvdimgError):
    pass


def rank_to_keep(rule: RankRule, spectrum: Spectrum) -> int:
    """The rule's cut, which is 0 only for a matrix of zeros."""
    rank = rule.cut(spectrum)
    if rank == 0 and spectrum.rank:
        raise NothingKeptError(
            "the threshold keeps nothing: no singular value stands above the noise; "
            "give a lower --noise, or use --rank or --energy"
        )
    return rank


def standard_cuts(chosen: RankRule | None = None) -> dict[str, RankRule]:
    """One rule of each kind by name, with `chosen` in place of its kind's default."""
    rules = [DEFAULT_ENERGY, Share(0.9, 2), Threshold(), *([chosen] if chosen else [])]
    return {r.name if isinstance(r, Share) else type(r).__name__.lower(): r for r in rules}


def labelled_cuts(spectrum: Spectrum, chosen: RankRule | None) -> dict[str, int]:
    """The ranks of `standard_cuts` by label; none for a spectrum that is only partly known."""
    rules = [] if spectrum.remainder else standard_cuts(chosen).values()
    return {str(rule): rule.cut(spectrum) for rule in rules}


def rising_ranks(highest: int, count: int = 7) -> list[int]:
    """At most `count` round numbers, near evenly spaced on a log scale, that end at `highest`."""
    round_numbers = [first * 10**power for power in range(6) for first in (1, 2, 5)]
    below = [rank for rank in round_numbers if rank * 1.2 <= highest]
    picks = np.linspace(0, len(below) - 1, min(count - 1, len(below)))
    # Rounding up favours the higher ranks, where the picture still visibly changes.
    return [below[math.ceil(pick - 1e-9)] for pick in picks] + [highest]
