from pathlib import Path

import numpy as np
import pytest
from matplotlib.text import Text

import svdimg
from tests.helpers import files_in, lapack_psnr, load, plain_psnr, save


def test_the_default_is_quality_75(cli):
    record = cli("compress photo.jpg --json").record
    cli("compress photo.jpg --quality 75 -o same.svd")
    assert (record["layout"], record["rank"]) == ("patch", None)
    assert "stored_values" not in record
    assert Path("photo.svd").read_bytes() == Path("same.svd").read_bytes()
    assert cli("info photo.svd --json").record["rank"] is None


def test_the_headline_command_shrinks_a_jpeg_and_says_how(cli):
    result = cli("compress photo.jpg --energy 0.95 --json")
    record = result.record
    assert record["layout"] == "patch"
    assert record["output_bytes"] < record["input_bytes"]
    assert record["psnr"] >= lapack_psnr(load("photo.jpg"), record["rank"]) - 0.01
    assert f"rank {record['rank']}" in result.stderr
    assert "--layout whole" in result.stderr


@pytest.mark.parametrize(
    ("flags", "layout", "grew"),
    [
        ("-e 0.6", "whole", False),
        ("-e 0.95 --layout whole", "whole", True),
        ("-r 100", "whole", True),
        ("-r 30 --layout patch", "patch", False),
        ("--quality 100 --layout patch", "patch", True),
    ],
)
def test_layouts_and_growth(cli, flags, layout, grew):
    result = cli(f"compress photo.jpg {flags} --json")
    assert result.record["layout"] == layout
    assert (result.record["output_bytes"] > result.record["input_bytes"]) == grew
    assert ("it grew" in result.stderr) == grew


@pytest.mark.parametrize(("typed", "most"), [("2k", 2000), ("1.5KB", 1500), ("1900", 1900)])
def test_max_size_counts_the_whole_file(cli, typed, most):
    save("tagged.png", load("photo.jpg"), dpi=(300, 300))
    cli(f"compress tagged.png --max-size {typed}")
    assert 0.97 * most <= Path("tagged.svd").stat().st_size <= most


def test_an_image_output_is_the_decoded_picture(cli):
    record = cli("compress photo.jpg --psnr 30 -o look.png --json").record
    assert record["psnr"] == pytest.approx(plain_psnr(load("photo.jpg"), load("look.png")))
    cli("compress photo.jpg --psnr 30")
    cli("decompress photo.svd")
    assert np.array_equal(load("look.png"), load("photo.decoded.png"))
    assert "--layout whole" in cli("decompress photo.svd -r 3 -f", status=1).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "--quality 0",
        "--quality 50 -r 3",
        "--psnr 30 --max-size 2k",
        "--psnr nan",
        "--max-size big",
        "--max-size 2k -o out.png",
        "--layout whole",
    ],
)
def test_wrong_targets(cli, flags):
    cli(f"compress photo.jpg {flags}", status=2)
    assert files_in(".") == ["photo.jpg"]


def test_compare_shows_three_formats_at_the_same_bytes(cli):
    figures = cli("montage photo.jpg --compare --max-size 3k --json").record["compare"]
    assert [f["bytes"] for f in figures.values()] == pytest.approx([3000] * 3, rel=0.07)
    assert figures["svdimg"]["psnr"] > figures["jpeg"]["psnr"] + 2
    assert load("photo.montage.png").std() > 30


@pytest.mark.parametrize(
    ("target", "method"), [({}, "8x8 patches"), ({"rank": 7}, "SVD of rank 7")]
)
def test_compare_names_the_method_of_svdimgs_panel(target, method, small):
    figure = svdimg.plot_comparison(small, **target)
    texts = " ".join(text.get_text() for text in figure.findobj(Text))
    assert f"svdimg: {method}" in texts
    assert ("not a truncated SVD" in texts) == (not target)
