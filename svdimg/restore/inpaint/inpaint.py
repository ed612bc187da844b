"""`inpaint`, which fills in the pixels that are missing or masked, and its result."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.image.colour import join_alpha
from svdimg.image.dtypes import full_value
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, open_input
from svdimg.io.results import PictureResult
from svdimg.restore.inpaint.fill import fill_picture
from svdimg.restore.inpaint.masks import read_mask


@dataclass(frozen=True, eq=False, repr=False)
class Inpainted(PictureResult):
    """An image's `pixels` after inpainting, and the number of them that were `filled`."""

    filled: int

    def _details(self) -> str:
        """Say how much was filled, for the repr."""
        return f": filled {count_text(self.filled, 'pixel')}"


def _check_mask_size(mask: Array, picture: Picture) -> None:
    """Refuse a `mask` whose shape is not the height and width of `picture`."""
    if mask.shape != (picture.height, picture.width):
        mask_size = "x".join(str(length) for length in reversed(mask.shape))
        image_size = f"{picture.width}x{picture.height}"
        raise SvdimgError(
            f"the mask is {mask_size}, and the image {image_size}; they must be the same"
        )


def _default_mask(picture: Picture) -> tuple[Picture, Array]:
    """Return the picture to inpaint and its mask (H, W), for when the caller gave no mask.

    Missing values need none. Without those, the mask is the transparent pixels, and the picture
    is made opaque.
    """
    shape = (picture.height, picture.width)
    if picture.missing is not None:
        return picture, np.zeros(shape, bool)
    if picture.alpha is None:
        raise SvdimgError("nothing in it is transparent or marked as missing; give `mask`")
    opaque = np.full(shape, full_value(picture.dtype), picture.dtype)
    return replace(picture, pixels=join_alpha(picture.colour, opaque)), picture.alpha == 0


@with_shared_parameters
def inpaint_picture(image: ImageLike, mask: ImageLike | None = None) -> Inpainted:
    """Inpaint as `inpaint` does, but keep the profile, rights and units, for `write_image`.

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
    masked = None if mask is None else read_mask(mask)
    with open_input(image) as source:
        picture = source.picture
        if masked is None:
            picture, masked = _default_mask(picture)
        _check_mask_size(masked, picture)
        holes = masked
        if picture.missing is not None:
            holes = masked | np.atleast_3d(picture.missing).any(axis=2)
        if holes.all():
            raise SvdimgError("every pixel is marked as missing; white in a mask means missing")
        return Inpainted(fill_picture(picture, masked), picture.notices, filled=int(holes.sum()))


@with_shared_parameters
def inpaint(image: ImageLike, mask: ImageLike | None = None) -> Array:
    """Fill in missing pixels, scratches or text. Known pixels that show are unchanged.

    Parameters
    ----------
    {image}
    mask : array, path or Pillow image, optional
        Non-zero in an array (H, W), or painted or erased in an image, where to fill pixels in.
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
