"""Faces in uncropped photos. The two real ones played no part in fitting the finder."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import svdimg
from svdimg.faces.detect.photo import Photo
from tests.helpers import SAMPLES, files_in, load, save

PHOTOS = Path(__file__).with_name("photos")
# Midway between the eyes, and the distance between them, read off the pictures by a model.
EYES = {"collins": (225, 102, 43), "hopper": (199, 143, 63)}
PEOPLE = ("s5", "s6", "s10")


def opened(name):
    return Image.open(PHOTOS / f"{name}.jpg").convert("L")


def in_a_scene(face, corner, degrees=0):
    scene = Image.open(SAMPLES / "photo.jpg").convert("L").resize((390, 260))
    mask = Image.new("L", face.size, 255).rotate(degrees, expand=True)
    scene.paste(face.rotate(degrees, Image.BICUBIC, expand=True), corner, mask)
    return scene


def sample(person, number):
    return Image.open(SAMPLES / f"faces/{person}/{number}.png")


@pytest.fixture(scope="module")
def photo_folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("shared") / "photos", np.random.default_rng(0)
    for person in PEOPLE:
        for number in range(1, 6):
            corner, degrees = tuple(rng.integers([260, 120]).tolist()), rng.uniform(-15, 15)
            scene = in_a_scene(sample(person, number), corner, degrees)
            save(folder / f"{person}/{number}.jpg", np.asarray(scene), quality=90)
    shutil.copy(PHOTOS / "cat.jpg", folder / "s6")
    return folder


@pytest.fixture(scope="module")
def pair():
    return svdimg.enroll([opened(name) for name in EYES], list(EYES))


def assert_on_the_face(box, x, y, apart):
    assert box[0] + box[2] / 2 == pytest.approx(x, abs=0.25 * apart)
    assert 0.25 < (y - box[1]) / box[3] < 0.5
    assert 1.9 < box[2] / apart < 3


@pytest.mark.parametrize("name", EYES)
def test_the_box_is_on_the_face_in_the_files_own_upright_pixels(pair, name, tmp_path):
    image, exif = opened(name), Image.Exif()
    exif[0x0112] = 6
    large = image.resize((image.width * 6, image.height * 6)).rotate(90, expand=True)
    large.save(tmp_path / "sideways.jpg", exif=exif)
    small, turned = pair.identify([image, tmp_path / "sideways.jpg"])
    assert small.person == turned.person == name
    assert_on_the_face(small.box, *EYES[name])
    assert_on_the_face(turned.box, *np.multiply(EYES[name], 6))


@pytest.mark.slow
@pytest.mark.parametrize("name", EYES)
def test_a_turned_or_small_face_gives_the_same_crop(name):
    image, wide = opened(name), Image.open(SAMPLES / "photo.jpg").convert("L").resize((1500, 1000))
    wide.paste(image, (700, 300))
    turned = [image.rotate(d, Image.BICUBIC, center=EYES[name][:2]) for d in (-15, 15, 30)]
    model = svdimg.eigenfaces([image, *turned, wide])
    crops = model.mean.ravel() + model.scores @ model.eigenfaces.reshape(model.rank, -1)
    assert (len(crops), model.size) == (5, (92, 112))
    assert np.corrcoef(crops)[0].min() > 0.93


@pytest.mark.parametrize(
    "convert", [lambda p: p / 255, lambda p: p.astype("u2") * 16, lambda p: p + 280.0]
)
def test_crops_keep_their_type_and_units(convert):
    photos = [np.asarray(opened(name)) for name in EYES]
    plain, other = svdimg.eigenfaces(photos), svdimg.eigenfaces([*map(convert, photos)])
    low, high = convert(np.array([0, 255], "u1")).tolist()
    assert np.abs((other.mean - low) * 255 / (high - low) - plain.mean).mean() < 4


def test_a_patch_of_the_whole_is_the_photo_and_a_small_one_its_local_mean(camera):
    photo = Photo(camera)
    assert np.abs(photo.patches(photo.full_pose[None], camera.shape)[0] - camera).max() < 0.1
    means = camera.reshape(64, 8, 64, 8).mean(axis=(1, 3))
    assert np.abs(photo.patches(photo.full_pose[None], (64, 64))[0] - means).max() < 0.1


@pytest.mark.slow
def test_eigenfaces_of_photos_are_faces_with_no_flag(cli, photo_folder):
    result = cli("eigenfaces -o out --json", photo_folder)
    assert [result.record[key] for key in ("faces", "width", "height")] == [15, 92, 112]
    assert result.record["skipped"] == [str(photo_folder / "s6/cat.jpg")]
    assert "cat.jpg: no face was found" in result.stderr
    assert "15 faces found in photos" in result.stderr
    usual = svdimg.eigenfaces(SAMPLES / "faces", rank=1, align=True).mean
    assert np.corrcoef(load("out/mean.png").ravel(), usual.ravel())[0, 1] > 0.6
    assert cli("info out --json").record["detected"]
    rebuilt = cli("face reconstruct out -o a.png --json", photo_folder / "s5/1.jpg").record
    assert rebuilt["scores"] == pytest.approx(svdimg.load_model("out").scores[0], abs=0.1)
    assert load("out/crops.png").std() > 30
    assert cli("eigenfaces -fo out --detect never --json", photo_folder).record["faces"] == 16
    assert "crops.png" not in files_in("out")


@pytest.mark.slow
def test_cropped_faces_and_other_things_are_left_whole(cli, face_folder, photo):
    for index in range(6):
        save(f"things/{index}.png", photo[index * 30 :][:200, index * 50 :][:, :200])
    for folder in ("faces", "things"):
        auto, never = (svdimg.read_faces(folder, detect=way) for way in ("auto", "never"))
        assert np.array_equal(auto.faces, never.faces)
    cli("eigenfaces faces -r 2")
    assert "crops.png" not in files_in("faces.eigenfaces")
    assert svdimg.read_faces(face_folder, detect="always").detected
    assert "--detect never" in cli("eigenfaces things --detect always", status=1).stderr


def test_names_stay_with_their_faces_when_a_picture_has_none():
    images = [opened(name) for name in ("collins", "cat", "hopper")]
    gallery = svdimg.enroll(images, ["a", "b", "c"])
    assert gallery.people == ("a", "c")
    assert "skipped picture 2: no face was found" in gallery.notices


def test_a_picture_with_no_face_is_unknown_at_any_threshold(cli, photo_folder):
    cli("face enroll -o g.npz", photo_folder)
    in_a_scene(sample("s10", 9), (200, 90)).save("new.png")
    result = cli("face identify g.npz new.png --min-score -1 --json", SAMPLES / "photo.jpg")
    face, scene = result.records
    assert (face["person"], scene["person"], scene["box"]) == ("s10", None, None)
    assert face["box"] == pytest.approx([200, 112, 90, 90], abs=12)
    assert "no face was found" in result.stderr
    assert svdimg.load_gallery("g.npz").identify(sample("s5", 9))[0].person == "s5"


@pytest.mark.parametrize("window", [(0, 0, 92, 112), (14, 30, 78, 104)])
@pytest.mark.slow
def test_a_photo_is_cut_as_a_cropped_gallery_is(window):
    people = [path.name for path in (SAMPLES / "faces").iterdir()]
    names = [person for person in people for _ in range(5)]
    crops = [sample(person, number).crop(window) for person in people for number in range(1, 6)]
    gallery = svdimg.enroll(crops, names)
    photos = [in_a_scene(sample(person, 7), (150, 70), 10) for person in people]
    matches = gallery.identify(photos)
    assert not gallery.detected
    assert np.mean(np.array([match.best for match in matches]) == people) > 0.9
    named = np.mean(np.array([match.person for match in matches]) == people)
    assert svdimg.evaluate(crops, names, (photos, people)).named == named > 0.5


def test_a_cropped_probe_of_another_size_is_taken_whole(face_folder):
    gallery = svdimg.enroll(face_folder, size=(46, 56))
    small = svdimg.read_faces(face_folder, size=(46, 56)).faces
    assert gallery.identify(face_folder) == gallery.identify(small)


def test_all_faces_prints_a_line_for_each_from_left_to_right(cli, face_folder):
    cli("face enroll faces")
    group = opened("collins").resize((900, 900)).crop((0, 0, 900, 500))
    group.paste(sample("s6", 2), (40, 300))
    group.paste(sample("s5", 2).resize((55, 67)), (760, 100))
    group.save("group.png")
    lines = cli("face identify faces.gallery.npz group.png --all-faces").stdout.splitlines()
    cells = [line.split("\t") for line in lines]
    assert [row[1] for row in cells] == ["s6", "unknown", "s5"]
    records = cli("face identify faces.gallery.npz group.png --all-faces --json").records
    assert [",".join(map(str, record["box"])) for record in records] == [row[3] for row in cells]
    assert cli("face identify faces.gallery.npz group.png --json").record["box"] == pytest.approx(
        records[1]["box"], abs=3
    )


@pytest.mark.parametrize("seed", range(6))
def test_any_picture_can_be_searched(pair, seed):
    rng = np.random.default_rng(seed)
    shape = [(1, 1), (2, 300), (500, 3), (24, 24), (60, 90), (130, 40)][seed]
    [match] = pair.identify(rng.integers(0, 256, shape, "u1") * (seed % 3 > 0), all_faces=True)
    assert match.best is None


def test_a_model_of_whole_photos_takes_its_probes_whole(photo_folder):
    model = svdimg.eigenfaces(photo_folder, detect="never", size=(78, 52))
    rebuilt = model.reconstruct(photo_folder / "s5/1.jpg")
    assert rebuilt.box is None
    assert rebuilt.scores == pytest.approx(model.scores[0], abs=0.1)


def test_a_test_photo_with_no_face_counts_as_unknown(photo_folder):
    test = [in_a_scene(sample("s5", 8), (99, 60)), opened("cat")], ["s5", "s6"]
    result = svdimg.evaluate(photo_folder, test=test)
    assert (result.accuracy, result.named, result.unknown) == (1, 0.5, 0.5)


def test_a_strangers_photo_with_no_face_is_no_failure_to_name(tmp_path):
    train = [opened(name) for name in EYES]
    pictures = [opened("hopper"), opened("cat"), opened("cat")]
    names = ["hopper", "collins", "stranger"]
    for name, picture in zip(names, pictures, strict=True):
        picture.save(tmp_path / f"{name}.png")
    for test in ((pictures, names), tmp_path):
        result = svdimg.evaluate(train, list(EYES), test)
        assert (result.named, result.unknown) == (0.5, 0.5)
