import csv
import shutil
from pathlib import Path

import pytest

import svdimg
from tests.helpers import SAMPLES, files_in, save

pytestmark = pytest.mark.usefixtures("face_folder")


def test_enroll_and_identify(cli):
    shutil.move("faces/s6/10.png", "probe.png")
    assert "3 people: s5 (10), s6 (9), s10 (10)" in cli("face enroll faces/").stderr
    known, other = cli("face identify faces.gallery.npz probe.png photo.jpg --json --top 2").records
    assert (known["person"], known["best"], other["person"]) == ("s6", "s6", None)
    assert known["top"][0]["score"] == known["score"] > known["top"][1]["score"]
    assert cli("face identify faces.gallery.npz probe.png --min-score 9").stdout == (
        f"probe.png\tunknown\t{known['score']:.3f}\n"
    )
    assert cli("face identify faces.gallery.npz photo.jpg --min-score -1 --json").record["person"]
    record = cli("info faces.gallery.npz --json").record
    assert (record["kind"], record["width"], record["people"]) == ("gallery", 92, 3)
    assert "model is needed" in cli("face reconstruct faces.gallery.npz probe.png", status=1).stderr


def test_a_tree_that_can_be_read_both_ways_is_a_question(cli):
    for person in ("s5", "s6", "s10"):
        shutil.move(f"faces/{person}", f"tree/{person}/indoors")
    [line] = cli("face enroll tree", status=1).stderr.splitlines()
    assert "s5/indoors and s6/indoors" in line
    assert "--person-level 1" in line
    record = cli("face enroll tree --person-level 1 --json").record
    assert record["images"] == {"s5": 10, "s6": 10, "s10": 10}
    assert "--person-level 1" in cli("eigenfaces tree -r 2").stderr


def test_evaluate_is_seeded(cli):
    first, second = (cli("face evaluate faces --features pixels --json").record for _ in range(2))
    assert first == second
    assert (first["tested"], first["people"]) == (30, 3)
    assert first["accuracy"] > 0.9


def test_the_seed_chooses_the_folds(cli, rng):
    for index in range(40):
        save(f"noise/p{index % 4}_{index}.png", rng.integers(0, 256, (12, 12), "u1"))
    line = "face evaluate noise --features pixels --json --seed"
    records = [cli(line, seed).record for seed in (0, 1)]
    assert records[0] != records[1]
    assert records[1]["accuracy"] == svdimg.evaluate("noise", features="pixels", seed=1).accuracy


def test_a_test_folder_may_be_flat_and_inside_the_training_one(cli):
    Path("faces/test").mkdir()
    shutil.move("faces/s5/1.png", "faces/test/s5_1.png")
    shutil.move("faces/s5/2.png", "faces/test/s6_1.png")
    shutil.copy(SAMPLES / "faces/s40/1.png", "faces/test/stranger.png")
    result = cli("face evaluate faces --test faces/test")
    assert result.stdout.splitlines() == [
        "accuracy 50.0% on 2 images of 3 people",
        "  s6 taken for s5: 1",
        "with its threshold, identify names 50.0% rightly and 50.0% wrongly, "
        "and calls 0.0% unknown",
        "it names 0.0% of the 1 image of strangers",
    ]
    assert "left out 1 image" in result.stderr
    assert "shares files" in cli("face evaluate faces --test faces", status=1).stderr


def test_a_report_has_the_curve_and_the_matrix(cli):
    shutil.move("faces/s10", "faces/=s10")
    record = cli("face evaluate faces --features pixels -r 1 --ranks 20,1,99 -o r/ --json").record
    assert files_in("r")[1:] == ["accuracy.csv", "accuracy.png", "confusion.csv", "confusion.png"]
    _, *curve = csv.reader(Path("r/accuracy.csv").read_text().splitlines())
    assert [int(rank) for rank, _ in curve] == [1, 20, 23]
    assert float(curve[0][1]) == pytest.approx(record["accuracy"], abs=1e-5)
    assert record["accuracy"] < 0.9 < record["ranks"][1]["accuracy"]
    header, *rows = csv.reader(Path("r/confusion.csv").read_text().splitlines())
    assert header == ["person", "'=s10", "s5", "s6"] == ["person", *(row[0] for row in rows)]
    assert [sum(map(int, row[1:])) for row in rows] == [10, 10, 10]
    right = sum(int(row[index]) for index, row in enumerate(rows, 1))
    assert right == round(30 * record["accuracy"])
    assert cli("face enroll faces -r 1 --json").record["rank"] == 1


def test_no_rank_is_reported_beyond_one_fewer_than_the_people(cli, face_folder):
    assert cli("face enroll faces --json").record["rank"] == 2
    record = cli("face evaluate faces -o report --json").record
    assert ([entry["rank"] for entry in record["ranks"]], record["notices"]) == ([1, 2], [])
