"""Ordinary files that the obvious code gets wrong. Each goes through compress and decompress."""

import io
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin, TiffImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

import svdimg
from tests.helpers import load, plain_psnr, png_bytes, save

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# The same profile with its red and blue primaries exchanged, so that ignoring it shows.
SWAPPED = SRGB.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.fixture
def small(photo):
    return np.ascontiguousarray(photo[100:140, 200:260])


@pytest.fixture
def through(cli):
    """Compresses losslessly, decompresses, and opens the result."""

    def run(name, flags="", output="back.png"):
        run.stderr = cli(f"compress {name} --psnr 200 -fo file.svd {flags}").stderr
        cli(f"decompress file.svd -fo {output}")
        return Image.open(io.BytesIO(Path(output).read_bytes()))

    return run


@pytest.mark.parametrize("name", ["turned.png", "turned.tif", "turned.webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(through, small, name, orientation):
    flipped = small[:, ::-1] if orientation in (2, 4, 5, 7) else small
    stored = np.rot90(flipped, {3: 2, 4: 2, 5: 1, 6: 1, 7: 3, 8: 3}.get(orientation, 0))
    exif = Image.Exif()
    exif[Tag.Orientation] = orientation
    save(name, stored, exif=exif, lossless=True)
    result = through(name, "--metadata all")
    assert np.array_equal(result, small)
    assert result.getexif().get(Tag.Orientation, 1) == 1


@pytest.mark.parametrize("name", ["deep.png", "deep.tif", "deep.pgm", "big-endian.tif"])
def test_16_bit_gray_stays_16_bit(through, camera, name):
    deep = camera[:50, :60].astype(np.uint16) * 200 + 7
    save(name, deep.astype(">u2") if name.startswith("big") else deep)
    assert np.array_equal(through(name), deep)


def test_a_narrow_range_keeps_its_detail_and_is_stretched_in_figures(cli, camera):
    thermal = camera[::4, ::4].astype(np.uint16) + 30000
    thermal[5, 5] = 60000  # a hot pixel
    save("thermal.png", thermal)
    for command in ("compress thermal.png", "decompress thermal.svd", "montage thermal.png -r 2"):
        cli(command)
    assert plain_psnr(thermal, load("thermal.decoded.png")) > 32
    assert np.mean(load("thermal.montage.png", "L") < 50) > 0.08


def test_16_bit_colour_gets_a_notice(through, small):
    Path("deep.png").write_bytes(png_bytes(60, 40, 16, 2, (small.astype("u2") * 257).astype(">u2")))
    assert np.array_equal(through("deep.png"), small)
    assert "only 8 bits" in through.stderr


def test_float_tiff(cli, through):
    values = np.linspace(-1, 1, 600, dtype=np.float32).reshape(20, 30)
    save("float.tif", values)
    assert np.abs(np.asarray(through("float.tif")) - (values + 1) * 32767.5).max() <= 1
    assert "mapped to 16 bits" in through.stderr
    values[3, 3] = np.nan
    save("float.tif", values)
    assert "NaN" in cli("compress float.tif", status=1).stderr


@pytest.mark.parametrize("kind", ["RGBA", "LA", "palette", "gray key", "colour key"])
def test_a_black_logo_keeps_its_alpha(through, kind, rng):
    shape = rng.random((6, 8)).repeat(5, 0).repeat(5, 1) > 0.5
    alpha, black = (shape * 255).astype(np.uint8), np.zeros(shape.shape, np.uint8)
    if kind in ("RGBA", "LA"):
        save("logo.png", np.dstack([black] * (len(kind) - 1) + [alpha]))
    else:
        image = Image.fromarray((~shape).astype(np.uint8))
        image = image.convert({"palette": "P", "gray key": "L", "colour key": "RGB"}[kind])
        image.save("logo.png", transparency=(1, 1, 1) if kind == "colour key" else 1)
    assert np.array_equal(through("logo.png").getchannel("A"), alpha)
    assert np.array_equal(through("logo.png", output="back.bmp").convert("L"), 255 - alpha)


@pytest.mark.parametrize(
    ("depth", "kind", "row", "key"),
    [
        (2, 0, b"\x60", b"\0\1"),
        (4, 0, b"\x5a", b"\0\5"),
        (16, 0, b"\x12\x34\x80\x00", b"\x12\x34"),
        (16, 2, b"\x12\x34" * 3 + b"\x80\x00" * 3, b"\x12\x34" * 3),
    ],
)
def test_a_colour_key_at_any_depth(through, depth, kind, row, key):
    Path("key.png").write_bytes(png_bytes(2, 1, depth, kind, [row], {b"tRNS": key}))
    assert np.asarray(through("key.png").getchannel("A")).tolist() == [[0, 255]]


@pytest.mark.parametrize(("mode", "seen"), [("P", "RGB"), ("1", "L")])
def test_palettes_and_bits_become_their_colours(through, small, mode, seen):
    Image.fromarray(small).convert(mode).save("few.png")
    assert np.array_equal(through("few.png"), load("few.png", seen))


def test_a_profile_is_carried_applied_or_dropped_as_the_output_needs(through, small):
    save("wide.png", small, icc_profile=SWAPPED, dpi=(300, 300))
    for output in ("back.png", "back.jpg", "back.tif", "back.webp"):
        assert through("wide.png", "--metadata none", output).info["icc_profile"] == SWAPPED
    assert through("wide.png").info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert plain_psnr(through("wide.png", output="back.bmp"), small[..., ::-1]) > 45
    assert plain_psnr(svdimg.read_image("wide.png"), small[..., ::-1]) > 45
    assert "icc_profile" not in through("wide.png", "--gray").info


def test_png_gamma(through):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100000))
    save("linear.png", np.full((9, 9), 56, np.uint8), pnginfo=chunks)
    assert through("linear.png").info["gamma"] == 1
    assert through("linear.png", output="back.bmp").getpixel((0, 0)) == 128


