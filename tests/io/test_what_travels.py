"""Which tags reach an output, and which must not."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import svdimg
from tests.helpers import SWAPPED, load, plain_psnr, png_bytes, save

pytestmark = pytest.mark.usefixtures("here")
ARTIST = 315
COPYRIGHT = 33432
GPS = 0x8825


@pytest.fixture
def located():
    """Return EXIF with an artist, and a secret in its GPS directory."""
    exif = Image.Exif()
    exif[ARTIST] = "Ann"
    exif.get_ifd(GPS)[18] = "SECRET"
    return exif


@pytest.mark.parametrize("empty", ["<dc:creator/>", "<dc:rights />", '<dc:rights xml:lang="en"/>'])
def test_an_empty_creator_does_not_take_the_fields_after_it(cli, small, empty):
    save("in.jpg", small, xmp=f"{empty}<exif:GPSLatitude>SECRET</exif:GPSLatitude>".encode())
    cli("compress in.jpg -o out.png")
    assert b"SECRET" not in Path("out.png").read_bytes()


def test_every_creator_is_kept_once(cli, small):
    names = "".join(f"<rdf:li>{n}</rdf:li>" for n in ("Joanna", "Anna", "ANNA", "山田 2", "田中 2"))
    xmp = f"<rdf:Description dc:rights='Mine'><dc:creator>{names}</dc:creator></rdf:Description>"
    save("in.jpg", small, xmp=xmp.encode())
    cli("compress in.jpg -o out.png")
    assert "Joanna; Anna; 山田 2; 田中 2\0".encode() in Path("out.png").read_bytes()
    assert Image.open("out.png").getexif()[COPYRIGHT] == "Mine"


@pytest.mark.parametrize("opened", [str, Image.open])
def test_write_image_leaves_out_the_location(small, located, opened):
    save("in.jpg", small, exif=located)
    svdimg.write_image("out.png", opened("in.jpg"))
    assert Image.open("out.png").getexif()[ARTIST] == "Ann"
    assert b"SECRET" not in Path("out.png").read_bytes()


def test_a_stack_leaves_out_the_location(cli, small, located):
    for number in (1, 2):
        save(f"frames/{number}.jpg", small // number, exif=located)
    cli("stack frames -r 1 -o out.tif --residual rest.tif")
    for name in ("out.tif", "rest.tif"):
        with tifffile.TiffFile(name) as file:
            assert file.pages[0].tags[ARTIST].value == "Ann"
        assert b"SECRET" not in Path(name).read_bytes()


def test_frames_with_different_profiles_are_stacked_as_they_look(small):
    save("frames/1.png", small // 2)
    save("frames/2.png", small[..., ::-1], icc_profile=SWAPPED)
    assert plain_psnr(small, svdimg.stack("frames", rank=1).frames[1]) > 45


def test_a_turn_in_xmp_is_made_once(cli, small):
    save("in.jpg", small, xmp=b'<rdf:Description tiff:Orientation="6"/>')
    cli("compress in.jpg --metadata all -o out.png")
    assert load("out.png").shape == (60, 40, 3)
    assert b'tiff:Orientation="1"' in Path("out.png").read_bytes()


def test_the_light_levels_of_an_hdr_png_are_carried(cli, small):
    chunks = {b"cICP": bytes([9, 16, 0, 1]), b"mDCV": bytes(range(24)), b"cLLI": bytes(range(8))}
    Path("in.png").write_bytes(png_bytes(60, 40, 8, 2, [row.tobytes() for row in small], chunks))
    cli("compress in.png")
    cli("decompress in.svd -o out.png")
    for name, body in chunks.items():
        assert name + body in Path("out.png").read_bytes()


def test_numbers_that_a_gamma_changes_are_not_changed_in_silence(cli, small):
    depths = small[..., 0] * np.uint16(10)
    rows = [row.astype(">u2").tobytes() for row in depths]
    linear = {b"gAMA": (10**5).to_bytes(4)}
    Path("in.png").write_bytes(png_bytes(60, 40, 16, 0, rows, linear))
    assert "converted to sRGB" in cli("compress in.png -r 40 -o out.tif").stderr
    assert not np.array_equal(tifffile.imread("out.tif"), depths)
    assert "sRGB" not in cli("compress in.png -r 40 -o out.png").stderr
    with pytest.warns(UserWarning, match="read_picture keeps"):
        svdimg.read_image("in.png")
    assert np.array_equal(svdimg.read_picture("in.png").pixels, depths)
