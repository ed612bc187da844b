import numpy as np
import pytest
from PIL import Image

import svdimg
from svdimg.image.display import over_white, to_gray
from svdimg.image.picture import Picture
from tests.helpers import plain_psnr


def test_gray_is_pillows(rng):
    image = rng.integers(0, 256, (300, 400, 3), np.uint8)
    assert np.array_equal(to_gray(Picture(image)).pixels, Image.fromarray(image).convert("L"))


def test_over_white_is_pillows(rng):
    image = rng.integers(0, 256, (50, 60, 4), np.uint8)
    expected = Image.alpha_composite(Image.new("RGBA", (60, 50), "white"), Image.fromarray(image))
    assert np.abs(over_white(Picture(image)).pixels - np.asarray(expected, int)[..., :3]).max() <= 1


def test_psnr_ignores_alpha_and_uses_the_range_of_16_bits(rng):
    first, second = rng.integers(1, 256, (2, 300, 400, 4), np.uint8)
    assert svdimg.psnr(first, second) == pytest.approx(plain_psnr(first[..., :3], second[..., :3]))
    first, second = rng.integers(9000, 9101, (2, 90, 90), np.uint16)
    assert svdimg.psnr(first, second) == pytest.approx(plain_psnr(first, second, peak=100))
