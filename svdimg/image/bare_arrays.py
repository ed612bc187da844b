"""Converts between pictures and the plain arrays and lists that users of the library hold."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.dtypes import as_samples, check_scale, type_range
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture, check_size

_MAX_CHANNELS = 4
_MAX_BYTE = 255
_MIN_STACK_AXES = 3
_WIDEST_ITEMSIZE = 8


def _stacked(values: ArrayLike) -> Array:
    """Return `values` as one array in numpy's own choice of type, keeping any masks."""
    if isinstance(values, np.ma.MaskedArray):
        return values
    try:
        if isinstance(values, list | tuple) and any(map(np.ma.is_masked, values)):
            masked: Array = np.ma.stack(values)
            return masked
        return np.asarray(values)
    except ValueError as error:
        raise SvdimgError("its rows or images differ in size") from error


def as_array(values: ArrayLike) -> Array:
    """Return `values` as an array of pixels.

    A list has no type of its own, so whole numbers from 0 to 255 in one count as 8-bit. The masks
    of a list's items are kept.
    """
    array = _stacked(values)
    if not isinstance(values, list | tuple):
        return np.asarray(array)
    if array.dtype == np.int_ and array.size and array.min() >= 0 and array.max() <= _MAX_BYTE:
        return array.astype(np.uint8)
    return array


def integer_matrix_as_floats(values: ArrayLike) -> ArrayLike:
    """Return a 2-D list or array of 64-bit integers as float64, and any other `values` unchanged.

    That is the type that numpy gives to numbers typed by hand, and hardly any image has it. Such a
    matrix is no picture, so its approximation must not be rounded or clipped.
    """
    array = _stacked(values)
    if array.ndim == 2 and array.dtype.kind in "iu" and array.itemsize == _WIDEST_ITEMSIZE:
        return array.astype(np.float64)
    return values


def frame_axis_count(shape: tuple[int, ...]) -> int:
    """Count the leading axes of `shape` that index frames, before those of one image.

    The image is the last three axes if the last is short enough to be channels, or else two.
    """
    has_channels = len(shape) > 2 and shape[-1] <= _MAX_CHANNELS
    image_axis_count = 3 if has_channels else 2
    return max(len(shape) - image_axis_count, 0)


def _free_no_data_value(pixels: Array, mask: Array) -> int:
    """Return the lowest or highest integer of the type of `pixels` that no unmasked one has."""
    for candidate in type_range(pixels.dtype):
        if not (pixels[~mask] == candidate).any():
            return int(candidate)
    raise SvdimgError("the values leave none free to mark the masked ones; pass floats with NaN")


def from_array(values: ArrayLike, axes: str = "") -> Picture:
    """Return `values` as a checked picture, with a letter in `axes` for each axis of frames.

    Masked values become missing: NaN among floats, and a no-data value among integers.
    """
    array = values if isinstance(values, np.ma.MaskedArray) else as_array(values)
    pixels = as_samples(np.asarray(array))
    metadata = Metadata()
    if np.ma.is_masked(array):
        mask = np.ma.getmaskarray(array)
        marker: float = np.nan
        if pixels.dtype.kind != "f":
            marker = _free_no_data_value(pixels, mask)
            metadata = Metadata(no_data=str(marker).encode())
        pixels = np.where(mask, pixels.dtype.type(marker), pixels)
    return checked(Picture(pixels, metadata, axes))


def checked(picture: Picture) -> Picture:
    """Return `picture` in normal form, or raise an error if its shape or values cannot be used.

    In normal form the byte order is the machine's, and gray has no axis for its one channel.
    """
    shape = picture.frame_shape
    pixels = as_samples(picture.pixels)
    has_channels = len(shape) == 3 and 1 <= shape[2] <= _MAX_CHANNELS
    if len(shape) != 2 and not has_channels:
        expected = "a stack is (frames, H, W[, C])" if picture.axes else "an image is (H, W[, C])"
        raise SvdimgError(f"{expected}, with 1 to 4 channels C; this is {pixels.shape}")
    check_size(shape[1], shape[0], frames=pixels.size // max(math.prod(shape), 1))
    if has_channels and shape[2] == 1:
        pixels = pixels[..., 0]
    picture = replace(picture, pixels=pixels)
    if picture.dtype.kind == "f" and picture.missing is not None:
        # A signalling NaN would set off a warning in every calculation.
        picture = replace(picture, pixels=np.where(np.isnan(pixels), np.nan, pixels))
    if picture.dtype.itemsize == _WIDEST_ITEMSIZE:  # no narrower type can be out of range
        check_scale(*picture.full_range, picture.dtype)
    return picture


def to_array(picture: Picture) -> Array:
    """Return the pixels as users get them, with their axes where they came from."""
    return in_array_order(_with_no_data_marked(picture), picture)


def in_array_order(pixels: Array, picture: Picture) -> Array:
    """Return a view of `pixels`, which have the shape of `picture`, with the user's axes.

    A picture holds a stack as (frames, ..., bands, H, W). The user's array may have had its bands
    last, and its frames along another axis.
    """
    if picture.has_bands_last:
        pixels = np.moveaxis(pixels, -3, -1)
    return np.moveaxis(pixels, 0, picture.array_axis) if picture.array_axis else pixels


def in_picture_order(array: Array, picture: Picture) -> Array:
    """Return a view of a user's `array` with its axes as in `picture`: frames and bands first."""
    pixels = np.moveaxis(array, picture.array_axis, 0)
    return np.moveaxis(pixels, -1, -3) if picture.has_bands_last else pixels


def with_axis_first(shape: tuple[int, ...], axis: int) -> tuple[tuple[int, ...], int]:
    """Return `shape` with the `axis` of the frames moved to its front, and that axis from 0."""
    if len(shape) < _MIN_STACK_AXES:
        raise SvdimgError(f"`axis` is for a stack, and this array's shape is {shape}")
    if not -len(shape) <= axis < len(shape):
        raise SvdimgError(f"`axis` must be from 0 to {len(shape) - 1} for the shape {shape}")
    axis %= len(shape)
    return (shape[axis], *shape[:axis], *shape[axis + 1 :]), axis


def _with_no_data_marked(picture: Picture) -> Array:
    """Return writable pixels, with no-data values as NaN among floats and masked among integers."""
    pixels = np.require(picture.pixels, requirements="W")
    if picture.missing is None or picture.no_data is None:  # no value stands for a gap
        return pixels
    # Only colour can be missing: an alpha that equals the no-data value is still an alpha.
    mask = np.zeros(np.atleast_3d(picture.strip).shape, bool)
    colour = np.atleast_3d(picture.colour)
    mask[..., : colour.shape[2]] = colour == picture.no_data
    mask = mask.reshape(pixels.shape)
    if pixels.dtype.kind == "f":
        return np.where(mask, pixels.dtype.type(np.nan), pixels)
    return np.ma.masked_array(pixels, mask, fill_value=picture.no_data)
