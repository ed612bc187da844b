"""The low-rank part of a stack of frames."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageSequence
from sklearn.decomposition import PCA

import svdimg
from tests.helpers import noisy, plain_psnr, save


@pytest.fixture
def movie(camera):
    """60 frames: a still background and two patterns that vary."""
    time = np.arange(60)[:, None, None]
    y, x = np.ogrid[:96, :128]
    waves = np.sin(time / 3) * np.sin(x / 5) + np.cos(time / 7) * np.sin((x + y) / 11)
    return np.rint(80 + camera[::4, ::4][:96] * 0.4 + 20 * waves).astype(np.uint8)


@pytest.mark.parametrize("fault", ["bad frames", "fading noise", "repeats", "blank frame"])
def test_the_threshold_allows_for_uneven_noise_and_repeats(movie, rng, fault):
    levels = np.geomspace(20, 3, 60) if fault == "fading noise" else np.full(60, 5.0)
    if fault in ("bad frames", "blank frame"):
        levels[[20, 21, 40]] = 80
    frames = movie + levels[:, None, None] * rng.normal(size=movie.shape)
    if fault == "blank frame":
        frames[0] = movie[0] = 0
    order = np.arange(120) // 2 if fault == "repeats" else np.arange(60)
    result = svdimg.stack(frames[order])
    assert result.rank == (3 if fault == "blank frame" else 2)
    assert np.sqrt(np.mean((result.frames - movie[order]) ** 2)) < 2
    modes = result.modes.reshape(result.rank, -1)
    assert np.allclose(modes @ modes.T, np.eye(result.rank))
    assert np.allclose(result.mean, result.frames.mean(axis=0))
    assert np.allclose(result.mean + np.tensordot(result.scores, result.modes, 1), result.frames)


def test_a_dim_channel_beside_a_bright_one_keeps_its_light(rng):
    frames = rng.poisson(np.array([1500, 0.2])[:, None, None], (40, 2, 16, 16)).astype("u2")
    assert svdimg.stack(frames).frames[:, 1].mean() == pytest.approx(frames[:, 1].mean(), rel=0.01)


def test_a_clean_animation_that_loops_is_kept(faces):
    frames = np.tile(faces[:30:10], (8, 1, 1))
    assert np.array_equal(svdimg.stack(frames).frames, frames)


def test_the_threshold_keeps_the_two_patterns(movie):
    frames = noisy(movie, 25)
    result = svdimg.stack(frames)
    assert result.rank == 2
    assert plain_psnr(movie, result.frames) > plain_psnr(movie, frames) + 12
    pca = PCA(2, svd_solver="full")
    rows = frames.reshape(60, -1)
    expected = pca.inverse_transform(pca.fit_transform(rows.astype(float))).clip(0, 255)
    assert np.abs(result.frames.reshape(60, -1) - expected).max() < 0.501


def test_a_still_scene_becomes_its_mean(movie):
    frames = noisy(movie[[0] * 20], 10)
    result = svdimg.stack(frames)
    assert result.rank == 0
    assert np.abs(result.frames - frames.mean(axis=0)).max() < 0.501


@pytest.mark.parametrize("kind", ["uint8", "uint16", "float32", "colour"])
def test_depth_is_kept_and_the_residual_has_signs(cli, movie, kind):
    frames = noisy(movie[:8], 9)
    frames = (
        np.stack([frames, 255 - frames, frames], 3) if kind == "colour" else frames.astype(kind)
    )
    frames *= 200 if kind == "uint16" else 1
    tifffile.imwrite("movie.tif", frames)
    assert cli("stack movie.tif -r 1 --residual rest.tif --json").record["rank"] == 1
    kept = tifffile.imread("movie.lowrank.tif")
    rest = tifffile.imread("rest.tif")
    assert (kept.shape, kept.dtype) == (frames.shape, frames.dtype)
    assert np.array_equal(np.array(Image.open("movie.lowrank.tif")), kept[0])
    assert np.allclose(kept + rest, frames)
    assert rest.min() < 0


@pytest.mark.parametrize("count", [3, 4, 12])
def test_a_folder_in_natural_order_equals_an_animation(cli, movie, count):
    for index, frame in enumerate(movie[:count]):
        save(f"frames/shot{index}.png", frame)
    Path("frames/.DS_Store").write_bytes(b"\0")
    save(
        "moving.gif", movie[0], save_all=True, append_images=[*map(Image.fromarray, movie[1:count])]
    )
    for source, output in (("frames/", "frames.lowrank.tif"), ("moving.gif", "moving.lowrank.tif")):
        cli(f"stack {source} -e 1")
        with Image.open(output) as written:
            assert np.array_equal(
                [np.array(page) for page in ImageSequence.Iterator(written)], movie[:count]
            )


def test_bad_stacks(cli, movie):
    save("frames/1.png", movie[0])
    assert "one frame" in cli("stack frames", status=1).stderr
    save("frames/2.png", movie[1, :50])
    assert "2.png: frame 2 is 128x50" in cli("stack frames", status=1).stderr
    save("frames/2.png", movie[1])
    Path("rest.tif").write_text("old")
    assert "-f" in cli("stack frames --residual rest.tif", status=1).stderr
    cli("stack frames -fo rest.tif --residual ./rest.tif", status=2)
    assert Path("rest.tif").read_text() == "old"
    cli("stack frames -o frames/result.tif")
    assert "stack itself" in cli("stack frames", status=1).stderr


def test_a_profile_a_width_of_one_and_an_output_among_the_frames(cli, rng):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for index in range(3):
        save(f"colour/{index}.png", rng.integers(0, 256, (8, 5, 3), np.uint8), icc_profile=profile)
        save(f"thin/{index}.png", rng.integers(0, 256, (8, 1), np.uint8))
    for name in ("colour", "colour", "thin"):
        cli(f"stack {name} -r 1 -fo {name}/")
    with (
        Image.open("colour/colour.lowrank.tif") as colour,
        Image.open("thin/thin.lowrank.tif") as thin,
    ):
        assert (colour.info["icc_profile"], thin.n_frames, thin.size) == (profile, 3, (1, 8))


def test_the_mean_and_the_modes_are_pictures_with_the_inputs_other_axes(here, rng):
    values = rng.integers(0, 999, (6, 3, 2, 8, 9), "u2")
    tifffile.imwrite("h.tif", values, imagej=True, metadata={"axes": "TZCYX"})
    result = svdimg.stack("h.tif", rank=2)
    assert (result.mean_picture.axes, result.modes_picture.axes) == ("ZC", "TZC")
    svdimg.write_image("mean.tif", result.mean_picture)
    assert np.allclose(tifffile.imread("mean.tif"), values.mean(axis=0))
    assert np.allclose(result.modes_picture.pixels, result.modes)


def test_the_residual_does_not_follow_later_changes_to_the_input(movie):
    frames = movie[:5].copy()
    result = svdimg.stack(frames, rank=1)
    frames[:] = 0
    assert np.array_equal(result.frames + result.residual.pixels, movie[:5])
