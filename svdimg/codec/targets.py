"""The targets that compression can aim at. A rank rule is one too."""

import math
from dataclasses import dataclass
from typing import TypeAlias

from svdimg.errors import SvdimgError
from svdimg.linalg.rules import RankRule


class OutOfReachError(SvdimgError):
    """The patch layout cannot meet a target."""


@dataclass(frozen=True)
class Quality:
    """A perceptual quality `level` from 1 to 100."""

    level: float

    def __post_init__(self) -> None:
        """Refuse a level outside the scale."""
        if not 1 <= self.level <= 100:
            raise SvdimgError(f"`quality` must be from 1 to 100, not {self.level}")


@dataclass(frozen=True)
class Psnr:
    """A PSNR of at least `decibels`, or with a `leeway`, within that many decibels either way."""

    decibels: float
    leeway: float = 0

    def __post_init__(self) -> None:
        """Refuse a PSNR that is not a positive number."""
        if not 0 < self.decibels < math.inf:
            raise SvdimgError(f"`psnr` must be a number above 0, not {self.decibels}")


@dataclass(frozen=True)
class MaxSize:
    """A file of at most `byte_count` bytes."""

    byte_count: int

    def __post_init__(self) -> None:
        """Refuse a size below one byte."""
        if not 1 <= self.byte_count < math.inf:
            raise SvdimgError(f"`max_size` must be 1 byte or more, not {self.byte_count}")


@dataclass(frozen=True)
class MaxError:
    """No value off by more than `bound`, in the picture's own units."""

    bound: float

    def __post_init__(self) -> None:
        """Refuse a bound that is negative or not a number."""
        if not 0 <= self.bound < math.inf:
            raise SvdimgError(f"`max_error` must be a number from 0 up, not {self.bound}")


@dataclass(frozen=True)
class Lossless:
    """An exact copy of every value."""


@dataclass(frozen=True)
class DefaultTarget:
    """No target: measurements get an error of half their noise, and photos a fixed quality."""


PatchTarget: TypeAlias = Quality | Psnr | MaxSize
Target: TypeAlias = RankRule | PatchTarget | MaxError | DefaultTarget | Lossless
