"""Encodes the factors of an SVD as plain numbers, for numpy or for MATLAB."""

import io

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError

FACTOR_FORMATS = ("npz", "mat")
_MAT_TITLE_BYTES = 116
# SciPy's own title holds the time, so the same factors would give different bytes.
_MAT_TITLE = b"MATLAB 5.0 MAT-file, written by svdimg".ljust(_MAT_TITLE_BYTES)
_MAX_MAT_ARRAY_BYTES = 2**31
_DOUBLE_BYTES = 8


def encode_factor_file(
    left: Array,
    singular_values: Array,
    right: Array,
    shape: tuple[int, ...],
    axes: tuple[int, ...],
    extension: str,
) -> bytes:
    """Return a .npz or .mat file of the SVD `left * singular_values @ right`.

    The file also holds `shape` and `axes`: reshaping the product to the one and transposing it by
    the other gives the picture.
    """
    if extension not in FACTOR_FORMATS:
        raise SvdimgError(f"factors are written as .npz or .mat, not as .{extension}")
    buffer = io.BytesIO()
    if extension == "npz":
        np.savez(buffer, U=left, S=singular_values, Vt=right, shape=shape, axes=axes)
        return buffer.getvalue()

    from scipy.io import savemat

    if _DOUBLE_BYTES * max(left.size, right.size) >= _MAX_MAT_ARRAY_BYTES:
        raise SvdimgError("the factors pass MATLAB's 2 GB; write .npz, or give a lower `rank`")
    variables = {
        "U": left,
        "S": np.diag(singular_values),
        "V": right.T,
        # MATLAB's first axis runs fastest, and it counts from 1.
        "shape": shape[::-1],
        "axes": [len(shape) - axis for axis in axes],
    }
    doubles = {name: np.asarray(value, float) for name, value in variables.items()}
    savemat(buffer, doubles)  # type: ignore[arg-type]
    buffer.seek(0)
    buffer.write(_MAT_TITLE)
    return buffer.getvalue()
