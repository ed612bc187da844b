import shutil
from pathlib import Path

import pytest

import svdimg
from tests.helpers import SAMPLES, save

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


def test_folders_of_one_name_are_one_person_with_a_notice(cli):
    Path("faces/later").mkdir()
    shutil.move("faces/s10", "faces/later/s5")
    assert "2 folders count as one person, s5" in cli("face enroll faces").stderr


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
    assert result.stdout == "accuracy 50.0% on 2 images of 3 people\n  s6 taken for s5: 1\n"
    assert "left out 1 image" in result.stderr
    assert "shares files" in cli("face evaluate faces --test faces", status=1).stderr
