"""Between pictures and the bare arrays that users of the library hold."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.dtypes import as_samples, check_scale, type_range
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture, check_size


def as_array(values: ArrayLike) -> Array:
    """A list has no type of its own, so whole numbers from 0 to 255 in one count as 8-bit."""
    try:
        has_masks = isinstance(values, list | tuple) and any(map(np.ma.is_masked, values))
        array = np.ma.stack(values) if has_masks else np.asarray(values)  # type: ignore[arg-type]
    except ValueError as error:
        raise SvdimgError("its rows or images differ in size") from error
    is_list_of_integers = isinstance(values, list | tuple) and array.dtype == np.int_
    if is_list_of_integers and array.size and array.min() >= 0 and array.max() <= 255:
        return array.astype(np.uint8)
    return array


def frame_axis_count(shape: tuple[int, ...]) -> int:
    """A last axis of at most 4 after two others holds channels. Any leading axes are frames."""
    has_channels = len(shape) > 2 and shape[-1] <= 4
    return max(len(shape) - (3 if has_channels else 2), 0)


def _unused_value(values: Array, masked: Array) -> int:
    for candidate in type_range(values.dtype):
        if not (values[~masked] == candidate).any():
            return int(candidate)
    raise SvdimgError("the values leave none free to mark the masked ones; pass floats with NaN")


def from_array(values: ArrayLike, axes: str = "") -> Picture:
    """The masked values of a masked array are missing."""
    array = values if isinstance(values, np.ma.MaskedArray) else as_array(values)
    pixels, metadata = as_samples(np.asarray(array)), Metadata()
    if np.ma.is_masked(array):
        masked = np.ma.getmaskarray(array)
        marker = np.nan if pixels.dtype.kind == "f" else _unused_value(pixels, masked)
        pixels = np.where(masked, pixels.dtype.type(marker), pixels)
        metadata = Metadata(no_data=b"" if pixels.dtype.kind == "f" else str(marker).encode())
    return checked(Picture(pixels, metadata, axes))


def checked(picture: Picture) -> Picture:
    """`picture`, if its shape and its values are ones that svdimg can work on."""
    shape, pixels = picture.frame_shape, as_samples(picture.pixels)
    if len(shape) not in (2, 3) or (len(shape) == 3 and not 1 <= shape[2] <= 4):
        expected = "frames have shape (N, H, W[, C])" if picture.axes else "an image is (H, W[, C])"
        raise SvdimgError(f"{expected}, with 1 to 4 channels, not {pixels.shape}")
    check_size(shape[1], shape[0], frames=pixels.size // max(int(np.prod(shape)), 1))
    picture = replace(picture, pixels=pixels[..., 0] if shape[2:] == (1,) else pixels)
    if picture.dtype.kind == "f" and picture.missing is not None:
        # A signalling NaN would set off a warning in every calculation.
        picture = replace(
            picture, pixels=np.where(np.isnan(picture.pixels), np.nan, picture.pixels)
        )
    if picture.dtype.itemsize == 8:  # no narrower type can be out of range
        check_scale(*picture.full_range, picture.dtype)
    return picture


def to_array(picture: Picture) -> Array:
    """Return the pixels as users get them, with bands last if that is where they came from."""
    pixels = _with_no_data_marked(picture)
    return np.moveaxis(pixels, -3, -1) if picture.has_bands_last else pixels


def _with_no_data_marked(picture: Picture) -> Array:
    """Return the pixels, with no-data values as NaN among floats and masked among integers."""
    pixels = np.require(picture.pixels, requirements="W")
    if picture.missing is None or picture.no_data is None:
        return pixels
    marked = np.zeros(np.atleast_3d(picture.strip).shape, bool)
    colour = np.atleast_3d(picture.colour)
    marked[..., : colour.shape[2]] = colour == picture.no_data
    marked = marked.reshape(pixels.shape)
    if pixels.dtype.kind == "f":
        return np.where(marked, pixels.dtype.type(np.nan), pixels)
    return np.ma.masked_array(pixels, marked, fill_value=picture.no_data)
