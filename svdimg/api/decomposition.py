"""The SVD of an image or a matrix, and the pictures that its first terms make."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import ImageLike, is_bare_array, taking
from svdimg.api.results import PictureResult
from svdimg.api.rules import USUAL_SHARE, RankOptions, check_ranks_or_rule, rank_notices, rank_rule
from svdimg.arrays import Array
from svdimg.codec import progression as series
from svdimg.codec.compress import store_factors
from svdimg.codec.truncation import Truncation, truncate
from svdimg.lowrank.rules import ALL_TERMS, ENERGY, Energy, Rank, RankRule, Spectrum
from svdimg.lowrank.svd import Factors, as_matrix, decompose, spectrum_of
from svdimg.pixels.bare_arrays import as_array
from svdimg.pixels.matrix import image_matrix
from svdimg.pixels.picture import Picture
from svdimg.units import psnr_text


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


@dataclass(frozen=True, eq=False, repr=False)
class Stage(Approximation):
    """One rank of a progression, with the size of the `.svd` file that holds its factors."""

    file_bytes: int
    stored_share: float  # r(m + n + 1) / mn


@contextmanager
def _matrix_of(values: ImageLike, gray: bool) -> Iterator[Array]:
    if is_bare_array(values) and not np.ma.is_masked(values):
        array = as_array(values)  # type: ignore[arg-type]
        if array.ndim != 3 and not np.ma.is_masked(array):
            yield as_matrix(array)
            return
    with taking(values, gray) as found:
        yield image_matrix(found.picture.planes)


@with_shared_parameters
def spectrum(values: ImageLike, *, gray: bool = False) -> Spectrum:
    """All the singular values of a matrix or an image.

    Parameters
    ----------
    values : matrix, path, Pillow image, Picture or array (H, W, C)
        An image is turned so that its shorter side runs down, and a pixel's channels are
        adjacent columns. A bare matrix is taken as it is, and may hold no NaN.
    {gray}

    Returns
    -------
    Spectrum
        With ``singular_values``, and ``shares(1)`` and ``shares(2)`` for energy and variance.

    Examples
    --------
    >>> svdimg.spectrum([[3, 0], [0, 2], [0, 0]]).singular_values
    array([3., 2.])
    """
    with _matrix_of(values, gray) as matrix:
        return spectrum_of(matrix)


@with_shared_parameters
def svd(values: ImageLike, *, gray: bool = False, **rule: Unpack[RankOptions]) -> Factors:
    """The truncated SVD of a matrix or an image; with no rule, every term.

    Parameters
    ----------
    values : matrix, path, Pillow image, Picture or array (H, W, C)
        As for `spectrum`.
    {gray}
    {rule}

    Returns
    -------
    Factors
        ``left * singular_values @ right`` is the rank-r matrix.

    Examples
    --------
    >>> svdimg.svd("photo.jpg", rank=5).right.shape
    (5, 1800)
    """
    chosen = rank_rule(**rule) or ALL_TERMS
    with _matrix_of(values, gray) as matrix:
        return decompose(matrix, chosen)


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
    with taking(image, gray) as found:
        exact = truncate(found.picture, chosen)
    return Approximation.of(exact, found.picture.notices + rank_notices(chosen, exact.rank))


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
    with taking(image, gray) as found:
        return list(_stages_of(found.picture, ranks, chosen))
