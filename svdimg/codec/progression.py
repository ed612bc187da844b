"""One image at rising ranks, from one decomposition."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from svdimg.arrays import Array
from svdimg.codec.compress import store_factors
from svdimg.codec.truncation import truncation_from
from svdimg.lowrank.rules import Rank, RankRule, Share, Spectrum, rising_ranks
from svdimg.lowrank.svd import decompose
from svdimg.pixels.matrix import image_matrix
from svdimg.pixels.picture import Picture


@dataclass(frozen=True, eq=False)
class Stage:
    """The exact rank-r picture, and the size of the `.svd` file that holds its factors."""

    rank: int
    pixels: Array
    energy: float
    psnr: float
    file_bytes: int
    stored_share: float  # r(m + n + 1) / mn


class _WorthShowing(Share):
    """The share, but a few ranks even where the first holds it all, as in thermal images."""

    def cut(self, spectrum: Spectrum) -> int:
        return max(super().cut(spectrum), min(min(spectrum.shape) // 8, 50, spectrum.rank))


def progression(
    picture: Picture, ranks: Sequence[int] = (), up_to: RankRule | None = None
) -> Iterator[Stage]:
    """Each of `ranks`, or if there are none a series that ends at the rank of `up_to`."""
    matrix = image_matrix(picture.pixels)
    rules = [Rank(rank) for rank in ranks]
    factors = decompose(matrix, Rank(max(ranks)) if ranks else up_to or _WorthShowing(0.9, 1))
    spectrum = factors.spectrum
    for rank in dict.fromkeys([r.cut(spectrum) for r in rules] or rising_ranks(factors.rank)):
        exact = truncation_from(picture.pixels, factors.terms(slice(rank)))
        size = len(store_factors(picture, exact).data)
        share = exact.factors.stored_values / matrix.size
        yield Stage(rank, exact.pixels, spectrum.share(rank, 1), exact.psnr, size, share)
