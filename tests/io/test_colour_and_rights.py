"""A colour tag is carried or applied, and rights are kept or their loss is reported."""

import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, IptcImagePlugin, PngImagePlugin

import svdimg
from tests.helpers import SWAPPED, load, plain_psnr, save

NOTICE = "©2020 Example Press"
XMP = (
    '<x:xmpmeta><rdf:Description exif:GPSLatitude="SECRET"><dc:creator><rdf:Seq><rdf:li>'
    "Zoë &amp; Co</rdf:li></rdf:Seq></dc:creator></rdf:Description></x:xmpmeta>"
).encode()


def light_of(image):
    """Return the linear light of an 8-bit sRGB image."""
    return np.where(image <= 10.3, image / 255 / 12.92, ((image / 255 + 0.055) / 1.055) ** 2.4)


def in_bt2020(image):
    """Return the linear light of an sRGB image in BT.2020, by ITU-R BT.2087's matrix."""
    wide = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    return light_of(image) @ np.transpose(wide)


def as_pq(light):
    """Encode linear light by the PQ curve, with white at 203 nits."""
    power = (light * 203 / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def as_hlg(light):
    """Encode linear light by the HLG curve, with white at 203 nits of a 1000-nit display."""
    shown = light * 203 / 1000
    scene = shown / np.maximum(shown @ [0.2627, 0.678, 0.0593], 1e-9)[..., None] ** (0.2 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def save_hdr(name, signal, transfer):
    """Save `signal` as a file that is tagged with BT.2020 and the curve numbered `transfer`."""
    if name.endswith("png"):
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([9, transfer, 0, 1]))
        save(name, np.rint(255 * signal).astype("u1"), pnginfo=chunks)
    elif name.endswith("avif"):
        tags = {"bitspersample": 10, "primaries": 9, "transfer": transfer, "matrix": 9, "speed": 10}
        Path(name).write_bytes(
            imagecodecs.avif_encode(np.rint(1023 * signal).astype("u2"), 99, **tags)
        )
    else:
        file = pillow_heif.from_bytes(
            "RGB;16", (60, 40), np.rint(65535 * signal).astype("<u2").tobytes()
        )
        tags = {
            "color_primaries": 9,
            "transfer_characteristics": transfer,
            "matrix_coefficients": 9,
        }
        file.save(name, quality=100, chroma=444, save_nclx_profile=True, **tags)


@pytest.mark.parametrize(("curve", "transfer"), [(as_pq, 16), (as_hlg, 18)])
@pytest.mark.parametrize("name", ["hdr.png", "hdr.avif", "hdr.heic"])
def test_an_hdr_tag_is_carried_or_applied(cli, small, name, curve, transfer):
    save_hdr(name, curve(in_bt2020(small)), transfer)
    cli(f"compress {name} --psnr 55")
    cli("decompress hdr.svd --format png")
    assert b"cICP" + bytes([9, transfer, 0, 1]) in Path("hdr.decoded.png").read_bytes()
    assert "became sRGB" in cli("decompress hdr.svd -o plain.bmp").stderr
    assert plain_psnr(small, load("plain.bmp")) > 31


@pytest.mark.usefixtures("here")
def test_highlights_are_squeezed_and_not_cut_off():
    ramp = np.broadcast_to(np.linspace(0, 4, 60)[:, None], (40, 60, 3))
    save_hdr("hdr.png", as_pq(ramp), 16)
    row = svdimg.read_image("hdr.png")[0]
    assert row[15] < row[30] < row[59] == 255
    assert light_of(row[6]) == pytest.approx(ramp[0, 6, 0], rel=0.05)


def test_a_jpeg_2000s_profile_is_carried_or_applied(cli, small):
    data = bytes(imagecodecs.jpeg2k_encode(small, codecformat="jp2"))
    box = data.index(b"colr") - 4
    header = data.index(b"jp2h") - 4
    colr = struct.pack(">I", 11 + len(SWAPPED)) + b"colr\2\0\0" + SWAPPED
    length = (int.from_bytes(data[header : header + 4]) + len(colr) - 15).to_bytes(4)
    Path("a.jp2").write_bytes(
        data[:header] + length + data[header + 4 : box] + colr + data[box + 15 :]
    )
    cli("compress a.jp2 -e 1 -o a.png")
    cli("compress a.jp2 -e 1 -o b.jp2")
    assert Image.open("a.png").info["icc_profile"] == SWAPPED
    assert plain_psnr(load("b.jp2"), small[..., ::-1]) > 45


def test_the_profile_of_16_bit_gray_is_carried_or_applied(cli, camera):
    linear = imagecodecs.cms_profile("gray", gamma=1.0)
    gray = camera[100:140, 200:260]
    tifffile.imwrite("a.tif", np.rint(65535 * light_of(gray)).astype("u2"), iccprofile=linear)
    cli("compress a.tif -e 1 -o a.png")
    cli("compress a.tif -e 1 -o a.pgm")
    assert Image.open("a.png").info["icc_profile"] == linear
    assert plain_psnr(load("a.pgm") / 257, gray) > 45


def test_adobe_rgb_that_only_exif_flags_gets_its_profile(cli):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    save("adobe.png", np.full((9, 9, 3), (100, 150, 100), "u1"), exif=exif)
    cli("compress adobe.png --metadata none -e 1 -o carried.png")
    # By the published matrices and curves of the two spaces.
    for name in ("adobe.png", "carried.png"):
        assert np.abs(svdimg.read_image(name)[0, 0] - np.array([66, 151, 97])).max() <= 2
    assert svdimg.compress("adobe.png").data == svdimg.compress("adobe.png").data


@pytest.mark.parametrize("output", ["back.png", "back.jpg", "back.tif", "back.webp"])
@pytest.mark.parametrize("policy", ["safe", "all"])
def test_a_copyright_keeps_its_bytes_and_a_turned_photo_its_size(cli, small, policy, output):
    exif = Image.Exif()
    exif.update({0x8298: NOTICE.encode(), 256: 60, 257: 40, 274: 6})
    save("press.jpg", small, exif=exif)
    cli(f"compress press.jpg --metadata {policy}")
    cli(f"decompress press.svd -o {output}")
    assert NOTICE.encode() in Path(output).read_bytes()
    assert load(output).shape == svdimg.read_image(output).shape == (60, 40, 3)


@pytest.fixture
def captioned(here, small):
    """Save files that each hold a secret caption and a copyright notice in another place."""
    records = {120: b"SECRET caption", 116: NOTICE.encode(), 80: b"Ann"}
    iptc = b"".join(b"\x1c\2" + struct.pack(">BH", n, len(v)) + v for n, v in records.items())
    block = b"Photoshop 3.0\x008BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc
    save("iptc.jpg", small, extra=b"\xff\xed" + struct.pack(">H", len(block) + 2) + block)
    chunks = PngImagePlugin.PngInfo()
    chunks.add_itxt("Copyright", NOTICE)
    chunks.add_text("Description", "SECRET caption")
    save("text.png", small, pnginfo=chunks)
    save("xmp.jpg", small, xmp=XMP)


@pytest.mark.parametrize("output", ["back.png", "back.jpg", "back.tif"])
@pytest.mark.parametrize(
    ("name", "block"), [("iptc.jpg", "IPTC"), ("text.png", "text"), ("xmp.jpg", "XMP")]
)
@pytest.mark.usefixtures("captioned")
def test_all_keeps_a_block_or_says_so_and_safe_keeps_its_rights(cli, name, block, output):
    cli(f"compress {name} --metadata all -o a.svd")
    is_reported = f"cannot hold its {block}" in cli(f"decompress a.svd -o {output}").stderr
    assert is_reported == (b"SECRET" not in Path(output).read_bytes())
    assert not (is_reported and (output[-3:] == name[-3:] or block == "XMP"))
    if (name, output) == ("iptc.jpg", "back.jpg"):
        assert IptcImagePlugin.getiptcinfo(Image.open(output))[2, 80] == b"Ann"
    cli(f"compress {name} -fo a.svd")
    assert "note" not in cli(f"decompress a.svd -fo {output}").stderr
    assert b"SECRET" not in Path(output).read_bytes()
    tag, expected = (0x013B, "Zoë & Co") if block == "XMP" else (0x8298, NOTICE)
    assert Image.open(output).getexif()[tag].encode("latin-1").decode() == expected


def test_a_gain_map_is_not_dropped_in_silence(cli, small):
    save("ultra.jpg", small, xmp=b'<rdf:Description hdrgm:Version="1.0"/>')
    assert "gain map" in cli("compress ultra.jpg").stderr


def test_a_heic_is_upright_and_keeps_its_profile(cli, small):
    exif = Image.Exif()
    exif.update({274: 6, 272: "Pocket 9"})
    file = pillow_heif.from_bytes("RGB", (60, 40), small.tobytes())
    file.info["icc_profile"] = SWAPPED
    file.save("phone.heic", quality=100, chroma=444, exif=exif.tobytes())
    cli("compress phone.heic -e 1 --metadata all -o a.png")
    back = Image.open("a.png")
    assert plain_psnr(back, np.rot90(small, -1)) > 35
    assert (back.info["icc_profile"], back.getexif()[272], back.getexif()[274]) == (
        SWAPPED,
        "Pocket 9",
        1,
    )
