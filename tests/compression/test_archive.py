"""A folder of all kinds of picture: nothing grows, nothing leaks, and nothing is passed over."""

import io
import os
import shutil
import stat
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

import svdimg
from svdimg.compression import exact_copies
from tests.fuzz import sealed
from tests.helpers import SWAPPED, TYPES, load, noisy, plain_psnr, save, typed_image


def text_picture(mode, paper, inks):
    image, rng = Image.new(mode, (300, 160), paper), np.random.default_rng(0)
    draw = ImageDraw.Draw(image)
    draw.fontmode = "1"
    for row in range(10):
        words = "".join(rng.choice(list("etaoin shrdlu"), 45))
        draw.text((8, 16 * row), words, inks[row % len(inks)], ImageFont.load_default(13))
    return image


def size(path):
    return Path(path).stat().st_size


@pytest.fixture
def private():
    exif = Image.Exif()
    exif.update({274: 6, 272: "Pocket 9", 0x8825: {1: "N", 18: "SECRET"}})
    exif.update({282: 240.0, 283: 240.0, 296: 2})
    return exif.tobytes()


@pytest.mark.parametrize("flags", ["", "--psnr 40", "--energy 0.9", "--max-size 1M"])
@pytest.mark.parametrize(
    "look", [("RGB", "black", ["lime", "red"]), ("1", 1, [0])], ids=["terminal", "page"]
)
def test_a_screenshot_comes_back_exact_and_smaller(cli, look, flags):
    text_picture(*look).save("shot.png")
    result = cli(f"compress shot.png {flags} --json")
    assert (result.record["layout"], result.record["psnr"]) == ("lossless", None)
    assert "exact copy" in result.stderr
    assert size("shot.svd") < size("shot.png")
    assert cli("info shot.svd --json").record["layout"] == "lossless"
    cli("decompress shot.svd")
    assert np.array_equal(load("shot.decoded.png", "RGB"), load("shot.png", "RGB"))


def test_a_rank_or_a_layout_that_is_asked_for_is_kept(cli):
    text_picture("1", 1, [0]).save("page.png")
    for flags, layout in (
        ("-r 90", "whole"),
        ("-t --noise 1", "whole"),
        ("--layout patch", "patch"),
    ):
        assert cli(f"compress page.png {flags} -f --json").record["layout"] == layout


@pytest.mark.parametrize("policy", ["safe", "none", "all"])
@pytest.mark.parametrize("progressive", [False, True])
def test_a_small_jpeg_keeps_its_own_data_and_only_what_it_may(
    cli, photo, private, policy, progressive
):
    extra = b"\xff\xe5\0\x08SECRET"
    options = {"exif": private, "xmp": b"<x>SECRET</x>", "comment": "SECRET", "extra": extra}
    save(
        "web.jpg",
        noisy(photo[:120, :200], 12),
        quality=30,
        progressive=progressive,
        icc_profile=SWAPPED,
        **options,
    )
    with open("web.jpg", "ab") as file:
        file.write(b"\xff\xd8\xff\xe1 a second picture, or a video")
    result = cli(f"compress web.jpg --quality 90 --metadata {policy} --json")
    assert "its own JPEG data" in result.stderr
    assert cli("info web.svd --json").record["original_format"] == "JPEG"
    data = Path("web.svd").read_bytes()
    assert len(data) <= size("web.jpg")
    assert (b"SECRET" in data, b"Pocket 9" in data) == (policy == "all", policy != "none")
    assert b"second picture" not in data
    cli("decompress web.svd --format png")
    back = Image.open("web.decoded.png")
    assert np.array_equal(back, np.rot90(load("web.jpg"), -1))
    assert back.info["dpi"] == pytest.approx((240, 240), abs=0.1)
    assert (back.info["icc_profile"], back.getexif().get(274, 1)) == (SWAPPED, 1)


@pytest.mark.parametrize("policy", ["safe", "none", "all"])
def test_a_pngs_own_data_is_stripped_too(cli, rng, private, policy, monkeypatch):
    monkeypatch.setattr(exact_copies, "lossless_file", lambda picture: bytes(10**6))
    chunks = PngImagePlugin.PngInfo()
    chunks.add_text("Author", "Ann Example")
    chunks.add_text("Comment", "SECRET")
    chunks.add(b"prIv", b"of another program")
    save("a.png", pixels := rng.integers(0, 256, (20, 30, 3), "u1"), pnginfo=chunks, exif=private)
    assert (
        cli(f"compress a.png --lossless --metadata {policy} --json").record["layout"] == "original"
    )
    data = Path("a.svd").read_bytes()
    assert (b"SECRET" in data, b"Ann Example" in data) == (policy == "all", policy != "none")
    assert (b"another program" in data) == (policy == "all")
    assert np.array_equal(svdimg.decompress(data), np.rot90(pixels, -1))


