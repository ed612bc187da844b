"""Scientific files through the commands: their numbers and units come back."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import svdimg
from tests.helpers import TYPES, load, png_bytes, save, true_psnr, typed_image

MICRONS = {"imagej": True, "resolution": (1 / 0.325, 1 / 0.325)}
GEO = [
    (33550, "d", 3, (30, 30, 0), True),
    (34735, "H", 4, (1, 1, 0, 0), True),
    (34737, "s", 0, "WGS 84|", True),
]


@pytest.fixture
def kelvin(camera, rng):
    """Return a noisy float32 picture of temperatures."""
    return (280 + camera[100:164, 200:280] / 10 + rng.normal(0, 0.5, (64, 80))).astype("f4")


@pytest.fixture
def twelve(small):
    """Return a colour picture of 12-bit values."""
    return small * np.uint16(16) + np.uint16(5)


@pytest.mark.parametrize("extension", ["tif", "npy"])
@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_goes_through_the_commands(cli, dtype, extension):
    rng = np.random.default_rng(TYPES.index(dtype))
    channels = rng.integers(1, 5)
    if extension == "npy" and dtype != "u1" and channels in (2, 4):  # which would be bands
        channels -= 1
    image = typed_image(rng, dtype, channels)
    name = f"in.{extension}"
    svdimg.write_image(name, image)
    assert np.array_equal(
        {"tif": tifffile.imread, "npy": np.load}[extension](name), image, equal_nan=True
    )
    record = cli(f"compress {name} --json").record
    output = cli("decompress in.svd --json").record["output"]
    assert output == f"in.decoded.{'png' if dtype in ('u1', 'u2') else 'tif'}"
    back = imagecodecs.imread(output)
    assert (back.dtype, back.shape) == (image.dtype, image.shape)
    assert (record["psnr"] or np.inf) == pytest.approx(true_psnr(image, back))


@pytest.mark.parametrize(
    "options",
    [
        {"byteorder": ">", "compression": "zlib"},
        {"compression": "lzw", "predictor": True, "tile": (16, 16)},
        {"bigtiff": True, "compression": "zstd"},
    ],
)
@pytest.mark.usefixtures("here")
def test_any_layout_of_a_tiff_gives_the_same_values(kelvin, twelve, options):
    tifffile.imwrite("a.tif", kelvin, **options)
    planes = np.moveaxis(twelve, 2, 0)
    tifffile.imwrite("b.tif", planes, photometric="rgb", planarconfig="separate", **options)
    assert np.array_equal(svdimg.read_image("a.tif"), kelvin)
    assert np.array_equal(svdimg.read_image("b.tif"), twelve)


@pytest.mark.filterwarnings("ignore:.*became RGB")
@pytest.mark.parametrize("mode", ["1", "P", "LA", "CMYK", "YCbCr", "LAB", "JPEG"])
@pytest.mark.usefixtures("here")
def test_a_tiff_in_another_colour_model_looks_as_in_pillow(small, mode):
    image = Image.fromarray(small).convert("RGB" if mode == "JPEG" else mode)
    image.save("a.tif", compression={"JPEG": "jpeg", "1": "group4"}.get(mode))
    expected = np.asarray(image.convert({"1": "L", "LA": "LA"}.get(mode, "RGB")), int)
    assert np.abs(svdimg.read_image("a.tif") - expected).mean() < (4 if mode == "JPEG" else 0.6)


@pytest.mark.usefixtures("here")
def test_inverted_and_premultiplied_tiffs(twelve):
    tifffile.imwrite("a.tif", 65535 - twelve[..., 0], photometric="miniswhite")
    assert np.array_equal(svdimg.read_image("a.tif"), twelve[..., 0])
    tifffile.imwrite(
        "b.tif", np.full((5, 6, 4), (20, 30, 40, 51), "u1"), extrasamples=["assocalpha"]
    )
    assert svdimg.read_image("b.tif")[0, 0].tolist() == [100, 150, 200, 51]


@pytest.mark.parametrize("extension", ["png", "tif", "jp2", "ppm"])
def test_deep_colour_keeps_every_bit(cli, twelve, extension):
    twelve[:3] = 65535
    writers = {
        "png": lambda: png_bytes(60, 40, 16, 2, twelve.astype(">u2")),
        "tif": lambda: imagecodecs.tiff_encode(twelve),
        "jp2": lambda: imagecodecs.jpeg2k_encode(twelve, codecformat="jp2"),
        "ppm": lambda: b"P6\n# deep\n60 40\n65535\n" + twelve.astype(">u2").tobytes(),
    }
    Path(f"deep.{extension}").write_bytes(writers[extension]())
    assert cli(f"compress deep.{extension} -e 1 -o back.{extension} --json").record["psnr"] is None
    assert np.array_equal(svdimg.read_image(f"back.{extension}"), twelve)


@pytest.mark.usefixtures("here")
def test_12_bits_keep_their_numbers_in_gray_and_their_white_in_colour(twelve):
    twelve[0] = 4095
    for name, values in (("gray", twelve[..., 1].copy()), ("colour", twelve)):
        Path(name).write_bytes(
            imagecodecs.avif_encode(values, level=100, bitspersample=12, speed=10)
        )
    Path("plain.pgm").write_text("P2 2 1 4095\n7 4095\n")
    assert np.array_equal(svdimg.read_image("gray"), twelve[..., 1])
    with pytest.warns(UserWarning, match="12 bits"):
        colour = svdimg.read_image("colour")
    assert np.array_equal(colour >> 4, twelve)
    assert colour.max() == 65535
    assert svdimg.read_image("plain.pgm").tolist() == [[7, 4095]]


def test_a_rank_2_matrix_has_rank_2(cli, rng):
    left, right = (np.linalg.qr(rng.normal(size=(300, 2)))[0] for _ in range(2))
    matrix = (left * [150, 90] @ right.T + rng.normal(size=(300, 300))).astype("f4")
    tifffile.imwrite("two.tif", matrix)
    record = cli("spectrum two.tif -t --noise 1 --json").record
    expected = np.linalg.svd(matrix.astype(float), compute_uv=False)
    assert record["singular_values"] == pytest.approx(expected, abs=1e-4)
    assert record["cuts"]["threshold"] == 2


@pytest.mark.parametrize("marker", [np.nan, -9999, np.finfo("f4").min])
def test_missing_stays_missing_until_it_is_inpainted(cli, kelvin, marker):
    hole = np.zeros(kelvin.shape, bool)
    hole[20:24, 30:35] = True
    tags = [*GEO, (42113, "s", 0, f"{marker:.6g}" if marker > -1e9 else "-3.4028235e+38", True)]
    tifffile.imwrite("map.tif", np.where(hole, np.float32(marker), kelvin), extratags=tags)
    assert cli("denoise map.tif --json").record["noise"] == pytest.approx(0.5, rel=0.25)
    for line in ("compress map.tif", "decompress map.svd", "compress map.tif -r 30 -o low.tif"):
        cli(line)
    for name in ("map.denoised.tif", "map.decoded.tif", "low.tif"):
        with tifffile.TiffFile(name) as file:
            values = file.asarray()
            found = file.pages[0].tags
            assert [found[tag[0]].value for tag in tags] == [tag[3] for tag in tags]
        assert np.array_equal(values[hole], np.full(20, marker, "f4"), equal_nan=True)
        assert np.abs(values - kelvin)[~hole].mean() < 0.7
    assert np.array_equal(np.isnan(svdimg.read_image("map.tif")), hole)
    assert cli("inpaint map.tif --json").record["filled"] == 20
    filled = tifffile.imread("map.inpainted.tif")
    assert np.array_equal(filled[~hole], kelvin[~hole])
    assert np.abs(filled - kelvin)[hole].mean() < 1.5
    cli("compress map.tif --metadata none -f")
    assert cli("info map.svd --json").record["metadata"] == ["no_data"]


@pytest.mark.parametrize("dtype", ["f4", "u2"])
def test_the_size_of_a_pixel_is_kept(cli, kelvin, dtype):
    units = {"unit": "um", "cf": 0, "c0": -5.0, "c1": 0.5, "vunit": "K"}
    tifffile.imwrite("cell.tif", kelvin.astype(dtype), **MICRONS, metadata=units)
    for line in ("denoise cell.tif", "compress cell.tif", "decompress cell.svd"):
        cli(line)
    for name in ("cell.denoised.tif", "cell.decoded.tif"):
        with tifffile.TiffFile(name) as file:
            assert {key: file.imagej_metadata[key] for key in units} == units
            assert file.pages[0].resolution == pytest.approx(MICRONS["resolution"])
    assert "cannot hold its calibration" in cli("decompress cell.svd -o cell.png").stderr


@pytest.mark.parametrize(("output", "top"), [("x.png", 65535), ("x.bmp", 255)])
def test_an_output_that_cannot_hold_the_values_says_how_they_were_mapped(cli, kelvin, output, top):
    np.save("kelvin.npy", kelvin)
    result = cli(f"compress kelvin.npy -e 1 -o {output} --json")
    low = kelvin.min()
    high = kelvin.max()
    assert f"{low:.7g} to {high:.7g} became 0 to {top}" in result.stderr
    back = load(output) / top * (high - low) + low
    assert result.record["psnr"] == pytest.approx(true_psnr(kelvin, back), abs=0.1)
    with pytest.warns(UserWarning, match="became 0 to"):
        svdimg.write_image(output, kelvin)


def test_a_dim_picture_is_not_black_in_8_bits(cli, twelve):
    tifffile.imwrite("dim.tif", twelve // 20)
    cli("compress dim.tif -r 20 -o dim.jpg")
    assert load("dim.jpg").max() > 240


def test_a_psnr_holds_in_a_lossy_format_or_is_refused(cli):
    for target in (30, 40):
        cli(f"compress photo.jpg --psnr {target} -fo x.jpg")
        assert true_psnr(load("photo.jpg"), load("x.jpg")) >= target
    assert "reaches only" in cli("compress photo.jpg --psnr 60 -o y.jpg", status=1).stderr


def test_float_faces_keep_their_units_through_the_commands(cli, faces):
    Path("thermal").mkdir()
    kelvins = (280 + faces[:12] / 10).astype("f4")
    for index, face in enumerate(kelvins):
        tifffile.imwrite(f"thermal/{index}.tif", face)
    assert "mean.png: PNG holds 16 bits" in cli("eigenfaces thermal").stderr
    assert np.allclose(np.load("thermal.eigenfaces/model.npz")["mean"], kelvins.mean(axis=0))
    cli("face reconstruct thermal.eigenfaces thermal/3.tif")
    assert np.allclose(tifffile.imread("thermal/3.reconstructed.tif"), kelvins[3], atol=1e-3)


def test_a_raw_file_is_refused_and_a_thumbnail_passed_over(cli, small):
    for name, photometric in (("raw.dng", "cfa"), ("plain.tif", "minisblack")):
        with tifffile.TiffWriter(name) as file:
            file.write(small[::4, ::4], subfiletype=1, subifds=1, metadata=None)
            file.write(small[..., 1], photometric=photometric, metadata=None)
    assert "RAW" in cli("compress raw.dng", status=1).stderr
    assert np.array_equal(svdimg.read_image("plain.tif"), small[..., 1])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"SIMPLE  =                    T".ljust(2880), "FITS, which is not read; save it as TIFF"),
        (bytes(128) + b"DICM" + bytes(99), "DICOM, which is not read; save it as TIFF"),
        (b"\0\0\0\x18ftypcrx " + bytes(99), "RAW"),
    ],
    ids=["FITS", "DICOM", "CR3"],
)
def test_a_format_that_is_not_read_is_named(cli, content, cause):
    Path("scan").write_bytes(content)
    assert cause in cli("compress scan", status=1).stderr
    assert "skipped ./scan" in cli("compress .").stderr


def test_pickles_and_huge_claims_are_refused_before_anything_is_read(cli):
    np.save("pickle.npy", np.array([[print, print]], object))
    assert "not object" in cli("compress pickle.npy", status=1).stderr
    for shape, cause in (
        ((20000, 20000), "250 MP"),
        ((999, 2000, 2000), "2,000 MP"),
        ((99, 99), "cut short"),
    ):
        with open("claim.npy", "wb") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
        assert cause in cli("stack claim.npy", status=1).stderr
    save("claim.tif", np.zeros((9, 7), "u1"))
    with tifffile.TiffFile("claim.tif", mode="r+") as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[tag].overwrite(20000)
    deep = bytes(imagecodecs.jpeg2k_encode(np.zeros((9, 7, 3), "u2"), codecformat="jp2"))
    at = deep.index(b"\xff\x4f\xff\x51") + 8
    Path("claim.jp2").write_bytes(deep[:at] + (20000).to_bytes(4) * 2 + deep[at + 8 :])
    assert cli("compress claim.tif claim.jp2", status=1).stderr.count("250 MP") == 2
