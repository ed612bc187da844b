"""Denoising of white noise."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import gaussian_filter

import svdimg
from svdimg.restore import block_matching
from svdimg.restore.shrinkage import shrink_singular_values
from tests.helpers import load, noisy, plain_psnr, random_image, save


@pytest.fixture
def gray(camera):
    return camera[90:218, 180:308]


@pytest.mark.parametrize("sigma", [5, 25, 50])
def test_the_noise_level_is_estimated(camera, sigma, rng):
    result = svdimg.denoise(camera[:200, 150:400] + rng.normal(0, sigma, (200, 250)))
    assert (result.kind, result.noise) == ("white", pytest.approx(sigma, rel=0.06))


def test_a_flat_border_and_clipped_highlights_do_not_hide_the_noise(gray):
    image = np.pad(noisy((gray * 1.3).clip(0, 255).astype(np.uint8), 15), 30, constant_values=128)
    assert svdimg.denoise(image).noise == pytest.approx(15, rel=0.1)


@pytest.mark.parametrize("kind", ["gray", "colour", "deep"])
def test_it_is_far_better_than_the_best_blur(kind, gray, photo):
    deep = gray.astype(np.uint16) * 8 + 5000
    clean, sigma = {
        "gray": (gray, 25),
        "colour": (photo[190:290, 280:400], 25),
        "deep": (deep, 200),
    }[kind]
    image = noisy(clean, sigma)
    result = svdimg.denoise(image)
    blurs = [gaussian_filter(image.astype(float), s, axes=(0, 1)) for s in (0.6, 0.8, 1, 1.4)]
    assert (result.pixels.shape, result.pixels.dtype) == (clean.shape, clean.dtype)
    assert plain_psnr(clean, result.pixels) > max(plain_psnr(clean, blur) for blur in blurs) + 2.5


def test_high_effort_is_better_and_floats_keep_their_scale(gray, rng):
    clean = gray[:64, :64] / 255
    image = clean + rng.normal(0, 0.1, clean.shape)
    normal, high = (
        plain_psnr(clean, svdimg.denoise(image, effort=e).pixels, 1) for e in ("normal", "high")
    )
    assert high > normal > 28


def test_a_clean_image_is_practically_unchanged(gray, photo):
    for clean in (gray, photo[:100, :100], np.full((30, 30), 9, np.uint8)):
        assert plain_psnr(clean, svdimg.denoise(clean).pixels) > 43


def test_black_stays_black_although_its_noise_was_clipped():
    image = noisy(np.kron([[0, 128]], np.ones((60, 60))).astype(np.uint8), 25)
    assert svdimg.denoise(image, noise=25).pixels[:, :50].mean() < 3 < image[:, :50].mean()


def test_tiles_leave_no_trace(gray, monkeypatch):
    image = noisy(gray[:70], 20)
    usual = svdimg.denoise(image, noise=20).pixels
    monkeypatch.setattr(block_matching, "_TILE_SIDE", 100)
    assert plain_psnr(usual, svdimg.denoise(image, noise=20).pixels) > 50


@pytest.mark.parametrize("seed", range(12))
def test_any_image_keeps_its_shape_and_alpha(seed):
    image = random_image(np.random.default_rng(seed), longest=[4, 40][seed % 2])
    result = svdimg.denoise(image, noise=[None, 1, 30][seed % 3]).pixels
    assert (result.shape, result.dtype) == (image.shape, image.dtype)
    if image.shape[2:] in ((2,), (4,)):
        assert np.array_equal(result[..., -1], image[..., -1])


@pytest.mark.parametrize("shape", [(40, 64), (60, 25)])
def test_the_gains_are_those_of_lapacks_svd(shape, rng):
    group = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) + rng.normal(size=shape)
    u, s, vt = np.linalg.svd(group - group.mean(axis=0), full_matrices=False)
    given = group.astype(np.float32)[None, :, None]
    values = s**3 / (s**2 + max(shape))
    ours = shrink_singular_values(given, 1)[0, :, 0]
    assert np.allclose(ours, u * values @ vt + group.mean(axis=0), atol=2e-3)


def test_the_command(cli, gray):
    save("grainy.png", noisy(gray, 20))
    record = cli("denoise grainy.png --json").record
    assert record == {
        "input": "grainy.png",
        "output": "grainy.denoised.png",
        "noise": pytest.approx(20, abs=2),
        "kind": "white",
        "gain": None,
        "dark": None,
        "impulses": 0,
        "notices": [],
    }
    assert plain_psnr(gray, load("grainy.denoised.png")) > 29


@pytest.mark.parametrize("paper", [255, 230])
def test_clean_text_is_not_taken_for_noise(paper):
    page = Image.new("L", (300, 120), paper)
    draw = ImageDraw.Draw(page)
    for top in range(0, 120, 19):
        draw.text(
            (2, top), "Singular values and their vectors, once more", 0, ImageFont.load_default(16)
        )
    assert np.array_equal(svdimg.denoise(np.asarray(page)).pixels, page)


@pytest.mark.parametrize("scale", [1e-20, 1e10])
def test_floats_on_any_scale(gray, rng, scale):
    image = gray[:50, :50] + rng.normal(0, 20, (50, 50))
    assert (
        plain_psnr(svdimg.denoise(image * scale).pixels / scale, svdimg.denoise(image).pixels) > 50
    )
    with pytest.raises(svdimg.SvdimgError, match="noise"):
        svdimg.denoise(image, noise=1e200)
