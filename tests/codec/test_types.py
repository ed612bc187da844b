"""Over every type, channel count and layout: the type and shape survive, and the error is real."""

import numpy as np
import pytest

import svdimg
from tests.codec.round_trip import round_trip
from tests.helpers import TYPES, true_psnr, typed_image


@pytest.mark.slow
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", TYPES)
def test_type_shape_and_error_are_true_in_both_layouts(dtype, channels):
    rng = np.random.default_rng([TYPES.index(dtype), channels])
    for _ in range(2):
        image = typed_image(rng, dtype, channels)
        whole = round_trip(image, rank=int(rng.choice([1, 4, 99])))
        assert whole.layout == "whole"
        assert whole.psnr >= min(true_psnr(image, whole.exact.pixels) - 0.25, 50)
        psnr = rng.uniform(20, 60)
        assert round_trip(image, psnr=psnr).psnr >= psnr
        # Colour is coded for the eye, which forgives much in such gaudy noise.
        assert round_trip(image, quality=75).psnr > (26 if channels < 3 else 20)


@pytest.mark.parametrize(("dtype", "hot"), [("u2", 65535), ("i4", -(2**31)), ("f4", 1e30)])
def test_an_outlier_survives_and_does_not_set_the_peak(camera, dtype, hot):
    image = camera[::4, ::4].astype(dtype) * 2 + 1000
    plain = round_trip(image, psnr=40)
    image[9, 9] = hot
    result = round_trip(image, psnr=40)
    assert result.pixels[9, 9] == image[9, 9]
    assert len(result.data) == pytest.approx(len(plain.data), rel=0.05)


def test_masked_integers_stay_masked_and_nothing_else_becomes_so(camera):
    values = np.maximum(camera[::4, ::4], 1)
    image = np.ma.masked_array(values, np.eye(128, dtype=bool))
    for target in ({"rank": 5}, {"quality": 10}):
        result = svdimg.compress(image, **target)
        assert np.array_equal(svdimg.decompress(result.data).mask, image.mask)
        assert result.psnr == pytest.approx(true_psnr(image, result.pixels))


@pytest.mark.parametrize("dtype", TYPES)
def test_restoration_keeps_the_type_and_the_units(dtype, camera):
    rng = np.random.default_rng(0)
    gain, offset = {"i1": (0.5, -60), "u1": (0.5, 60), "f2": (1, 0)}.get(dtype, (20, 9000))
    gain, offset = {"f8": (1e-40, 1e-32), "i8": (3, -(2**45))}.get(dtype, (gain, offset))
    clean = camera[100:150, 200:250].astype(float) * gain + offset
    image = (clean + rng.normal(0, 15 * gain, clean.shape)).astype(dtype)
    denoised = svdimg.denoise(image)
    assert denoised.noise == pytest.approx(15 * gain, rel=0.2)
    assert np.std(denoised.pixels - clean) < 9 * gain
    filled = svdimg.inpaint(clean.astype(dtype), np.eye(50))
    assert np.abs(filled - clean).diagonal().mean() < 8 * gain
    frames = (clean + rng.normal(0, 15 * gain, (16, 50, 50))).astype(dtype)
    still = svdimg.stack(frames)
    assert np.std(still.frames - clean) < 5 * gain
    assert np.allclose(still.residual.pixels, frames.astype(float) - still.frames, 0, 0.01 * gain)
    assert {denoised.pixels.dtype, filled.dtype, still.frames.dtype} == {np.dtype(dtype)}


@pytest.mark.parametrize(
    ("dtype", "offset", "gain"),
    [("f8", 101325, 1e-3), ("u4", 4e9, 1), ("f4", 0, 1e25), ("u2", 6e4, 1)],
)
def test_singular_values_are_numpys_whatever_the_offset(dtype, offset, gain, rng):
    wave = 9 * np.outer(np.sin(np.arange(260) / 9), np.cos(np.arange(300) / 5))
    image = (offset + gain * (wave + rng.normal(0, 1, wave.shape))).astype(dtype)
    expected = np.linalg.svd(image.astype(float), compute_uv=False)
    assert np.allclose(svdimg.spectrum(image).singular_values[:200], expected[:200], rtol=1e-3)
    result = round_trip(image, threshold=True, noise=1.05 * gain)
    assert result.exact.rank == (2 if offset else 1)
    assert result.psnr > result.exact.psnr - 0.25
    assert svdimg.approximate(image, rank=result.exact.rank).psnr == pytest.approx(
        result.exact.psnr, abs=0.05
    )


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_nothing_is_kept_of_what_is_fully_transparent(dtype, small):
    alpha = np.ones((40, 60))
    alpha[10:30, 20:50] = 0
    first = np.dstack([small, alpha * (1 if dtype == "f4" else np.iinfo(dtype).max)]).astype(dtype)
    second = first.copy()
    second[10:30, 20:50, :3] = 7
    for work in (
        lambda image: np.frombuffer(svdimg.compress(image).data, "u1"),
        lambda image: np.frombuffer(svdimg.compress(image, rank=40).data, "u1"),
        lambda image: svdimg.approximate(image, energy=1).pixels,
        lambda image: svdimg.denoise(image).pixels,
        lambda image: svdimg.inpaint(image, np.eye(40, 60)),
        lambda image: svdimg.stack(np.stack([image, image[::-1]]), rank=1).frames,
    ):
        assert np.array_equal(work(first), work(second))
