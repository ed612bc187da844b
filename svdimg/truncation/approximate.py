"""The best rank-r approximation of an image or a matrix."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import psnr_text
from svdimg.codec.factors_encoder import encode_factors
from svdimg.image.matrix import factors_to_planes, image_matrix
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, open_input
from svdimg.io.results import PictureResult
from svdimg.linalg.factors import Factors
from svdimg.linalg.rule_keywords import USUAL_SHARE, rank_notices, rank_rule
from svdimg.linalg.rules import ENERGY, Energy
from svdimg.linalg.svd import decompose
from svdimg.truncation.arguments import snapshot, unrounded


@dataclass(frozen=True, eq=False, repr=False)
class Approximation(PictureResult):
    """The picture that the first `rank` terms of an image's SVD make.

    Attributes
    ----------
    pixels : ndarray
        The rank-r values, rounded and clipped to the type of the original.
    picture : Picture
        The same values, with the original's alpha and metadata.
    psnr : float
        How close it is to the original, in decibels.
    factors : Factors
        The truncated SVD of the image's matrix.
    original : Picture
        The image that is approximated.
    """

    psnr: float
    factors: Factors
    original: Picture

    @classmethod
    def from_factors(cls, original: Picture, factors: Factors) -> Approximation:
        """Multiply out `factors`, a truncated SVD of the image matrix of `original`."""
        scaled_left = factors.left * factors.singular_values
        size = (original.height, original.width)
        planes = factors_to_planes(scaled_left, factors.right, size, original.dtype)
        picture = original.with_planes(planes)
        return cls(
            picture=picture,
            notices=original.notices,
            psnr=psnr(original, picture),
            factors=factors,
            original=original,
        )

    @property
    def rank(self) -> int:
        """Return the number of terms that are kept."""
        return self.factors.rank

    @property
    def energy(self) -> float:
        """Return the share of the sum of the singular values that is kept."""
        return self.factors.spectrum.share(self.rank, ENERGY)

    @property
    def stored_share(self) -> float:
        """Return the size of the factors as a share of the matrix's: r(m + n + 1) / mn."""
        return self.factors.stored_share

    @cached_property
    def file_bytes(self) -> int:
        """Return the size of the `.svd` file of these factors, which is encoded on first use."""
        data, _ = encode_factors(self.original, self.factors, self.picture, self.psnr)
        return len(data)

    def _details(self) -> str:
        """Return the rank and the PSNR, for the end of the repr."""
        return f": rank {self.rank}, {psnr_text(self.psnr)}"


@with_shared_parameters
def approximate(
    image: ImageLike,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
) -> Approximation:
    """Return the exact rank-r picture of an image; with no rule, at ``energy=0.9``.

    Parameters
    ----------
    {image}
        A 2-D list, or array of 64-bit integers, is a matrix: its approximation is not rounded.
    {rule}
    {gray}

    Returns
    -------
    Approximation
        With ``pixels`` in the image's own type, ``psnr``, ``rank`` and ``factors``.

    Examples
    --------
    >>> low = svdimg.approximate("camera.png", energy=0.9)
    >>> low.rank, round(low.psnr)
    (161, 37)
    >>> svdimg.approximate([[3, 0], [4, 5]], rank=1).pixels
    array([[1.5, 1.5],
           [4.5, 4.5]])
    """
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    if rule is None:
        rule = Energy(USUAL_SHARE)
    with open_input(unrounded(image), gray) as source:
        original = snapshot(source.picture, image)
        factors = decompose(image_matrix(original.planes), rule, solver="randomized")
        result = Approximation.from_factors(original, factors)
    return replace(result, notices=result.notices + rank_notices(rule, result.rank))