@pytest.mark.parametrize("name", ["a.webp", "a.avif", "a.jp2", "a.tif"])
def test_another_lossy_file_is_kept_unless_it_holds_what_must_go(cli, photo, private, name):
    options = {"quality": 20, "quality_layers": [30], "compression": "jpeg"}
    save(name, noisy(photo[:120, :200], 12), **options)
    assert cli(f"compress {name} --quality 95 --json").record["layout"] == "original"
    assert size("a.svd") < size(name) + 100
    assert np.array_equal(svdimg.decompress("a.svd"), svdimg.read_image(name))
    if name != "a.jp2":
        save(name, photo[:120, :200], **options | {"compression": None}, exif=private)
        assert cli(f"compress {name} --quality 95 -f --json").record["layout"] != "original"
        assert b"SECRET" not in Path("a.svd").read_bytes()


@pytest.mark.parametrize("seed", range(16))
def test_no_jpeg_or_png_grows_by_more_than_100_bytes(here, seed):
    rng = np.random.default_rng(seed)
    pixels = typed_image(rng, "u1", rng.choice([1, 3]), longest=rng.choice([4, 90]))
    image = Image.fromarray(pixels).quantize(4) if seed % 4 == 1 else Image.fromarray(pixels)
    image.save(
        name := f"a.{'png' if seed % 2 else 'jpg'}",
        optimize=True,
        quality=int(rng.integers(5, 95)),
        dpi=(96, 96),
    )
    for target in ({}, {"quality": 100}, {"psnr": 70}, {"energy": 1}, {"max_size": 10**6}):
        assert len(svdimg.compress(name, **target).data) <= size(name) + 100


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", TYPES)
def test_lossless_is_exact_for_every_type(dtype, channels):
    image = typed_image(np.random.default_rng([TYPES.index(dtype), channels]), dtype, channels)
    result = svdimg.compress(image, lossless=True)
    back = svdimg.decompress(result.data)
    assert (back.dtype, back.shape, back.tobytes()) == (image.dtype, image.shape, image.tobytes())
    assert result.psnr == np.inf


def test_a_psnr_beyond_the_patches_gets_an_exact_copy(small):
    assert svdimg.compress(small / 7, psnr=400).layout == "lossless"
    with pytest.raises(svdimg.SvdimgError, match="cannot be reached"):
        svdimg.compress(small / 7, psnr=400, layout="patch")


def test_only_lossless_keeps_what_is_under_transparent_pixels(cli):
    pixels = np.array(text_picture("RGBA", "white", ["red"]))
    pixels[:80, :, 3] = 0
    save("erased.png", pixels)
    cli("compress erased.png")
    back = svdimg.decompress("erased.svd")
    assert np.array_equal(back[80:], pixels[80:])
    assert np.ptp(back[:80]) == 0
    cli("compress erased.png --lossless -f")
    assert np.array_equal(svdimg.decompress("erased.svd"), pixels)
    assert "exactly" in cli("compress photo.jpg --lossless -o x.jpg", status=1).stderr
    cli("compress photo.jpg --lossless --quality 5", status=2)


def test_no_exact_copy_of_a_photo_is_even_tried(photo, camera, monkeypatch):
    monkeypatch.setattr(exact_copies, "lossless_file", lambda picture: pytest.fail("it was tried"))
    assert {svdimg.compress(image).layout for image in (photo, camera)} == {"patch"}


