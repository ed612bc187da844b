"""What a person reads on stderr reaches a script too, and one bad image hides no other."""

import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from svdimg.cli.commands import compress
from tests.helpers import RATINGS, load, plain_matrix, save

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture
def inputs(cli, faces, small):
    for index in (0, 1, 2, 3, 4, 10, 11, 12, 13, 14):
        save(f"faces/p{index // 10}/{index}.png", faces[index])
    Path("faces/notes.txt").write_text("no image")
    save("a.png", small)
    save("mask.png", 255 * np.eye(*small.shape[:2], dtype="u1"))
    np.save("deep.npy", small / 7)
    np.savetxt("t.csv", RATINGS, "%d", ",")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "line"),
    [
        ("", "compress a.png -r 999"),
        ("compress deep.npy --lossless", "decompress deep.svd --format jpg"),
        ("", "montage a.png --ranks 1,999"),
        ("", "montage a.png -r 999 --format html"),
        ("", "spectrum a.png -r 999"),
        ("", "factors a.png -r 999"),
        ("", "denoise deep.npy --noise 1 --format jpg"),
        ("", "inpaint deep.npy --mask mask.png --format jpg"),
        ("", "stack faces/p0 -r 999"),
        ("", "eigenfaces faces"),
        ("eigenfaces faces", "face reconstruct faces.eigenfaces a.png -r 999"),
        ("eigenfaces faces", "face reconstruct faces.eigenfaces a.png --ranks 1,999"),
        ("eigenfaces faces", "face morph faces.eigenfaces a.png photo.jpg"),
        ("", "face enroll faces --features pixels"),
        ("face enroll faces --detect always", "face identify faces.gallery.npz a.png"),
        ("", "face evaluate faces --features pixels"),
        ("", "table pca t.csv -r 999"),
        ("", "table complete t.csv --missing 0 -r 999"),
        ("", "table recommend t.csv --missing 0 -r 999"),
    ],
)
@pytest.mark.usefixtures("inputs")
def test_every_command_records_the_notices_that_it_prints(cli, first, line):
    if first:
        cli(first)
    lines = cli(line).stderr.splitlines()
    printed = [each.split(": note: ")[1] for each in lines if ": note: " in each]
    only_prints = "identify" in line or "recommend" in line
    quiet = cli(f"{line} -q --json {'' if only_prints else '-f'}")
    assert printed
    assert (quiet.record["notices"], quiet.stderr) == (printed, "")


def test_a_record_with_nothing_to_note_has_an_empty_list(cli):
    records = cli("compress photo.jpg missing.png -r 2 --json", status=1).records
    records += cli("info photo.svd --json").records
    records += cli("face identify missing.npz photo.jpg --json", status=1).records
    assert [record["notices"] for record in records] == [[]] * 4


def outcomes_with(monkeypatch, changes):
    """Have compress change each outcome by the keywords that `changes` has for its input."""
    work = compress._compress_file
    monkeypatch.setattr(
        compress,
        "_compress_file",
        lambda job, **given: replace(work(job, **given), **changes[job.source]),
    )


def test_further_records_have_the_notices_with_flags_for_parameters(cli, monkeypatch):
    changes = {"notices": ["try `max_size=9`"], "more_records": [{}]}
    outcomes_with(monkeypatch, {"photo.jpg": changes})
    records = cli("compress photo.jpg -r 2 --json").records
    assert [record["notices"] for record in records] == [["try --max-size 9"]] * 2


def test_the_last_line_counts_the_losses_of_the_files_that_were_written(cli, monkeypatch):
    losses = {
        "a.jpg": ["location", "caption"],
        "b.jpg": ["location", "further picture", "further picture"],
        "c.jpg": [],
        "d.jpg": ["location"],
    }
    for name in losses:
        shutil.copy("photo.jpg", name)
    Path("d.svd").touch()
    outcomes_with(monkeypatch, {name: {"losses": lost} for name, lost in losses.items()})
    last = cli("compress -r 2 -j 1", *losses, status=1).stderr.splitlines()[-1]
    assert last.split("; ")[1:] == [
        "1 failed",
        "2 files lost a location (--metadata all keeps it)",
        "1 file lost a caption (--metadata all keeps it)",
        "1 file lost a further picture (--lossless --metadata all keeps it)",
    ]


def test_each_spectrum_has_its_own_notices(cli, small):
    save("tiny.png", small[:4])
    records = cli("spectrum photo.jpg tiny.png -r 9 --format csv --json").records
    assert [len(record["notices"]) for record in records] == [0, 1]


@pytest.mark.parametrize("bad", ["a.jpg", "c.jpg"])
def test_the_spectra_of_a_folder_go_on_past_a_damaged_image(cli, camera, bad):
    save("scans/b.png", camera[:30, :40])
    Path("scans", bad).write_bytes(Path("photo.jpg").read_bytes()[:2000])
    records = cli("spectrum scans -o s.csv --json", status=1).records
    assert {each["input"]: "error" in each for each in records} == {
        f"scans/{bad}": True,
        "scans/b.png": False,
    }
    with open("s.csv") as file:
        rows = list(csv.DictReader(file))
    assert {row["image"] for row in rows} == {"b.png"}
    expected = np.linalg.svd(load("scans/b.png").astype(float), compute_uv=False)
    assert [float(row["singular_value"]) for row in rows] == pytest.approx(expected, abs=0.01)
    cli("spectrum scans", status=1)
    Image.open("scans.spectrum.png").verify()


def test_with_no_sound_image_each_is_reported_and_nothing_is_written(cli):
    records = cli("spectrum a.png b.png -o s.png --json", status=1).records
    assert [(each["input"], "error" in each) for each in records] == [
        ("a.png", True),
        ("b.png", True),
    ]
    assert not Path("s.png").exists()


def test_a_fixed_rank_reports_its_share_by_both_measures(cli):
    values = np.linalg.svd(plain_matrix(load("photo.jpg")), compute_uv=False)
    energy = values[:5].sum() / values.sum()
    variance = (values[:5] ** 2).sum() / (values**2).sum()
    summary = cli("compress photo.jpg --rank 5").stderr
    assert f"rank 5, {energy:.1%} of the energy and {variance:.1%} of the variance" in summary
