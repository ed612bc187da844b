import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import svdimg
from tests.helpers import files_in, load, save

pytestmark = pytest.mark.usefixtures("blank_figures")


def test_clutter_is_skipped_counted_and_listed(cli, face_folder):
    clean = svdimg.read_faces(face_folder).faces
    (face_folder / "s5/1.png").rename(face_folder / "s5/1.JPG")
    (face_folder / "s5/2.png").rename(face_folder / "s5/2.happy")
    for name in ("._1.jpg", "Thumbs.db", "@eaDir/1.png", ".thumbnails/1.png"):
        save(face_folder / name, clean[0], format="PNG")
    (face_folder / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    (face_folder / "README").write_text("P1 is the first person")
    (face_folder / "s6/cut.png").write_bytes((face_folder / "s6/1.png").read_bytes()[:900])
    result = cli("eigenfaces faces --json")
    assert np.array_equal(svdimg.read_faces(face_folder).faces, clean)
    assert len(result.record["skipped"]) == 7
    assert "skipped 7 files" in result.stderr
    assert "cut.png" in result.stderr
    assert "README" not in result.stderr


def test_links_and_loops_give_each_image_once(face_folder):
    shutil.move(face_folder / "s10", "elsewhere")
    (face_folder / "s10").symlink_to(Path("elsewhere").resolve())
    (face_folder / "again").symlink_to("s5")
    (face_folder / "copy.png").symlink_to("s6/1.png")
    (face_folder / "s5/loop").symlink_to("..")
    (face_folder / "dangling.png").symlink_to("nothing")
    (face_folder / "itself").symlink_to("itself")
    paths = svdimg.read_faces(face_folder).paths
    assert paths == [str(face_folder / f"s{p}/{n}.png") for p in (5, 6, 10) for n in range(1, 11)]


@pytest.mark.usefixtures("face_folder")
def test_svdimgs_own_output_is_not_trained_on(cli):
    cli("eigenfaces faces -o faces/result -r 3")
    cli("face reconstruct faces/result faces/s5/1.png")
    cli("spectrum faces/s5/1.png")
    cli("compress faces/s5/2.png")
    cli("decompress faces/s5/2.svd")
    assert cli("eigenfaces faces -o faces -r 3 --json").record["faces"] == 30
    assert cli("eigenfaces faces -o faces -r 3 -f --json").record["faces"] == 30


@pytest.mark.usefixtures("face_folder")
def test_a_folder_of_decoded_faces_is_trained_on(cli):
    cli("compress faces/s5 -o small -j 1")
    cli("decompress small -j 1")
    assert len(svdimg.read_faces("small").faces) == 10


def test_odd_sizes_are_fitted_without_distortion_and_named(face_folder):
    y, x = np.ogrid[-46:46, -56:56]
    save(face_folder / "wide.png", (np.hypot(y, x) < 20).astype(np.uint8) * 255)
    folder = svdimg.read_faces(face_folder)
    disc = folder.faces[-1] > 127
    assert folder.faces.shape == (31, 112, 92)
    assert abs(disc.any(axis=0).sum() - disc.any(axis=1).sum()) <= 1
    assert "wide.png" in folder.notices[0]


def test_phone_photos_are_scaled_down(here, faces):
    for index in range(2):
        Image.fromarray(faces[index]).resize((1500, 2000)).convert("RGB").save(f"{index}.jpg")
    Path("photo.jpg").unlink()
    folder = svdimg.read_faces(here)
    assert folder.faces.shape == (2, 512, 384)
    assert "`size`" in folder.notices[0]
    assert svdimg.read_faces(here, size=(600, 800)).faces.shape == (2, 800, 600)


def test_bytes_among_floats_are_refused_by_name(face_folder):
    np.save(face_folder / "odd.npy", load(face_folder / "s5/1.png") / 255)
    with pytest.raises(svdimg.SvdimgError, match=r"odd\.npy: it holds float64"):
        svdimg.read_faces(face_folder)


def test_depths_and_alpha_may_be_mixed(face_folder):
    clean = svdimg.read_faces(face_folder).faces
    save(face_folder / "s5/1.png", clean[0].astype(np.uint16) * 257)
    save(face_folder / "s5/2.png", np.dstack([clean[1]] * 3 + [np.full_like(clean[1], 255)]))
    assert np.array_equal(svdimg.read_faces(face_folder).faces, clean)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_too_few_different_faces(cli, faces, count):
    Path("few").mkdir()
    for index in range(count):
        save(f"few/{index}.png", faces[0])
    [line] = cli("eigenfaces few", status=1).stderr.splitlines()
    assert "at least two" in line
    assert not Path("few.eigenfaces").exists()


def test_force_replaces_only_svdimgs_files(cli, face_folder):
    save("mine/crops.png", load("photo.jpg"))
    cli("eigenfaces faces -r 2 -fo mine")
    assert "crops.png" in files_in("mine")
    cli("eigenfaces faces -r 2")
    Path("faces.eigenfaces/notes.txt").write_text("mine")
    assert "-f" in cli("eigenfaces faces -r 3", status=1).stderr
    cli("eigenfaces faces -r 3 -f")
    assert len(files_in("faces.eigenfaces")) == 9
    shutil.copy(face_folder / "s5/1.png", face_folder / "mean.png")
    assert "is an input" in cli("eigenfaces faces -f -o faces", status=1).stderr
    assert np.array_equal(load(face_folder / "mean.png"), load(face_folder / "s5/1.png"))


def test_names_stay_text_in_the_csv(cli, faces):
    names = ['=HYPERLINK("x"),1.png', "-2.png", "名前\n.png"]
    for name, face in zip(names, faces, strict=False):
        save(f"odd/{name}", face)
    cli("eigenfaces odd")
    with open("odd.eigenfaces/scores.csv", encoding="utf-8", newline="") as file:
        cells = {row[0] for row in csv.reader(file)}
    assert cells == {"file", "'" + names[0], "'" + names[1], names[2]}
