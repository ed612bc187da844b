"""`--max-size` for the formats that anyone can open, and the size of the layout not chosen."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import svdimg
from tests.helpers import SAMPLES, load, plain_psnr, save

FORMATS = {"jpg": "JPEG", "webp": "WEBP", "avif": "AVIF"}


@pytest.mark.parametrize("extension", FORMATS)
def test_compress_writes_the_best_file_that_fits(cli, extension):
    record = cli(f"compress photo.jpg --max-size 3k -o a.{extension} --json").record
    assert Image.open(f"a.{extension}").format == FORMATS[extension]
    assert 2700 < Path(f"a.{extension}").stat().st_size == record["output_bytes"] <= 3000
    assert record["psnr"] == pytest.approx(plain_psnr(load("photo.jpg"), load(f"a.{extension}")))
    library = svdimg.compress("photo.jpg", max_size=3000, file_format=extension)
    assert library.data == Path(f"a.{extension}").read_bytes()


@pytest.mark.parametrize("extension", FORMATS)
def test_decompress_writes_within_a_size(cli, extension):
    cli("compress photo.jpg --psnr 40")
    cli(f"decompress photo.svd --max-size 3k -o a.{extension}")
    assert 2700 < Path(f"a.{extension}").stat().st_size <= 3000
    assert plain_psnr(load("photo.jpg"), load(f"a.{extension}")) > 28
    svdimg.write_image(f"b.{extension}", svdimg.decompress_picture("photo.svd"), max_size=3000)
    assert Path(f"b.{extension}").read_bytes() == Path(f"a.{extension}").read_bytes()


def test_a_size_beside_a_rank_rule_holds_that_rank(cli):
    record = cli("compress photo.jpg --rank 3 --max-size 2k -o a.jpg --json").record
    assert (record["rank"], record["output_bytes"] <= 2000) == (3, True)
    exact = svdimg.approximate("photo.jpg", rank=3).pixels
    assert plain_psnr(exact, load("a.jpg")) > plain_psnr(load("photo.jpg"), load("a.jpg")) + 8


def test_a_jpeg_that_fits_is_not_encoded_again(cli):
    cli("compress photo.jpg --max-size 1M -o a.jpg")
    cli("compress photo.jpg --lossless")
    cli("decompress photo.svd --max-size 1M")
    assert Path("a.jpg").read_bytes() == Path("photo.jpg").read_bytes()
    assert Path("photo.decoded.jpg").read_bytes() == Path("photo.jpg").read_bytes()
    cli("decompress photo.svd --max-size 2k -f")
    assert Path("photo.decoded.jpg").stat().st_size <= 2000


def test_transparency_is_kept_in_a_small_webp(cli, photo):
    alpha = np.tri(120, 160, dtype="u1") * 255
    save("a.png", np.dstack([photo[:120, :160], alpha]))
    cli("compress a.png --max-size 2k -o a.webp")
    assert np.array_equal(load("a.webp")[..., 3], alpha)


def test_a_size_that_is_too_small_names_the_least(cli):
    message = cli("compress photo.jpg --max-size 100 -o a.jpg", status=1).stderr
    [least] = re.findall(r"--max-size (\d+)", message)
    cli(f"compress photo.jpg --max-size {least} -o a.jpg")


@pytest.mark.parametrize(
    "line",
    [
        "compress photo.jpg --max-size 2k --quality 50 -o a.jpg",
        "compress photo.jpg --max-size 2k --rank 5",
        "decompress photo.jpg --max-size 2k -o a.png",
    ],
)
def test_a_size_that_cannot_apply_is_wrong_usage(cli, line):
    assert "--max-size" in cli(line, status=2).stderr


@pytest.mark.parametrize(("energy", "other"), [(0.79, "patch"), (0.82, "whole")])
def test_the_summary_gives_the_size_of_the_other_layout(cli, energy, other):
    line = f"compress {SAMPLES / 'photo.jpg'} --energy {energy} --dry-run --json"
    result = cli(line)
    real = cli(f"{line} --layout {other}").record["output_bytes"]
    [kilobytes] = re.findall(rf"take about ([\d.]+) kB; --layout {other}", result.stderr)
    assert float(kilobytes) * 1000 == pytest.approx(real, rel=0.15)
    assert result.record["other_layout_bytes"] == pytest.approx(real, rel=0.15)
