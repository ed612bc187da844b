"""--skip-existing passes over an output only if it was made from that very input."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import load, save

SECOND = 10**9
NOON = 1_300_000_000 * SECOND


def set_date(path, nanoseconds):
    os.utime(path, ns=(nanoseconds, nanoseconds))


@pytest.mark.parametrize("first", [NOON, NOON + SECOND, NOON + 123_456_789])
@pytest.mark.parametrize("apart", [-86400, -1.3, -1, 1, 1.3, 86400])
def test_another_photo_of_the_same_name_is_reported(cli, small, first, apart):
    save("card/photo.jpg", small)
    set_date("photo.jpg", first)
    set_date("card/photo.jpg", first + int(apart * SECOND))
    cli("compress photo.jpg -r 2 -o out/")
    before = Path("out/photo.svd").read_bytes()
    assert "1 already there" in cli("compress photo.jpg -o out/ --skip-existing").stderr
    error = cli("compress card -o out/ --skip-existing --json", status=1).record["error"]
    assert "does not have the date of card/photo.jpg" in error
    assert "use -f" in error
    assert Path("out/photo.svd").read_bytes() == before


def test_decompress_tells_two_archives_apart(cli):
    cli("compress photo.jpg -r 2")
    Path("other").mkdir()
    shutil.copy("photo.svd", "other")
    set_date("other/photo.svd", NOON)
    cli("decompress photo.svd -o out/")
    assert "1 already there" in cli("decompress photo.svd -o out/ --skip-existing").stderr
    assert "the date of" in cli("decompress other -o out/ --skip-existing", status=1).stderr


@pytest.mark.parametrize("step", [100, 1000, 10**7, SECOND])
def test_a_date_that_was_rounded_still_counts(cli, step):
    date = NOON + 1_987_654_321
    set_date("photo.jpg", date)
    cli("compress photo.jpg -r 2")
    set_date("photo.svd", date // step * step)
    assert "1 already there" in cli("compress photo.jpg --skip-existing").stderr


@pytest.mark.parametrize(("kept", "status"), [(0, 0), (2, 0), (4, 1)])
def test_two_seconds_are_allowed_on_fat(cli, monkeypatch, kept, status):
    set_date("photo.jpg", NOON + 1_500_000_000)
    cli("compress photo.jpg -r 2")
    true_stat = os.stat

    def stat_on_fat(path, **options):
        found = true_stat(path, **options)
        if not str(path).endswith(".svd"):
            return found
        dates = dict.fromkeys(("st_mtime_ns", "st_ctime_ns"), NOON + kept * SECOND)
        return os.stat_result(tuple(found), dates)

    monkeypatch.setattr(os, "stat", stat_on_fat)
    cli("compress photo.jpg --skip-existing", status=status)


@pytest.mark.parametrize(("length", "cause"), [(0, "is empty"), (3, "cut"), (-1, "cut")])
def test_a_cut_file_with_the_right_date_is_reported_and_then_replaced(cli, length, cause):
    cli("compress photo.jpg -r 2")
    whole = Path("photo.svd").read_bytes()
    Path("photo.svd").write_bytes(whole[:length])
    shutil.copystat("photo.jpg", "photo.svd")
    message = cli("compress photo.jpg -r 2 --skip-existing", status=1).stderr
    assert cause in message
    assert "use -f" in message
    cli("compress photo.jpg -r 2 --skip-existing -f")
    assert Path("photo.svd").read_bytes() == whole


def test_an_input_that_is_not_there_is_not_done(cli):
    cli("compress photo.jpg -r 2 -o out/")
    assert "no such file" in cli("compress typo/photo.jpg -o out/ --skip-existing", status=1).stderr


@pytest.mark.parametrize("changed", ["photo.jpg", "mask.png"])
def test_another_output_must_be_newer_than_all_its_inputs(cli, changed):
    mask = np.zeros(load("photo.jpg").shape[:2], "u1")
    mask[5, 5] = 255
    save("mask.png", mask)
    line = "inpaint photo.jpg --mask mask.png -o out.png --skip-existing"
    cli(line)
    assert "1 already there" in cli(line).stderr
    set_date(changed, os.stat("out.png").st_mtime_ns + SECOND)
    assert f"is older than {changed}" in cli(line, status=1).stderr
    Path("out.png").write_bytes(b"")
    assert "is empty" in cli(line, status=1).stderr
