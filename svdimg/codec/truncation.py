"""The exact rank-r picture of an image."""

from dataclasses import dataclass

from svdimg.lowrank.rules import RankRule
from svdimg.lowrank.svd import Factors, decompose
from svdimg.pixels.matrix import factors_to_planes, image_matrix
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture


@dataclass(frozen=True, eq=False)
class Truncation:
    """The rank-r `picture`, in the original's type, its `psnr`, and the matrix's `factors`."""

    picture: Picture
    psnr: float
    factors: Factors

    @property
    def rank(self) -> int:
        return self.factors.rank


def truncation_from(original: Picture, factors: Factors) -> Truncation:
    left, size = factors.left * factors.singular_values, (original.height, original.width)
    picture = original.with_planes(factors_to_planes(left, factors.right, size, original.dtype))
    return Truncation(picture, psnr(original, picture), factors)


def truncate(original: Picture, rule: RankRule) -> Truncation:
    return truncation_from(original, decompose(image_matrix(original.planes), rule, care="fast"))
