"""A PNG with a large profile or text, and a HEIC with more than its primary image."""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

import svdimg
from tests.helpers import SRGB

pytestmark = pytest.mark.usefixtures("here")
LARGE = b"<x:xmpmeta>" + b"words " * 400_000 + b"</x:xmpmeta>"
AFTER_HEADER = 33
BEFORE_END = -12


def write_png(pixels, name, body, at=AFTER_HEADER):
    """Write large.png with one more chunk."""
    png = bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels)))
    chunk = struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
    Path("large.png").write_bytes(png[:at] + chunk + png[at:])


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_large_profile_is_read_and_pillows_limit_stays(cli, small, dtype):
    profile = SRGB + bytes(3 * 2**20)
    write_png(small.astype(dtype), b"iCCP", b"name\0\0" + zlib.compress(profile))
    cli("compress large.png --lossless")
    cli("decompress large.svd -o back.png")
    picture = svdimg.read_picture("back.png")
    assert np.array_equal(picture.pixels, small)
    assert picture.metadata.profile == profile
    with pytest.raises(ValueError, match="MAX_TEXT_CHUNK"):
        Image.open("large.png")
    assert PngImagePlugin.MAX_TEXT_CHUNK == 2**20


@pytest.mark.parametrize("at", [AFTER_HEADER, BEFORE_END])
def test_large_text_is_read_wherever_it_stands(small, at):
    write_png(small, b"iTXt", b"XML:com.adobe.xmp\0\1\0en\0\0" + zlib.compress(LARGE), at)
    assert svdimg.read_picture("large.png", metadata="all").metadata.xmp == LARGE
    write_png(small, b"zTXt", b"Comment\0\0" + zlib.compress(LARGE), at)
    picture = svdimg.read_picture("large.png", metadata="all")
    assert picture.metadata.parsed("text") == {"Comment": LARGE.decode()}
    assert np.array_equal(picture.pixels, small)


def test_text_that_inflates_beyond_reason_is_refused_by_its_cause(cli, small):
    write_png(small, b"zTXt", b"Comment\0\0" + zlib.compress(bytes(2**26 + 1), 1))
    assert "limit of 64 MiB" in cli("compress large.png", status=1).stderr


@pytest.mark.parametrize("step", [1, 2])
def test_a_heic_gives_its_primary_image(small, step):
    file = pillow_heif.from_pillow(Image.fromarray(255 - small[::step, ::step]))
    file.add_from_pillow(Image.fromarray(small))
    file.save("spatial.heic", quality=95, primary_index=1)
    picture = svdimg.read_picture("spatial.heic")
    assert np.abs(picture.pixels - small.astype(int)).mean() < 4
    assert picture.extras == ("only the primary one of its 2 pictures was read",)


@pytest.mark.parametrize(
    ("box", "extras"),
    [
        (b"\0\0\0\x10free12345678", ()),
        (b"\0\0\0\x10mpvd12345678", ("its video is left out",)),
        (b"\0\0\0\1mpvd" + struct.pack(">Q", 20) + b"1234", ("its video is left out",)),
        (b"\0\0\0\x18sefdMotionPhoto_Data", ("its video is left out",)),
    ],
)
def test_a_heics_video_is_named_and_its_thumbnail_and_alpha_are_not(small, box, extras):
    image = Image.fromarray(np.dstack([small, small[..., 0]]))
    pillow_heif.from_pillow(image).save("motion.heic", thumbnails=[16])
    Path("motion.heic").write_bytes(Path("motion.heic").read_bytes() + box)
    assert svdimg.read_picture("motion.heic").extras == extras


def test_an_array_too_large_for_numpy_is_refused_by_its_size(cli):
    with open("huge.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**10, 10**10)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "above the limit" in cli("compress huge.npy", status=1).stderr