def test_cmyk_becomes_rgb(through, small):
    Image.fromarray(small).convert("CMYK").save("print.jpg", quality=98, icc_profile=b"broken")
    result = through("print.jpg")
    assert (result.mode, result.info.get("icc_profile")) == ("RGB", None)
    assert plain_psnr(result, small) > 35


def test_cmyk_goes_through_its_profile(through, small, monkeypatch):
    seen = []

    def convert(image, source, *_, **__):
        seen.append((image.mode, source.read()))
        return Image.new("RGB", image.size, (1, 2, 3))

    monkeypatch.setattr(ImageCms, "profileToProfile", convert)
    Image.fromarray(small).convert("CMYK").save("print.jpg", icc_profile=b"press")
    assert through("print.jpg").getpixel((0, 0)) == (1, 2, 3)
    assert seen == [("CMYK", b"press")]


@pytest.mark.parametrize("name", ["phone.jpg", "phone.tif", "phone.png"])
@pytest.mark.parametrize("output", ["back.png", "back.jpg", "back.tif"])
def test_metadata_policies(through, small, name, output):
    exif = Image.Exif()
    exif.update({Tag.Model: "Pocket 9", Tag.Copyright: "CC0"})
    exif[IFD.Exif] = {Tag.DateTimeOriginal: "2020:01:02 03:04:05", Tag.BodySerialNumber: "SECRET"}
    exif[IFD.GPSInfo] = {1: "N", 18: "SECRET"}
    save(name, small, exif=exif.tobytes(), xmp=b"<x>SECRET</x>")
    safe = through(name, output=output).getexif()
    assert (safe[Tag.Model], safe[Tag.Copyright]) == ("Pocket 9", "CC0")
    assert safe.get_ifd(IFD.Exif) == {Tag.DateTimeOriginal: "2020:01:02 03:04:05"}
    assert b"SECRET" not in Path(output).read_bytes()
    assert through(name, "--metadata all", output).getexif().get_ifd(IFD.GPSInfo)[1] == "N"
    assert Tag.Model not in through(name, "--metadata none", output).getexif()


