"""A class's own pictures: photos among cropped faces, group photos, and tight crops."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import svdimg
from tests.faces.test_finding import EYES, assert_on_the_face, in_a_scene, opened, sample
from tests.helpers import SAMPLES, files_in

pytestmark = pytest.mark.usefixtures("blank_figures")

GROUP = ("s5", "s6", "s10", "s11")
TIGHT = (14, 30, 78, 104)


def group_photo():
    photo = Image.open(SAMPLES / "photo.jpg").convert("L").resize((520, 260))
    for place, person in enumerate(GROUP):
        photo.paste(sample(person, 1), (20 + 125 * place, 40 + 50 * (place % 2)))
    return photo


def add_photos_of_me(folder, size=None):
    (folder / "me").mkdir()
    for number in range(1, 4):
        photo = in_a_scene(sample("s22", number), (60 * number, 30 * number), 4 * number)
        if size:
            left, top = 60 * number - 45, 30 * number - 30
            photo = photo.crop((left, top, left + 184, top + 224)).resize(size)
        photo.save(folder / f"me/{number}.png")


@pytest.mark.parametrize(
    "size", [None, (92, 112)], ids=["as they are", "scaled to the crops' size"]
)
def test_photos_among_cropped_faces_are_cut_to_match(face_folder, size):
    before = svdimg.read_faces(face_folder)
    add_photos_of_me(face_folder, size)
    after = svdimg.read_faces(face_folder)
    assert (after.cut_out, after.detected, after.notices) == ((0, 1, 2), False, [])
    assert np.array_equal(after.faces[3:], before.faces)
    # The faces lie as those of the others do, to within a few pixels.
    usual = svdimg.eigenfaces([*before.faces[::3]], rank=1, detect="always")
    boxes = [usual.reconstruct(face, detect="always").box for face in after.faces[:6]]
    assert np.mean(boxes[:3], axis=0) == pytest.approx(np.mean(boxes[3:], axis=0), abs=9)


def test_someone_who_adds_photos_is_named_and_told(cli, face_folder):
    add_photos_of_me(face_folder)
    assert "33 faces of 92x112 (3 cut out of photos)" in cli("face enroll faces").stderr
    in_a_scene(sample("s22", 4), (200, 90)).save("new.png")
    assert cli("face identify faces.gallery.npz new.png --json").record["person"] == "me"
    assert cli("eigenfaces faces -r 2 --json").record["cut_out"] == 3
    assert "crops.png" in files_in("faces.eigenfaces")


def test_a_photo_of_a_face_among_other_things_stays_whole(photo):
    things = [photo[index * 30 :][:150, index * 50 :][:, :150] for index in range(4)]
    pictures = [*map(Image.fromarray, things), opened("hopper")]
    auto, never = (svdimg.eigenfaces(pictures, detect=way).mean for way in ("auto", "never"))
    assert np.array_equal(auto, never)


def test_all_faces_takes_a_single_photo(cli):
    group_photo().save("class.png")
    record = cli("eigenfaces class.png --all-faces --json").record
    assert (record["faces"], record["left_out"], record["output"]) == (4, 0, "class.eigenfaces")
    _, *rows = csv.reader(Path("class.eigenfaces/scores.csv").read_text().splitlines())
    assert [row[0] for row in rows] == ["class.png"] * 4
    model = svdimg.eigenfaces(np.asarray(group_photo()), all_faces=True)
    assert np.array([row[1:-1] for row in rows], float) == pytest.approx(model.scores, abs=0.01)
    # Each person's own picture is nearest to their place in the photo, from the left.
    alone = model.transform([in_a_scene(sample(person, 1), (99, 60)) for person in GROUP])
    distances = np.linalg.norm(alone[:, None] - model.scores, axis=2)
    assert distances.argmin(axis=1).tolist() == [0, 1, 2, 3]
    faceless = cli("eigenfaces photo.jpg --all-faces", status=1).stderr
    assert faceless == "svdimg: photo.jpg: no face was found\n"
    assert "--all-faces" in cli("eigenfaces class.png -o b", status=1).stderr
    assert (
        "--detect never" in cli("eigenfaces class.png --all-faces --detect never", status=2).stderr
    )


def test_the_summary_says_when_faces_were_left_out(cli):
    Path("photos").mkdir()
    group_photo().save("photos/class.png")
    in_a_scene(sample("s22", 1), (99, 60)).save("photos/me.png")
    text = cli("eigenfaces photos").stderr
    assert "(3 other faces left out)" in text
    assert "--all-faces" in text
    assert len(svdimg.read_faces("photos", all_faces=True).faces) == 5


def test_a_tight_crop_is_a_face_and_detect_decides(cli, face_folder):
    cli("eigenfaces faces -r 20 -o model")
    x, y, apart = EYES["hopper"]
    opened("hopper").crop((x - apart, y - 0.6 * apart, x + apart, y + 1.5 * apart)).save("a.png")
    result = cli("face reconstruct model a.png --json")
    assert result.record["is_face"]
    assert f"face cut out at {','.join(map(str, result.record['box']))}," in result.stderr
    whole = cli("face reconstruct model a.png -f --detect never --json")
    assert (whole.record["box"], whole.record["is_face"]) == (None, False)
    assert "cut out" not in whole.stderr
    probe = face_folder / "s5/1.png"
    assert cli("face reconstruct model -o b.png --json", probe).record["box"] is None
    assert cli("face reconstruct model -fo b.png --json --detect always --ranks 5", probe).record[
        "box"
    ]
    faceless = cli("face reconstruct model photo.jpg --detect always").stderr
    assert "no face was found: not a face" in faceless


@pytest.mark.parametrize("size", [(64, 74), (92, 112)])
def test_a_tight_crop_of_an_enrolled_person_is_named(faces, size):
    names = np.repeat(np.arange(13), 10).astype(str)
    enrolled = (np.arange(130) % 10 < 5) & (np.arange(130) < 90)
    gallery = svdimg.enroll(faces[enrolled], names[enrolled])
    crops = [Image.fromarray(face).crop(TIGHT).resize(size) for face in faces[6::10]]
    named = np.array([match.person for match in gallery.identify(crops)])
    assert np.sum(named[:9] == names[6:90:10]) >= 6
    assert not named[9:].any()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_photo_on_its_side_gives_the_upright_face(turns):
    upright = np.asarray(opened("hopper"))
    model = svdimg.eigenfaces([upright, np.asarray(opened("collins"))])
    turned = model.reconstruct(np.rot90(upright, turns))
    assert np.corrcoef(turned.face.ravel(), model.reconstruct(upright).face.ravel())[0, 1] > 0.97


@pytest.mark.parametrize(("gamma", "gain"), [(2.2, 0.5), (1, 0.1), (0.4, 1)])
def test_a_face_is_found_in_any_tone(gamma, gain):
    pixels = np.rint(255 * gain * (np.asarray(opened("hopper")) / 255) ** gamma).astype("u1")
    model = svdimg.eigenfaces([opened(name) for name in EYES])
    assert_on_the_face(model.reconstruct(pixels).box, *EYES["hopper"])


def test_people_limits_the_scatter_plot(cli, face_folder):
    cli("eigenfaces faces -r 3 --people s10,s5 --format svg -o out")
    drawn = Path("out/scatter.svg").read_text()
    assert ("s5" in drawn, "s6" in drawn, "s10" in drawn) == (True, False, True)
    assert len(Path("out/scores.csv").read_text().splitlines()) == 31
    model = svdimg.eigenfaces(face_folder, rank=3)
    [line] = svdimg.plot_scatter(model, only=["s6"]).axes[0].get_lines()
    assert line.get_xydata() == pytest.approx(model.scores[10:20, :2])
    [error] = cli("eigenfaces faces --people s5,ann", status=1).stderr.splitlines()
    assert "--people names ann, and the people are s5, s6, s10" in error


@pytest.mark.parametrize("window", [(0, 0, 92, 112), TIGHT], ids=["heads", "tight crops"])
@pytest.mark.slow
def test_evaluate_frames_a_test_folder_as_identify_does(cli, window):
    for person in GROUP:
        for folder in ("train", "test"):
            Path(folder, person).mkdir(parents=True)
        for number in range(1, 4):
            sample(person, number).crop(window).save(f"train/{person}/{number}.png")
        sample(person, 6).save(f"test/{person}/head.png")
        sample(person, 7).crop(TIGHT).save(f"test/{person}/tight.png")
        sample(person, 8).crop(TIGHT).resize((92, 112)).save(f"test/{person}/enlarged.png")
    paths = sorted(Path("test").glob("*/*.png"))
    truths = np.array([path.parent.name for path in paths])
    matches = svdimg.enroll("train").identify(paths)
    accuracy = np.mean([match.best for match in matches] == truths)
    named = np.mean([match.person for match in matches] == truths)

    record = cli("face evaluate train --test test --json").record
    assert (record["accuracy"], record["named"]) == (accuracy, named)
    for test in ((paths, truths), svdimg.read_faces("test", size=(46, 56), detect="never")):
        result = svdimg.evaluate("train", test=test)
        assert (result.accuracy, result.named) == (accuracy, named)
    assert svdimg.evaluate("train", test="test", detect="never").named < named
