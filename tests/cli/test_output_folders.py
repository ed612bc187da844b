"""A rerun removes from an output folder only what an earlier run wrote there."""

import json
import shutil
import zlib
from pathlib import Path

import pytest

from tests.helpers import files_in

pytestmark = pytest.mark.usefixtures("blank_figures", "face_folder")


def figures(extension):
    return {path.stem for path in Path("out").glob(f"*.{extension}")}


def test_a_users_file_with_an_outputs_name_survives(cli):
    cli("eigenfaces faces -r 3 -o out")
    Path("out/crops.png").write_text("mine")
    for _ in range(2):
        cli("eigenfaces faces -r 3 -o out -f")
        assert Path("out/crops.png").read_text() == "mine"


def test_another_format_clears_the_figures_but_for_those_changed_or_read(cli):
    cli("eigenfaces faces -r 3 -o out")
    Path("out/scatter.png").write_text("touched up")
    result = cli("eigenfaces faces -r 3 -o out -f --format svg --probe out/spectrum.png")
    assert "removed out/eigenfaces.png" in result.stderr
    assert figures("png") == {"mean", "scatter", "spectrum"}
    cli("eigenfaces faces -r 3 -o out -f")
    assert figures("svg") == set()


def test_commands_that_share_a_folder_leave_each_others_files(cli):
    cli("eigenfaces faces -r 3 -o out")
    before = set(files_in("out"))
    cli("table pca out/scores.csv -o out/pca")
    cli("face evaluate faces --features pixels -o out -f")
    assert before < set(files_in("out"))


def test_a_stacks_other_outputs_are_not_taken_for_components(cli):
    cli("stack faces/s5 -r 1 -o out/ --components out --residual out/rest.tif")
    cli("stack faces/s6 -r 0 -o out/ --components out -f")
    assert figures("tif") == {"mean", "rest", "s5.lowrank", "s6.lowrank"}


def test_the_manifest_is_no_obstacle_once_the_outputs_are_gone(cli):
    cli("eigenfaces faces -r 3 -o out")
    for path in Path("out").glob("[!.]*"):
        path.unlink()
    cli("eigenfaces faces -r 3 -o out")


@pytest.mark.parametrize("text", ["", "[1]", '{"crops.png": null}', "outside"])
def test_a_damaged_manifest_removes_nothing(cli, text):
    Path("out").mkdir()
    shutil.copy("photo.jpg", "out/crops.png")
    if text == "outside":
        text = json.dumps({"../photo.jpg": zlib.crc32(Path("photo.jpg").read_bytes())})
    Path("out/.svdimg-eigenfaces.json").write_text(text)
    assert "removed" not in cli("eigenfaces faces -r 3 -o out -f").stderr


def test_an_output_cannot_also_be_the_folder_of_the_components(cli):
    result = cli("stack faces/s5 -o same --components same", status=2)
    assert "names of their own" in result.stderr


def test_a_missing_probe_is_refused_before_the_faces_are_read(cli):
    Path("faces/s5/1.png").write_bytes(b"damaged")
    shutil.rmtree("faces/s6")
    shutil.rmtree("faces/s10")
    for number in range(2, 11):  # which leaves a folder that would be refused too
        Path(f"faces/s5/{number}.png").unlink()
    assert "nope.png" in cli("eigenfaces faces --probe nope.png", status=1).stderr
