"""At the default quality, gray stays gray, and small things that stand alone are kept."""

import io

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage.color import rgb2lab

import svdimg
from tests.codec.looks import temple


def as_jpeg(image):
    """Return the bytes and the pixels of `image` as a JPEG at 85."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "JPEG", quality=85)
    return file.tell(), np.asarray(Image.open(file))


def in_8_bits(values):
    """Return `values` rounded to uint8."""
    return np.rint(values).clip(0, 255).astype(np.uint8)


def night(rng):
    """Return a noisy sky of 20 with 100 stars over a dark photo, and the stars' places."""
    places = rng.permutation(np.mgrid[8:184:8, 8:200:8].reshape(2, -1).T)[:100]
    places = tuple((places + rng.integers(0, 4, places.shape)).T)
    sky = np.zeros((192, temple().shape[1], 1))
    sky[places] = np.linspace(8, 60, 100)[:, None] * 2 * np.pi * 0.7**2
    scene = np.vstack([20 + gaussian_filter(sky, 0.7).repeat(3, axis=2), 0.4 * temple()[-48:]])
    return in_8_bits(scene + rng.normal(0, 1.5, scene.shape)), places


@pytest.mark.parametrize("tint", [(1, 0.15, 0.1), (0.1, 0.3, 1), (1, 0.8, 0.2)])
def test_gray_stays_gray_beside_a_strong_colour(tint):
    gray = temple().mean(axis=2, keepdims=True)
    image = in_8_bits(np.hstack([gray * (1, 1, 1), gray * tint]))
    decoded = svdimg.compress(image).pixels[:, : gray.shape[1]]
    assert np.linalg.norm(rgb2lab(decoded)[..., 1:], axis=2).mean() < 0.4


@pytest.mark.parametrize("effort", ["normal", "high"])
def test_stars_stay_lit_and_white_in_fewer_bytes_than_jpeg(effort, rng):
    image, places = night(rng)
    result = svdimg.compress(image, effort=effort)
    stars = result.pixels[places].astype(float)
    assert np.sum(stars.mean(axis=1) - 20 < (image[places].mean(axis=1) - 20) / 2) <= 16
    assert np.ptp(stars.mean(axis=0)) < 3
    assert len(result.data) < as_jpeg(image)[0]


@pytest.mark.parametrize(
    ("ground", "ink", "noise"),
    [((140, 175, 220), (-12, -12, -12), 1), ((242, 239, 233), (-30, -13, 0), 0)],
    ids=["wires", "streams on a map"],
)
def test_faint_lines_are_kept_as_jpeg_keeps_them(ground, ink, noise, rng):
    rows, columns = np.mgrid[:160, :160]
    cover = np.zeros((160, 160))
    for start, slope in ((10, 0.05), (40, 0.3), (150, -0.4)):
        cover += (1 - np.abs(rows - start - slope * columns)).clip(0)
    image = in_8_bits(ground + cover[..., None] * ink + rng.normal(0, noise, (160, 160, 3)))

    def contrast(pixels):
        """Return the mean contrast of the lines, along the colour of the ink."""
        return np.mean((pixels[cover > 0.6] - np.array(ground)) @ ink)

    ours = svdimg.compress(image, layout="patch").pixels
    assert 0.9 * contrast(as_jpeg(image)[1]) < contrast(ours) < 1.2 * contrast(image)


def test_patches_of_grain_are_not_taken_for_small_things(rng):
    strengths = rng.choice([0.5, 2], (24, 24), p=[0.8, 0.2]).repeat(8, axis=0).repeat(8, axis=1)
    image = in_8_bits(120 + strengths * rng.normal(size=strengths.shape))
    assert len(svdimg.compress(image, layout="patch").data) < 400
