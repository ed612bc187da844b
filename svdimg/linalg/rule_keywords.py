"""Turns the keywords `rank`, `energy`, `variance`, `threshold` and `noise` into a rank rule."""

from collections.abc import Sequence

from svdimg.errors import SvdimgError
from svdimg.linalg.rules import Energy, Rank, RankRule, Threshold, Variance

USUAL_SHARE = 0.9  # of the energy or the variance, where the user gives no rule
MAX_RANKS = 200  # in one list of ranks
ONE_RULE = "give only one of `rank`, `energy`, `variance` and `threshold`"


def rank_rule(
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> RankRule | None:
    """Return the rank rule that the keywords ask for, or None. Two rules are an error."""
    rules: list[RankRule] = []
    if rank is not None:
        rules.append(Rank(rank))
    if energy is not None:
        rules.append(Energy(energy))
    if variance is not None:
        rules.append(Variance(variance))
    if threshold:
        rules.append(Threshold(noise))
    elif noise is not None:
        raise SvdimgError("`noise` is a setting of `threshold`; ask for that as well")
    if len(rules) > 1:
        raise SvdimgError(ONE_RULE)
    return rules[0] if rules else None


def rank_notices(rule: RankRule | None, kept: int) -> tuple[str, ...]:
    """Return a notice if `rule` is a fixed rank above `kept`, the number of terms there were."""
    if isinstance(rule, Rank) and rule.count > kept:
        return (f"rank {rule.count} is more than there is; kept all {kept}",)
    return ()


def check_ranks_or_rule(ranks: Sequence[int], rule: object) -> None:
    """Raise an error if both a list of `ranks` and a `rule`, or a rule's keywords, are given."""
    if len(ranks) and rule:
        raise SvdimgError("give either `ranks` or a rank rule")
