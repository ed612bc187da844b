"""Turns the keywords of `compress` into a target, with their defaults."""

from dataclasses import dataclass
from typing import Unpack

from svdimg._shared.choices import DEFAULT_EFFORT, Effort, Layout, check_choice
from svdimg.codec.targets import Lossless, MaxSize, PatchTarget, Psnr, Quality, Target
from svdimg.errors import SvdimgError
from svdimg.linalg.rule_keywords import RankOptions, _rules_among, refuse_unknown

DEFAULT_QUALITY = Quality(75)


class TargetOptions(RankOptions, total=False):
    """The keywords that choose what `compress` aims at."""

    quality: float | None
    psnr: float | None
    max_size: int | None


class CodingOptions(TargetOptions, total=False):
    lossless: bool
    layout: Layout
    effort: Effort


@dataclass(frozen=True)
class Request:
    target: Target | Lossless
    layout: Layout
    effort: Effort
    max_size: int | None = None  # of a JPEG, WebP or AVIF output, which holds the target's picture


def request_of(options: CodingOptions) -> Request:
    refuse_unknown(options, CodingOptions)
    targets: list[Target | Lossless] = [*_rules_among(options)]
    if (quality := options.get("quality")) is not None:
        targets.append(Quality(quality))
    if (psnr := options.get("psnr")) is not None:
        targets.append(Psnr(psnr))
    if (max_size := options.get("max_size")) is not None:
        targets.append(MaxSize(max_size))
    if options.get("lossless"):
        targets.append(Lossless())
    if len(targets) > 1:
        raise SvdimgError(
            "give only one target: a rank rule, `quality`, `psnr`, `max_size` or `lossless`"
        )
    target = targets[0] if targets else DEFAULT_QUALITY
    layout, effort = options.get("layout", "auto"), options.get("effort", DEFAULT_EFFORT)
    check_choice("layout", layout, Layout)
    check_choice("effort", effort, Effort)
    if layout == "whole" and isinstance(target, PatchTarget):
        raise SvdimgError("`layout=whole` needs a rank rule, such as `rank` or `energy`")
    if layout != "auto" and isinstance(target, Lossless):
        raise SvdimgError("`lossless` has a layout of its own; leave out `layout`")
    return Request(target, layout, effort)


def check_target(**options: Unpack[CodingOptions]) -> None:
    request_of(options)
