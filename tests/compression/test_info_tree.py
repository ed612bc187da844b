"""`svdimg info --recursive` checks every stored file of a tree."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import svdimg

STORED = [
    "tree/2020/june/a.svd",
    "tree/b.denoised.svd",
    "tree/m/c.SVD",
    "tree/m/model.npz",
    "tree/people.npz",
]


@pytest.fixture
def tree(cli, faces):
    cli("compress photo.jpg -r 2")
    for name in STORED[:3]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("photo.svd", name)
    svdimg.save_model(STORED[3], svdimg.eigenfaces(faces[:5]))
    svdimg.save_model(STORED[4], svdimg.enroll(faces[8:12], list("aabb"), features="pixels"))
    shutil.copy("photo.jpg", "tree/b.jpg")
    cli("factors tree/b.jpg -r 2")
    np.savez("tree/mine.npz", version=3)


@pytest.mark.usefixtures("tree")
def test_every_stored_file_is_found_and_no_other(cli):
    records = cli("info tree --recursive --json").records
    assert [record["input"] for record in records] == STORED
    assert [record["kind"] for record in records] == ["svd"] * 3 + ["model", "gallery"]


@pytest.mark.parametrize("name", [STORED[0], *STORED[2:]])
@pytest.mark.parametrize("damage", ["empty", "cut", "changed"])
@pytest.mark.usefixtures("tree")
def test_one_damaged_file_fails_and_the_rest_are_checked(cli, name, damage):
    data = bytearray(Path(name).read_bytes())
    data[len(data) // 2] ^= 1
    Path(name).write_bytes({"empty": b"", "cut": data[:200], "changed": data}[damage])
    records = cli("info tree -R --json", status=1).records
    assert len(records) == len(STORED)
    [failed] = [record for record in records if "error" in record]
    assert failed["input"] == name
    assert "damaged" in failed["error"]
    assert (".svd" in failed["error"]) == name.lower().endswith(".svd")


@pytest.mark.usefixtures("tree")
def test_without_the_flag_it_says_that_there_is_more(cli):
    result = cli("info tree --json")
    assert [record["input"] for record in result.records] == [STORED[1], STORED[4]]
    assert "--recursive" in result.stderr
    message = cli("info tree/2020", status=1).stderr
    assert "no .svd file, model or gallery" in message
    assert "--recursive" in message


def test_a_folder_with_nothing_stored_says_so(cli):
    for flags in ("", "-R"):
        assert "no .svd file, model or gallery" in cli(f"info . {flags}", status=1).stderr
    with pytest.raises(svdimg.SvdimgError, match="is a folder with no model"):
        svdimg.info(".")
