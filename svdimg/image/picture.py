"""`Picture`, the one type for an image or a stack: its true values, axes and metadata."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.colour import (
    colour_from_planes,
    distinct_planes,
    join_alpha,
    split_alpha,
)
from svdimg.image.dtypes import (
    full_value,
    is_missing_float,
    may_have_missing,
    precision_for,
    span_of,
    stored_as,
    type_range,
)
from svdimg.image.gaps import spread_known
from svdimg.image.metadata import Metadata

MAX_PIXELS = 250_000_000
MAX_SIDE = 1_000_000
MAX_STACK_PIXELS = 2 * 10**9
_MEGAPIXEL = 10**6

# The range in use leaves out this share of the values at each end: hot and dead pixels.
_OUTLIER_SHARE = 0.001
_MAX_UNSAMPLED_VALUES = 4 * 10**6
_QUANTILE_SAMPLE_SIZE = 10**6


def check_size(width: int, height: int, frames: int = 1) -> None:
    """Raise SvdimgError if an image, or a stack of `frames` images, is empty or too large."""
    if width < 1 or height < 1 or frames < 1:
        raise SvdimgError(f"the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise SvdimgError(f"{width}x{height} is above the limit of {MAX_PIXELS // _MEGAPIXEL} MP")
    if max(width, height) > MAX_SIDE:
        raise SvdimgError(f"{width}x{height} is above the limit of {MAX_SIDE:,} pixels a side")
    if frames * width * height > MAX_STACK_PIXELS:
        raise SvdimgError(f"the stack is above the limit of {MAX_STACK_PIXELS // _MEGAPIXEL:,} MP")


def avoiding(no_data: np.generic | None, colour: Array) -> Array:
    """Return `colour` with each value that equals `no_data` moved to the adjacent value.

    Otherwise a computed value that happens to equal the no-data value would be read as missing.
    """
    if no_data is None:
        return colour
    clashes = colour == no_data
    if not clashes.any():
        return colour
    is_highest = no_data.item() == type_range(colour.dtype)[1]
    if colour.dtype.kind == "f":
        adjacent = np.nextafter(no_data, colour.dtype.type(0 if is_highest else np.inf))
    else:
        adjacent = colour.dtype.type(no_data.item() + (-1 if is_highest else 1))
    return np.where(clashes, adjacent, colour)


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """An image or a stack of images, in its own dtype and units, with its file's metadata.

    A picture is never changed in place, so what is derived from its pixels is cached.

    Attributes
    ----------
    pixels : ndarray
        (H, W), or (H, W, C) for gray with alpha, RGB and RGBA. In a stack, `axes` come first.
    metadata : Metadata
        The colour profile, rights, calibration and no-data value.
    axes : str
        A letter for each of a stack's leading axes, such as ``"TZC"``; empty for one image. They
        are tifffile's: T for time, Z for depth, C for channels, S for bands, I for a mere sequence
        of images, and Q for an axis of unknown meaning.
    notices : tuple of str
        Messages for the user about what reading could not keep.
    extras : tuple of str
        Those of the notices that name a further picture or a video in the file.
    has_bands_last : bool
        Whether the last of `axes` was the last axis of the user's array, (H, W, bands).
        It is moved back there when the picture is returned as an array.
    array_axis : int
        Where the first of `axes` lay in the user's array. It too is moved back there.
    """

    pixels: Array
    metadata: Metadata = field(default_factory=Metadata)
    axes: str = ""
    notices: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    has_bands_last: bool = False
    array_axis: int = 0

    def __repr__(self) -> str:
        """Describe the picture in one line, such as ``<Picture: 5 T, 640x480, RGB, uint8>``."""
        mode = ("gray", "gray and alpha", "RGB", "RGBA")[self.channels - 1]
        stack_axes = [f"{self.pixels.shape[index]} {axis}" for index, axis in enumerate(self.axes)]
        parts = [*stack_axes, f"{self.width}x{self.height}", mode, str(self.dtype)]
        return f"<Picture: {', '.join(parts)}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Return `pixels`, so that `np.asarray` and `plt.imshow` take a picture."""
        return np.asarray(self.pixels, dtype=dtype, copy=copy)

    # Shape and channels

    @property
    def dtype(self) -> np.dtype:
        """Return the dtype of the pixels."""
        return self.pixels.dtype

    @property
    def lengths(self) -> tuple[int, ...]:
        """Return the length of each of `axes`."""
        return self.pixels.shape[: len(self.axes)]

    @property
    def frame_shape(self) -> tuple[int, ...]:
        """Return the shape of one frame: (H, W) or (H, W, C)."""
        return self.pixels.shape[len(self.axes) :]

    @property
    def height(self) -> int:
        """Return the height of one frame, in pixels."""
        return self.frame_shape[0]

    @property
    def width(self) -> int:
        """Return the width of one frame, in pixels."""
        return self.frame_shape[1]

    @property
    def channels(self) -> int:
        """Return the number of channels: 1 for gray, 2 for gray and alpha, 3 RGB or 4 RGBA."""
        return math.prod(self.frame_shape[2:])

    @cached_property
    def strip(self) -> Array:
        """Return the pixels as one image, in which the frames of a stack lie one below another."""
        return self.pixels.reshape(-1, *self.frame_shape[1:]) if self.axes else self.pixels

    @property
    def colour(self) -> Array:
        """Return a view of `strip` without alpha: (H, W) for gray, or (H, W, 3)."""
        return split_alpha(self.strip)[0]

    @property
    def alpha(self) -> Array | None:
        """Return a view of the alpha channel of `strip`, (H, W), or None if there is none."""
        return split_alpha(self.strip)[1]

    # Missing and masked values

    @property
    def no_data(self) -> np.generic | None:
        """Return the value that the metadata declares to mean missing, or None."""
        return self.metadata.no_data_as(self.dtype)

    @cached_property
    def missing(self) -> Array | None:
        """Return a mask of the colour values that are NaN, infinite, a fill value or no data.

        It has the shape of `colour`. If nothing is missing, the result is None.
        """
        if self.dtype.kind == "f" and may_have_missing(self.colour):
            mask = is_missing_float(self.colour)
            if self.no_data is not None:
                mask |= self.colour == self.no_data
        elif self.no_data is not None:
            mask = self.colour == self.no_data
        else:
            return None
        return mask if mask.any() else None

    @cached_property
    def unseen(self) -> Array | None:
        """Return a mask of the colour values that are missing or fully transparent.

        It has the shape of `colour`. If there are no such values, the result is None.
        """
        if self.alpha is None:
            return self.missing
        transparent = self.alpha == 0
        if not transparent.any():
            return self.missing
        mask = np.broadcast_to(np.atleast_3d(transparent), np.atleast_3d(self.colour).shape)
        mask = mask.reshape(self.colour.shape)
        return mask if self.missing is None else mask | self.missing

    @cached_property
    def planes(self) -> Array:
        """Return the colour as the maths takes it: (H, W, 1 or 3), interpolated where masked."""
        if self.unseen is None:
            return distinct_planes(self.colour)
        filled = np.atleast_3d(self.colour).copy()
        for channel in range(filled.shape[2]):
            plane = filled[..., channel]
            gaps = np.atleast_3d(self.unseen)[..., channel]
            interpolated = spread_known(plane.astype(precision_for(self.dtype)), ~gaps)
            plane[gaps] = stored_as(self.dtype, interpolated[gaps])
        return distinct_planes(filled)

    # Ranges of values

    @property
    def white(self) -> float:
        """Return the value of full brightness: a 16-bit PGM's or PPM's maxval, else the dtype's."""
        maxval = self.metadata.maxval_for(self.dtype)
        # A maxval below 255 does not count, since the reader scales such values up to 255.
        return maxval if maxval and self.dtype == np.uint16 else full_value(self.dtype)

    def _unmasked_values(self) -> Array:
        """Return the colour values that are not masked, or a single zero if all of them are."""
        values = self.colour if self.unseen is None else self.colour[~self.unseen]
        return values if values.size else np.zeros(1, self.dtype)

    @cached_property
    def full_range(self) -> tuple[float, float]:
        """Return the lowest and the highest colour value that is not masked."""
        values = self._unmasked_values()
        return values.min().item(), values.max().item()

    @cached_property
    def range_in_use(self) -> tuple[float, float]:
        """Return (0, 255) for uint8, and otherwise the 0.1% and 99.9% quantiles of the values.

        If those two are equal, return `full_range`.
        """
        if self.dtype == np.uint8:
            return 0, 255
        values = self._unmasked_values().ravel()
        if len(values) > _MAX_UNSAMPLED_VALUES:
            sample = np.random.default_rng(0).integers(len(values), size=_QUANTILE_SAMPLE_SIZE)
            values = values[sample]
        # Two selections are several times as fast as `np.quantile`.
        places = [
            round(share * (len(values) - 1)) for share in (_OUTLIER_SHARE, 1 - _OUTLIER_SHARE)
        ]
        low, high = (np.partition(values, place)[place].item() for place in places)
        return (low, high) if high > low else self.full_range

    @property
    def peak(self) -> float:
        """Return the peak value for PSNR: the width of `range_in_use`, which is 255 for uint8."""
        return span_of(*self.range_in_use, self.dtype)

    @cached_property
    def range_less_outliers(self) -> tuple[float, float]:
        """Return the lowest and highest value that is at most one `peak` outside `range_in_use`."""
        low, high = self.range_in_use
        if self.dtype == np.uint8:
            return low, high
        values = self._unmasked_values()
        inliers = (values >= np.float64(low - self.peak)) & (values <= np.float64(high + self.peak))
        lowest = values.min(where=inliers, initial=low)
        highest = values.max(where=inliers, initial=high)
        return lowest.item(), highest.item()

    # Changed copies

    def with_planes(self, planes: Array) -> "Picture":
        """Return a copy whose colour is `planes` (H, W, 1 or 3). Alpha and missing values stay."""
        colour = avoiding(self.no_data, colour_from_planes(planes, self.channels))
        if self.missing is not None:
            colour = np.where(self.missing, self.colour, colour)
        return replace(self, pixels=join_alpha(colour, self.alpha).reshape(self.pixels.shape))

    def noting(self, *notices: str) -> "Picture":
        """Return a copy with `notices` added to its own."""
        return replace(self, notices=(*self.notices, *notices))

    def leaving_out(self, *notices: str) -> "Picture":
        """Return a copy with `notices` of further pictures or a video that were not read."""
        return replace(self.noting(*notices), extras=(*self.extras, *notices))
