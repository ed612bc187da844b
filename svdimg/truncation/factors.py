"""An image's SVD as numbers to take away."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.image.matrix import image_matrix
from svdimg.inputs import AnyPath, ImageLike, open_input
from svdimg.io.output import write_files
from svdimg.linalg.rule_keywords import RankOptions, rank_notices, rank_rule
from svdimg.linalg.rules import ALL_TERMS
from svdimg.linalg.svd import MAX_FOR_LAPACK, decompose
from svdimg.truncation.factor_file import FACTOR_FORMATS as FACTOR_FORMATS
from svdimg.truncation.factor_file import encode_factors


@dataclass(frozen=True, eq=False, repr=False)
class ImageFactors:
    """`U * S @ Vt` is the rank-r matrix, and for a gray image that is the picture.

    For any image, the picture is ``(U * S @ Vt).reshape(shape).transpose(axes)``.
    """

    U: Array
    S: Array
    Vt: Array
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<ImageFactors: U {self.U.shape}, S {self.S.shape}, Vt {self.Vt.shape}>"

    def file_bytes(self, extension: str) -> bytes:
        if extension not in FACTOR_FORMATS:
            raise SvdimgError(f"factors are written as .npz or .mat, not as .{extension}")
        return encode_factors(self.U, self.S, self.Vt, self.shape, self.axes, extension)

    def save(self, path: AnyPath) -> None:
        """Write or replace a ``.npz`` file, or a ``.mat`` file with MATLAB's U, S and V."""
        with errors_name_file(path):
            data = self.file_bytes(Path(path).suffix[1:].lower())
        write_files({os.fspath(path): data}, force=True)


@with_shared_parameters
def factors(image: ImageLike, *, gray: bool = False, **rule: Unpack[RankOptions]) -> ImageFactors:
    """The factors of an image, as ``svdimg factors`` writes them; with no rule, every term.

    Parameters
    ----------
    {image}
    {gray}
    {rule}

    Returns
    -------
    ImageFactors
        With ``U``, ``S``, ``Vt``, ``shape``, ``axes`` and ``save(path)``.

    Examples
    --------
    >>> low = svdimg.factors("camera.png", rank=20)
    >>> (low.U * low.S @ low.Vt).shape
    (512, 512)
    """
    chosen = rank_rule(**rule) or ALL_TERMS
    with open_input(image, gray) as found:
        picture = found.picture
        matrix, (height, width, count) = image_matrix(picture.planes), picture.planes.shape
        # With LAPACK even the smallest terms agree with numpy's and MATLAB's.
        terms = decompose(
            matrix, chosen, care="direct" if matrix.size <= MAX_FOR_LAPACK else "exact"
        )
    notices = picture.notices + rank_notices(chosen, terms.rank)
    if picture.unseen is not None:
        notices += ("what is missing or transparent was filled in smoothly first",)
    left, values, right = terms.left, terms.singular_values, terms.right
    if count == 1:
        left, right = (right.T, left.T) if height > width else (left, right)
        return ImageFactors(left, values, right, (height, width), (0, 1), notices)
    shape, axes = (
        (len(matrix), max(height, width), count),
        (1, 0, 2) if height > width else (0, 1, 2),
    )
    return ImageFactors(left, values, right, shape, axes, notices)
