"""A stack's parts, robust backgrounds, and video."""

import sys
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile
from sklearn.decomposition import PCA

import svdimg
from tests.helpers import files_in, noisy, plain_psnr


def street(scene, rng, light=0.0, colour=20, noise=2, pause=15):
    """60 frames in which a block crosses and pauses; and their backgrounds."""
    times = np.arange(60).reshape(-1, *[1] * scene.ndim)
    across = np.linspace(-1, 1, scene.shape[1]).reshape(-1, *[1] * (scene.ndim - 2))
    clean = scene * (0.7 + light * np.sin(times / 7) + light / 2 * np.cos(times / 4) * across)
    frames = clean.copy()
    for time, frame in enumerate(frames):
        frame[20:45, 2 * min(time, 15) + 2 * max(time - 15 - pause, 0) :][:, :14] = colour
    return frames + rng.normal(0, noise, frames.shape), clean


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "rank"),
    [
        ({}, 0),
        ({"light": 0.2}, 2),
        ({"light": 0.2, "pause": 19}, 2),
        ({"light": 0.03, "noise": 0}, 2),
    ],
)
@pytest.mark.parametrize("is_colour", [False, True])
def test_what_pauses_stays_out_of_the_background(photo, rng, options, rank, is_colour):
    scene = photo[40:160:2, 200:400:2] if is_colour else photo[40:160:2, 200:400:2, 0]
    frames, clean = street(scene, rng, **options)
    given = np.rint(frames).clip(0, 255).astype("u1")
    result = svdimg.stack(given, robust=True)
    assert result.rank == rank
    assert min(map(plain_psnr, clean, result.frames)) > 42
    assert np.array_equal(result.residual.pixels, given.astype(int) - result.frames)
    assert min(map(plain_psnr, clean, svdimg.stack(given, rank=max(rank, 1)).frames)) < 32


@pytest.mark.parametrize("motion", ["pauses", "returns", "creeps"])
def test_an_object_that_covers_a_place_two_fifths_of_the_time_leaves_no_speckle(photo, rng, motion):
    scene = photo[40:160:2, 200:400:2]
    thing = photo[200:280:2, 100:180:2]
    frames = np.repeat(scene[None], 100, axis=0)
    for time, frame in enumerate(frames):
        if motion == "creeps":
            frame[10:50] = np.where(
                np.abs(np.arange(100) - time)[:, None] < 20,
                np.roll(np.pad(thing, [(0, 0), (0, 60), (0, 0)]), time - 20, axis=1),
                frame[10:50],
            )
        elif (20 <= time < 60) if motion == "pauses" else (time % 5 < 2):
            frame[10:50, 30:70] = thing
    frames = noisy(frames, 3)
    result = svdimg.stack(frames, robust=True)
    errors = np.abs(result.frames - scene.astype(int))[:, 10:50, 30:70]
    median_errors = np.abs(np.median(frames, axis=0) - scene)[10:50, 30:70]
    assert result.rank == 0
    assert errors.mean() < median_errors.mean() / 2
    assert errors.max() <= median_errors.max()


def test_a_given_rank_does_not_let_the_object_back_in_on_any_scale(camera, rng):
    frames, clean = street(camera[:120:2, :200:2], rng)
    result = svdimg.stack(1e5 + frames * 1e-3, robust=True, rank=2)
    assert result.rank == 2
    assert min(map(plain_psnr, clean, (result.frames - 1e5) * 1e3)) > 42


@pytest.mark.parametrize("shape", [(2, 1, 1), (3, 4, 5), (40, 1, 2), (5, 6, 7, 4)])
@pytest.mark.parametrize("top", [1, 256])
def test_any_stack_has_a_robust_background(rng, shape, top):
    frames = rng.integers(0, top, shape, "u1")
    assert svdimg.stack(frames, robust=True).frames.shape == shape


def test_the_components_are_scikit_learns(cli, faces):
    tifffile.imwrite("in.tif", faces[:20])
    cli("stack in.tif -r 3 --components parts")
    pca = PCA(3, svd_solver="full").fit(rows := faces[:20].reshape(20, -1).astype(float))
    mean, modes = (tifffile.imread(f"parts/{name}.tif") for name in ("mean", "modes"))
    scores, values = (
        np.loadtxt(f"parts/{n}.csv", delimiter=",", skiprows=1)
        for n in ("scores", "singular_values")
    )
    assert (modes.shape, modes.dtype, scores[:, 0].tolist()) == (
        (3, 112, 92),
        "f4",
        [*range(1, 21)],
    )
    rebuilt = mean.ravel() + scores[:, 1:] @ modes.reshape(3, -1)
    assert np.allclose(rebuilt, pca.inverse_transform(pca.transform(rows)), atol=1e-2)
    assert np.allclose(values[:3, 1], pca.singular_values_)
    figure = svdimg.plot_modes(result := svdimg.stack("in.tif", rank=3))
    assert np.array_equal(figure.axes[5].lines[1].get_ydata(), result.scores[:, 1])
    assert np.corrcoef(figure.axes[4].images[0].get_array().ravel(), modes[1].ravel())[0, 1] > 0.99
    cli("stack in.tif -r 0 --components parts -f")
    assert np.array_equal(tifffile.imread("in.lowrank.tif")[7].ravel(), np.rint(pca.mean_))
    assert files_in("parts")[1:] == ["mean.tif", "modes.png", "scores.csv", "singular_values.csv"]
    assert "only one" in cli("stack in.tif -r 0 -t", status=2).stderr


