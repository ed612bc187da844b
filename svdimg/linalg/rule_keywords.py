"""From keywords to rank rules and compression targets, with their defaults."""

from collections.abc import Mapping, Sequence
from typing import TypedDict, Unpack

from svdimg.errors import SvdimgError
from svdimg.linalg.rules import Energy, Rank, RankRule, Share, Threshold, Variance

USUAL_SHARE = 0.9
MAX_RANKS = 200  # in one list
ONE_RULE = "give only one of `rank`, `energy`, `variance` and `threshold`"


class RankOptions(TypedDict, total=False):
    """The keywords that choose a rank rule."""

    rank: int | None
    energy: float | None
    variance: float | None
    threshold: bool
    noise: float | None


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


def rank_notices(rule: RankRule | None, kept: int) -> tuple[str, ...]:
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
