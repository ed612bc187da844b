"""One image at rising ranks, from one decomposition."""

from collections.abc import Iterator, Sequence

from svdimg.image.matrix import image_matrix
from svdimg.image.picture import Picture
from svdimg.linalg.rules import Energy, Rank, RankRule, Spectrum, rising_ranks
from svdimg.linalg.svd import decompose
from svdimg.truncation.cut import Truncation, truncation_from


class WorthShowing(Energy):
    """The share, but a few ranks even where the first holds it all, as in thermal images."""

    def cut(self, spectrum: Spectrum) -> int:
        return max(super().cut(spectrum), min(min(spectrum.shape) // 8, 50, spectrum.rank))


def progression(
    picture: Picture, ranks: Sequence[Rank], last: RankRule, most: int = 7
) -> Iterator[Truncation]:
    """Each of `ranks`, or if there are none up to `most` that end at the rank of `last`."""
    highest = max(ranks, key=lambda rank: rank.count, default=last)
    factors = decompose(image_matrix(picture.planes), highest)
    counts = [rank.cut(factors.spectrum) for rank in ranks] or rising_ranks(factors.rank, most)
    for count in dict.fromkeys(counts):
        yield truncation_from(picture, factors.terms(slice(count)))
