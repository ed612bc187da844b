"""The patch layout meets its targets, and beats JPEG and AVIF where it says that it does."""

import io
import re

import numpy as np
import pytest
import scipy.fft
from PIL import Image
from sklearn.datasets import load_sample_image
from ssimulacra2.ssimulacra2 import compute_ssimulacra2, linear_rgb_to_xyb, srgb_to_linear

import svdimg
from svdimg.codec.cosine import dct, inverse_dct
from svdimg.codec.patch import decoder, encoder
from svdimg.codec.patch.xyb import from_xyb, to_xyb
from tests.codec.round_trip import round_trip
from tests.helpers import noisy, plain_psnr, random_image


@pytest.mark.parametrize("psnr", [24, 33.3, 42, 56])
def test_a_psnr_is_met_within_its_window(psnr, photo, camera):
    thermal = noisy(camera.astype(np.uint16) * 4 + 20000, 2)
    for image in (photo, camera, thermal):
        assert psnr <= round_trip(image, psnr=psnr).psnr <= psnr + 0.15


@pytest.mark.parametrize("size", [1500, 20_000, 120_000])
def test_a_size_is_met_within_its_window(size, photo, camera):
    for image in (photo, camera):
        assert 0.97 * size <= len(round_trip(image, max_size=size).data) <= size


def test_a_size_that_cannot_be_met_names_the_nearest_that_can(photo):
    with pytest.raises(svdimg.SvdimgError, match="does not fit") as refusal:
        svdimg.compress(photo, max_size=20)
    least = int(re.search(r"max_size=(\d+)", str(refusal.value))[1])
    assert len(svdimg.compress(photo, max_size=least).data) <= least


def test_very_high_targets_end_lossless(photo):
    assert round_trip(photo[:90, :90], psnr=150).psnr == np.inf
    assert svdimg.compress(photo[:90, :90], max_size=10**7).psnr == np.inf


@pytest.mark.parametrize("seed", range(45))
def test_any_image_meets_any_target(seed):
    rng = np.random.default_rng(seed)
    image = random_image(rng, longest=90)
    if seed % 3 == 0:
        assert round_trip(image, quality=int(rng.integers(75, 101))).psnr > 23
    elif seed % 3 == 1:
        psnr = rng.uniform(15, 75)
        assert round_trip(image, psnr=psnr).psnr >= psnr
    else:
        size = int(rng.integers(250, 3000)) + image[..., -1].size * (image.shape[-1] in (2, 4))
        assert len(round_trip(image, max_size=size).data) <= size


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1, 3), (33, 47, 4), (70, 130, 3)])
@pytest.mark.parametrize("value", [0, 77, 255])
def test_flat_images_stay_flat_and_small(shape, value):
    result = round_trip(np.full(shape, value, np.uint8))
    assert np.abs(result.pixels.astype(int) - value).max() <= 1
    assert len(result.data) < 400


def test_quality_orders_size_and_psnr(photo):
    results = [svdimg.compress(photo[:200, :200], quality=q) for q in (1, 30, 75, 90, 100)]
    assert np.all(np.diff([(len(r.data), r.psnr) for r in results], axis=0) > 0)


def test_it_takes_well_under_the_bytes_of_jpeg():
    # scikit-learn's photo, which none of the tables was fitted on.
    image = np.asarray(Image.fromarray(load_sample_image("china.jpg")).reduce(2))
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "JPEG", quality=75, optimize=True)
    result = svdimg.compress(image, psnr=plain_psnr(image, Image.open(buffer)))
    assert len(result.data) < 0.6 * len(buffer.getvalue())


@pytest.mark.slow
def test_quality_75_looks_like_jpeg_at_85_and_avif_needs_more_bytes():
    def saved(pixels, name="BMP", **options):
        """Return `pixels` as a file of the format `name`, in memory."""
        buffer = io.BytesIO()
        Image.fromarray(pixels).save(buffer, name, **options)
        return buffer

    def score(file):
        """Return the SSIMULACRA2 score of `file` against the photo."""
        return compute_ssimulacra2(saved(image), file)

    gains = []
    for name in ("china.jpg", "flower.jpg"):  # nothing was fitted on these
        image = load_sample_image(name)
        ours = score(saved(svdimg.compress(image).pixels))
        gains.append(ours - score(saved(image, "JPEG", quality=85)))
        avif = saved(image, "AVIF", quality=60, subsampling="4:4:4")
        assert score(saved(svdimg.compress(image, max_size=avif.tell()).pixels)) > score(avif) + 1
    assert abs(np.mean(gains)) < 2
    assert np.abs(gains).max() < 4


def test_xyb_has_its_published_values_both_ways(rng):
    colours = rng.integers(0, 256, (300, 300, 3), np.uint8)
    x, y, b = np.moveaxis(linear_rgb_to_xyb(srgb_to_linear(colours)), 2, 0).swapaxes(1, 2)
    published = np.float32([300 * y, 3000 * x, 300 * (b - y)]).reshape(3, -1)
    assert np.allclose(to_xyb(colours), published, atol=0.3)
    assert np.array_equal(from_xyb(published, np.eye(3, dtype=np.float32)), colours.reshape(-1, 3))
    grays = colours[..., :1]
    assert np.array_equal(from_xyb(to_xyb(grays), np.float32([[1]])), grays.reshape(-1, 1))


def test_high_effort_is_better_at_the_same_size(photo):
    normal, high = (round_trip(photo, psnr=35, effort=effort) for effort in ("normal", "high"))
    # A decibel is worth about 15% of the bytes.
    assert len(high.data) < len(normal.data) * (0.99 + 0.15 * (high.psnr - normal.psnr))


def test_a_search_takes_at_most_two_encodings_of_a_photo(photo, monkeypatch):
    steps = []
    real = encoder.quantise
    monkeypatch.setattr(encoder, "quantise", lambda a, step: steps.append(step) or real(a, step))
    for target in ({"psnr": 34}, {"max_size": 30_000}):
        steps.clear()
        svdimg.compress(photo, **target)
        assert 1 <= len(steps) <= 2


def test_tiles_leave_no_seams(photo, monkeypatch):
    result = round_trip(np.hstack([photo[:130]] * 3), quality=30)
    monkeypatch.setattr(decoder, "WORKING_TILE_SIDE", 5)
    assert np.abs(svdimg.decompress(result.data).astype(int) - result.pixels).max() <= 1


def test_the_input_is_not_changed(photo):
    image = photo[:64, :64].copy()
    svdimg.compress(image, effort="high")
    svdimg.compress(image, rank=3)
    assert np.array_equal(image, photo[:64, :64])
    result = svdimg.compress(image)
    image[:] = 0
    assert result.psnr == pytest.approx(plain_psnr(photo[:64, :64], result.pixels))


@pytest.mark.parametrize("length", [1, 2, 3, 8, 9, 101])
def test_the_cosine_transform_is_scipys(length, rng):
    samples = rng.normal(size=(3, 2, length)).astype(np.float32)
    assert np.allclose(dct(samples), scipy.fft.dct(samples, norm="ortho"), atol=1e-5)
    assert np.allclose(inverse_dct(dct(samples)), samples, atol=1e-5)
