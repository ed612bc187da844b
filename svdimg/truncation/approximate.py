"""The SVD of an image or a matrix, and the pictures that its first terms make."""

from dataclasses import dataclass
from typing import Unpack

from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import psnr_text
from svdimg.inputs import ImageLike, open_input
from svdimg.io.results import PictureResult
from svdimg.linalg.rule_keywords import (
    USUAL_SHARE,
    RankOptions,
    rank_notices,
    rank_rule,
)
from svdimg.linalg.rules import ENERGY, Energy
from svdimg.linalg.svd import Factors
from svdimg.truncation import series as series
from svdimg.truncation.cut import Truncation, truncate


@dataclass(frozen=True, eq=False, repr=False)
class Approximation(PictureResult):
    """The exact rank-r `pixels`, their `psnr`, and the `factors` of the image's matrix."""

    psnr: float
    factors: Factors

    @classmethod
    def of(cls, exact: Truncation, notices: tuple[str, ...]) -> "Approximation":
        return cls(exact.picture, notices, exact.psnr, exact.factors)

    @property
    def rank(self) -> int:
        return self.factors.rank

    @property
    def energy(self) -> float:
        """The share of the sum of the singular values that is kept."""
        return self.factors.spectrum.share(self.rank, ENERGY)

    def _details(self) -> str:
        return f": rank {self.rank}, {psnr_text(self.psnr)}"


@with_shared_parameters
def approximate(
    image: ImageLike, *, gray: bool = False, **rule: Unpack[RankOptions]
) -> Approximation:
    """The exact rank-r picture; with no rule, at ``energy=0.9``.

    Parameters
    ----------
    {image}
    {gray}
    {rule}

    Returns
    -------
    Approximation
        With ``pixels`` in the image's own type, ``psnr``, ``rank`` and ``factors``.

    Examples
    --------
    >>> low = svdimg.approximate("camera.png", energy=0.9)
    >>> low.rank, round(low.psnr)
    (161, 37)
    """
    chosen = rank_rule(**rule) or Energy(USUAL_SHARE)
    with open_input(image, gray) as found:
        exact = truncate(found.picture, chosen)
    return Approximation.of(exact, found.picture.notices + rank_notices(chosen, exact.rank))
