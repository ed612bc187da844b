"""The names that plot/montage.py still imports."""

from collections.abc import Iterator, Sequence

from svdimg.image.picture import Picture
from svdimg.linalg.rules import Rank, RankRule
from svdimg.truncation.approximate import Approximation
from svdimg.truncation.progression import EnergyWithFloor, rising_approximations

WorthShowing = EnergyWithFloor  # TEMPORARY


def progression(  # TEMPORARY
    picture: Picture, ranks: Sequence[Rank], last: RankRule, most: int
) -> Iterator[Approximation]:
    """Call `rising_approximations`."""
    counts = [rank.count for rank in ranks]
    return rising_approximations(picture, counts, None if ranks else last, most)