def test_the_modes_of_a_hyperstack_keep_its_axes_and_pixel_size(cli, rng):
    units = {"axes": "TZCYX", "unit": "um", "finterval": 2, "Labels": ["a"] * 36}
    values = rng.integers(0, 999, (6, 3, 2, 8, 9), "u2")
    tifffile.imwrite("h.tif", values, imagej=True, resolution=(4, 4), metadata=units)
    cli("stack h.tif -r 2 --components parts")
    with tifffile.TiffFile("parts/modes.tif") as file:
        assert (file.series[0].shape, file.pages[0].resolution) == ((2, 3, 2, 8, 9), (4, 4))
        assert "finterval" not in file.imagej_metadata
    assert np.allclose(tifffile.imread("parts/mean.tif"), values.mean(axis=0))


def write_video(path, frames, codec, pixels):
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate=25)
        context = stream.codec_context
        context.height, context.width = frames.shape[1:3]
        context.pix_fmt, context.bit_rate = pixels, 4_000_000
        given = "rgb24" if frames.ndim == 4 else pixels
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, given)))
        file.mux(stream.encode())


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "mpeg4"), ("a.mov", "mpeg4"), ("a.avi", "mjpeg")]
)
def test_a_video_is_a_stack_with_its_interval(cli, photo, name, codec):
    frames = np.array([photo[:96, shift : shift + 128] for shift in range(0, 60, 10)])
    write_video(name, frames, codec, "yuvj420p" if codec == "mjpeg" else "yuv420p")
    assert cli(f"stack {name} -r 5 --json").record["frames"] == 6
    with tifffile.TiffFile("a.lowrank.tif") as file:
        assert min(map(plain_psnr, frames, file.asarray())) > 30
        assert file.imagej_metadata["finterval"] == 0.04


def test_deep_gray_video_keeps_its_values(here, rng):
    frames = rng.integers(0, 60000, (3, 16, 24), "u2")
    write_video("deep.avi", frames, "ffv1", "gray16le")
    assert np.array_equal(svdimg.stack("deep.avi").original.pixels, frames)


def test_a_playlist_a_cut_file_and_a_missing_extra_are_one_line(cli, photo, monkeypatch):
    write_video("a.mp4", np.array([photo[:32, :32]] * 3), "mpeg4", "yuv420p")
    Path("list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    Path("cut.mp4").write_bytes(Path("a.mp4").read_bytes()[:300])
    assert "not an image" in cli("stack list.mp4", status=1).stderr
    assert "cut off" in cli("stack cut.mp4", status=1).stderr
    assert "svdimg stack" in cli("inpaint a.mp4", status=1).stderr
    write_video("a.avi", np.array([photo[:64, :64]] * 20), "mjpeg", "yuvj420p")
    Path("cut.avi").write_bytes(
        (data := Path("a.avi").read_bytes())[: data.rindex(b"00dc", 0, len(data) * 2 // 3)]
    )
    assert "of its 20 frames" in cli("stack cut.avi").stderr
    monkeypatch.setitem(sys.modules, "av", None)
    assert "'.[video]'" in cli("stack a.mp4", status=1).stderr


def test_a_phones_video_is_turned_upright(here, photo):
    frames = np.array([photo[:32, :48]] * 2)
    write_video("a.mp4", frames, "mpeg4", "yuv420p")
    level, turned = (
        np.array([*matrix, 0, 0, 2**30], ">i4").tobytes()
        for matrix in ([2**16, 0, 0, 0, 2**16, 0], [0, 2**16, 0, -(2**16), 0, 0])
    )
    # The track's matrix, as a phone that is held upright writes it: a quarter turn clockwise.
    before, _, after = Path("a.mp4").read_bytes().rpartition(level)
    Path("a.mp4").write_bytes(before + turned + after)
    assert plain_psnr(svdimg.stack("a.mp4").frames[0], np.rot90(frames[0], -1)) > 30


def test_a_few_photons_come_back_as_floats_with_all_their_light(cli, rng):
    counts = rng.poisson(0.2, (200, 16, 16)).astype("u2")
    tifffile.imwrite("counts.tif", counts)
    assert "floats" in cli("stack counts.tif --residual rest.tif --components parts").stderr
    kept = tifffile.imread("counts.lowrank.tif")
    assert kept.mean() == pytest.approx(counts.mean(), rel=1e-3)
    assert np.allclose(kept + tifffile.imread("rest.tif"), counts, atol=1e-5)
    assert svdimg.stack(counts * np.uint16(100)).frames.dtype == np.uint16


def test_one_wild_value_does_not_hide_changing_light(rng):
    light = 1 + 0.3 * np.sin(np.arange(40) / 4)
    clean = light[:, None, None] * rng.uniform(50, 200, (24, 24))
    frames = clean + rng.normal(0, 1, clean.shape)
    frames[7, 3, 3] = 1e30
    result = svdimg.stack(frames, robust=True)
    assert result.rank == 1
    assert np.std(result.frames - clean) < 0.5
