"""The SVD and the singular values of a matrix or an image."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.image.bare_arrays import as_array
from svdimg.image.matrix import image_matrix
from svdimg.inputs import ImageLike, is_bare_array, open_input
from svdimg.linalg.factors import Factors
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.linalg.rules import ALL_TERMS, Spectrum
from svdimg.linalg.svd import as_matrix, decompose, spectrum_of
from svdimg.truncation.arguments import unrounded


@contextmanager
def _open_matrix(values: ImageLike, gray: bool) -> Iterator[Array]:
    """Yield a plain matrix as it is, and for anything else the matrix of the image.

    An error inside the block names the image's file.
    """
    values = unrounded(values)
    if is_bare_array(values) and not np.ma.is_masked(values):
        array = as_array(values)  # type: ignore[arg-type]
        # Three axes are an image's. A list of masked rows shows its mask only once it is an array.
        if array.ndim != 3 and not np.ma.is_masked(array):
            yield as_matrix(array)
            return
    with open_input(values, gray) as source:
        yield image_matrix(source.picture.planes)


@with_shared_parameters
def spectrum(values: ImageLike, *, gray: bool = False) -> Spectrum:
    """Return all the singular values of a matrix or an image.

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
    with _open_matrix(values, gray) as matrix:
        return spectrum_of(matrix)


@with_shared_parameters
def svd(
    values: ImageLike,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
) -> Factors:
    """Return the truncated SVD of a matrix or an image; with no rule, every term that is not zero.

    Parameters
    ----------
    values : matrix, path, Pillow image, Picture or array (H, W, C)
        As for `spectrum`.
    {rule}
    {gray}

    Returns
    -------
    Factors
        It unpacks as ``U, S, Vt``, and ``U * S @ Vt`` is the rank-r matrix.

    Examples
    --------
    >>> U, S, Vt = svdimg.svd("photo.jpg", rank=5)
    >>> U.shape, S.shape, Vt.shape
    ((400, 5), (5,), (5, 1800))
    """
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    with _open_matrix(values, gray) as matrix:
        return decompose(matrix, rule or ALL_TERMS)
