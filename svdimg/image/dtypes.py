"""The number types that a picture's values may have, and storing results in them."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError

# Beyond these, squares leave float64, and whole numbers are no longer exact in it.
SMALLEST_SCALE, LARGEST_SCALE = 1e-100, 1e100
LARGEST_WHOLE = 2**53
# Writers round a type's extreme to a few digits, as in -3.4e38.
_NEARLY_EXTREME = 0.999


def as_samples(values: Array) -> Array:
    """`values` as integers or floats of up to 64 bits, in this machine's byte order."""
    if values.dtype == bool:
        return values * np.uint8(255)
    if values.dtype.kind not in "uif" or values.itemsize > 8:
        raise SvdimgError(f"an image holds integers or floats of up to 64 bits, not {values.dtype}")
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def check_scale(low: float, high: float, dtype: np.dtype) -> None:
    largest = max(high, -low)
    most = LARGEST_SCALE if dtype.kind == "f" else LARGEST_WHOLE
    if largest and not SMALLEST_SCALE <= largest <= most:
        raise SvdimgError(f"{dtype} values of the size {largest:g} are out of range; rescale them")


def is_display_type(dtype: np.dtype) -> bool:
    """Whether it is one of the two types that ordinary image files hold."""
    return dtype in (np.uint8, np.uint16)


def precision_for(dtype: np.dtype) -> np.dtype:
    """The floats to compute in. Other types may hold small changes on a large offset."""
    return np.dtype(np.float32 if is_display_type(dtype) else np.float64)


def type_range(dtype: np.dtype) -> tuple[float, float]:
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return max(np.iinfo(dtype).min, -LARGEST_WHOLE), min(np.iinfo(dtype).max, LARGEST_WHOLE)


def is_missing_float(values: Array) -> Array:
    """Return where floats are NaN, infinite, or a type's extreme, which is a usual fill value."""
    sizes = np.abs(values)
    missing: Array = ~(sizes < _NEARLY_EXTREME * type_range(values.dtype)[1])
    if values.dtype == np.float64:  # which may have been converted, fill values and all
        missing |= sizes == np.finfo(np.float32).max
    return missing


def full_value(dtype: np.dtype) -> float:
    """Opaque in an alpha channel, and white where a picture spans its type."""
    return 1.0 if dtype.kind == "f" else int(np.iinfo(dtype).max)


def over_whole_type(values: Array, bits: int) -> Array:
    """Unsigned `values` of fewer `bits` than their type, scaled so that full stays full."""
    return stored_as(values.dtype, values * (full_value(values.dtype) / (2**bits - 1)))


def span_of(low: float, high: float, dtype: np.dtype) -> float:
    """`high - low`, or for a flat picture something of its size that is not zero."""
    if high > low:
        return high - low
    return abs(high) if high and dtype.kind == "f" else 1


def store(target: Array, values: Array) -> None:
    """Put float `values` into `target`, clipped to its type and rounded. Overwrites `values`."""
    np.clip(values, *type_range(target.dtype), out=values)
    if target.dtype.kind == "f":
        target[...] = values
    else:
        np.rint(values, out=target, casting="unsafe")


def stored_as(dtype: np.dtype, values: Array) -> Array:
    """`store` into a new array."""
    target = np.empty(values.shape, dtype)
    store(target, values.astype(np.result_type(values, precision_for(dtype)), copy=False))
    return target
