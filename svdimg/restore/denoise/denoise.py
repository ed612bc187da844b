"""Denoising and inpainting."""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.choices import DEFAULT_EFFORT, Effort, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.image.display import with_type
from svdimg.inputs import ImageLike, open_input
from svdimg.io.formats.capabilities import IMAGE_FORMATS, natural_extension
from svdimg.io.results import PictureResult
from svdimg.io.write import encode_image
from svdimg.linalg.rules import check_noise
from svdimg.restore.denoise import pipeline as denoising
from svdimg.restore.denoise.pipeline import Kind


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
    with open_input(image) as found:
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
