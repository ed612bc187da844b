"""`denoise`, which estimates an image's noise and removes it, and its result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from svdimg._shared.choices import DEFAULT_EFFORT, Effort, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.image.display import with_type
from svdimg.image.float_planes import ValueScale
from svdimg.image.noise.correlated import CorrelatedNoise
from svdimg.image.noise.estimate import NoiseModel, estimate_noise
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise
from svdimg.image.noise.white import WhiteNoise
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, open_input
from svdimg.io.formats.capabilities import IMAGE_FORMATS, natural_extension
from svdimg.io.results import PictureResult
from svdimg.io.write import encode_image
from svdimg.linalg.rules import check_noise
from svdimg.restore.denoise.whitening import (
    remove_correlated,
    remove_poisson_gaussian,
    remove_white,
)

# With less noise than this, the result would round back to the input: in whole values, and for
# floats as a share of their range.
_MIN_INTEGER_SIGMA = 0.3
_MIN_RELATIVE_FLOAT_SIGMA = 1e-6
# Rounding to whole numbers would spoil counts whose noise is less than this.
_MIN_SIGMA_FOR_WHOLE_COUNTS = 4
_SAMPLING_STRIDE = 4  # between the pixels from which the mean brightness is taken


@dataclass(frozen=True, eq=False, repr=False)
class Denoised(PictureResult):
    """An image's clean `pixels`, and the kind and strength of the noise that was removed.

    Attributes
    ----------
    kind : {"white", "correlated", "photon", "none"}
        "photon" is Poisson-Gaussian noise.
    noise : float
        Its standard deviation, in the image's units. For photon noise, at the mean brightness.
    gain, dark : float or None
        The variance of photon noise is `gain` times a value's height above `dark`.
    """

    noise: float
    kind: Literal["white", "correlated", "photon", "none"]
    photon_model: PoissonGaussianNoise | None = None  # in the image's units
    integer_dtype: np.dtype | None = None  # the input's, if its counts became floats

    @property
    def gain(self) -> float | None:
        """Return the value of one photon, or None for other kinds of noise."""
        return None if self.photon_model is None else self.photon_model.gain

    @property
    def dark(self) -> float | None:
        """Return the value at which photon noise would vanish, or None for other kinds."""
        return None if self.photon_model is None else self.photon_model.dark

    def _details(self) -> str:
        """Describe the noise, for the repr."""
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
    with open_input(image) as source:
        picture = source.picture
        # `planes` (C, H, W) are luminance and chrominance. They and the model are in scaled units,
        # one of which is `scale.unit` of the picture's own.
        scale = ValueScale(picture)
        planes = scale.to_planes(picture.planes)
        model: NoiseModel
        if noise is None:
            model = estimate_noise(picture, scale, planes)
        else:
            model = WhiteNoise(noise / scale.unit)
        if isinstance(model, PoissonGaussianNoise):
            return _denoise_counts(picture, scale, model, effort)

        sigma = model.sigma * scale.unit
        reported = noise or sigma  # a level that was given comes back exactly
        if _is_negligible(sigma, picture):
            unchanged = picture.with_planes(picture.planes.copy())
            return Denoised(unchanged, picture.notices, noise=reported, kind="none")
        if isinstance(model, CorrelatedNoise):
            clean = remove_correlated(picture, scale, planes, model, effort)
            return Denoised(clean, picture.notices, noise=reported, kind="correlated")
        clean = remove_white(picture, scale, planes, sigma / scale.unit, effort)
        return Denoised(clean, picture.notices, noise=reported, kind="white")


def _is_negligible(sigma: float, picture: Picture) -> bool:
    """Return whether noise of `sigma`, in the units of `picture`, is lost in its rounding."""
    if picture.dtype.kind == "f":
        return sigma <= _MIN_RELATIVE_FLOAT_SIGMA * picture.peak
    return sigma <= _MIN_INTEGER_SIGMA


def _denoise_counts(
    picture: Picture, scale: ValueScale, model: PoissonGaussianNoise, effort: Effort
) -> Denoised:
    """Remove photon noise, whose `model` is in scaled units. Small counts come back as floats.

    A value of the picture is `scaled * scale.unit + scale.offset`.
    """
    unscaled_model = PoissonGaussianNoise(
        gain=model.gain * scale.unit, dark=model.dark * scale.unit + scale.offset
    )
    sample = scale.apply(picture.planes[::_SAMPLING_STRIDE, ::_SAMPLING_STRIDE])
    mean_count = float(model.to_counts(sample).mean())
    typical_sigma = unscaled_model.gain * max(mean_count, 0) ** 0.5

    integer_dtype = None
    # With so little noise, rounding the result to whole numbers would undo much of the gain.
    if picture.dtype.kind != "f" and typical_sigma < _MIN_SIGMA_FOR_WHOLE_COUNTS:
        integer_dtype = picture.dtype
        picture = with_type(picture, np.promote_types(picture.dtype, np.float32))
    clean = remove_poisson_gaussian(picture, scale, model, effort)
    return Denoised(
        clean,
        clean.notices,
        noise=typical_sigma,
        kind="photon",
        photon_model=unscaled_model,
        integer_dtype=integer_dtype,
    )


def encode_denoised(
    result: Denoised, extension: str, *, may_use_tiff: bool
) -> tuple[str, bytes, tuple[str, ...]]:
    """Encode `result` as an image file, and return its extension, its bytes and any notices.

    An empty `extension` means the one that suits the picture. If counts became floats and the
    format holds only integers, the file is a TIFF if it `may_use_tiff`, and otherwise is rounded.
    """
    picture = result.picture
    extension = extension or natural_extension(picture.dtype, picture.metadata)
    holds_floats = IMAGE_FORMATS[extension].bits is None
    if result.integer_dtype is None or holds_floats:
        return extension, *encode_image(picture, extension)
    if may_use_tiff:
        return "tif", *encode_image(picture, "tif")
    data, notices = encode_image(with_type(picture, result.integer_dtype), extension)
    rounded = "its counts were rounded to whole numbers; TIFF keeps fractions"
    return extension, data, (*notices, rounded)
