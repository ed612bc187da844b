"""Denoising and inpainting."""

from dataclasses import dataclass, replace

import numpy as np

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import (
    ImageLike,
    is_bare_array,
    taking,
)
from svdimg.api.results import PictureResult
from svdimg.api.rules import DEFAULT_EFFORT
from svdimg.arrays import Array
from svdimg.choices import Effort, check_choice
from svdimg.errors import SvdimgError
from svdimg.io.images.formats import IMAGE_FORMATS, natural_extension
from svdimg.io.images.masks import mask_of
from svdimg.io.images.writer import encode_image
from svdimg.lowrank.rules import check_noise
from svdimg.pixels.bare_arrays import as_array
from svdimg.pixels.colour import join_alpha
from svdimg.pixels.display import with_type
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import full_value
from svdimg.restore import denoise as denoising
from svdimg.restore import inpaint as inpainting
from svdimg.restore.denoise import Kind
from svdimg.units import count_text


@dataclass(frozen=True, eq=False, repr=False)
class Denoised(PictureResult):
    """The clean `pixels`, and what their noise was.

    Attributes
    ----------
    kind : {"white", "correlated", "photon", "none"}
    noise : float
        Its standard deviation, in the image's units. Of photon noise, at the mean brightness.
    gain, dark : float or None
        The variance of photon noise is `gain` times a value's height above `dark`.
    """

    noise: float
    kind: Kind
    gain: float | None
    dark: float | None
    whole_type: np.dtype | None = None  # the input's, if its counts became floats

    def _details(self) -> str:
        return f": noise {self.noise:.4g}, {self.kind}"


@dataclass(frozen=True, eq=False, repr=False)
class Inpainted(PictureResult):
    """The `pixels`, of which `filled` were missing."""

    filled: int

    def _details(self) -> str:
        return f": filled {count_text(self.filled, 'pixel')}"


@with_shared_parameters
def denoise(
    image: ImageLike, *, noise: float | None = None, effort: Effort = DEFAULT_EFFORT
) -> Denoised:
    """Measure an image's noise and remove it, by the low rank of groups of similar patches.

    The noise may be white, correlated as a camera's is, or growing with the signal.

    Parameters
    ----------
    {image}
    noise : float, optional
        Take it to be white noise of this standard deviation, in the image's own units.
    effort : {"normal", "high"}
        "high" gains about 0.1 dB on gray, and takes five times as long.

    Returns
    -------
    Denoised
        With ``pixels`` in the image's own type, ``noise`` and ``kind``. Counts of a few photons
        come back as floats.

    Examples
    --------
    >>> grainy = np.random.default_rng(0).normal(300, 2, (64, 64))
    >>> clean = svdimg.denoise(grainy)
    >>> round(clean.noise), bool(clean.pixels.std() < 0.5)
    (2, True)
    """
    check_noise(noise)
    check_choice("effort", effort, Effort)
    with taking(image) as found:
        picture, known = denoising.denoise(found.picture, noise, effort)
    whole_type = None if picture.dtype == found.picture.dtype else found.picture.dtype
    return Denoised(
        picture, picture.notices, known.level, known.kind, known.gain, known.dark, whole_type
    )


def denoised_file(
    result: Denoised, extension: str, may_change: bool
) -> tuple[str, bytes, tuple[str, ...]]:
    """The extension, bytes and notices. Counts that became floats need a format that holds them."""
    picture = result.picture
    extension = extension or natural_extension(picture.dtype, picture.metadata)
    if result.whole_type is None or IMAGE_FORMATS[extension].bits is None:
        return extension, *encode_image(picture, extension)
    if may_change:
        return "tif", *encode_image(picture, "tif")
    data, lost = encode_image(with_type(picture, result.whole_type), extension)
    return (
        extension,
        data,
        (*lost, "its counts were rounded to whole numbers; TIFF keeps fractions"),
    )


def _given_mask(mask: ImageLike) -> Array:
    if is_bare_array(mask) and (array := as_array(mask)).ndim != 3:  # type: ignore[arg-type]
        return np.asarray(array != 0)
    with taking(mask) as found:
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
    with taking(image) as found:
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
