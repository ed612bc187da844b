"""`Denoised`: a clean image or stack, the noise that it had, and how it is written to a file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from svdimg.image.display import with_type
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise
from svdimg.io.formats.capabilities import IMAGE_FORMATS
from svdimg.io.results import ImageOrStackResult
from svdimg.io.safe_writer import Content
from svdimg.io.write import encode_image

NoiseKind: TypeAlias = Literal["white", "correlated", "photon", "none"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Denoised(ImageOrStackResult):
    """The clean `pixels` of an image or a stack, and the kind and strength of its noise.

    Attributes
    ----------
    kind : {"white", "correlated", "photon", "none"}
        "photon" is Poisson-Gaussian noise.
    noise : float
        Its standard deviation, in the image's units. For photon noise, at the mean brightness.
    gain, dark : float or None
        The variance of photon noise is `gain` times a value's height above `dark`.
    impulses : int
        The number of hot, dead or salt-and-pepper pixels that were filled in.
    """

    noise: float
    kind: NoiseKind
    impulses: int = 0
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

    def encode(
        self, extension: str, max_size: int | None = None
    ) -> tuple[Content, tuple[str, ...]]:
        """Return an image file of the result, and notices of what it cannot hold.

        For a format that holds no floats, counts that became floats are rounded, and not rescaled.
        """
        needs_integers = extension in IMAGE_FORMATS and IMAGE_FORMATS[extension].bits is not None
        if self.integer_dtype is None or self.template.axes or not needs_integers:
            return super().encode(extension, max_size)
        rounded = with_type(self.picture, self.integer_dtype)
        content, notices = encode_image(rounded, extension, max_size)
        return content, (*notices, "its counts were rounded to whole numbers; TIFF keeps fractions")
