"""Stacks keep their axes, their units and their order."""

import random
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image
from sklearn.decomposition import PCA

import svdimg
from svdimg.io.frame_order import in_numeric_order
from tests.helpers import save


@pytest.fixture
def hyper(rng):
    """12 times, 3 slices and 2 channels."""
    pulse = np.sin(np.arange(12)).reshape(-1, 1, 1, 1, 1) * rng.uniform(0, 90, (3, 2, 10, 14))
    return rng.poisson(300 + pulse).astype("u2")


def first_component(frames):
    pca = PCA(1, svd_solver="full")
    rows = frames.reshape(len(frames), -1).astype(float)
    return pca.inverse_transform(pca.fit_transform(rows)).reshape(frames.shape)


def test_an_imagej_hyperstack_comes_back_as_one(cli, hyper):
    luts = [np.arange(768).reshape(3, 256).astype("u1")] * 2
    units = {"unit": "um", "finterval": 0.5, "spacing": 2.0, "mode": "composite"}
    metadata = {"axes": "TZCYX", "LUTs": luts, **units}
    tifffile.imwrite("h.tif", hyper, imagej=True, resolution=(3.5, 3.5), metadata=metadata)
    assert cli("stack h.tif -r 1 --residual rest.tif --json").record["frames"] == 12
    for name in ("h.lowrank.tif", "rest.tif"):
        with tifffile.TiffFile(name) as file:
            assert (file.series[0].axes, file.pages[0].resolution) == ("TZCYX", (3.5, 3.5))
            assert {key: file.imagej_metadata[key] for key in units} == units
            assert np.array_equal(file.imagej_metadata["LUTs"], luts)
    kept = tifffile.imread("h.lowrank.tif")
    assert kept.dtype == np.uint16
    assert np.abs(kept - first_component(hyper)).max() < 0.501
    assert np.array_equal(kept + tifffile.imread("rest.tif"), hyper)
    assert "svdimg stack" in cli("montage h.tif", status=1).stderr


def test_time_is_the_sample_axis_wherever_an_ome_file_has_it(cli, hyper):
    units = {"PhysicalSizeX": 0.325, "PhysicalSizeXUnit": "µm", "TimeIncrement": 0.5}
    metadata = {"axes": "CZTYX", "Channel": {"Name": ["GFP", "DAPI"]}, **units}
    tifffile.imwrite("h.ome.tif", hyper.swapaxes(0, 2), photometric="minisblack", metadata=metadata)
    cli("stack h.ome.tif -r 1 -o out.tif")
    with tifffile.TiffFile("out.tif") as file:
        pixels = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]
        assert file.series[0].axes == "CZTYX"
        assert np.abs(file.asarray().swapaxes(0, 2) - first_component(hyper)).max() < 0.501
    assert {key: pixels[key] for key in units} == units
    assert [channel["Name"] for channel in pixels["Channel"]] == ["GFP", "DAPI"]


@pytest.mark.parametrize("kind", ["one directory", "page by page", "inches", "signed", "npy"])
def test_a_movie_is_all_its_frames(cli, hyper, kind):
    movie = hyper[:, 0, 0]
    name = "m.npy" if kind == "npy" else "m.tif"
    if kind == "signed":
        movie = (movie - 400.0 * (np.arange(12) > 5)[:, None, None]).astype("i2")
    if kind == "page by page":
        for frame in movie:
            tifffile.imwrite(name, frame, append=True)
    elif kind == "npy":
        np.save(name, movie)
    elif kind == "one directory":
        tifffile.imwrite(name, movie, imagej=True, truncate=True, metadata={"axes": "TYX"})
    else:
        tifffile.imwrite(name, movie, resolution=(300, 300), resolutionunit="INCH")
    assert "12 frames" in cli(f"montage {name}", status=1).stderr
    cli(f"stack {name} -e 1")
    with tifffile.TiffFile("m.lowrank.tif") as file:
        assert (file.asarray().dtype, file.asarray().tolist()) == (movie.dtype, movie.tolist())
        assert kind != "inches" or file.pages[0].resolution == (300, 300)


