"""What is stored of a phone's or a printer's file, what is named as left out, and the way back."""

import io
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

import svdimg
from tests.compression.littering import (
    XMP_PREFIX,
    box,
    encoded,
    iptc,
    private_exif,
    segment,
    xmp,
)
from tests.fuzz import sealed
from tests.helpers import load, noisy, save

CLIP = box(b"ftyp", b"mp42\0\0\0\0") + box(b"mdat", bytes(range(256)) * 8)
CAMERA = 'xmlns:C="http://ns.google.com/photos/1.0/camera/" '
MOTION = xmp(
    CAMERA + 'xmlns:Container="http://ns.google.com/photos/1.0/container/" '
    'C:MicroVideoOffset="2072" C:MotionPhoto="1" xmp:Rating="5"',
    '<Container:Directory><Container:Item Item:Length="2072"/></Container:Directory>',
)
GAIN_MAP = xmp('xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"')


@pytest.fixture
def grainy(photo):
    return noisy(photo[:120, :200], 12)


def with_more(pixels, what):
    """The name and the bytes of a file that holds `what` besides its picture."""
    image = Image.fromarray(pixels)
    file = io.BytesIO()
    if what == "video":
        return "a.jpg", encoded(pixels, "JPEG", xmp=MOTION) + CLIP
    if what == "gain map":
        return "a.jpg", encoded(pixels, "JPEG", xmp=GAIN_MAP) + encoded(pixels[::4, ::4], "JPEG")
    if what == "2 pictures":
        image.save(file, "MPO", save_all=True, append_images=[ImageOps.mirror(image)])
        return "a.jpg", file.getvalue()
    if what == "data after":
        return "a.png", encoded(pixels, "PNG") + b"PK\3\4" * 500
    image.convert("CMYK").save(file, "TIFF" if what == "CMYK" else "JPEG")
    return ("a.tif" if what == "CMYK" else "a.jpg"), file.getvalue()


MORE = ["video", "gain map", "2 pictures", "data after", "inks", "CMYK"]


@pytest.mark.parametrize("what", MORE)
def test_a_file_with_more_than_its_picture_comes_back_byte_for_byte(cli, grainy, what):
    name, content = with_more(grainy, what)
    Path(name).write_bytes(content)
    assert "note" not in cli(f"compress {name} --lossless --metadata all").stderr
    assert "note" not in cli("decompress a.svd").stderr
    assert Path("a.decoded" + Path(name).suffix).read_bytes() == content
    assert what in cli("decompress a.svd -o a.bmp").stderr


@pytest.mark.parametrize("what", MORE)
def test_what_is_left_out_is_named(here, grainy, what):
    name, content = with_more(grainy, what)
    Path(name).write_bytes(content)
    result = svdimg.compress(name, quality=30)
    [notice] = result.notices
    assert what in notice
    assert "`lossless` `metadata=all`" in notice
    assert result.losses == (("further picture",) if what in MORE[:3] else ())


@pytest.mark.parametrize("quality", [20, 100], ids=["patches", "original"])
@pytest.mark.parametrize("what", MORE[:2])
def test_no_pointer_is_left_to_what_is_gone(here, grainy, what, quality):
    Path("a.jpg").write_bytes(with_more(grainy, what)[1])
    result = svdimg.compress("a.jpg", quality=quality, metadata="all")
    assert (result.layout == "original") == (quality == 100)
    assert result.losses == ("further picture",)
    svdimg.write_image("back.jpg", svdimg.decompress_picture(result))
    packet = Image.open("back.jpg").info["xmp"]
    assert (b'xmp:Rating="5"' in packet) == (what == "video")
    assert not [word for word in (b"2072", b"C:Motion", b"hdrgm:") if word in packet]
    assert CLIP not in result.data


def test_a_plain_uncompressed_file_is_still_recoded_and_another_is_packed(here, photo):
    for name in ("a.bmp", "a.ppm", "a.tif"):
        save(name, photo[:100, :100] // 16)
        assert svdimg.compress(name, lossless=True, metadata="all").layout == "lossless"
        Path(name).write_bytes(Path(name).read_bytes() + b"more")
        assert len(svdimg.compress(name, lossless=True, metadata="all").data) < 20_000


@pytest.mark.parametrize(
    ("tags", "losses"),
    [
        ({"exif": private_exif(1)}, ("location", "caption")),
        ({"xmp": xmp('exif:GPSLatitude="51,30N"')}, ("location",)),
        ({"xmp": xmp("", "<dc:title><rdf:li>Ann</rdf:li></dc:title>")}, ("caption",)),
        ({"xmp": xmp("", "<dc:title> </dc:title>")}, ()),
        ({"extra": iptc(90, b"Leeds")}, ("location",)),
        ({"extra": iptc(120, b"Ann at home")}, ("caption",)),
        ({"comment": "Ann at home"}, ("caption",)),
    ],
)
def test_a_lost_location_or_caption_is_named(here, grainy, tags, losses):
    save("a.jpg", grainy, quality=30, **tags)
    result = svdimg.compress("a.jpg", quality=95)
    assert (result.layout, result.losses) == ("original", losses)
    assert len(result.notices) == len(losses)
    assert not [word for word in (b"Ann", b"Leeds", b"51,30N") if word in result.data]
    assert svdimg.compress("a.jpg", metadata="all").notices == ()


@pytest.mark.parametrize("name", ["a.jpg", "a.webp", "a.avif", "a.heic", "a.jp2", "a.j2k"])
def test_a_stored_original_comes_back_in_its_own_format(cli, grainy, name):
    if name == "a.heic":
        pillow_heif.from_pillow(Image.fromarray(grainy)).save(name, quality=20)
    else:
        save(name, grainy, quality=20, quality_layers=[30])
    assert cli(f"compress {name} --quality 95 --json").record["layout"] == "original"
    output = cli("decompress a.svd --json").record["output"]
    assert output == "a.decoded" + Path(name).suffix
    assert Path(output).read_bytes() == Path(name).read_bytes()
    svdimg.write_image("library" + Path(name).suffix, svdimg.decompress_picture("a.svd"))
    assert Path("library" + Path(name).suffix).read_bytes() == Path(name).read_bytes()


def test_a_format_that_is_only_ever_given_back_is_refused_for_patches(cli):
    cli("compress photo.jpg")
    assert "stored as one" in cli("decompress photo.svd -o a.heic", status=1).stderr


def test_adobe_rgb_keeps_its_colour_space_and_jfif_stands_first(cli, grainy):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 65535, 0xA005: {1: "R03"}}
    save("a.jpg", grainy, quality=20, exif=exif)
    cli("compress a.jpg --metadata none")
    cli("decompress a.svd")
    back = Image.open("a.decoded.jpg")
    assert [name for name, _ in back.applist] == ["APP0", "APP1"]
    assert back.getexif().get_ifd(0x8769)[0xA001] == 65535
    assert back.getexif().get_ifd(0xA005)[1] == "R03"


