"""Estimating noise, without removing it."""

import numpy as np
import pytest

import svdimg
from svdimg.image.float_planes import ValueScale
from svdimg.image.noise.estimate import estimate_noise
from svdimg.image.noise.jpeg import estimate_jpeg_step
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise
from tests.noise_samples import SPOTS, as_jpeg


def noise_of(counts):
    """Return the noise model of `counts`, stored in 16 bits."""
    picture = svdimg.Picture(counts.astype("u2"))
    scale = ValueScale(picture)
    return estimate_noise(picture, scale, scale.to_planes(picture.planes))


@pytest.mark.parametrize("quality", [30, 60, 85])
@pytest.mark.parametrize("corner", [(0, 0), (3, 6)])
def test_a_jpegs_step_is_that_of_its_table_even_after_a_crop(camera, quality, corner):
    pixels, table = as_jpeg(camera, quality)
    cropped = pixels[corner[0] :, corner[1] :].astype("f4")
    expected = np.median([table[index] for index in (1, 8, 9, 2, 16, 10, 17)])
    assert estimate_jpeg_step(cropped, cropped % 255 == 0) == expected
    assert estimate_jpeg_step(camera.astype("f4"), camera % 255 == 0) == 0


@pytest.mark.parametrize("rate", [0.05, 1, 7, 300])
def test_the_inverse_is_unbiased(rng, rate):
    model = PoissonGaussianNoise(gain=2, dark=10)
    mean = model.stabilise(10 + 2 * rng.poisson(rate, 400_000)).mean()
    assert (model.unbiased_inverse(mean) - 10) / 2 == pytest.approx(rate, rel=0.02)


@pytest.mark.parametrize("seed", range(12))
def test_sparse_counts_are_known_for_photons_whatever_their_draw(seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(rng.choice([1, 3]) * SPOTS - rng.choice([0, 0.05]))
    assert noise_of(counts).gain == pytest.approx(1, rel=0.2)


@pytest.mark.parametrize("seed", range(5))
def test_an_offset_under_bright_spots_is_not_taken_for_light(seed):
    counts = np.random.default_rng(seed).poisson(25 * np.tile(SPOTS, (2, 2)))
    assert noise_of(100 + 3 * counts).dark == pytest.approx(100, abs=4)
