"""Noise as cameras and microscopes make it."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

import svdimg
from svdimg.restore.denoise import multiscale
from tests.helpers import files_in, load, noisy, plain_psnr, save
from tests.noise_samples import SPOTS, as_jpeg


def psnr_gain(truth, before, after):
    return plain_psnr(truth, after) - plain_psnr(truth, before)


@pytest.fixture(scope="module")
def scene(photo):
    return np.asarray(Image.fromarray(photo[20:140, 200:360]).resize((256, 192), Image.LANCZOS))


@pytest.mark.parametrize("kind", ["jpeg", "png", "gray", "floats"])
def test_correlated_noise_is_found_and_removed(scene, rng, kind):
    grain = gaussian_filter(rng.normal(0, 16, scene.shape[:2]), 0.8)[..., None]
    colour = gaussian_filter(rng.normal(0, 22, scene.shape), (1.6, 1.6, 0))
    clean = scene * 0.8 + 25
    image = np.rint(clean + grain + colour).clip(0, 255).astype("u1")
    image = as_jpeg(image, 85)[0] if kind == "jpeg" else image
    if kind == "gray":
        clean = clean[..., 1]
        image = image[..., 1]
    unit = 1e-4 if kind == "floats" else 1
    result = svdimg.denoise(image * unit)
    assert result.kind == "correlated"
    assert result.noise / unit == pytest.approx(np.std(image - clean), rel=0.35)
    assert psnr_gain(clean, image, result.pixels / unit) > 3


def test_texture_is_not_noise(camera, photo):
    for textured in (camera[300:, 150:], photo[250:, 400:]):
        assert plain_psnr(textured, svdimg.denoise(textured).pixels) > 38


def test_white_noise_on_texture_is_white(photo, rng):
    result = svdimg.denoise(photo[250:, :150] + rng.normal(0, 6, (150, 150, 3)))
    assert (result.kind, result.noise) == ("white", pytest.approx(6, rel=0.2))


@pytest.mark.parametrize(("gain", "offset", "read"), [(1, 0, 0), (0.004, 0, 0), (2.5, 100, 3)])
def test_photons_keep_their_light(scene, rng, gain, offset, read):
    rates = 0.2 + (30 if read else 10) * (scene.mean(axis=2) / 255) ** 2
    image = rng.poisson(rates) * gain + offset + rng.normal(0, read, rates.shape)
    result = svdimg.denoise(image if gain < 1 else np.rint(image).astype("u2"))
    assert (result.kind, result.gain) == ("photon", pytest.approx(gain, rel=0.1))
    assert result.dark == pytest.approx(offset - read**2 / gain, abs=gain)
    assert psnr_gain(rates * gain + offset, image, result.pixels) > 10
    assert (result.pixels.mean() - offset) / gain == pytest.approx(rates.mean(), rel=0.025)


def test_a_few_counts_are_written_as_floats_unless_the_type_is_given(cli, rng):
    counts = rng.poisson(SPOTS).astype("u2")
    tifffile.imwrite("few.tif", counts)
    assert cli("denoise few.tif --json").record["output"] == "few.denoised.tif"
    result = tifffile.imread("few.denoised.tif")
    assert psnr_gain(SPOTS, counts, result) > 8
    assert result.mean() == pytest.approx(SPOTS.mean(), rel=0.05)
    assert "already there" in cli("denoise few.tif --skip-existing").stderr
    assert "already exists" in cli("denoise few.tif", status=1).stderr
    assert "rounded" in cli("denoise few.tif -o whole.png").stderr
    assert np.array_equal(load("whole.png"), np.rint(result))
    assert "few.denoised.png" not in files_in(".")


def test_clipped_white_noise_and_bright_text_are_not_photons(camera):
    dark = noisy((camera[100:260, 100:300] // 3), 20)
    assert svdimg.denoise(dark).kind == "white"
    assert (
        svdimg.denoise(np.kron(camera[::8, ::8] > 150, np.ones((2, 2), "u1")) * 200).kind
        != "photon"
    )


@pytest.mark.slow
def test_a_large_picture_gets_nearly_as_clean_in_fewer_iterations(scene, monkeypatch):
    image = noisy(scene, 20)
    full = plain_psnr(scene, svdimg.denoise(image).pixels)
    monkeypatch.setattr(multiscale, "MAX_PIXELS_FOR_FULL", 0)
    assert full - 0.6 < plain_psnr(scene, svdimg.denoise(image).pixels) != full


def test_a_given_level_is_white_whatever_the_noise(cli, rng):
    save("few.png", rng.poisson(SPOTS).astype("u1"))
    record = cli("denoise few.png --noise 2 --json").record
    assert (record["kind"], record["noise"]) == ("white", 2)


def test_a_blank_border_around_counts_with_an_offset_stays_blank(scene, rng):
    counts = 200 + 2 * rng.poisson(1 + 40 * (scene.mean(axis=2) / 255) ** 2)
    result = svdimg.denoise(np.pad(counts, 20).astype("u2"))
    assert result.kind == "photon"
    assert not result.pixels[:20].any()


@pytest.mark.parametrize("gain", [25, 100])
def test_bright_spots_are_photons_too(rng, gain):
    rates = gain * SPOTS
    counts = rng.poisson(rates).astype("u2")
    result = svdimg.denoise(counts)
    assert (result.kind, result.gain) == ("photon", pytest.approx(1, rel=0.15))
    assert psnr_gain(rates, counts, result.pixels) > 7


def test_jpegs_own_faults_are_removed(scene):
    saved = as_jpeg(scene, 50)[0]
    assert psnr_gain(scene, saved, svdimg.denoise(saved).pixels) > 1


def test_counts_that_become_a_tiff_leave_the_output_of_a_namesake_alone(cli, rng):
    save("few.png", rng.poisson(SPOTS).astype("u2"))
    tifffile.imwrite("few.tif", np.ones((8, 8), "f4"))
    cli("denoise few.tif few.png --force")
    assert np.array_equal(tifffile.imread("few.denoised.tif"), np.ones((8, 8)))
    assert tifffile.imread("few.png.denoised.tif").shape == SPOTS.shape
    Path("few.png.denoised.tif").unlink()
    cli("denoise few.tif few.png --skip-existing")
    assert "few.png.denoised.tif" in files_in(".")


def test_the_library_rounds_a_few_counts_for_a_png_as_the_command_does(here, rng):
    result = svdimg.denoise(rng.poisson(SPOTS).astype("u2"))
    with pytest.warns(UserWarning, match="rounded to whole numbers"):
        svdimg.write_image("whole.png", result)
    assert np.array_equal(load("whole.png"), np.rint(result.pixels))