@pytest.mark.parametrize("quality", [20, 100], ids=["patches", "original"])
def test_a_panorama_stays_one(cli, grainy, quality):
    packet = xmp(
        'xmlns:P="http://ns.google.com/photos/1.0/panorama/" P:ProjectionType="equirectangular" '
        'P:PoseHeadingDegrees="123" P:CroppedAreaTopPixels="SECRET"',
        "<P:FullPanoWidthPixels>4000</P:FullPanoWidthPixels>",
    )
    save("a.jpg", grainy, xmp=packet)
    cli(f"compress a.jpg --quality {quality}")
    cli("decompress a.svd -o back.jpg")
    kept = Image.open("back.jpg").info["xmp"]
    assert b'GPano:ProjectionType="equirectangular" GPano:FullPanoWidthPixels="4000"/>' in kept
    assert not svdimg.compress("a.jpg", metadata="none").picture.metadata.xmp


def test_a_small_jpeg_does_not_grow_in_gray_or_when_compressed_again(cli, grainy):
    save("a.jpg", grainy, quality=10)
    limit = Path("a.jpg").stat().st_size + 100
    for flags in ("", "--gray"):
        cli(f"compress a.jpg {flags} --quality 85 -f")
        cli("compress a.svd --quality 85 -o again.svd -f")
        assert Path("again.svd").stat().st_size <= Path("a.svd").stat().st_size <= limit
    cli("decompress again.svd")
    difference = load("again.decoded.png").astype(int) - load("a.jpg", "L")
    assert np.abs(difference).max() <= 1


def test_a_whole_file_loses_its_secrets_when_compressed_again(here, grainy):
    save("a.jpg", grainy, quality=20, exif=private_exif(6))
    Path("a.svd").write_bytes(svdimg.compress("a.jpg", lossless=True, metadata="all").data)
    again = svdimg.compress("a.svd")
    assert (again.layout, b"SECRET" in again.data) == ("original", False)
    assert np.array_equal(svdimg.decompress(again.data), np.rot90(load("a.jpg"), -1))


@pytest.mark.parametrize("form", ["JPEG", "PNG"])
def test_files_of_version_2_with_a_wrong_orientation_open(grainy, form):
    """The JPEG was given a turn that it did not have, and the PNG lost the one that it had."""
    exif = Image.Exif()
    exif[274] = 6 if form == "JPEG" else 1
    inner = encoded(grainy, form, exif=exif)
    stored = np.asarray(Image.open(io.BytesIO(inner)))
    expected = stored if form == "JPEG" else np.rot90(stored, -1)
    payload = bytes([form == "PNG", 0]) + inner
    header = b"\x89SVD\2\3" + np.array(expected.shape[1::-1], "<u4").tobytes() + b"\3\3\x08"
    result = svdimg.decompress_picture(
        sealed(header + b"\0" + len(payload).to_bytes(4, "little") + payload)
    )
    assert np.array_equal(result.pixels, expected)
    assert np.array_equal(
        ImageOps.exif_transpose(Image.open(io.BytesIO(result.original_data))), expected
    )


def test_of_two_xmp_packets_the_one_that_was_obeyed_counts(cli, grainy):
    packets = [segment(0xE1, XMP_PREFIX + xmp(f'tiff:Orientation="{n}"')) for n in (6, 3)]
    save("a.jpg", grainy, quality=20, extra=b"".join(packets))
    assert cli("compress a.jpg --json").record["layout"] == "original"
    cli("decompress a.svd")
    shown = ImageOps.exif_transpose(Image.open("a.decoded.jpg"))
    assert np.array_equal(shown, load("a.jpg")[::-1, ::-1])


def test_a_batch_counts_what_was_lost(cli, grainy):
    Path("a.jpg").write_bytes(with_more(grainy, "video")[1])
    save("b.jpg", grainy, exif=private_exif(1))
    result = cli("compress a.jpg b.jpg --json -j 1")
    last = result.stderr.splitlines()[-1]
    assert "1 file lost a location (--metadata all" in last
    assert "1 file lost a further picture (--lossless --metadata all" in last
    assert [len(record["notices"]) for record in result.records] == [1, 2]
