"""What a user can ask of the encoder, besides a rank rule."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from svdimg.choices import Effort, check_choice
from svdimg.errors import SvdimgError
from svdimg.lowrank.rules import RankRule

Layout: TypeAlias = Literal["auto", "whole", "patch"]


@dataclass(frozen=True)
class Quality:
    level: float

    def __post_init__(self) -> None:
        if not 1 <= self.level <= 100:
            raise SvdimgError(f"the quality must be from 1 to 100, not {self.level}")


@dataclass(frozen=True)
class Psnr:
    decibels: float

    def __post_init__(self) -> None:
        if not 0 < self.decibels < math.inf:
            raise SvdimgError(f"the PSNR must be a number above 0, not {self.decibels}")


@dataclass(frozen=True)
class MaxSize:
    byte_count: int

    def __post_init__(self) -> None:
        if not 1 <= self.byte_count < math.inf:
            raise SvdimgError(f"the size must be 1 byte or more, not {self.byte_count}")


PatchTarget: TypeAlias = Quality | Psnr | MaxSize
Target: TypeAlias = RankRule | PatchTarget

DEFAULT_QUALITY = Quality(75)


def one_target(
    rule: RankRule | None = None,
    quality: float | None = None,
    psnr: float | None = None,
    max_size: int | None = None,
) -> Target | None:
    """The one target that the arguments ask for, if any."""
    targets: list[Target] = [rule] if rule else []
    targets += [] if quality is None else [Quality(quality)]
    targets += [] if psnr is None else [Psnr(psnr)]
    targets += [] if max_size is None else [MaxSize(max_size)]
    if len(targets) > 1:
        raise SvdimgError("give only one target: a rank rule, a quality, a PSNR or a size")
    return targets[0] if targets else None


@dataclass(frozen=True)
class Request:
    target: Target = DEFAULT_QUALITY
    layout: Layout = "auto"
    effort: Effort = "normal"

    def __post_init__(self) -> None:
        check_choice("effort", self.effort, Effort)
        check_choice("layout", self.layout, Layout)
        if self.layout == "whole" and isinstance(self.target, PatchTarget):
            raise SvdimgError("the whole layout needs a rank rule, such as --rank or --energy")
