"""Ordinary files that the obvious code gets wrong. Each goes through compress and decompress."""

import io
import struct
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, PngImagePlugin, TiffImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag

import svdimg
from tests.helpers import SWAPPED, load, plain_psnr, png_bytes, save


@pytest.fixture
def through(cli):
    """Compresses losslessly, decompresses, and opens the result."""

    def run(name, flags="", output="back.png"):
        """Compress and decompress the file `name`, and return the result as a Pillow image."""
        run.stderr = cli(f"compress {name} --max-error 0 -fo file.svd {flags}").stderr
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


@pytest.mark.parametrize("kind", ["RGBA", "LA", "palette", "gray key", "colour key"])
def test_a_black_logo_keeps_its_alpha(through, kind, rng):
    shape = rng.random((6, 8)).repeat(5, 0).repeat(5, 1) > 0.5
    alpha = (shape * 255).astype(np.uint8)
    black = np.zeros(shape.shape, np.uint8)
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
    gray = through("wide.png", "--gray")
    assert "icc_profile" not in gray.info
    assert plain_psnr(gray, Image.fromarray(small[..., ::-1]).convert("L")) > 45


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

    def convert(inks, profile, *_, colorspace, **__):
        """Record the colour space and the profile, and return a flat colour."""
        seen.append((colorspace, profile))
        return np.full((*inks.shape[:2], 3), (1, 2, 3), np.uint8)

    monkeypatch.setattr(imagecodecs, "cms_transform", convert)
    for name in ("print.jpg", "print.tif"):
        Image.fromarray(small).convert("CMYK").save(name, icc_profile=b"press")
        assert through(name).getpixel((0, 0)) == (1, 2, 3)
    assert seen == [("cmyk", b"press")] * 2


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
    assert "svdimg stack" in cli(f"montage {name}", status=1).stderr


def test_a_tiffs_thumbnail_is_not_a_second_page(through, small):
    with TiffImagePlugin.AppendingTiffWriter("scan.tif", new=True) as file:
        for pixels, kind in ((small, 0), (small[::4, ::4], 1)):
            Image.fromarray(pixels).save(file, "TIFF", tiffinfo={Tag.NewSubfileType: kind})
            file.newFrame()
    assert np.array_equal(through("scan.tif"), small)


def test_an_mpo_is_its_first_picture(through, small):
    save("two.mpo", small, save_all=True, append_images=[Image.fromarray(255 - small)])
    assert np.array_equal(through("two.mpo"), load("two.mpo"))
    assert "first of its 2 pictures" in through.stderr


def test_heic(cli, monkeypatch):
    Path("phone.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99))
    assert "damaged" in cli("compress phone.heic", status=1).stderr
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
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


@pytest.mark.parametrize("tag", ["BitsPerSample", "StripOffsets"])
def test_a_tiff_tag_of_the_wrong_type_is_damage(here, camera, tag):
    tifffile.imwrite("a.tif", camera[:20, :20], metadata=None)
    with tifffile.TiffFile("a.tif") as file:
        place = file.pages.first.tags[tag].offset + 2
    data = bytearray(Path("a.tif").read_bytes())
    data[place] = 2  # text
    Path("a.tif").write_bytes(data)
    with pytest.raises(svdimg.SvdimgError, match="damaged image"):
        svdimg.read_image("a.tif")
