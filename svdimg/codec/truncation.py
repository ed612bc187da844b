"""The exact rank-r picture of an image."""

from dataclasses import dataclass

from svdimg.arrays import Array
from svdimg.lowrank.rules import RankRule
from svdimg.lowrank.svd import Factors, decompose
from svdimg.pixels.colour import like
from svdimg.pixels.matrix import factors_to_planes, image_matrix
from svdimg.pixels.metrics import psnr


@dataclass(frozen=True, eq=False)
class Truncation:
    """The rank-r `pixels`, rounded and clipped, their `psnr`, and the image matrix's `factors`."""

    pixels: Array
    psnr: float
    factors: Factors

    @property
    def rank(self) -> int:
        return self.factors.rank


def truncation_from(image: Array, factors: Factors) -> Truncation:
    left, size = factors.left * factors.singular_values, (image.shape[0], image.shape[1])
    pixels = like(image, factors_to_planes(left, factors.right, size, image.dtype))
    return Truncation(pixels, psnr(image, pixels), factors)


def truncate(image: Array, rule: RankRule) -> Truncation:
    return truncation_from(image, decompose(image_matrix(image), rule, care="fast"))
