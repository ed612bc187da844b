"""What must hold of any file, in either layout."""

import numpy as np
import pytest

import svdimg
from svdimg.pixels.colour import split_alpha
from tests.helpers import plain_psnr


def peak_of(image):
    return max(int(np.ptp(image)), 1) if image.dtype == np.uint16 else 255


def round_trip(image, **target):
    result = svdimg.compress(image, **target)
    decoded = svdimg.decompress(result.data)
    assert (decoded.shape, decoded.dtype) == (image.shape, image.dtype)
    assert np.array_equal(decoded, result.pixels)
    assert np.array_equal(split_alpha(decoded)[1], split_alpha(image)[1])
    measured = plain_psnr(split_alpha(image)[0], split_alpha(decoded)[0], peak_of(image))
    assert result.psnr == pytest.approx(measured)
    return result