@pytest.mark.parametrize("exif", [b"Exif\0\0junk", b"Exif\0\0MM\0*\0\0\0\x08\xff\xff\x01"])
@pytest.mark.parametrize("name", ["odd.jpg", "odd.png"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_exif_does_not_lose_the_picture(through, small, exif, name):
    save(name, small, exif=exif)
    assert through(name).size == through(name, "--metadata all", "back.tif").size == (60, 40)


@pytest.mark.parametrize("name", ["moving.gif", "pages.tif", "moving.png", "moving.webp"])
def test_several_frames_point_to_stack(cli, small, name):
    save(name, small, save_all=True, append_images=[Image.fromarray(255 - small)])
    assert "svdimg stack" in cli(f"compress {name}", status=1).stderr


def test_a_tiffs_thumbnail_is_not_a_second_page(through, small):
    with TiffImagePlugin.AppendingTiffWriter("scan.tif", new=True) as file:
        for pixels, kind in ((small, 0), (small[::4, ::4], 1)):
            Image.fromarray(pixels).save(file, "TIFF", tiffinfo={Tag.NewSubfileType: kind})
            file.newFrame()
    assert np.array_equal(through("scan.tif"), small)


def test_an_mpo_is_its_first_picture(through, small):
    save("two.mpo", small, save_all=True, append_images=[Image.fromarray(255 - small)])
    assert np.array_equal(through("two.mpo"), load("two.mpo"))


def test_heic(cli, monkeypatch):
    Path("phone.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99))
    assert "damaged" in cli("compress phone.heic", status=1).stderr
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    assert "[heic]" in cli("compress phone.heic", status=1).stderr


@pytest.mark.parametrize("name", ["plain", "wrong.gif"])
def test_content_decides_the_type(through, small, name):
    save(name, small, format="PNG")
    assert np.array_equal(through(name), small)


@pytest.mark.parametrize("command", ["compress", "montage", "spectrum", "decompress", "info"])
@pytest.mark.parametrize("kind", ["eps", "text", "empty", "cut", "missing"])
def test_what_cannot_be_read_gets_one_line(cli, command, kind):
    contents = {
        "eps": b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\nshowpage\n%%EOF\n",
        "text": b"P1 is the first person\n",
        "empty": b"",
        "cut": Path("photo.jpg").read_bytes()[:3000],
    }
    if kind in contents:
        Path("bad.jpg").write_bytes(contents[kind])
    [line] = cli(f"{command} bad.jpg", status=1).stderr.splitlines()
    assert line.startswith("svdimg: bad.jpg: ")
    assert kind != "eps" or "not a" in line


def test_the_size_limit_is_250_mp_and_is_read_from_the_header(cli):
    Path("huge.png").write_bytes(png_bytes(16000, 16000, 8, 2, [b""]))
    assert "250 MP" in cli("compress huge.png", status=1).stderr
    Path("phone.png").write_bytes(png_bytes(16320, 12240, 8, 0, [b""]))
    assert "250 MP" not in cli("compress phone.png -o other.svd", status=1).stderr


@pytest.mark.parametrize(
    ("dtype", "low", "high", "options"),
    [
        ("u2", 65535, 0, {"photometric": "miniswhite"}),
        ("u4", 0, 2**32 - 1, {}),
        ("i1", -128, 127, {}),
        ("i2", -3000, 3000, {"byteorder": ">"}),
        ("u2", 0, 65535, {"byteorder": ">", "compression": "zlib"}),
    ],
)
def test_scientific_tiffs_run_from_dark_to_bright(here, dtype, low, high, options):
    tifffile.imwrite("ramp.tif", np.linspace(low, high, 16).astype(dtype)[None], **options)
    assert np.abs(svdimg.read_image("ramp.tif")[0] - np.linspace(0, 65535, 16)).max() < 260


def test_tiffs_that_pillow_would_scramble_are_refused(cli):
    values = np.arange(3 * 8 * 9, dtype="u2").reshape(3, 8, 9)
    tifffile.imwrite("a.tif", values, photometric="rgb", planarconfig="separate")
    tifffile.imwrite("b.tif", values[0].astype("f4"), byteorder=">", compression="zlib")
    assert cli("compress a.tif b.tif", status=1).stderr.count("not read") == 2


def test_noise_is_in_the_files_own_units(cli, rng):
    ramp = np.outer(np.linspace(0.2, 1, 60), np.linspace(0.2, 1, 70))
    save("float.tif", (ramp + rng.normal(0, 0.05, ramp.shape)).astype(np.float32))
    assert cli("denoise float.tif --json").record["noise"] == pytest.approx(0.05, rel=0.1)
    assert cli("compress float.tif -t --noise 0.05 --json").record["rank"] <= 2
    assert cli("spectrum float.tif -t --noise 0.05 --json").record["cuts"]["threshold"] <= 2
