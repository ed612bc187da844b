"""`LowRankStack`: a stack of frames as its mean frame and a few principal components."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import share_text
from svdimg.image.dtypes import precision_for
from svdimg.image.metadata import COLOUR_FIELDS, Metadata
from svdimg.image.picture import Picture
from svdimg.image.stacks import sample_axis
from svdimg.io.results import PictureResult
from svdimg.linalg.rules import VARIANCE, Spectrum

# The entries of an ImageJ or OME calibration that describe the series of frames.
_TIME_KEYS = ("finterval", "fps", "tunit", "Labels", "TimeIncrement", "TimeIncrementUnit")


@dataclass(frozen=True, eq=False, repr=False)
class LowRankStack(PictureResult):
    """A stack as its mean and a few components: frame t is ``mean + scores[t] @ modes``.

    Attributes
    ----------
    frames : ndarray
        The low-rank frames, in the input's shape and type. Counts of a few photons are floats.
    residual : Picture
        The input less `frames`.
    mean, modes : ndarray
        Floats, of one frame's shape, and `rank` of those. The modes are orthonormal.
    mean_picture, modes_picture : Picture
        The same, with the input's axes and pixel size, for `write_image`.
    scores : ndarray (frames, rank)
        Each mode's time course, in the input's units.
    singular_values : ndarray (rank)
        Those of the modes. `spectrum` has them all. Where the threshold weighted the frames by
        their noise, they are those of the weighted frames.
    variance : float
        The share of the variance between frames that the modes hold.
    original : Picture
        The input.
    """

    mean: Array
    modes: Array
    scores: Array
    spectrum: Spectrum
    original: Picture

    @property
    def frames(self) -> Array:
        """Return the low-rank frames, in the input's shape and type, or floats for few photons."""
        return self.pixels

    @property
    def rank(self) -> int:
        """Return the number of modes, which does not count the mean."""
        return len(self.modes)

    @property
    def singular_values(self) -> Array:
        """Return the singular value of each mode."""
        return self.spectrum.singular_values[: self.rank]

    @property
    def variance(self) -> float:
        """Return the share of the variance between frames that the modes hold."""
        # The frames vary, and the mean alone holds none of that.
        if self.rank == 0 and self.spectrum.rank > 0:
            return 0
        return self.spectrum.share(self.rank, VARIANCE)

    @cached_property
    def residual(self) -> Picture:
        """Return the input less the frames, in a signed type. It is 0 where nothing is seen."""
        original = self.original
        dtype = _signed_dtype(self.picture.dtype)
        difference = np.zeros(original.colour.shape, dtype)
        np.subtract(
            original.colour,
            self.picture.colour,
            out=difference,
            where=True if original.unseen is None else ~original.unseen,
            dtype=dtype,
            casting="unsafe",
        )
        pixels = difference.reshape(*original.lengths, original.height, *difference.shape[1:])
        metadata = original.metadata.without(*COLOUR_FIELDS, "value_scale", "no_data")
        return replace(original, pixels=pixels, metadata=metadata)

    @property
    def mean_picture(self) -> Picture:
        """Return the mean frame as a picture of floats, with the input's units and other axes."""
        metadata = _frame_metadata(self.original.metadata)
        return Picture(self._as_pixels(self.mean), metadata, self._frame_axes)

    @property
    def modes_picture(self) -> Picture:
        """Return the modes as a stack of floats, along its first axis. `rank` must not be 0."""
        metadata = _frame_metadata(self.original.metadata).without("value_scale")
        # In a hyperstack, the modes take the place of time.
        mode_axis = "T" if self._frame_axes else "I"
        return Picture(self._as_pixels(self.modes), metadata, mode_axis + self._frame_axes)

    @property
    def _frame_axes(self) -> str:
        """Return the axes that one frame has before its rows, such as "ZC" in a hyperstack."""
        axes = self.original.axes
        index = sample_axis(axes)
        return axes[:index] + axes[index + 1 :]

    def _as_pixels(self, values: Array) -> Array:
        """Return the mean or the modes as a `Picture` holds them, with any bands before rows."""
        if frames_have_bands_last(self.original):
            values = np.moveaxis(values, -1, -3)
        return values.astype(precision_for(self.original.dtype))

    def _details(self) -> str:
        """Describe what was kept, for the repr."""
        return f": rank {self.rank}, {share_text(self.variance)} of the variance"


def frames_have_bands_last(stack: Picture) -> bool:
    """Return whether each frame of `stack` has bands, which the caller's array held last."""
    return stack.has_bands_last and len(stack.axes) > 1


def _signed_dtype(dtype: np.dtype) -> np.dtype:
    """Return a type for differences of `dtype`: floats, or integers twice as wide up to 64 bits."""
    if dtype.kind == "f":
        return np.promote_types(dtype, np.float32)
    return np.dtype(f"i{min(2 * dtype.itemsize, 8)}")


def _frame_metadata(metadata: Metadata) -> Metadata:
    """Return a stack's `metadata` without its timing, its colour space and its no-data value."""
    return metadata.without(*COLOUR_FIELDS, "no_data").without_calibration(*_TIME_KEYS)
