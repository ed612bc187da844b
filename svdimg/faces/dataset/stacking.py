"""Brings faces of several number types, or of several channels, into one gray stack."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.faces.detect.photo import gray_pixels
from svdimg.faces.scale import IntensityScale
from svdimg.image.bare_arrays import as_array
from svdimg.image.dtypes import full_value, is_display_type, stored_as
from svdimg.image.picture import Picture
from svdimg.inputs import picture_in_memory

_MAX_CHANNELS = 4


def is_stack(shape: tuple[int, ...], face_size: tuple[int, ...] = ()) -> bool:
    """Say whether an array of `shape` holds several pictures, and not the channels of one.

    Three axes are (N, H, W) if the last is too long for channels, or if they fit `face_size`, which
    is (width, height).
    """
    if len(shape) == 3:
        return shape[2] > _MAX_CHANNELS or shape[1:] == face_size[::-1]
    return len(shape) > 3


def common_type(dtypes: Sequence[np.dtype], names: Sequence[str]) -> np.dtype:
    """Return the type in which to keep faces of `dtypes`; an error names one of `names`.

    A mix of 8 and 16 bits takes the commoner, and other mixes a type that holds them all.
    """
    counts = Counter(dtypes)
    commonest = max(counts, key=lambda dtype: (counts[dtype], dtype.itemsize))
    if all(is_display_type(dtype) for dtype in counts):
        return commonest
    # 8 bits run from 0 to 255, and there is no telling what that is in floats or wider integers.
    if len(counts) > 1 and np.dtype(np.uint8) in counts:
        odd = next(index for index, dtype in enumerate(dtypes) if dtype != commonest)
        cause = f"it holds {dtypes[odd]} and most faces {commonest}, so their units may differ"
        raise SvdimgError(f"{cause}; save all in one type", names[odd])
    return np.result_type(*counts)


def to_bit_depth(face: Array, dtype: np.dtype) -> Array:
    """Rescale `face` to `dtype` if that is 8 or 16 bits; other types need no rescaling."""
    if face.dtype == dtype or not is_display_type(dtype):
        return face
    return stored_as(dtype, IntensityScale(dtype, 0, full_value(dtype)).convert(face))


def stack_faces(faces: Sequence[Array]) -> Array:
    """Stack gray faces (H, W) of one size in their common type, as a folder of them would be."""
    names = [f"face {index + 1}" for index in range(len(faces))]
    dtype = common_type([face.dtype for face in faces], names)
    return np.stack([to_bit_depth(face, dtype) for face in faces])


def to_gray_stack(faces: Any) -> Array:
    """Return an array (N, H, W[, C]), or a list of arrays that are alike, as gray (N, H, W)."""
    array = as_array(faces)
    if array.ndim not in (3, 4) or not len(array):
        raise SvdimgError(f"expected at least two faces, (N, H, W), not {array.shape}")
    # A masked array keeps its mask of missing pixels. "I" marks the first axis as one of images.
    stack = picture_in_memory(faces if np.ma.is_masked(faces) else array, axes="I")
    if stack.channels == 1 and stack.missing is None:
        return stack.pixels
    return np.stack([gray_pixels(Picture(pixels, stack.metadata)) for pixels in stack.pixels])
