"""From keywords to rank rules and compression targets, with their defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict, Unpack

from svdimg.choices import Effort, Layout, check_choice
from svdimg.codec.targets import Lossless, MaxSize, PatchTarget, Psnr, Quality, Target
from svdimg.errors import SvdimgError
from svdimg.lowrank.rules import Energy, Rank, RankRule, Share, Threshold, Variance

USUAL_SHARE = 0.9
MOST_RANKS = 200  # in one list
ONE_RULE = "give only one of `rank`, `energy`, `variance` and `threshold`"
DEFAULT_QUALITY = Quality(75)
DEFAULT_EFFORT: Effort = "normal"


class RankOptions(TypedDict, total=False):
    """The keywords that choose a rank rule."""

    rank: int | None
    energy: float | None
    variance: float | None
    threshold: bool
    noise: float | None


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


def refuse_unknown(options: Mapping[str, object], known: type) -> None:
    if unknown := sorted(options.keys() - known.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")


def _rules_among(options: RankOptions) -> list[RankRule]:
    rules: list[RankRule] = []
    if (rank := options.get("rank")) is not None:
        rules.append(Rank(rank))
    if (energy := options.get("energy")) is not None:
        rules.append(Energy(energy))
    if (variance := options.get("variance")) is not None:
        rules.append(Variance(variance))
    if options.get("threshold"):
        rules.append(Threshold(options.get("noise")))
    elif options.get("noise") is not None:
        raise SvdimgError("`noise` is a setting of `threshold`; ask for that as well")
    if len(rules) > 1:
        raise SvdimgError(ONE_RULE)
    return rules


def rank_rule(**options: Unpack[RankOptions]) -> RankRule | None:
    """The one rule that the keywords ask for, if any."""
    refuse_unknown(options, RankOptions)
    return next(iter(_rules_among(options)), None)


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


def rank_notices(rule: Target | None, kept: int) -> tuple[str, ...]:
    if isinstance(rule, Rank) and rule.count > kept:
        return (f"rank {rule.count} is more than there is; kept all {kept}",)
    return ()


def check_ranks_or_rule(ranks: Sequence[int], rule: object) -> None:
    if len(ranks) and rule:
        raise SvdimgError("give either `ranks` or a rank rule")


def two_components(name: str, asked: Sequence[int] | None, rank: int) -> Sequence[int]:
    """Those of a plot, counted from 1. `name` is the parameter's."""
    if asked is not None and not (len(asked) == 2 and 0 < min(asked) <= max(asked) <= rank):
        raise SvdimgError(f"`{name}` must be two components from 1 to {rank}, the rank")
    return (1, 2) if asked is None else asked


def marked_rules(chosen: RankRule | None) -> dict[str, RankRule]:
    """One rule of each kind by name, with `chosen` in place of its kind's usual one."""
    rules: dict[str, RankRule] = {
        "energy": Energy(USUAL_SHARE),
        "variance": Variance(USUAL_SHARE),
        "threshold": Threshold(),
    }
    if chosen:
        rules[chosen.name if isinstance(chosen, Share) else type(chosen).__name__.lower()] = chosen
    return rules
