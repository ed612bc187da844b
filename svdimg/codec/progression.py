"""One image at rising ranks, from one decomposition."""

from collections.abc import Iterator, Sequence

from svdimg.codec.truncation import Truncation, truncation_from
from svdimg.lowrank.rules import Energy, Rank, RankRule, Spectrum, rising_ranks
from svdimg.lowrank.svd import decompose
from svdimg.pixels.matrix import image_matrix
from svdimg.pixels.picture import Picture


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
