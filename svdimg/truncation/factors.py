"""An image's SVD as numbers to take away, with what turns their product back into the picture."""

from __future__ import annotations

from dataclasses import replace

from svdimg._shared.docstrings import with_shared_parameters
from svdimg.image.matrix import image_matrix
from svdimg.inputs import ImageLike, open_input
from svdimg.linalg.factors import Factors
from svdimg.linalg.rule_keywords import rank_notices, rank_rule
from svdimg.linalg.rules import ALL_TERMS
from svdimg.linalg.svd import MAX_LAPACK_SIZE, Solver, decompose
from svdimg.truncation.arguments import unrounded

# The documented name for the result of `factors`.
ImageFactors = Factors


def _arranged_as_picture(terms: Factors, planes_shape: tuple[int, ...]) -> Factors:
    """Return the SVD `terms` of an image matrix with the `shape` and `axes` of its picture.

    `planes_shape` is (H, W, planes). The matrix of a portrait is transposed, and for gray that is
    undone here, so that the product of the factors is the picture itself.
    """
    height, width, plane_count = planes_shape
    is_portrait = height > width
    if plane_count > 1:
        shape = (min(height, width), max(height, width), plane_count)
        return replace(terms, shape=shape, axes=(1, 0, 2) if is_portrait else (0, 1, 2))
    if not is_portrait:
        return terms
    return replace(
        terms,
        left=terms.right.T,
        right=terms.left.T,
        spectrum=replace(terms.spectrum, shape=(height, width)),
        shape=(height, width),
    )


@with_shared_parameters
def factors(
    image: ImageLike,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
) -> Factors:
    """Return the factors of an image, as ``svdimg factors`` writes them; with no rule, every term.

    Parameters
    ----------
    {image}
    {rule}
    {gray}

    Returns
    -------
    Factors
        It unpacks as ``U, S, Vt``, and has ``save(path)``. For a gray image ``U * S @ Vt`` is the
        picture, and for any image ``(U * S @ Vt).reshape(shape).transpose(axes)`` is.

    Examples
    --------
    >>> U, S, Vt = svdimg.factors("camera.png", rank=20)
    >>> (U * S @ Vt).shape
    (512, 512)
    """
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    with open_input(unrounded(image), gray) as source:
        picture = source.picture
        matrix = image_matrix(picture.planes)
        # With LAPACK even the smallest terms agree with numpy's and MATLAB's.
        solver: Solver = "lapack" if matrix.size <= MAX_LAPACK_SIZE else "auto"
        terms = decompose(matrix, rule or ALL_TERMS, solver=solver)
    notices = picture.notices + rank_notices(rule, terms.rank)
    if picture.unseen is not None:
        notices += ("what is missing or transparent was filled in smoothly first",)
    return replace(_arranged_as_picture(terms, picture.planes.shape), notices=notices)
