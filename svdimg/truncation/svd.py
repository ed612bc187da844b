"""The SVD and the singular values of a matrix or an image."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.image.bare_arrays import as_array
from svdimg.image.matrix import image_matrix
from svdimg.inputs import ImageLike, is_bare_array, open_input
from svdimg.linalg.rule_keywords import RankOptions, rank_rule
from svdimg.linalg.rules import ALL_TERMS, Spectrum
from svdimg.linalg.svd import Factors, as_matrix, decompose, spectrum_of


@contextmanager
def _matrix_of(values: ImageLike, gray: bool) -> Iterator[Array]:
    if is_bare_array(values) and not np.ma.is_masked(values):
        array = as_array(values)  # type: ignore[arg-type]
        if array.ndim != 3 and not np.ma.is_masked(array):
            yield as_matrix(array)
            return
    with open_input(values, gray) as found:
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
