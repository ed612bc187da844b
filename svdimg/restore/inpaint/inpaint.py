"""Fills in the pixels that are missing or masked."""

from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.image.bare_arrays import as_array
from svdimg.image.colour import join_alpha
from svdimg.image.dtypes import full_value
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_bare_array, open_input
from svdimg.io.results import PictureResult
from svdimg.restore.inpaint import filling as inpainting
from svdimg.restore.inpaint.masks import mask_of


@dataclass(frozen=True, eq=False, repr=False)
class Inpainted(PictureResult):
    """The `pixels`, of which `filled` were missing."""

    filled: int

    def _details(self) -> str:
        return f": filled {count_text(self.filled, 'pixel')}"


def _given_mask(mask: ImageLike) -> Array:
    if is_bare_array(mask) and (array := as_array(mask)).ndim != 3:  # type: ignore[arg-type]
        return np.asarray(array != 0)
    with open_input(mask) as found:
        return mask_of(found.picture)


def _with_holes(picture: Picture, mask: Array | None) -> tuple[Picture, Array]:
    """What is to be filled besides the missing values, and the picture to fill it in."""
    size = picture.height, picture.width
    if mask is not None:
        if mask.shape != size:
            given, needed = ("x".join(map(str, shape[::-1])) for shape in (mask.shape, size))
            raise SvdimgError(f"the mask is {given}, and the image {needed}; they must be the same")
        return picture, mask
    if picture.missing is not None:
        return picture, np.zeros(size, bool)
    if picture.alpha is None:
        raise SvdimgError("nothing in it is transparent or marked as missing; give `mask`")
    opaque = np.full(size, full_value(picture.dtype), picture.dtype)
    return replace(picture, pixels=join_alpha(picture.colour, opaque)), picture.alpha == 0


@with_shared_parameters
def inpaint_picture(image: ImageLike, mask: ImageLike | None = None) -> Inpainted:
    """Like `inpaint`, but the result keeps the profile, rights and units, for `write_image`.

    Parameters
    ----------
    {image}
    mask : array, path or Pillow image, optional
        As for `inpaint`.

    Returns
    -------
    Inpainted
        With ``pixels``, ``picture`` and the number that were ``filled``.

    Examples
    --------
    >>> svdimg.inpaint_picture([[1.0, np.nan], [1.0, 1.0]])
    <Inpainted 2x2 float64: filled 1 pixel>
    """
    given = None if mask is None else _given_mask(mask)
    with open_input(image) as found:
        picture, holes = _with_holes(found.picture, given)
        wanted = holes
        if picture.missing is not None:
            wanted = holes | np.atleast_3d(picture.missing).any(axis=2)
        if wanted.all():
            raise SvdimgError("every pixel is marked as missing; white in a mask means missing")
        return Inpainted(inpainting.inpaint(picture, holes), picture.notices, int(wanted.sum()))


@with_shared_parameters
def inpaint(image: ImageLike, mask: ImageLike | None = None) -> Array:
    """Fill in missing pixels, scratches or text. Known pixels that show are unchanged.

    Parameters
    ----------
    {image}
    mask : array, path or Pillow image, optional
        Non-zero in an array (H, W), or white or erased in an image, where pixels are to be filled.
        Missing values always are. With neither, the transparent pixels are, and become opaque.

    Returns
    -------
    ndarray
        In the image's own type.

    Examples
    --------
    >>> slope = np.add.outer(np.arange(40.0), np.arange(40.0))
    >>> slope[20, 20] = np.nan
    >>> round(svdimg.inpaint(slope)[20, 20])
    40
    """
    return inpaint_picture(image, mask).pixels
