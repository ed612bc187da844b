"""Files whose numbers are measurements: inversions, bands, fill values and maxvals."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import svdimg
from svdimg.image.resize import preview
from svdimg.restore.inpaint.masks import mask_of
from tests.helpers import load, plain_psnr

DENSITY = {"cf": 0, "c0": 0, "c1": 0.5, "vunit": "OD"}
WHITE_IS_ZERO = 0


def write_inverted(name, values, **options):
    """Write a TIFF and then mark it as white-is-zero, as ImageJ's inverting table does."""
    tifffile.imwrite(name, values, **options)
    with tifffile.TiffFile(name, mode="r+") as file:
        for page in file.pages:
            page.aspage().tags[262].overwrite(WHITE_IS_ZERO)


def netpbm(values, maxval):
    """Return the bytes of a binary PGM or PPM file."""
    height, width = values.shape[:2]
    header = b"P%d\n%d %d\n%d\n" % (3 + values.ndim, width, height, maxval)
    return header + values.astype(">u2" if maxval > 255 else "u1").tobytes()


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u2", {"imagej": True, "metadata": DENSITY}),
        ("u1", {"imagej": True}),
        ("f4", {"imagej": True}),
        ("u2", {"ome": True}),
        ("i2", {"metadata": None}),
        ("u2", {"extratags": [(42113, "s", 0, "9999", True)]}),
    ],
)
def test_inverted_measurements_keep_their_numbers_and_their_inversion(cli, small, dtype, options):
    values = small[..., 1].astype(dtype)
    write_inverted("gel.tif", values, **options)
    cli("compress gel.tif --lossless --metadata none")
    cli("decompress gel.svd")
    with tifffile.TiffFile("gel.decoded.tif") as file:
        assert np.array_equal(file.asarray(), values)
        assert file.pages[0].photometric == WHITE_IS_ZERO
        if options.get("metadata"):
            assert DENSITY.items() <= file.imagej_metadata.items()
    assert np.array_equal(svdimg.read_image("gel.decoded.tif"), values)


def test_an_inverted_picture_looks_the_same_in_other_formats_and_in_figures(cli, small):
    values = small[..., 1]
    write_inverted("gel.tif", values, imagej=True)
    assert "reversed" in cli("compress gel.tif --lossless -o gel.png").stderr
    assert np.array_equal(load("gel.png"), 255 - values)
    psnr = cli("compress gel.tif -e 1 -o gel.jpg --json").record["psnr"]
    assert psnr == pytest.approx(plain_psnr(load("gel.jpg"), 255 - values), abs=0.01)
    assert "its inversion" in cli("compress gel.tif -e 1 -o gel.npy").stderr
    assert np.array_equal(np.load("gel.npy"), values)
    assert np.array_equal(preview(svdimg.read_picture("gel.tif")), 255 - values)
    write_inverted("deep.tif", values.astype("f4") + 1000, imagej=True)
    cli("compress deep.tif -e 1 -o deep.png")
    assert np.corrcoef(load("deep.png").ravel(), values.ravel())[0, 1] < -0.999


def test_an_inverted_stack_stays_inverted_and_its_residual_is_not(cli, rng):
    movie = rng.integers(0, 900, (5, 8, 9), "u2")
    write_inverted("m.tif", movie, imagej=True, metadata={"axes": "TYX"})
    cli("stack m.tif -e 1 --residual rest.tif")
    with tifffile.TiffFile("m.lowrank.tif") as file, tifffile.TiffFile("rest.tif") as rest:
        assert np.array_equal(file.asarray(), movie)
        assert {page.aspage().photometric for page in file.pages} == {WHITE_IS_ZERO}
        assert rest.pages[0].photometric != WHITE_IS_ZERO


@pytest.mark.parametrize("shape", [(9, 11, 4), (9, 11, 2), (6, 9, 11, 4)])
@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_no_band_of_an_array_is_taken_for_alpha(cli, rng, shape, dtype):
    bands = rng.integers(100, 3000, shape).astype(dtype)
    bands[..., :5, -1] = 0
    np.save("bands.npy", bands)
    assert "bands" in cli("montage bands.npy", status=1).stderr
    cli("stack bands.npy -e 1 -o out.npy --components parts")
    assert np.load("out.npy").shape == shape
    assert np.allclose(np.load("out.npy"), bands, atol=0.01)


