"""Noise as cameras and microscopes make it."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy.ndimage import gaussian_filter

import svdimg
from svdimg.restore.denoise import pipeline as denoise
from svdimg.restore.denoise.jpeg import jpeg_step
from svdimg.restore.denoise.measuring import measured
from svdimg.restore.denoise.photons import Photons
from svdimg.restore.planes import Units
from tests.helpers import files_in, load, noisy, plain_psnr, save


def gain(truth, before, after):
    return plain_psnr(truth, after) - plain_psnr(truth, before)


def as_jpeg(pixels, quality):
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return load(buffer), Image.open(buffer).quantization[0]


@pytest.fixture(scope="module")
def scene(photo):
    return np.asarray(Image.fromarray(photo[20:140, 200:360]).resize((256, 192), Image.LANCZOS))


@pytest.fixture(scope="module")
def spots():
    (y, x), places = np.indices((128, 128)), np.random.default_rng(0).uniform(0, 128, (10, 2))
    return 0.05 + 12 * sum(np.exp(-((y - a) ** 2 + (x - b) ** 2) / 18) for a, b in places)


@pytest.mark.parametrize("kind", ["jpeg", "png", "gray", "floats"])
def test_blotches_are_found_and_removed(scene, rng, kind):
    grain = gaussian_filter(rng.normal(0, 16, scene.shape[:2]), 0.8)[..., None]
    colour = gaussian_filter(rng.normal(0, 22, scene.shape), (1.6, 1.6, 0))
    clean = scene * 0.8 + 25
    image = np.rint(clean + grain + colour).clip(0, 255).astype("u1")
    image = as_jpeg(image, 85)[0] if kind == "jpeg" else image
    clean, image = (clean[..., 1], image[..., 1]) if kind == "gray" else (clean, image)
    unit = 1e-4 if kind == "floats" else 1
    result = svdimg.denoise(image * unit)
    assert result.kind == "correlated"
    assert result.noise / unit == pytest.approx(np.std(image - clean), rel=0.35)
    assert gain(clean, image, result.pixels / unit) > 3


@pytest.mark.parametrize("quality", [30, 60, 85])
@pytest.mark.parametrize("corner", [(0, 0), (3, 6)])
def test_a_jpegs_step_is_that_of_its_table_even_after_a_crop(camera, quality, corner):
    pixels, table = as_jpeg(camera, quality)
    cropped = pixels[corner[0] :, corner[1] :].astype("f4")
    expected = np.median([table[index] for index in (1, 8, 9, 2, 16, 10, 17)])
    assert jpeg_step(cropped, cropped % 255 == 0) == expected
    assert jpeg_step(camera.astype("f4"), camera % 255 == 0) == 0


def test_texture_is_not_noise(camera, photo):
    for textured in (camera[300:, 150:], photo[250:, 400:]):
        assert plain_psnr(textured, svdimg.denoise(textured).pixels) > 38


def test_white_noise_on_texture_is_white(photo, rng):
    result = svdimg.denoise(photo[250:, :150] + rng.normal(0, 6, (150, 150, 3)))
    assert (result.kind, result.noise) == ("white", pytest.approx(6, rel=0.2))


@pytest.mark.parametrize(("gain_", "offset", "read"), [(1, 0, 0), (0.004, 0, 0), (2.5, 100, 3)])
def test_photons_keep_their_light(scene, rng, gain_, offset, read):
    rates = 0.2 + (30 if read else 10) * (scene.mean(axis=2) / 255) ** 2
    image = rng.poisson(rates) * gain_ + offset + rng.normal(0, read, rates.shape)
    result = svdimg.denoise(image if gain_ < 1 else np.rint(image).astype("u2"))
    assert (result.kind, result.gain) == ("photon", pytest.approx(gain_, rel=0.1))
    assert result.dark == pytest.approx(offset - read**2 / gain_, abs=gain_)
    assert gain(rates * gain_ + offset, image, result.pixels) > 10
    assert (result.pixels.mean() - offset) / gain_ == pytest.approx(rates.mean(), rel=0.025)


@pytest.mark.parametrize("rate", [0.05, 1, 7, 300])
def test_the_inverse_is_unbiased(rng, rate):
    law = Photons(gain=2, dark=10)
    mean = law.stabilised(10 + 2 * rng.poisson(rate, 400_000)).mean()
    assert (law.restored(mean) - 10) / 2 == pytest.approx(rate, rel=0.02)


def test_a_few_counts_are_written_as_floats_unless_the_type_is_given(cli, spots, rng):
    tifffile.imwrite("few.tif", counts := rng.poisson(spots).astype("u2"))
    assert cli("denoise few.tif --json").record["output"] == "few.denoised.tif"
    result = tifffile.imread("few.denoised.tif")
    assert gain(spots, counts, result) > 8
    assert result.mean() == pytest.approx(spots.mean(), rel=0.05)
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


def test_a_large_picture_gets_nearly_as_clean_in_fewer_passes(scene, monkeypatch):
    image = noisy(scene, 20)
    full = plain_psnr(scene, svdimg.denoise(image).pixels)
    monkeypatch.setattr(denoise, "MANY_PIXELS", 0)
    assert full - 0.6 < plain_psnr(scene, svdimg.denoise(image).pixels) != full


def test_a_given_level_is_white_whatever_the_noise(cli, spots, rng):
    save("few.png", rng.poisson(spots).astype("u1"))
    record = cli("denoise few.png --noise 2 --json").record
    assert (record["kind"], record["noise"]) == ("white", 2)


def test_a_blank_border_around_counts_with_an_offset_stays_blank(scene, rng):
    counts = 200 + 2 * rng.poisson(1 + 40 * (scene.mean(axis=2) / 255) ** 2)
    result = svdimg.denoise(np.pad(counts, 20).astype("u2"))
    assert result.kind == "photon"
    assert not result.pixels[:20].any()


@pytest.mark.parametrize("gain_", [25, 100])
def test_bright_spots_are_photons_too(spots, rng, gain_):
    counts = rng.poisson(rates := gain_ * spots).astype("u2")
    result = svdimg.denoise(counts)
    assert (result.kind, result.gain) == ("photon", pytest.approx(1, rel=0.15))
    assert gain(rates, counts, result.pixels) > 7


def test_jpegs_own_faults_are_removed(scene):
    saved = as_jpeg(scene, 50)[0]
    assert gain(scene, saved, svdimg.denoise(saved).pixels) > 1


@pytest.mark.parametrize("seed", range(12))
def test_sparse_counts_are_known_for_photons_whatever_their_draw(spots, seed):
    rng = np.random.default_rng(seed)
    picture = svdimg.Picture(
        rng.poisson(rng.choice([1, 3]) * spots - rng.choice([0, 0.05])).astype("u2")
    )
    units = Units(picture)
    assert measured(picture, units, units.to_planes(picture.planes)).gain == pytest.approx(
        1, rel=0.2
    )


@pytest.mark.parametrize("seed", range(5))
def test_an_offset_under_bright_spots_is_not_taken_for_light(spots, seed):
    picture = svdimg.Picture(
        (100 + 3 * np.random.default_rng(seed).poisson(25 * np.tile(spots, (2, 2)))).astype("u2")
    )
    units = Units(picture)
    assert measured(picture, units, units.to_planes(picture.planes)).dark == pytest.approx(
        100, abs=4
    )
