import subprocess
from pathlib import Path

import numpy as np
import pytest

import svdimg
from tests.helpers import COMMAND, files_in, lapack_psnr, load, plain_psnr, save


def test_the_figures_are_those_of_the_real_file(cli):
    result = cli("compress photo.jpg --rank 20 --json")
    cli("decompress photo.svd")
    psnr = plain_psnr(load("photo.jpg"), load("photo.decoded.png"))
    expected = {
        "input": "photo.jpg",
        "output": "photo.svd",
        "width": 160,
        "height": 120,
        "channels": 3,
        "layout": "whole",
        "rank": 20,
        "psnr": pytest.approx(psnr),
        "input_bytes": Path("photo.jpg").stat().st_size,
        "output_bytes": Path("photo.svd").stat().st_size,
        "stored_values": 20 * (120 + 3 * 160 + 1),
    }
    assert {key: result.record[key] for key in expected} == expected
    [summary] = result.stderr.splitlines()
    assert "rank 20" in summary
    assert f"of the variance, stored as factors, PSNR {psnr:.2f} dB" in summary


@pytest.mark.parametrize("extension", ["png", "tif", "webp", "bmp", "ppm", "jp2"])
def test_an_image_extension_gives_the_exact_picture(cli, extension):
    cli(f"compress photo.jpg -r 9 -o out.{extension}")
    original = load("photo.jpg")
    assert plain_psnr(original, load(f"out.{extension}")) == pytest.approx(
        lapack_psnr(original, 9), abs=0.01
    )


@pytest.mark.parametrize("extension", ["jpg", "gif", "avif"])
def test_the_psnr_of_a_lossy_picture_is_measured_on_its_file(cli, extension):
    record = cli(f"compress photo.jpg -e 1 -o out.{extension} --json").record
    real = plain_psnr(load("photo.jpg"), load(f"out.{extension}", "RGB"))
    assert record["psnr"] == pytest.approx(real)


def test_gray_and_lossless(cli):
    record = cli("compress photo.jpg --gray -e 1 -o out.png --json").record
    assert (record["channels"], record["psnr"]) == (1, None)
    assert np.array_equal(load("out.png"), load("photo.jpg", "L"))


def test_a_share_may_be_typed_three_ways(cli):
    ranks = {
        cli(f"compress photo.jpg -e {f} --dry-run --json").record["rank"]
        for f in ("0.9", "90%", "90")
    }
    assert ranks == {svdimg.approximate(load("photo.jpg"), energy=0.9).rank}
    assert files_in(".") == ["photo.jpg"]


def test_a_rank_above_the_matrixs_keeps_all_with_a_notice(cli):
    result = cli("compress photo.jpg -r 999 --json")
    assert result.record["rank"] == 120
    assert "kept all 120" in result.stderr


@pytest.mark.parametrize(
    "flags",
    [
        "-r 0",
        "-e nan",
        "-e inf",
        "-e 0",
        "-e 101",
        "-e 1.5",
        "-r 3 -e 0.9",
        "-t --variance 0.5",
        "--noise 3",
        "-t --noise nan",
        "-o out.xyz",
        "-o out.png --format jpg",
        "--json -o -",
    ],
)
def test_wrong_usage_exits_2_and_writes_nothing(cli, flags):
    cli(f"compress photo.jpg {flags}", status=2)
    assert files_in(".") == ["photo.jpg"]


def test_a_threshold_that_keeps_nothing_fails(cli):
    record = cli("compress photo.jpg -t --noise 9999 --json", status=1).record
    assert "keeps nothing" in record["error"]


def test_decompress_at_a_lower_rank_and_info(cli):
    cli("compress photo.jpg -r 30")
    assert cli("decompress photo.svd -r 4 -o low.png --json").record["rank"] == 4
    original = load("photo.jpg")
    assert plain_psnr(original, load("low.png")) == pytest.approx(lapack_psnr(original, 4), abs=0.1)
    record = cli("info photo.svd --json").record
    assert [record[k] for k in ("kind", "version", "width", "height", "rank")] == [
        "svd",
        3,
        160,
        120,
        30,
    ]
    assert "rank: 30" in cli("info photo.svd").stdout


def test_a_black_image(cli):
    save("black.png", np.zeros((20, 30), np.uint8))
    for command in (
        "compress black.png -e 0.9",
        "decompress black.svd",
        "montage black.png",
        "spectrum black.png",
    ):
        cli(command)
    assert not load("black.decoded.png").any()


def test_version():
    printed = subprocess.run([*COMMAND, "--version"], capture_output=True, text=True, check=True)
    assert printed.stdout == f"svdimg {svdimg.__version__}\n"
