"""Compressing movies and cubes."""

import io
import os
import tracemalloc
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageSequence, PngImagePlugin
from scipy.ndimage import gaussian_filter
from sklearn.decomposition import PCA

import svdimg
from svdimg.codec import stack_file
from svdimg.compression import stack_groups, stack_targets
from svdimg.image import stacks
from svdimg.io.formats import npy, tiff_writer
from tests import fuzz
from tests.helpers import TYPES, peak_of, seen_values, typed_image


def rms(first, second):
    return np.sqrt(np.mean(np.subtract(first, second, dtype=float) ** 2))


def clean_movie(rng, frames=60, size=(40, 48), rank=3):
    modes = gaussian_filter(rng.normal(size=(rank, *size)), (0, 2, 2))
    return 2000 + 1000 * np.tensordot(rng.normal(size=(frames, rank)), modes, 1)


@pytest.fixture
def movie(rng):
    """Sixty frames of rank 3, under noise of 10."""
    clean = clean_movie(rng)
    return np.rint(clean + rng.normal(0, 10, clean.shape)).astype("u2")


@pytest.fixture
def all_are_long(monkeypatch):
    """Treat small stacks as those are that do not fit in memory."""
    monkeypatch.setattr(stacks, "MAX_SHORT_PIXELS", 1000)
    monkeypatch.setattr(stacks, "_PIXELS_AT_ONCE", 14_000)
    monkeypatch.setattr(stack_groups, "MAX_GROUP_VALUES", 40_000)
    monkeypatch.setattr(npy, "_MAPPED_BYTES", 50_000)


def random_stack(rng, dtype):
    """Return frames of any shape and scale, and the same as one tall image."""
    channels = rng.choice([1, 1, 1, 2, 3, 4])
    lengths = rng.integers(1, 7, rng.choice([1, 1, 2, 3]))
    image = typed_image(rng, dtype, channels, longest=30)
    image = np.tile(image, (1, 3, 1)[: image.ndim])  # wider than any channels
    frames = [np.roll(image, rng.integers(2), axis=0) for _ in range(lengths.prod())]
    return np.reshape(frames, (*lengths, *image.shape)), np.concatenate(frames)