def test_embedded_data_must_be_the_format_and_size_that_is_claimed(photo):
    Image.fromarray(photo[:40, :60]).save(jpeg := io.BytesIO(), "JPEG")
    Image.fromarray(photo[:40, :60]).save(png := io.BytesIO(), "PNG")

    def file(layout, size, payload):
        header = b"\x89SVD\2" + bytes([layout]) + np.array(size, "<u4").tobytes() + b"\3\3\x08"
        return sealed(header + b"\0" + len(payload).to_bytes(4, "little") + payload)

    assert svdimg.decompress(file(3, (60, 40), b"\0\0" + jpeg.getvalue())).shape == (40, 60, 3)
    webp = bytes(imagecodecs.webp_encode(np.zeros((900, 900, 3), "u1"), lossless=True))
    for data in (
        file(3, (6, 4), b"\0\0" + jpeg.getvalue()),
        file(3, (60, 40), b"\0\0" + png.getvalue()),
        file(2, (60, 40), b"\3" + webp),
        file(2, (60, 40), b"\0" + imagecodecs.zstd_encode(bytes(10**7))),
    ):
        with pytest.raises(svdimg.SvdimgError, match="damaged"):
            svdimg.decompress(data)


@pytest.mark.parametrize(("dtype", "value"), [("u1", 255), ("u1", 0), ("u1", 200), ("u2", 65535)])
def test_a_plain_background_stays_exact(photo, dtype, value):
    subject = photo[100:228, 200:328].astype(dtype) * (257 if dtype == "u2" else 1)
    image = np.pad(subject, ((67, 61), (131, 122), (0, 0)), constant_values=value)
    near = np.zeros(image.shape[:2], bool)
    near[67 - 16 : 195 + 16, 131 - 16 : 259 + 16] = True
    for target in ({}, {"quality": 20}, {"max_size": 4000}):
        result = svdimg.compress(image, **target)
        assert result.layout == "patch"
        assert (svdimg.decompress(result.data)[~near] == value).all()


def test_a_dark_photo_is_as_good_as_jpeg_at_85(photo):
    dark = np.rint(0.12 * photo).astype("u1")
    Image.fromarray(dark).save(jpeg := io.BytesIO(), "JPEG", quality=85)
    assert svdimg.compress(dark).psnr >= plain_psnr(dark, Image.open(jpeg))


def test_bytes_and_quality_rise_with_the_rank(photo):
    results = [svdimg.compress(photo[::2, ::2], rank=rank) for rank in range(110, 201, 15)]
    assert (np.diff([(len(r.data), r.psnr) for r in results], axis=0) > 0).all()


def test_mode_and_date_carry_to_the_svd_and_back(cli):
    Path("photo.jpg").chmod(0o600)
    os.utime("photo.jpg", (1.3e9, 1.3e9))
    for line in ("compress photo.jpg", "decompress photo.svd", "spectrum photo.jpg"):
        cli(line)
    for name in ("photo.svd", "photo.decoded.png", "photo.spectrum.png"):
        status = Path(name).stat()
        assert (stat.S_IMODE(status.st_mode), status.st_mtime == 1.3e9) == (
            0o600,
            "spec" not in name,
        )


def test_resuming_does_not_take_another_files_output_for_its_own(cli, small):
    os.utime("photo.jpg", (1.3e9, 1.3e9))
    cli("compress photo.jpg")
    save("photo.png", small)
    assert cli("compress photo.png --skip-existing --json").record["output"] == "photo.png.svd"
    for name in ("photo.png", "photo.jpg"):
        assert "1 already there" in cli(f"compress {name} --skip-existing").stderr
    Path("photo.jpg").unlink()
    Path("photo.png.svd").unlink()
    assert "made from another file" in cli("compress photo.png --skip-existing", status=1).stderr


def test_a_batch_ends_with_what_it_saved_and_leaves_its_own_files(cli):
    shutil.copy("photo.jpg", "copy.jpg")
    last = cli("compress . --quality 40").stderr.splitlines()[-1]
    assert f"saved {2 * (size('photo.jpg') - size('photo.svd')) / 1000:.1f} kB" in last
    Path("copy.jpg").unlink()
    assert len(cli("compress . -f --json").records) == 1


def test_a_svd_file_is_taken_wherever_an_image_is(cli, face_folder):
    cli("compress photo.jpg")
    cli("decompress photo.svd -o same.png")
    for command in (
        "spectrum",
        "montage -r 3",
        "denoise --noise 0.1",
        "compress -r 3 -o again.png",
    ):
        records = [cli(f"{command} {name} -f --json").record for name in ("photo.svd", "same.png")]
        for key in records[0].keys() - {"input", "output", "input_bytes"}:
            assert records[0][key] == records[1][key]
    cli("compress faces -R --lossless -o packed -j 1")
    assert np.array_equal(svdimg.read_faces("packed").faces, svdimg.read_faces(face_folder).faces)
    assert cli("stack packed/s5 -r 2 --json").record["frames"] == 10
