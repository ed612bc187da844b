"""Maps true values to the black and white of a screen, or of a file that cannot hold them."""

from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.image.colour import join_alpha, luma
from svdimg.image.dtypes import full_value, precision_for, span_of, store, stored_as
from svdimg.image.picture import Picture


def rescaled(
    values: Array, old: tuple[float, float], new: tuple[float, float], dtype: np.dtype
) -> Array:
    """`values` as `dtype`, with the range `old` moved onto `new`, and clipped to that."""
    result, gain = np.empty(values.shape, dtype), (new[1] - new[0]) / span_of(*old, values.dtype)
    for rows in spans(len(values), 2**18 // values[0].size):
        moved = (values[rows].astype(np.float64).clip(*old) - old[0]) * gain + new[0]
        store(result[rows], np.nan_to_num(moved, nan=new[0]))
    return result


@dataclass(frozen=True)
class Window:
    """The values that are shown as black and as white, or the other way round if inverted."""

    black: float
    white: float
    is_inverted: bool = False

    @classmethod
    def of(cls, picture: Picture, used: tuple[float, float]) -> "Window":
        """Return the whole scale for a photo, which spans much of it, or else what is `used`."""
        full = picture.white
        low, high = used
        is_on_scale = picture.dtype.kind != "i" and low >= -0.1 * full and high <= 1.1 * full
        is_photo = picture.metadata.describes_colour or high - low > full / 2
        black, white = (0, full) if is_on_scale and is_photo else used
        return cls(black, white, picture.metadata.is_inverted)

    def apply(self, picture: Picture, dtype: np.dtype) -> Picture:
        """Return `picture` over the whole range of the integer `dtype`, black where missing."""
        whole = (0, full_value(dtype))
        if picture.dtype == dtype and self == Window(*whole):
            return picture
        shades = whole[::-1] if self.is_inverted else whole
        colour = rescaled(picture.colour, (self.black, self.white), shades, dtype)
        if picture.missing is not None:
            colour[picture.missing] = 0
        alpha = picture.alpha
        if alpha is not None:
            alpha = rescaled(alpha, (0, full_value(picture.dtype)), whole, dtype)
        metadata = picture.metadata.without("no_data", "maxval").with_inversion(False)
        return replace(picture, pixels=join_alpha(colour, alpha), metadata=metadata)

    def undo(self, colour: Array, dtype: np.dtype) -> Array:
        """Return the true values, of `dtype`, that the integers in `colour` stand for."""
        ends = (self.white, self.black) if self.is_inverted else (self.black, self.white)
        return rescaled(colour, (0, full_value(colour.dtype)), ends, dtype)


def with_type(picture: Picture, dtype: np.dtype) -> Picture:
    """The same numbers, rounded if need be. Alpha keeps its share of opaque."""
    alpha, old, new = picture.alpha, (0, full_value(picture.dtype)), (0, full_value(dtype))
    alpha = None if alpha is None else rescaled(alpha, old, new, dtype)
    return replace(
        picture, pixels=join_alpha(stored_as(dtype, picture.colour.astype(float)), alpha)
    )


def over_white(picture: Picture) -> Picture:
    """Return `picture` without alpha, as it looks on a white page."""
    if picture.alpha is None:
        return picture
    window = Window.of(picture, picture.range_in_use)
    white = window.black if window.is_inverted else window.white
    precision = precision_for(picture.dtype)
    opacity = picture.alpha.astype(precision) / full_value(picture.dtype)
    darkness = white - np.atleast_3d(picture.colour).astype(precision)
    flat = stored_as(picture.dtype, white - darkness * opacity[..., None])
    flat = flat.reshape(picture.colour.shape)
    if picture.missing is not None:
        flat[picture.missing] = picture.colour[picture.missing]
    return replace(picture, pixels=flat)


def to_gray(picture: Picture) -> Picture:
    """The luma, with the same alpha. A pixel is missing if one of its channels is."""
    if picture.channels < 3:
        return picture
    if picture.missing is None:
        return replace(picture, pixels=join_alpha(luma(picture.colour), picture.alpha))
    gray = luma(np.where(picture.missing, 0, picture.colour))
    for channel in range(3):
        np.copyto(gray, picture.colour[..., channel], where=picture.missing[..., channel])
    return replace(picture, pixels=join_alpha(gray, picture.alpha))
