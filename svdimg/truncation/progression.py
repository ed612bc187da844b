"""One image at rising ranks, from one decomposition."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Unpack

from svdimg._shared.docstrings import with_shared_parameters
from svdimg.codec.encoding import store_factors
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, open_input
from svdimg.linalg.rule_keywords import (
    USUAL_SHARE,
    RankOptions,
    check_ranks_or_rule,
    rank_rule,
)
from svdimg.linalg.rules import Rank, RankRule
from svdimg.truncation import series
from svdimg.truncation.approximate import Approximation


@dataclass(frozen=True, eq=False, repr=False)
class Stage(Approximation):
    """One rank of a progression, with the size of the `.svd` file that holds its factors."""

    file_bytes: int
    stored_share: float  # r(m + n + 1) / mn


def _stages_of(picture: Picture, ranks: Sequence[int], rule: RankRule | None) -> Iterator[Stage]:
    check_ranks_or_rule(ranks, rule)
    counts, last = [Rank(rank) for rank in ranks], rule or series.WorthShowing(USUAL_SHARE)
    for exact in series.progression(picture, counts, last):
        size = len(store_factors(picture, exact).data)
        share = exact.factors.stored_share
        yield Stage(exact.picture, picture.notices, exact.psnr, exact.factors, size, share)


@with_shared_parameters
def progression(
    image: ImageLike, ranks: Sequence[int] = (), *, gray: bool = False, **rule: Unpack[RankOptions]
) -> list[Stage]:
    """What a montage shows: the image at rising ranks, from one decomposition.

    Parameters
    ----------
    {image}
    ranks : sequence of int, optional
        Without them the series ends at the rank of the rule, or near 90% of the energy.
    {gray}
    {rule}

    Returns
    -------
    list of Stage
        Each with ``rank``, ``pixels``, ``energy``, ``psnr``, ``file_bytes`` and ``stored_share``.

    Examples
    --------
    >>> [round(stage.psnr) for stage in svdimg.progression("camera.png", [2, 161])]
    [16, 37]
    """
    chosen = rank_rule(**rule)
    with open_input(image, gray) as found:
        return list(_stages_of(found.picture, ranks, chosen))
