from pathlib import Path

import numpy as np
import pytest

from tests.helpers import lapack_psnr, load, plain_matrix, save


def test_montage_labels_are_real(cli):
    stages = cli("montage photo.jpg --ranks 1,5,20 --json").record["stages"]
    original = load("photo.jpg")
    values = np.linalg.svd(plain_matrix(original), compute_uv=False)
    assert [stage["rank"] for stage in stages] == [1, 5, 20]
    assert stages[2]["psnr"] == pytest.approx(lapack_psnr(original, 20), abs=0.01)
    assert stages[2]["energy"] == pytest.approx(values[:20].sum() / values.sum())
    assert stages[2]["stored_share"] == 20 * 601 / original.size
    written = cli("compress photo.jpg -r 20 --json").record["output_bytes"]
    assert stages[2]["file_bytes"] == pytest.approx(written, rel=0.01)
    assert load("photo.montage.png").std() > 30


def test_a_large_offset_still_gives_a_progression(cli):
    save("thermal.png", load("photo.jpg", "L").astype(np.uint16) + 60000)
    assert cli("montage thermal.png --json").record["ranks"] == [1, 2, 5, 10, 15]


def test_spectrum_values_and_cuts(cli):
    record = cli("spectrum photo.jpg --variance 0.999 --json").record
    values = np.linalg.svd(plain_matrix(load("photo.jpg")), compute_uv=False)
    assert record["singular_values"] == pytest.approx(values, rel=1e-6)
    assert record["output"] == "photo.spectrum.png"
    for name, flag in (("energy", "-e 0.9"), ("variance", "--variance 0.999"), ("threshold", "-t")):
        assert (
            record["cuts"][name]
            == cli(f"compress photo.jpg {flag} --dry-run --json").record["rank"]
        )


@pytest.mark.parametrize("command", ["montage", "spectrum"])
@pytest.mark.parametrize(("extension", "start"), [("svg", b"<?xml"), ("PDF", b"%PDF")])
def test_the_extension_picks_the_type(cli, command, extension, start):
    cli(f"{command} photo.jpg -r 3 -o figure.{extension}")
    assert Path(f"figure.{extension}").read_bytes().startswith(start)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (3000, 2, 3)])
@pytest.mark.parametrize("command", ["montage", "spectrum"])
def test_any_shape_gives_a_figure_of_ordinary_size(cli, command, shape, rng):
    save("odd.png", rng.integers(1, 256, shape, np.uint8))
    cli(f"{command} odd.png")
    assert max(load(f"odd.{command}.png").shape) < 2500
