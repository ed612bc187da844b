"""What must hold of any file, in either layout."""

import numpy as np
import pytest

import svdimg
from svdimg.image.colour import split_alpha
from tests.helpers import true_psnr


def round_trip(image, **target):
    """Compress `image` to `target`, check what its file decodes to, and return the result."""
    layout = "patch" if target.keys() <= {"quality", "psnr", "max_size", "effort"} else "whole"
    result = svdimg.compress(image, layout=layout, **target)
    decoded = svdimg.decompress(result.data)
    assert (decoded.shape, decoded.dtype) == (image.shape, image.dtype)
    assert np.array_equal(decoded, result.pixels, equal_nan=True)
    assert np.array_equal(split_alpha(decoded)[1], split_alpha(image)[1])
    assert np.array_equal(np.isfinite(decoded), np.isfinite(image))
    assert result.psnr == pytest.approx(true_psnr(image, decoded))
    return result
