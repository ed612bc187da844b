"""Hot and dead pixels and salt and pepper go, and stars, beads and print stay."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter, median_filter

import svdimg
from tests.helpers import load, noisy, plain_psnr, save


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_salt_and_pepper_go_far_better_than_by_a_median(camera, rng, share):
    clean = camera[90:186, 180:276]
    draw = rng.random(clean.shape)
    image = np.where(draw < share / 2, 0, np.where(draw > 1 - share / 2, 255, clean)).astype("u1")
    result = svdimg.denoise(image)
    assert result.impulses == pytest.approx(np.count_nonzero(image != clean), rel=0.2)
    assert plain_psnr(clean, result.pixels) > plain_psnr(clean, median_filter(image, 3)) + 3


def test_hot_pixels_of_one_colour_go_and_are_reported(cli, photo, rng):
    clean = photo[190:290, 280:400] // 2
    is_hot = rng.random(clean.shape) < 0.001
    save("hot.png", np.where(is_hot, 255, noisy(clean, 5)).astype("u1"))
    assert (
        f"filled {is_hot.sum()} hot or dead pixels; removed white" in cli("denoise hot.png").stderr
    )
    assert np.abs(load("hot.denoised.png") - clean.astype(int))[is_hot].max() < 25


def test_hot_and_dead_pixels_of_any_value_go_from_among_beads(rng):
    spots = np.zeros((96, 96))
    spots[12::24, 12::24] = rng.uniform(2e3, 2e4, (4, 4))
    truth = 1000 + gaussian_filter(spots, 1.2)
    image = rng.poisson(truth).astype("f4")
    image[[3, 30, 50], [70, 5, 47]] = [1900, 30000, 0]
    image[80, 3] = np.nan
    result = svdimg.denoise(image)
    assert result.impulses == 3
    assert np.isnan(result.pixels[80, 3])
    assert result.pixels[[3, 30, 50], [70, 5, 47]] == pytest.approx(1000, abs=30)
    assert result.pixels[12::24, 12::24] == pytest.approx(truth[12::24, 12::24], rel=0.1)


@pytest.mark.parametrize(("width", "brightest"), [(0.5, 200), (0.7, 60), (0.7, 400)])
def test_stars_stay_even_if_sharp_or_saturated(rng, width, brightest):
    sky = np.zeros((96, 96))
    places = rng.integers(96, size=(2, 40))
    sky[*places] = np.linspace(20, brightest, 40) * 2 * np.pi * width**2
    image = noisy((20 + gaussian_filter(sky, width)).clip(0, 255).astype("u1"), 2)
    assert svdimg.denoise(image).impulses == 0


@pytest.mark.parametrize("is_smooth", [False, True])
@pytest.mark.parametrize("sigma", [3, 8])
def test_the_dots_of_fine_print_stay(is_smooth, sigma):
    page = Image.new("L", (200, 110), 255)
    draw = ImageDraw.Draw(page)
    draw.fontmode = "L" if is_smooth else "1"
    line = "It is 3.14, i.e. in fine print: a; b . . . . . . . 17 ...... jiji"
    for top in range(2, 100, 16):
        draw.text((top % 7, top), line[top % 11 :], 0, ImageFont.load_default(10))
    assert svdimg.denoise(noisy(np.asarray(page), sigma)).impulses == 0


@pytest.mark.parametrize("sigma", [0, 4])
def test_a_colon_that_stands_alone_stays(sigma):
    page = Image.new("L", (160, 60), 240)
    text = "ratio  x  :  y\nend  .  and  .  more\nlast  :  one"
    ImageDraw.Draw(page).multiline_text((4, 4), text, 10, ImageFont.load_default(10))
    assert svdimg.denoise(noisy(np.asarray(page), sigma)).impulses == 0


def test_lone_photons_and_dithers_are_no_impulses(camera, rng):
    scene = camera[90:186, 180:276]
    for rate in (0.02, 1):
        assert svdimg.denoise(30 * rng.poisson(rate * scene / 100).astype("u2")).impulses == 0
    assert svdimg.denoise(np.asarray(Image.fromarray(scene).convert("1"))).impulses == 0
