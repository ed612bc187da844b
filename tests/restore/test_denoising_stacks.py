"""Denoising of movies and cubes."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

import svdimg
from svdimg.image import stacks
from svdimg.linalg.spikes import find_spikes
from svdimg.restore.denoise import stack as grouping
from tests.helpers import files_in, save
from tests.restore.test_movies import write_video


def rms(errors):
    return np.sqrt(np.mean(np.square(errors, dtype=float)))


@pytest.fixture(scope="module")
def cells():
    """The shapes (8, 32, 32) of small cells, and their spiking traces (160, 8)."""
    rng = np.random.default_rng(1)
    y, x = np.mgrid[:32, :32]
    places = rng.uniform(3, 29, (8, 2))
    shapes = np.array([np.exp(-((y - top) ** 2 + (x - left) ** 2) / 8) for top, left in places])
    traces = lfilter([1], [1, -0.85], rng.random((160, 8)) < 0.04, axis=0)
    return shapes, traces * np.geomspace(3, 30, 8)


@pytest.fixture
def movie(cells, camera):
    shapes, traces = cells
    return 20 + camera[100:164:2, 200:264:2] / 8 + np.tensordot(traces, shapes, 1)


@pytest.mark.parametrize("shape", [(60, 300), (300, 60)])
def test_the_spiked_model_gives_the_published_shrinkage(rng, shape):
    left = np.linalg.qr(rng.normal(size=(shape[0], 2)))[0]
    right = np.linalg.qr(rng.normal(size=(shape[1], 2)))[0]
    matrix = left * [90, 35] @ right.T + rng.normal(size=shape)
    spikes = find_spikes(matrix[None])
    assert spikes.strengths == pytest.approx([35, 90], rel=0.1)
    # The Wiener filter of each vector, which Gavish and Donoho's equation 7 amounts to.
    filtered = [
        v.values / (1 + v.sigma**2 * v.values.shape[1]) for v in (spikes.left, spikes.right)
    ]
    u, s, vt = np.linalg.svd(matrix / 300**0.5, full_matrices=False)
    shrunk = np.sqrt((s[:2] ** 2 - 0.2 - 1) ** 2 - 4 * 0.2) / s[:2]
    assert np.allclose(spikes.matrices(*filtered)[0], 300**0.5 * u[:, :2] * shrunk @ vt[:2])


def test_faint_cells_keep_their_traces_and_photon_noise_is_measured(movie, cells, rng):
    movie = movie - 20
    frames = (100 + 4 * rng.poisson(movie)).astype("u2")
    truth = 100 + 4 * movie
    result = svdimg.denoise(frames)
    assert (result.kind, result.pixels.dtype) == ("photon", np.uint16)
    assert result.gain == pytest.approx(4, rel=0.25)
    assert result.noise == pytest.approx(rms(frames - truth), rel=0.05)
    assert rms(result.pixels - truth) < 0.7 * rms(svdimg.stack(frames).frames - truth)

    def match(pixels):
        shapes, traces = cells
        found = (pixels - pixels.mean(axis=0)).reshape(160, -1) @ np.linalg.pinv(
            shapes.reshape(8, -1)
        )
        return np.median([np.corrcoef(pair)[0, 1] for pair in zip(found.T, traces.T, strict=True)])

    assert match(result.pixels) > match(frames)


@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_a_few_photons_become_floats_and_keep_their_light(movie, rng, rate):
    truth = movie * rate / movie.mean()
    frames = rng.poisson(truth).astype("u1")
    result = svdimg.denoise(frames)
    assert result.pixels.dtype == np.float32
    assert result.pixels.mean() == pytest.approx(frames.mean(), rel=0.01)
    assert rms(result.pixels - truth) < rms(frames - truth) / 8


@pytest.mark.parametrize("uneven", ["frames", "pixels"])
def test_noise_may_differ_by_frame_and_by_pixel(camera, rng, uneven):
    maps = np.array([camera[top : top + 48, 200:248] for top in (50, 150, 300)], float)
    cube = np.tensordot(gaussian_filter1d(rng.random((50, 3)), 2, axis=0), maps, 1)
    levels = np.full(cube.shape, 3.0)
    levels[np.s_[20:23] if uneven == "frames" else np.s_[:, :, 30:]] = 30
    result = svdimg.denoise(cube + levels * rng.normal(size=cube.shape))
    assert result.noise == pytest.approx(rms(levels), rel=0.05)
    errors = result.pixels - cube
    assert rms(errors[levels == 3]) < 1.1
    assert rms(errors[levels == 30]) < 7


def test_a_scene_that_bleaches_is_as_clean_as_one_picture_of_all_its_light(camera, rng):
    fading = np.geomspace(1, 0.2, 40)[:, None, None]
    truth = (100.0 + 3.0 * camera[100:164:2, 200:264:2]) * fading
    frames = rng.poisson(truth).astype("f4")
    summed = frames.sum(axis=0) / fading.sum() * fading  # the best that knows the fading
    assert rms(svdimg.denoise(frames).pixels - truth) < 1.12 * rms(summed - truth)


def test_repeated_and_blank_frames_change_nothing(movie, rng):
    frames = movie[:40] + rng.normal(0, 5, (40, 32, 32))
    order = np.arange(80) // 2
    with_both = svdimg.denoise(np.concatenate([frames[order], np.full((2, 32, 32), 30)])).pixels
    assert rms(with_both[:80] - svdimg.denoise(frames).pixels[order]) < 0.05
    assert (with_both[80:] == 30).all()


def test_what_is_removed_is_only_noise_and_shows_no_tiles(movie, rng):
    noise = rng.normal(0, 5, movie.shape)
    result = svdimg.denoise(movie + noise)
    removed = movie + noise - result.pixels
    assert np.corrcoef(removed.ravel(), noise.ravel())[0, 1] > 0.98
    steps = np.sqrt(np.mean(np.diff(result.pixels - movie, axis=2) ** 2, axis=(0, 1)))
    assert steps[3::4].mean() < 1.1 * steps.mean()


def test_a_clean_stack_is_all_but_unchanged(movie, camera):
    exact = svdimg.denoise(movie)
    assert (exact.kind, np.array_equal(exact.pixels, movie)) == ("none", True)
    pan = np.array(
        [camera[100 + step : 164 + step, 180 + 2 * step :][:, :64] for step in range(20)]
    )
    assert rms(svdimg.denoise(pan).pixels - pan.astype(int)) < 2


def test_a_few_bands_are_denoised_better_together_than_apart(photo, rng):
    bands = np.moveaxis(photo[190:254, 280:344], 2, 0).astype(float)
    noisy = bands + rng.normal(0, 15, bands.shape)
    apart = np.array([svdimg.denoise(band).pixels for band in noisy])
    assert rms(svdimg.denoise(noisy, stack=True).pixels - bands) < 0.9 * rms(apart - bands)


def test_unrelated_channels_are_denoised_each_by_itself(camera, rng):
    frames = rng.poisson(10.0 * np.array([camera[top : top + 48, 200:248] for top in (60, 250)]))
    apart = [svdimg.denoise(frame.astype("u2")).pixels for frame in frames]
    assert np.array_equal(svdimg.denoise(frames.astype("u2"), stack=True).pixels, apart)


@pytest.mark.parametrize(("count", "rate"), [(1, 0.3), (3, 0.1), (5, 0.3), (3, 3.0)])
def test_a_few_frames_of_counts_keep_their_light(camera, rng, count, rate):
    frames = rng.poisson(camera[60:156, 180:276] * rate / 100, (count, 96, 96)).astype("u2")
    assert svdimg.denoise(frames, axis=0).pixels.mean() == pytest.approx(frames.mean(), rel=0.03)


@pytest.mark.parametrize("height", [300, 60_000])
def test_a_bright_event_in_one_pixel_stays(movie, rng, height):
    frames = movie[:40] + rng.normal(0, 5, (40, 32, 32))
    frames[20, 9, 9] += height
    result = svdimg.denoise(frames)
    assert result.noise == pytest.approx(5, rel=0.1)
    assert result.pixels[20, 9, 9] == pytest.approx(movie[20, 9, 9] + height, rel=0.1)


def test_missing_values_alpha_and_a_masked_border_stay(movie, rng):
    frames = movie[:30] + rng.normal(0, 5, (30, 32, 32))
    frames[:, :12] = -9999
    frames[:, 20:, 20:] = np.nan
    frames[5, 14, 10] = np.nan
    result = svdimg.denoise(frames)
    pixels = result.pixels
    assert result.kind == "white"
    assert np.array_equal(np.isnan(pixels), np.isnan(frames))
    assert (pixels[:, :12] == -9999).all()
    assert np.nanmean((pixels - movie[:30])[:, 12:] ** 2) < 2**2

    truth = movie[:20, ..., None] * [1, 2, 1.5, 0]
    rgba = np.rint(truth + rng.normal(0, 5, truth.shape)).clip(0, 255).astype("u1")
    rgba[..., 3] = rng.integers(1, 256, truth.shape[:3])
    result = svdimg.denoise(rgba)
    assert result.noise == pytest.approx(5, rel=0.1)
    assert np.array_equal(result.pixels[..., 3], rgba[..., 3])
    assert rms((result.pixels - truth)[..., :3]) < 2.2


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e40, 0), (1, 1e9)])
def test_floats_on_any_scale(movie, rng, scale, offset):
    frames = movie[:20] + rng.normal(0, 5, (20, 32, 32))
    rescaled = (svdimg.denoise(frames * scale + offset).pixels - offset) / scale
    assert rms(rescaled - svdimg.denoise(frames).pixels) < 0.05


@pytest.mark.parametrize("noise", [None, 0, 2])
def test_any_stack_keeps_its_shape_and_stays_finite(rng, noise):
    for _ in range(12):
        shape = (rng.choice([1, 2, 3, 13, 40]), *rng.choice([1, 2, 3, 9, 20], 2))
        frames = rng.integers(0, rng.choice([1, 2, 100]), shape).astype(
            rng.choice(["u1", "i4", "f2"])
        )
        pixels = svdimg.denoise(frames, noise=noise, axis=0).pixels
        assert pixels.shape == shape
        assert np.isfinite(pixels).all()
        assert noise != 0 or np.array_equal(pixels, frames)


def test_a_hyperstack_keeps_its_axes_and_units(cli, movie, rng):
    truth = np.stack([movie[:30], 500 - 3 * movie[30:60]], axis=1)
    frames = np.rint(truth + rng.normal(size=truth.shape) * [[[5]], [[10]]]).astype("i2")
    metadata = {"axes": "TCYX", "unit": "um", "finterval": 0.5}
    tifffile.imwrite("movie.tif", frames, imagej=True, resolution=(4, 4), metadata=metadata)
    record = cli("denoise movie.tif --json").record
    assert (record["output"], record["frames"], record["axes"]) == ("movie.denoised.tif", 30, "TC")
    with tifffile.TiffFile("movie.denoised.tif") as file:
        assert (file.series[0].axes, file.pages[0].resolution) == ("TCYX", (4, 4))
        assert (file.imagej_metadata["unit"], file.imagej_metadata["finterval"]) == ("um", 0.5)
        assert rms(file.asarray() - truth) < rms(frames - truth) / 3


def test_the_command_takes_a_folder_an_axis_and_a_video(cli, movie, rng):
    frames = np.rint(movie[:14] + rng.normal(0, 6, (14, 32, 32))).clip(0, 255).astype("u1")
    expected = svdimg.denoise(frames).pixels
    Path("frames").mkdir()
    for number, frame in enumerate(frames):
        save(f"frames/{number}.png", frame)
    assert "14 frames of 32x32, removed white noise" in cli("denoise frames --stack").stderr
    assert np.array_equal(tifffile.imread("frames.denoised.tif"), expected)
    np.save("cube.npy", np.moveaxis(frames, 0, 1))
    cli("denoise cube.npy --axis 1")
    assert np.array_equal(np.load("cube.denoised.npy"), np.moveaxis(expected, 0, 1))
    write_video("clip.avi", frames[..., None].repeat(3, axis=3), "ffv1", "gray")
    cli("denoise clip.avi")
    assert np.array_equal(tifffile.imread("clip.denoised.tif"), expected)

    before = files_in(".")
    for line in ("frames --stack", "cube.npy --axis 1", "clip.avi"):
        assert "exists" in cli(f"denoise {line}", status=1).stderr
        assert "frames of" not in cli(f"denoise {line} --skip-existing").stderr
    assert "TIFF or .npy" in cli("denoise clip.avi -o clip.png", status=1).stderr
    assert files_in(".") == before


def test_a_long_movie_is_denoised_in_groups_and_never_read_whole(cli, movie, rng, monkeypatch):
    fading = np.repeat([10, 0.01], 24)[:, None, None]  # only the second group needs floats
    frames = rng.poisson(movie[:48] * fading).astype("u2")
    tifffile.imwrite("long.tif", frames, photometric="minisblack")
    expected = np.concatenate([svdimg.denoise(half).pixels for half in np.split(frames, 2)])
    monkeypatch.setattr(stacks, "MAX_SHORT_PIXELS", 1000)
    monkeypatch.setattr(grouping, "MAX_GROUP_VALUES", 1000)
    monkeypatch.delattr(stacks.LazyStack, "whole")
    cli("denoise long.tif")
    assert np.array_equal(tifffile.imread("long.denoised.tif"), expected)


def test_a_video_and_a_stack_of_one_name_get_an_output_each(cli):
    frames = np.full((3, 16, 16, 3), 90, "u1")
    write_video("clip.avi", frames, "ffv1", "gray")
    tifffile.imwrite("clip.tif", frames[:2, ..., 0], photometric="minisblack")
    cli("denoise clip.avi clip.tif --force")
    assert len(tifffile.imread("clip.avi.denoised.tif")) == 3
    assert len(tifffile.imread("clip.tif.denoised.tif")) == 2


def test_a_video_among_the_photos_of_a_folder_is_skipped(cli):
    save("album/a.png", np.full((16, 16), 90, "u1"))
    write_video("album/clip.avi", np.full((3, 16, 16, 3), 90, "u1"), "ffv1", "gray")
    assert "skipped album/clip.avi" in cli("denoise album").stderr


def test_the_noise_that_is_reported_is_that_of_the_pixels_that_are_there(movie, rng):
    frames = movie[:20] + rng.normal(0, 5, (20, 32, 32))
    frames[:, :20] = np.nan
    assert svdimg.denoise(frames).noise == pytest.approx(5, rel=0.1)


def test_a_frame_that_is_missing_does_not_spoil_the_others(movie, rng):
    frames = movie[:20] + rng.normal(0, 5, (20, 32, 32))
    expected = svdimg.denoise(frames).pixels
    with_gap = svdimg.denoise(np.insert(frames, 7, np.nan, axis=0)).pixels
    assert np.isnan(with_gap[7]).all()
    assert rms(np.delete(with_gap, 7, axis=0) - expected) < 0.05


def test_gaps_that_differ_between_frames_do_not_pass_for_noise(camera, rng):
    truth = camera[100:148, 200:248].astype(float)
    frames = truth + rng.normal(0, 5, (16, 48, 48))
    is_gap = rng.random(frames.shape) < 0.2
    result = svdimg.denoise(np.where(is_gap, np.nan, frames))
    assert np.array_equal(np.isnan(result.pixels), is_gap)
    assert result.noise == pytest.approx(5, rel=0.1)
    assert rms((result.pixels - truth)[~is_gap]) < 2


def test_gaps_in_a_slowly_drifting_movie_do_not_pass_for_noise(rng, camera):
    scene = camera[200:264, 250:314].astype(float)
    clean = np.array([np.roll(scene, number // 8, axis=1) for number in range(30)])
    frames = clean + rng.normal(0, 5, clean.shape)
    frames[rng.random(clean.shape) < 0.2] = np.nan
    assert np.nanstd(svdimg.denoise(frames).pixels - clean) < 3.3