@pytest.mark.parametrize("target", ["default", "psnr", "max_error", "max_size", "lossless", "rank"])
@pytest.mark.parametrize("dtype", TYPES)
def test_every_target_holds_and_the_reported_errors_are_real(dtype, target, monkeypatch):
    rng = np.random.default_rng([TYPES.index(dtype), len(target)])
    for _ in range(2):
        monkeypatch.setattr(stack_groups, "MAX_GROUP_FRAMES", rng.choice([3, 256]))
        stack, tall = random_stack(rng, dtype)
        if target == "rank" and len(stack) < 2:
            continue
        peak = float(peak_of(tall))
        keywords = {
            "default": {},
            "psnr": {"psnr": rng.uniform(20, 120)},
            "max_error": {"max_error": peak * 10 ** rng.uniform(-7, 0)},
            "max_size": {"max_size": 2500 + stack.nbytes // 3 + stack.size // 2},
            "lossless": {"lossless": True},
            "rank": {"rank": 1},
        }[target]
        axis = rng.integers(stack.ndim)
        array = np.moveaxis(stack, 0, axis)
        result = svdimg.compress(array, axis=axis, **keywords)

        decoded = svdimg.decompress(result.data)
        assert (decoded.shape, decoded.dtype) == (array.shape, array.dtype)
        assert np.array_equal(decoded, result.pixels, equal_nan=True)
        back = np.moveaxis(decoded, axis, 0).reshape(tall.shape)
        is_finite = np.isfinite(tall)
        assert np.array_equal(back[~is_finite], tall[~is_finite], equal_nan=True)
        if tall.ndim == 3 and tall.shape[2] in (2, 4):
            assert np.array_equal(back[..., -1], tall[..., -1])
        seen = seen_values(tall)
        errors = back[seen].astype(float) - tall[seen]
        assert result.rmse == pytest.approx(rms(errors, 0))
        assert result.max_error == np.abs(errors).max()
        assert result.psnr == pytest.approx(20 * np.log10(peak / (result.rmse or np.nan))) or (
            result.rmse == 0
        )
        assert result.psnr >= keywords.get("psnr", 0)
        assert result.output_bytes == len(result.data) <= keywords.get("max_size", np.inf)
        if target in ("max_error", "lossless"):  # which hold under transparent pixels too
            every_error = np.subtract(back[is_finite], tall[is_finite], dtype=float)
            assert np.abs(every_error).max() <= keywords.get("max_error", 0)


def test_targets_are_met_closely(movie):
    assert 50 <= svdimg.compress(movie, psnr=50).psnr <= 50.15
    assert 0.97 * 9000 <= len(svdimg.compress(movie, max_size=9000).data) <= 9000
    assert svdimg.compress(movie, max_error=7.9).max_error == 7
    assert svdimg.compress(movie, quality=40).rmse > svdimg.compress(movie, quality=95).rmse > 0
    with pytest.raises(svdimg.SvdimgError, match="the least is about"):
        svdimg.compress(movie, max_size=60)


@pytest.mark.parametrize("max_size", [4000, 8000, 14_000, 20_000])
def test_a_size_is_filled_where_all_the_noise_is_about_to_be_coded(rng, max_size):
    clean = clean_movie(rng, frames=150, size=(64, 64))
    noisy = clean + rng.normal(0, 30, clean.shape)
    assert 0.97 * max_size <= svdimg.compress(noisy, max_size=max_size).output_bytes <= max_size


@pytest.mark.parametrize("copies", [1, 2])
def test_the_default_error_is_half_the_noise(movie, copies):
    assert 4.6 < svdimg.compress(movie.repeat(copies, axis=0)).rmse < 5.2


def test_texture_and_movement_are_not_taken_for_noise(rng):
    noise = rng.normal(0, 4, (30, 64, 64))
    texture = rng.normal(1000, 200, (64, 64))
    assert 1.8 < svdimg.compress(texture + noise).rmse < 2.1
    moving = gaussian_filter(rng.normal(0, 5000, noise.shape), (0, 3, 3))
    assert 1.7 < svdimg.compress(moving + noise).rmse < 2.2


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_data_with_no_noise_gets_60_decibels(rng, dtype):
    clean = (8 * clean_movie(rng)).round(0 if dtype == "u2" else 9).astype(dtype)
    assert 60 <= svdimg.compress(clean).psnr < 60.3


@pytest.mark.parametrize("fill", [-9999, 9.96921e36])
@pytest.mark.parametrize("part", [np.s_[:], np.s_[0]], ids=["stack", "image"])
def test_a_fill_value_that_was_not_declared_does_not_set_the_error(rng, fill, part):
    clean = (clean_movie(rng, frames=20) / 2e4).astype("f4")
    for noise, allowed in ((0.002, 0.0011), (0, np.ptp(clean) / 1000)):
        values = clean + rng.normal(0, noise, clean.shape).astype("f4")
        values[:, :4] = fill
        assert rms(svdimg.compress(values[part]).pixels, values[part]) <= allowed


def test_a_wide_range_does_not_hide_the_noise(rng):
    values = rng.normal(100, 2, (20, 48, 48))
    values[:, :16] += 1e6
    assert svdimg.compress(values).rmse < 1.1


def test_a_deep_movie_keeps_its_numbers_where_zero_is_white(cli, movie):
    tifffile.imwrite("m.tif", movie, photometric="miniswhite")
    cli("compress m.tif --lossless")
    cli("decompress m.svd")
    with tifffile.TiffFile("m.decoded.tif") as file:
        assert np.array_equal(file.asarray(), movie)
        assert file.pages[0].photometric == tifffile.PHOTOMETRIC.MINISWHITE


def test_a_deep_gray_image_keeps_the_light_of_its_beads(cli, rng):
    spots = np.zeros((256, 256))
    spots[16::32, 16::32] = rng.uniform(2e4, 2e5, (8, 8))
    beads = rng.poisson(100 + gaussian_filter(spots, 1.2)).astype("u2")
    tifffile.imwrite("beads.tif", beads)
    record = cli("compress beads.tif --json").record
    back = svdimg.decompress("beads.svd")
    assert 4.5 < record["rmse"] == pytest.approx(rms(back, beads))
    assert record["rmse"] < 5.3

    def light(image):
        return (image - 100.0).reshape(8, 32, 8, 32)[:, 12:21, :, 12:21].sum(axis=(1, 3))

    assert np.abs(light(back) / light(beads) - 1).max() < 0.01
    assert "rmse" not in cli("compress photo.jpg --json").record


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
def test_a_single_image_takes_a_bound(cli, photo, mode):
    image = Image.fromarray(photo[:150, :200]).convert(mode)
    if mode == "RGBA":
        image.putalpha(Image.fromarray(np.tri(150, 200, dtype="u1") * 255))
    image.save("in.png")
    record = cli("compress in.png --max-error 6 --json").record
    assert (record["layout"], record["max_error"]) == ("modes", 6)
    assert record["output_bytes"] < record["input_bytes"] / 2
    cli("decompress in.svd")
    assert np.abs(np.asarray(Image.open("in.decoded.png"), int) - image).max() == 6
    assert cli("compress in.png --max-error 6 -o out.png --json").record["max_error"] <= 6
    assert "is off by up to" in cli("compress in.png --max-error 0 -o a.jpg", status=1).stderr


def test_a_bound_holds_beside_a_no_data_value_among_the_others(cli, rng):
    values = rng.integers(-20, 20, (6, 40, 40)).astype("i2")
    tifffile.imwrite(
        "a.tif", values, photometric="minisblack", extratags=[(42113, "s", 0, "0", True)]
    )
    cli("compress a.tif --max-error 3")
    back = svdimg.decompress("a.svd")
    assert np.array_equal(back.mask, values == 0)
    assert 0 < np.abs(back.data - values).max() <= 3


@pytest.mark.parametrize("rule", [{"rank": 2}, {"variance": 0.9}, {"threshold": True}])
def test_a_rank_rule_stores_what_stack_keeps(movie, rule):
    result = svdimg.compress(movie, **rule)
    assert result.rank == svdimg.stack(movie, **rule).rank
    rows = movie.reshape(len(movie), -1).astype(float)
    pca = PCA(result.rank, svd_solver="full")
    exact = pca.inverse_transform(pca.fit_transform(rows)).reshape(movie.shape)
    assert rms(exact, movie) <= result.rmse <= 10 ** (0.25 / 20) * rms(np.rint(exact), movie)


def test_the_threshold_stores_the_signal_and_drops_the_noise(rng):
    clean = clean_movie(rng, frames=300)
    noisy = clean + rng.normal(0, 10, clean.shape)
    result = svdimg.compress(noisy, threshold=True)
    assert rms(result.pixels, clean) < 1.8
    assert len(result.data) < len(svdimg.compress(noisy).data) / 10


def test_a_rank_rule_keeps_the_light_of_a_few_photons(rng):
    counts = rng.poisson(0.2, (200, 16, 16)).astype("u2")
    result = svdimg.compress(counts, threshold=True)
    assert result.pixels.mean() == pytest.approx(counts.mean(), rel=0.01)
    assert "floats" in result.notices[0]


@pytest.mark.usefixtures("all_are_long")
def test_each_group_of_a_long_stack_is_decomposed_once(movie, monkeypatch):
    frame_counts = []
    low_rank_planes = stack_targets.low_rank_planes

    def counted(picture, rule):
        frame_counts.append(len(picture.pixels))
        return low_rank_planes(picture, rule)

    monkeypatch.setattr(stack_targets, "low_rank_planes", counted)
    assert svdimg.compress(movie, rank=3).rmse < 10.3
    assert frame_counts == [20, 20, 20]


@pytest.mark.parametrize("shape", [(50, 32, 32), (200, 200)])
def test_a_few_photons_are_kept_exactly_by_default(rng, shape):
    counts = rng.poisson(1, shape).astype("u2")
    assert np.array_equal(svdimg.compress(counts).pixels, counts)


@pytest.fixture(params=["short", "long"])
def any_length(request):
    if request.param == "long":
        request.getfixturevalue("all_are_long")


@pytest.mark.usefixtures("any_length")
@pytest.mark.parametrize("kind", ["imagej", "truncated", "ome", "pages", "zlib", "big-endian"])
def test_a_hyperstack_comes_back_with_its_axes_and_units(cli, movie, kind):
    hyper = movie.reshape(10, 3, 2, 40, 48)
    axes = "CZTYX" if kind == "ome" else "TZCYX"
    units = {"PhysicalSizeX": 0.5} if kind == "ome" else {"finterval": 0.5, "unit": "um"}
    options = {
        "imagej": {"imagej": True},
        "truncated": {"imagej": True, "truncate": True},
        "ome": {"ome": True},
        "zlib": {"imagej": True, "compression": "zlib"},
        "big-endian": {"imagej": True, "byteorder": ">"},
    }
    if kind == "pages":
        hyper = movie
        for frame in movie:
            tifffile.imwrite("m.tif", frame, append=True, metadata=None)
    else:
        tifffile.imwrite("m.tif", hyper, metadata={"axes": axes, **units}, **options[kind])
    record = cli("compress m.tif --max-error 5 --json").record
    assert cli("decompress m.svd --json").record["output_bytes"] == os.path.getsize("m.decoded.tif")
    cli("decompress m.svd --frames 2-2 -o second.tif")

    back = tifffile.imread("m.decoded.tif")
    assert (back.shape, back.dtype) == (hyper.shape, hyper.dtype)
    assert record["max_error"] == np.abs(back - hyper.astype(int)).max() == 5
    assert record["rmse"] == pytest.approx(rms(back, hyper))
    assert record["psnr"] == pytest.approx(
        20 * np.log10(peak_of(movie.reshape(-1, 48)) / record["rmse"]), abs=0.1
    )
    assert record["output_bytes"] == os.path.getsize("m.svd") < hyper.nbytes / 3
    time_axis = 0 if kind == "pages" else axes.index("T")
    assert np.array_equal(tifffile.imread("second.tif").squeeze(), back.take(1, time_axis))
    assert cli("info m.svd --json").record["shape"] == list(hyper.shape)
    with tifffile.TiffFile("m.decoded.tif") as file:
        assert kind == "pages" or file.series[0].axes == axes
        if kind == "ome":
            assert 'PhysicalSizeX="0.5"' in file.ome_metadata
        elif kind != "pages":
            assert file.imagej_metadata["finterval"] == 0.5


@pytest.mark.slow
@pytest.mark.usefixtures("any_length")
@pytest.mark.parametrize(("axis", "order"), [(0, "C"), (0, "F"), (1, "F"), (2, "F"), (-1, "C")])
def test_the_frames_of_an_array_may_lie_along_any_axis(cli, movie, axis, order):
    values = movie.astype(">f4")
    values[5:9, 3, 4] = np.nan
    array = np.asarray(np.moveaxis(values, 0, axis), order=order)
    np.save("a.npy", array)
    assert cli(f"compress a.npy --axis {axis} --psnr 50 --json").record["frames"] == 60
    back = svdimg.decompress("a.svd")
    cli("decompress a.svd" if axis else "decompress a.svd --format npy")
    assert np.array_equal(np.load("a.decoded.npy"), back, equal_nan=True)
    assert np.array_equal(np.isnan(back), np.isnan(array))
    assert np.nanstd(back - array) < 10.5
    cli("decompress a.svd --frames 19-42 -o part.npy")
    assert np.array_equal(np.load("part.npy"), back.take(range(18, 42), axis), equal_nan=True)

    assert cli(f"stack a.npy --axis {axis} -o low.npy --json").record["rank"] == 3
    assert cli("stack a.svd -r 3 -o again.npy --json").record["frames"] == 60
    assert np.nanstd(np.load("low.npy") - np.load("again.npy")) < 10


@pytest.mark.usefixtures("all_are_long")
@pytest.mark.parametrize("flags", ["", "--lossless", "-t", "--max-size 20k", "--gray --psnr 40"])
@pytest.mark.slow
def test_a_long_stack_takes_every_target_and_can_be_compressed_again(cli, movie, flags):
    colour = (np.stack([movie, movie[::-1], movie // 2], axis=-1) // 16).astype("u1")
    tifffile.imwrite("m.tif", colour, photometric="rgb")
    record = cli(f"compress m.tif {flags} --json").record
    assert svdimg.compress(colour, gray=True).pixels.shape == movie.shape
    cli("compress m.svd --lossless -o again.svd")
    cli("decompress again.svd")
    back = tifffile.imread("again.decoded.tif")
    if "--gray" in flags:
        assert back.shape == movie.shape
        return
    assert record["rmse"] == pytest.approx(rms(back, colour))
    assert record["rmse"] < 8
    assert "max-size" not in flags or 19_000 < record["output_bytes"] <= 20_000


@pytest.mark.usefixtures("all_are_long")
@pytest.mark.parametrize("name", ["m.tif", "m.npy"])
@pytest.mark.slow
def test_a_long_stack_is_never_in_memory_whole(here, rng, name, monkeypatch):
    monkeypatch.setattr(stack_targets, "_PEAK_SAMPLE_SIZE", 10_000)
    monkeypatch.setattr(stack_file, "_COPIED_BYTES", 10_000)
    monkeypatch.setattr("svdimg._shared.threads._LARGEST_TEMPORARY_BYTES", 1)
    long = rng.normal(size=(1000, 32, 32))
    svdimg.write_image(name, long)
    tracemalloc.start()
    result = svdimg.compress(name, lossless=True)
    result.save("m.svd")
    svdimg.write_image("back" + name, svdimg.decompress_picture("m.svd"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < long.nbytes / 3
    assert np.array_equal(svdimg.stack("back" + name, rank=0).original.pixels, long)
    with pytest.raises(svdimg.SvdimgError, match="too long"):
        _ = result.original


@pytest.mark.usefixtures("all_are_long")
@pytest.mark.parametrize("is_imagej", [True, False])
def test_a_stack_beyond_4_gigabytes_is_written_as_its_readers_expect(
    cli, movie, monkeypatch, is_imagej
):
    monkeypatch.setattr(tiff_writer, "MAX_CLASSIC_BYTES", 1000)
    tifffile.imwrite("m.tif", movie, imagej=is_imagej, metadata={"axes": "TYX"})
    cli("compress m.tif --lossless")
    cli("decompress m.svd")
    with tifffile.TiffFile("m.decoded.tif") as file:
        assert (file.is_bigtiff, file.is_imagej) == (not is_imagej, is_imagej)
        assert np.array_equal(file.asarray(), movie)


@pytest.fixture
def three_groups(movie, monkeypatch):
    monkeypatch.setattr(stack_groups, "MAX_GROUP_FRAMES", 20)
    return svdimg.compress(movie, psnr=40).data


def test_only_the_groups_of_the_frames_are_decoded(three_groups, monkeypatch):
    whole = svdimg.decompress(three_groups)
    decoded = []
    decode_group = stack_file.decode_group
    monkeypatch.setattr(
        stack_file, "decode_group", lambda *a: decoded.append(1) or decode_group(*a)
    )
    assert np.array_equal(svdimg.decompress(three_groups, frames=(21, 40)), whole[20:40])
    assert np.array_equal(svdimg.decompress(three_groups, frames=60), whole[59:])
    assert len(decoded) == 2


def test_a_damaged_group_is_named_and_the_others_can_be_had(cli, three_groups):
    damaged = bytearray(three_groups)
    damaged[len(damaged) // 2] ^= 1
    Path("m.svd").write_bytes(damaged)
    for command in ("decompress", "info", "stack"):
        [line] = cli(f"{command} m.svd", status=1).stderr.splitlines()
        assert "frames 21-40 were changed" in line
        assert "--frames still decodes 1-20, 41-60" in line
    assert sorted(os.listdir()) == ["m.svd", "photo.jpg"]
    cli("decompress m.svd --frames 41-60")
    assert np.array_equal(tifffile.imread("m.decoded.tif"), svdimg.decompress(three_groups)[40:])

    Path("cut.svd").write_bytes(three_groups[: len(three_groups) // 2])
    assert "frames 21-60 were" in cli("decompress cut.svd", status=1).stderr
    cli("decompress cut.svd --frames 20 -o frame.png")


def test_info_finds_any_changed_byte(here, movie):
    data = svdimg.compress(movie[:4, :8, :8], psnr=20).data
    for at in range(len(data)):
        for bad in (data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :], data[:at], data + b"\0"):
            Path("m.svd").write_bytes(bad)
            with pytest.raises(svdimg.SvdimgError, match="damaged"):
                svdimg.info("m.svd")


def test_a_huge_claim_in_an_index_is_refused_before_any_allocation(three_groups):
    start, groups = fuzz.split_stack(three_groups)
    claim = start[:6] + (15_000).to_bytes(4, "little") + (800).to_bytes(4, "little") + start[14:]
    tracemalloc.start()
    with pytest.raises(svdimg.SvdimgError, match="damaged"):
        svdimg.decompress(fuzz.sealed(fuzz.sealed(claim) + b"".join(groups)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1_000_000


def test_a_folder_is_one_stack_only_on_request(cli, face_folder, faces):
    record = cli("compress faces/s5 --stack --lossless --json").record
    assert (record["output"], record["frames"]) == (os.path.join("faces", "s5.svd"), 10)
    assert record["input_bytes"] == sum(p.stat().st_size for p in Path("faces/s5").iterdir())
    expected = [Image.open(f"faces/s5/{number}.png") for number in range(1, 11)]
    assert np.array_equal(svdimg.decompress("faces/s5.svd"), expected)

    assert "already there" in cli("compress faces/s5 --stack --skip-existing").stderr
    os.utime("faces/s5/3.png", (2e9, 2e9))
    assert "is older than" in cli("compress faces/s5 --stack --skip-existing", status=1).stderr
    assert len(cli("compress faces/s6 --json").records) == 10


def test_a_heic_of_several_images_is_a_stack_on_request_and_can_be_kept_whole(cli, small):
    burst = pillow_heif.from_pillow(Image.fromarray(small))
    burst.add_from_pillow(Image.fromarray(255 - small))
    burst.save("b.heic")
    assert cli("compress b.heic --stack --psnr 30 --json").record["frames"] == 2
    cli("compress b.heic --stack --lossless --metadata all -f")
    cli("decompress b.svd")
    assert Path("b.decoded.heic").read_bytes() == Path("b.heic").read_bytes()
    assert cli("stack b.svd -r 1 --json").record["frames"] == 2


def animation(name, photo, **options):
    frames = [Image.fromarray(photo[n : n + 60, :80]).quantize(8).convert("RGB") for n in range(5)]
    frames[0].save(name, save_all=True, append_images=frames[1:], duration=70, loop=2, **options)


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_is_kept_as_it_is_where_that_is_smaller(cli, photo, name):
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", "secret")
    animation(name, photo, comment=b"secret", pnginfo=text)
    with open(name, "ab") as file:
        file.write(b"secret")
    assert cli(f"compress {name} --max-size 99k --json").record["layout"] == "original"
    assert b"secret" not in Path("a.svd").read_bytes()
    output = cli("decompress a.svd --json").record["output"]
    assert output.endswith(name[1:])
    with Image.open(name) as before, Image.open(output) as after:
        for pair in zip(*map(ImageSequence.Iterator, (before, after)), strict=True):
            assert np.array_equal(*(frame.convert("RGB") for frame in pair))
            assert pair[1].info["duration"] == 70
    assert svdimg.decompress("a.svd", frames=(2, 3)).shape[:3] == (2, 60, 80)
    cli("decompress a.svd --frames 2-3 -o part.tif")
    assert cli("decompress a.svd --frames 2-3 -o parts/ --json").record["output"].endswith(".tif")
    assert (
        cli("stack a.svd -r 1 --json").record["frames"] == cli("info a.svd --json").record["frames"]
    )

    record = cli(f"compress {name} --psnr 20 -f --json").record
    assert record["layout"] == "stack"
    assert "timing" in record["notices"][-1]
    cli(f"compress {name} --lossless --metadata all -f")
    assert svdimg.decompress_picture("a.svd").original_data == Path(name).read_bytes()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compress m.tif --axis 1", "--axis is for a .npy"),
        ("compress m.npy --axis 3", "--axis must be from 0 to 2"),
        ("compress m.tif -o out.png", "compressed to a .svd"),
        ("compress m.tif --layout patch", "a layout of its own"),
        ("compress clip.mp4", "its own codec"),
        ("decompress m.svd --frames 50-61", "within 1-60"),
        ("decompress m.svd -o out.png", "TIFF or .npy"),
        ("decompress m.svd --rank 2", "no one rank"),
        ("decompress photo.svd --frames 1", "holds one image"),
        ("montage m.svd", "60 frames"),
    ],
)
def test_what_cannot_be_done_is_one_clear_line(cli, movie, line, cause):
    tifffile.imwrite("m.tif", movie)
    np.save("m.npy", movie)
    Path("clip.mp4").write_bytes(b"\0\0\0\x18ftypisom" + bytes(200))
    svdimg.compress(movie, psnr=20).save("m.svd")
    cli("compress photo.jpg")
    [message] = cli(line + " -f", status=1).stderr.splitlines()
    assert cause in message


def test_pillow_refuses_a_stack(three_groups):
    svdimg.register_pillow()
    with pytest.raises(OSError, match="stack"):
        Image.open(io.BytesIO(three_groups))


@pytest.mark.parametrize("blank", [0, 4, 8])
def test_a_blank_frame_does_not_set_the_error_of_a_quality(faces, blank):
    frames = faces[:9].copy()
    usual = svdimg.compress(frames, quality=60).rmse
    frames[blank] = 0
    assert svdimg.compress(frames, quality=60).rmse == pytest.approx(usual, rel=0.2)


@pytest.mark.parametrize("frames", [2.5, (1, 2, 3), (1, 2.0), "2"])
def test_frames_that_are_not_whole_numbers_are_refused(faces, frames):
    with pytest.raises(svdimg.SvdimgError, match="`frames` must be a whole number"):
        svdimg.decompress(svdimg.compress(faces[:3], psnr=30), frames=frames)
