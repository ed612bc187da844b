"""One image at rising ranks, from one decomposition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from svdimg._shared.docstrings import with_shared_parameters
from svdimg.image.matrix import image_matrix
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, open_input
from svdimg.linalg.rule_keywords import USUAL_SHARE, check_ranks_or_rule, rank_rule
from svdimg.linalg.rules import DEFAULT_RANK_COUNT, Energy, Rank, RankRule, Spectrum, rising_ranks
from svdimg.linalg.svd import decompose
from svdimg.truncation.approximate import Approximation
from svdimg.truncation.arguments import snapshot, unrounded

# The documented name for the items of a progression.
Stage = Approximation

# A series with no rule goes at least to this share of the shorter side, or to this rank.
_FLOOR_SHARE = 1 / 8
_MAX_FLOOR = 50


class EnergyWithFloor(Energy):
    """An energy rule that keeps some terms even where the first holds it all (thermal images)."""

    def cut(self, spectrum: Spectrum) -> int:
        """Return the rank that reaches the share, or the floor if that is higher.

        The floor is an eighth of the matrix's shorter side, up to 50 and to the matrix's own rank.
        """
        floor = min(int(_FLOOR_SHARE * min(spectrum.shape)), _MAX_FLOOR, spectrum.rank)
        return max(super().cut(spectrum), floor)


def rising_approximations(
    picture: Picture, ranks: Sequence[int], rule: RankRule | None, count: int
) -> Iterator[Approximation]:
    """Yield the approximation of `picture` at each of `ranks`, in their order, without repeats.

    With no `ranks`, up to `count` round numbers are chosen that end at the rank of `rule`, or
    with no `rule` either, near 90% of the energy. A rank above the picture's own is lowered to it.
    """
    check_ranks_or_rule(ranks, rule)
    fixed_ranks = [Rank(rank) for rank in ranks]
    if fixed_ranks:
        rule = Rank(max(ranks))
    elif rule is None:
        rule = EnergyWithFloor(USUAL_SHARE)
    factors = decompose(image_matrix(picture.planes), rule)

    if fixed_ranks:
        kept_ranks = [rank.cut(factors.spectrum) for rank in fixed_ranks]
    else:
        kept_ranks = rising_ranks(factors.rank, count)
    for rank in dict.fromkeys(kept_ranks):
        yield Approximation.from_factors(picture, factors.terms(slice(rank)))


@with_shared_parameters
def progression(
    image: ImageLike,
    ranks: Sequence[int] = (),
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
) -> list[Approximation]:
    """Return what a montage shows: the image at rising ranks, from one decomposition.

    Parameters
    ----------
    {image}
    ranks : sequence of int, optional
        Without them the series ends at the rank of the rule, or near 90% of the energy.
    {rule}
    {gray}

    Returns
    -------
    list of Approximation
        Each with ``rank``, ``pixels``, ``energy``, ``psnr``, ``file_bytes`` and ``stored_share``.

    Examples
    --------
    >>> [round(stage.psnr) for stage in svdimg.progression("camera.png", [2, 161])]
    [16, 37]
    """
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    with open_input(unrounded(image), gray) as source:
        original = snapshot(source.picture, image)
        return list(rising_approximations(original, ranks, rule, DEFAULT_RANK_COUNT))