@pytest.mark.usefixtures("here")
def test_the_modes_of_frames_with_bands_have_a_frames_shape(rng):
    movie = rng.random((6, 9, 11, 4))
    np.save("movie.npy", movie)
    result = svdimg.stack("movie.npy", rank=5)
    assert np.allclose(result.frames, movie)
    assert np.allclose(result.mean + np.tensordot(result.scores, result.modes, 1), movie)


@pytest.mark.usefixtures("here")
def test_only_8_bits_have_alpha_in_an_array_file_and_writing_others_says_so(rng):
    rgba = rng.integers(0, 256, (9, 11, 4), "u1")
    svdimg.write_image("bytes.npy", rgba)
    assert np.array_equal(svdimg.read_picture("bytes.npy").alpha, rgba[..., 3])
    assert svdimg.read_picture(rgba / 255).alpha is not None
    with pytest.warns(UserWarning, match="as bands"):
        svdimg.write_image("floats.npy", rgba / 255)


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        ("f2", -65504),
        ("f4", np.finfo("f4").min),
        ("f4", np.finfo("f4").max),
        ("f4", -3.4e38),
        ("f8", np.finfo("f4").min),
        ("f8", np.finfo("f8").min),
    ],
)
def test_a_float_types_extreme_is_missing(cli, small, dtype, fill):
    values = small[..., 1].astype(dtype)
    values[:10, :10] = fill
    np.save("filled.npy", values)
    cli("compress filled.npy --psnr 40")
    back = svdimg.decompress("filled.svd")
    assert np.array_equal(back[:10, :10], values[:10, :10])
    assert plain_psnr(back[10:], values[10:]) > 38


@pytest.mark.parametrize("maxval", [1, 15, 100, 255, 256, 1023, 65535])
@pytest.mark.parametrize("extension", ["pgm", "ppm"])
def test_a_maxval_comes_back(cli, rng, maxval, extension):
    values = rng.integers(0, maxval + 1, (20, 30, 3) if extension == "ppm" else (20, 30))
    data = netpbm(values, maxval)
    Path(f"in.{extension}").write_bytes(data)
    cli(f"compress in.{extension} --lossless --metadata none")
    cli(f"decompress in.svd -o back.{extension}")
    cli(f"compress in.{extension} --lossless -o same.{extension}")
    assert Path(f"back.{extension}").read_bytes() == Path(f"same.{extension}").read_bytes() == data


@pytest.mark.parametrize("command", ["denoise --noise 30", "compress -r 4"])
def test_no_result_exceeds_the_maxval(cli, small, command):
    Path("in.pgm").write_bytes(netpbm((small[..., 0] > np.median(small[..., 0])) * 1023, 1023))
    cli(f"{command} in.pgm -o out.pgm")
    header, body = Path("out.pgm").read_bytes().split(b"\n1023\n", 1)
    assert header == b"P5\n60 40"
    assert np.frombuffer(body, ">u2").max() == 1023


def test_a_maxval_is_white_at_8_bits_and_is_named_where_it_is_lost(cli):
    values = np.arange(100, 900).reshape(20, 40)
    Path("in.pgm").write_bytes(netpbm(values, 1023))
    cli("compress in.pgm --lossless")
    assert "maxval of 1023" in cli("decompress in.svd").stderr
    assert np.array_equal(load("in.decoded.png"), values)
    cli("decompress in.svd -o out.bmp")
    with Image.open("in.pgm") as image:  # which Pillow scales to 16 bits
        assert np.abs(load("out.bmp") - np.asarray(image) / 257).max() < 0.51


def test_frames_with_different_maxvals_are_refused(cli):
    Path("frames").mkdir()
    for maxval in (1023, 4095):
        Path(f"frames/{maxval}.pgm").write_bytes(netpbm(np.eye(4) * maxval, maxval))
    assert "another scale" in cli("stack frames", status=1).stderr


@pytest.mark.usefixtures("here")
def test_a_mask_is_white_where_it_looks_white():
    wanted = np.eye(6, dtype=bool)
    write_inverted("mask.tif", ~wanted * np.uint8(255), imagej=True)
    Path("mask.pgm").write_bytes(netpbm(wanted * 1023, 1023))
    for name in ("mask.tif", "mask.pgm"):
        assert np.array_equal(mask_of(svdimg.read_picture(name)), wanted)
