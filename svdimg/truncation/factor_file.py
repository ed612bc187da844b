"""An image's factors as plain numbers, for numpy or for MATLAB."""

import io

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError

FACTOR_FORMATS = ("npz", "mat")
# In place of SciPy's, which holds the time.
_MAT_TITLE = b"MATLAB 5.0 MAT-file, written by svdimg".ljust(116)
_LARGEST_MAT_ARRAY = 2**31


def encode_factors(
    left: Array,
    values: Array,
    right: Array,
    shape: tuple[int, ...],
    axes: tuple[int, ...],
    extension: str,
) -> bytes:
    """The product, reshaped to `shape` and transposed to `axes`, is the picture."""
    buffer = io.BytesIO()
    if extension == "npz":
        np.savez(buffer, U=left, S=values, Vt=right, shape=shape, axes=axes)
        return buffer.getvalue()

    from scipy.io import savemat

    if 8 * max(left.size, right.size) >= _LARGEST_MAT_ARRAY:
        raise SvdimgError("the factors pass MATLAB's 2 GB; write .npz, or give a lower `rank`")
    # MATLAB counts from 1, and its first axis runs fastest.
    layout = {"shape": shape[::-1], "axes": [len(shape) - axis for axis in axes]}
    arrays = {"U": left, "S": np.diag(values), "V": right.T, **layout}
    doubles = {name: np.asarray(array, float) for name, array in arrays.items()}
    savemat(buffer, doubles)  # type: ignore[arg-type]
    buffer.seek(0)
    buffer.write(_MAT_TITLE)
    return buffer.getvalue()