def test_a_stack_that_is_cut_short_is_damaged_and_not_shorter(cli, hyper):
    pages = [Image.fromarray(frame) for frame in hyper[:, 0, 0]]
    pages[0].save("m.tif", save_all=True, append_images=pages[1:])
    tifffile.imwrite("j.tif", hyper, imagej=True)
    for name in ("m.tif", "j.tif"):
        Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size // 2])
        assert "damaged" in cli(f"stack {name}", status=1).stderr


def test_pages_that_form_a_loop_are_damage(cli, hyper):
    save("loop.tif", hyper[0, 0, 0])
    data = bytearray(Path("loop.tif").read_bytes())
    end = 10 + 12 * int.from_bytes(data[8:10], "little")
    data[end : end + 4] = data[4:8]
    Path("loop.tif").write_bytes(data)
    assert "form a loop" in cli("stack loop.tif", status=1).stderr


def test_bands_are_never_dropped(cli, rng):
    bands = rng.integers(0, 256, (10, 14, 4), "u1")
    tifffile.imwrite("four.tif", bands, photometric="rgb", extrasamples=["unspecified"])
    assert "bands" in cli("montage four.tif", status=1).stderr
    cli("stack four.tif -e 1")
    assert np.array_equal(tifffile.imread("four.lowrank.tif"), np.moveaxis(bands, 2, 0))


def test_a_heic_of_several_images_is_a_stack(cli, small):
    file = pillow_heif.from_pillow(Image.fromarray(small))
    file.add_from_pillow(Image.fromarray(255 - small))
    file.save("burst.heic", quality=95)
    assert "primary one of its 2" in cli("compress burst.heic").stderr
    assert np.abs(svdimg.stack("burst.heic", rank=1).frames[1] - (255.0 - small)).mean() < 4


def test_missing_values_stay_in_their_frames(hyper):
    movie = hyper[:, 0, 0].astype("f4")
    holed = movie.copy()
    holed[3, 2, 2] = holed[:, 5, 5] = np.nan
    frames = svdimg.stack(holed, rank=1).frames
    assert np.array_equal(np.isnan(frames), np.isnan(holed))
    assert np.nanmean(np.abs(frames - first_component(movie))) < 1


@pytest.mark.parametrize(
    "names",
    [
        "-10 -3 -2 0 1 2 10",
        "t_0 t_0.25 t_0.5 t_1 t_1.75 t_10",
        "tilt_-2.5deg tilt_-1deg tilt_0deg tilt_1.5deg",
        "z-2 z-1 z0 z1",
        "frame-1 frame-2 frame-10",
        "2020-01-02 2020-01-10 2020-02-01",
        "2020.1.2 2020.1.10 2020.2.1",
        "run1.8 run1.9 run1.10 run1.11 run2.1",
        "img.0009 img.0010 img.0011",
    ],
)
def test_frames_come_in_numeric_order(names):
    paths = [f"frames/{name}.png" for name in names.split()]
    assert in_numeric_order(random.Random(0).sample(paths, len(paths))) == paths


def test_a_folder_is_stacked_in_that_order_and_names_what_it_skips(cli):
    for index, name in enumerate(range(-3, 4)):
        save(f"angles/{name}.png", np.full((8, 8), 20 * index, "u1"))
    Path("angles/notes.txt").write_text("tilt series")
    assert "skipped angles/notes.txt" in cli("stack angles -r 1").stderr
    assert tifffile.imread("angles.lowrank.tif")[:, 0, 0].tolist() == list(range(0, 140, 20))


@pytest.mark.parametrize("policy", ["all", "safe", "none"])
def test_a_list_of_frames_keeps_the_metadata_that_their_folder_does(here, small, policy):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "a caption"
    Path("frames").mkdir()
    paths = ["frames/1.png", "frames/2.png"]
    for path in paths:
        Image.fromarray(small).save(path, exif=exif)
    for frames in (paths, "frames"):
        result = svdimg.compress(frames, stack=True, metadata=policy)
        kept = svdimg.decompress_picture(result).picture.metadata.exif
        assert (b"a caption" in kept) == (policy == "all")
        assert ("caption" in result.losses) == (policy != "all")
