"""The one picture type: true values, what is missing among them, their axes and metadata."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.colour import (
    channel_count,
    colour_from_planes,
    distinct_planes,
    join_alpha,
    split_alpha,
)
from svdimg.image.dtypes import (
    full_value,
    is_missing_float,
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
# The range in use leaves out this share of the values at each end: hot and dead pixels.
OUTERMOST = 0.001
_RANGE_SAMPLE = 10**6


def check_size(width: int, height: int, frames: int = 1) -> None:
    if width < 1 or height < 1 or frames < 1:
        raise SvdimgError(f"the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise SvdimgError(f"{width}x{height} is above the limit of {MAX_PIXELS // 10**6} MP")
    if max(width, height) > MAX_SIDE:
        raise SvdimgError(f"{width}x{height} is above the limit of {MAX_SIDE:,} pixels a side")
    if frames * width * height > MAX_STACK_PIXELS:
        raise SvdimgError(f"the stack is above the limit of {MAX_STACK_PIXELS // 10**6:,} MP")


def avoiding(no_data: np.generic | None, colour: Array) -> Array:
    """`colour`, with values that happen to equal `no_data` moved to the next one."""
    if no_data is None or not (clashes := colour == no_data).any():
        return colour
    is_highest = no_data.item() == type_range(colour.dtype)[1]
    if colour.dtype.kind == "f":
        beside = np.nextafter(no_data, colour.dtype.type(0 if is_highest else np.inf))
    else:
        beside = colour.dtype.type(no_data.item() + (-1 if is_highest else 1))
    return np.where(clashes, beside, colour)


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """An image's values, in their own type and units, with all that its file said about them.

    Attributes
    ----------
    pixels : ndarray
        (H, W), or (H, W, C) for gray with alpha, RGB and RGBA. In a stack, `axes` come first.
    metadata : Metadata
        The colour profile, rights, calibration and no-data value.
    axes : str
        A letter for each of a stack's leading axes, such as ``"TZC"``; empty for one image.
    notices : tuple of str
        What reading could not keep.
    extras : tuple of str
        Those of the notices that name a further picture or a video in the file.
    has_bands_last : bool
        Whether the last of `axes` came from the end of an array, and goes back there in one.
    """

    pixels: Array
    metadata: Metadata = field(default_factory=Metadata)
    axes: str = ""
    notices: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    has_bands_last: bool = False

    def __repr__(self) -> str:
        kind = ("gray", "gray and alpha", "RGB", "RGBA")[self.channels - 1]
        leading = [f"{n} {axis}" for axis, n in zip(self.axes, self.pixels.shape, strict=False)]
        parts = [*leading, f"{self.width}x{self.height}", kind, str(self.dtype)]
        return f"<Picture: {', '.join(parts)}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Return `pixels`, so that `np.asarray` and `plt.imshow` take a picture."""
        return np.asarray(self.pixels, dtype=dtype, copy=copy)

    @property
    def dtype(self) -> np.dtype:
        return self.pixels.dtype

    @property
    def frame_shape(self) -> tuple[int, ...]:
        return self.pixels.shape[len(self.axes) :]

    @property
    def height(self) -> int:
        return self.frame_shape[0]

    @property
    def width(self) -> int:
        return self.frame_shape[1]

    @property
    def channels(self) -> int:
        return channel_count(self.strip)

    @cached_property
    def strip(self) -> Array:
        """The pixels as one image. The frames of a stack lie one below another."""
        return self.pixels.reshape(-1, *self.frame_shape[1:]) if self.axes else self.pixels

    @property
    def colour(self) -> Array:
        return split_alpha(self.strip)[0]

    @property
    def alpha(self) -> Array | None:
        return split_alpha(self.strip)[1]

    @property
    def no_data(self) -> np.generic | None:
        return self.metadata.no_data_as(self.dtype)

    @property
    def white(self) -> float:
        """The value of full brightness: a deep PGM's or PPM's maxval, or else the type's."""
        maxval = self.metadata.maxval_for(self.dtype)
        # Values under 8 bits are scaled to fill their type as they are read.
        return maxval if maxval and self.dtype == np.uint16 else full_value(self.dtype)

    @cached_property
    def missing(self) -> Array | None:
        """Where `colour` is NaN, infinite, a fill value or no data; None if it nowhere is."""
        if self.dtype.kind != "f" and self.no_data is None:
            return None
        is_float = self.dtype.kind == "f"
        mask = is_missing_float(self.colour) if is_float else np.zeros(self.colour.shape, bool)
        if self.no_data is not None:
            mask |= self.colour == self.no_data
        return mask if mask.any() else None

    @cached_property
    def unseen(self) -> Array | None:
        """Where `colour` is missing or fully transparent. Such values play no part in anything."""
        if self.alpha is None or not (clear := self.alpha == 0).any():
            return self.missing
        mask = np.broadcast_to(np.atleast_3d(clear), np.atleast_3d(self.colour).shape)
        mask = mask.reshape(self.colour.shape)
        return mask if self.missing is None else mask | self.missing

    @cached_property
    def planes(self) -> Array:
        """What the maths works on: (H, W, 1 or 3), with a smooth guess at what is unseen."""
        if self.unseen is None:
            return distinct_planes(self.colour)
        filled, unseen = np.atleast_3d(self.colour).copy(), np.atleast_3d(self.unseen)
        for index in range(filled.shape[2]):
            plane, gaps = filled[..., index], unseen[..., index]
            guess = spread_known(plane.astype(precision_for(self.dtype)), ~gaps)
            plane[gaps] = stored_as(self.dtype, guess[gaps])
        return distinct_planes(filled)

    def _seen_values(self) -> Array:
        values = self.colour if self.unseen is None else self.colour[~self.unseen]
        return values if values.size else np.zeros(1, self.dtype)

    @cached_property
    def full_range(self) -> tuple[float, float]:
        """The lowest and the highest value that is seen."""
        values = self._seen_values()
        return values.min().item(), values.max().item()

    @cached_property
    def range_in_use(self) -> tuple[float, float]:
        """Black and white: 0 and 255 at 8 bits, otherwise all but the outermost values."""
        if self.dtype == np.uint8:
            return 0, 255
        values = self._seen_values().ravel()
        if len(values) > _RANGE_SAMPLE:
            values = values[np.random.default_rng(0).integers(len(values), size=_RANGE_SAMPLE)]
        low, high = np.quantile(values, [OUTERMOST, 1 - OUTERMOST], method="nearest").tolist()
        return (low, high) if high > low else self.full_range

    @property
    def peak(self) -> float:
        """What errors are measured against."""
        return span_of(*self.range_in_use, self.dtype)

    @cached_property
    def range_less_outliers(self) -> tuple[float, float]:
        """The range of the values that lie within one `peak` of the range in use."""
        low, high = self.range_in_use
        if self.dtype == np.uint8:
            return low, high
        values = self._seen_values()
        near = (values >= np.float64(low - self.peak)) & (values <= np.float64(high + self.peak))
        lowest, highest = values.min(where=near, initial=low), values.max(where=near, initial=high)
        return lowest.item(), highest.item()

    def with_planes(self, planes: Array) -> "Picture":
        """This picture with other `planes`. Its alpha stays, and so does what is missing."""
        colour = avoiding(self.no_data, colour_from_planes(planes, self.channels))
        if self.missing is not None:
            colour = np.where(self.missing, self.colour, colour)
        return replace(self, pixels=join_alpha(colour, self.alpha).reshape(self.pixels.shape))

    def noting(self, *notices: str) -> "Picture":
        return replace(self, notices=(*self.notices, *notices))

    def leaving_out(self, *notices: str) -> "Picture":
        """Return this picture with notices of further pictures or a video that were not read."""
        return replace(self.noting(*notices), extras=(*self.extras, *notices))
