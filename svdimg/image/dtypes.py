"""The dtypes that a picture may have, their ranges, and the rounding of float results into them."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError

# The SVD squares values, and the squares of magnitudes outside this range are not safe in float64.
SMALLEST_SCALE = 1e-100
LARGEST_SCALE = 1e100
MAX_EXACT_INTEGER = 2**53  # in float64
# Programs round a dtype's extreme to a few digits when they use it as a fill value: -3.4e38.
_FILL_VALUE_SHARE = 0.999
_MAX_FEW_COUNTS = 5  # as a mean
_MAX_LOST_LIGHT = 0.01
_CHANCE_SHIFT = 2  # over the root of the count: seven standard errors of plain rounding


def as_samples(values: Array) -> Array:
    """Return `values` as integers or floats in native byte order. Booleans become 0 and 255.

    Raise SvdimgError for any other dtype, and for one that is wider than 64 bits.
    """
    if values.dtype == bool:
        return values * np.uint8(255)
    if values.dtype.kind not in "uif" or values.itemsize > 8:
        raise SvdimgError(f"an image holds integers or floats of up to 64 bits, not {values.dtype}")
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def check_scale(low: float, high: float, dtype: np.dtype) -> None:
    """Raise SvdimgError if values from `low` to `high` are too large or small for float64 maths."""
    magnitude = max(high, -low)
    limit = LARGEST_SCALE if dtype.kind == "f" else MAX_EXACT_INTEGER
    if magnitude and not SMALLEST_SCALE <= magnitude <= limit:
        raise SvdimgError(
            f"{dtype} values of the size {magnitude:g} are out of range; rescale them"
        )


def is_display_type(dtype: np.dtype) -> bool:
    """Return whether `dtype` is uint8 or uint16, the two that ordinary image files hold."""
    return dtype in (np.uint8, np.uint16)


def precision_for(dtype: np.dtype) -> np.dtype:
    """Return the float dtype to compute in: float32 for uint8 and uint16, otherwise float64.

    Other dtypes may hold small changes on a large offset, which float32 would lose.
    """
    return np.dtype(np.float32 if is_display_type(dtype) else np.float64)


def type_range(dtype: np.dtype) -> tuple[float, float]:
    """Return the lowest and highest value of `dtype`; for 64-bit integers, -2**53 or 0 to 2**53."""
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    limits = np.iinfo(dtype)
    return max(limits.min, -MAX_EXACT_INTEGER), min(limits.max, MAX_EXACT_INTEGER)


def may_have_missing(values: Array) -> bool:
    """Return whether `is_missing_float` could mark any of `values`, which is far quicker to ask."""
    lowest_fill = _FILL_VALUE_SHARE * min(type_range(values.dtype)[1], float(np.finfo("f4").max))
    return not -lowest_fill < float(values.min()) <= float(values.max()) < lowest_fill  # or is NaN


def is_missing_float(values: Array) -> Array:
    """Return a mask of the floats that are NaN, infinite, or a fill value at a dtype's extreme."""
    magnitudes = np.abs(values)
    highest = type_range(values.dtype)[1]
    missing: Array = ~(magnitudes < _FILL_VALUE_SHARE * highest)  # NaN fails the comparison too
    if values.dtype == np.float64:
        # The data may have been converted from float32, fill values and all.
        missing |= magnitudes == np.finfo(np.float32).max
    return missing


def full_value(dtype: np.dtype) -> float:
    """Return the value that means opaque or full white: 1.0 for floats, else the maximum."""
    return 1.0 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def over_whole_type(values: Array, bits: int) -> Array:
    """Scale unsigned `values` that use only `bits` bits up to the full range of their dtype."""
    gain = full_value(values.dtype) / (2**bits - 1)
    return stored_as(values.dtype, values * gain)


def span_of(low: float, high: float, dtype: np.dtype) -> float:
    """Return `high - low`, or a positive stand-in if that is zero, so that it can be a divisor.

    The stand-in is the magnitude of the value for floats, and 1 for integers and for zero.
    """
    if high > low:
        return high - low
    if high and dtype.kind == "f":
        return abs(high)
    return 1


def store(target: Array, values: Array) -> None:
    """Write the floats `values` into `target`, clipped to its dtype and rounded for integers.

    The clipping is done in place, so `values` is changed too.
    """
    np.clip(values, *type_range(target.dtype), out=values)
    if target.dtype.kind == "f":
        target[...] = values
    else:
        np.rint(values, out=target, casting="unsafe")


def stored_as(dtype: np.dtype, values: Array) -> Array:
    """Return `values` as a new array of `dtype`, clipped to it and rounded for integers.

    `values` itself may be clipped in place.
    """
    float_dtype = np.result_type(values, precision_for(dtype))
    target = np.empty(values.shape, dtype)
    store(target, values.astype(float_dtype, copy=False))
    return target


def rounding_loses_light(values: Array) -> bool:
    """Return whether rounding the floats `values` to whole numbers would shift their mean by 1%.

    That happens to the smooth estimate of a few photons a pixel, most of which would become 0.

    A shift does not count if the mean is more than a few counts, or if chance could explain it.
    """
    shift = np.mean(np.rint(values) - values, dtype=np.float64)
    mean = np.mean(np.abs(values), dtype=np.float64)
    is_chance = abs(shift) < _CHANCE_SHIFT / np.sqrt(values.size)
    return bool(mean < _MAX_FEW_COUNTS and not is_chance and abs(shift) > _MAX_LOST_LIGHT * mean)
