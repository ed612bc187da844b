import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

import svdimg
from svdimg.faces.features import to_working_size
from tests.helpers import jittered

PERSON, SHOT = np.divmod(np.arange(130), 10)
NAMES = np.array([f"p{number}" for number in PERSON])
TRAIN = SHOT < 5


@pytest.fixture(scope="module")
def not_faces(camera, photo):
    rng, gray = np.random.default_rng(0), photo[..., 1]
    views = [camera[32:480:4, 72:440:4], gray[:336:3, :276:3], camera[200:312, 400:492]]
    flat = [np.full((112, 92), value, np.uint8) for value in (0, 128, 255)]
    return np.array([*views, *flat, *rng.integers(0, 256, (4, 112, 92), np.uint8)])


def test_jittered_faces_are_recognised(faces):
    moved = jittered(faces)[0]
    result = svdimg.evaluate(moved[TRAIN], NAMES[TRAIN], (moved[~TRAIN], NAMES[~TRAIN]))
    assert (result.tested, result.people) == (65, 13)
    assert result.accuracy >= 0.96


def test_pixels_is_the_textbook_method(faces):
    rows = to_working_size(faces).reshape(130, -1)
    pca = PCA(25, svd_solver="full").fit(rows[SHOT < 2])
    textbook = KNeighborsClassifier(1).fit(pca.transform(rows[SHOT < 2]), NAMES[SHOT < 2])
    gallery = svdimg.enroll(faces[SHOT < 2], NAMES[SHOT < 2], features="pixels")
    assert [m.best for m in gallery.identify(faces)] == list(textbook.predict(pca.transform(rows)))


@pytest.mark.parametrize(
    ("people", "shots", "accepted"), [(10, 5, 0.9), (2, 5, 0.8), (2, 1, 0.6), (10, 1, 0.72)]
)
@pytest.mark.slow
def test_known_people_strangers_and_what_is_no_face(faces, not_faces, people, shots, accepted):
    known, enrolled = people > PERSON, (people > PERSON) & (shots > SHOT)
    gallery = svdimg.enroll(faces[enrolled], NAMES[enrolled])
    matches = gallery.identify(faces)
    named = np.array([match.person for match in matches])
    assert (named == NAMES)[enrolled].all()
    assert (named == NAMES)[known & ~enrolled].mean() >= accepted
    assert np.mean([name is None for name in named[~known]]) >= 0.85
    assert all((m.person is not None) == (m.score >= gallery.threshold) for m in matches)
    assert [match.person for match in gallery.identify(not_faces)] == [None] * len(not_faces)


def test_one_person_under_two_names_does_not_spoil_the_rest(faces):
    names = np.where((PERSON == 0) & (SHOT < 2), "old", NAMES)
    matches = svdimg.enroll(faces[TRAIN], names[TRAIN]).identify(faces[~TRAIN][5:])
    assert np.mean([match.person for match in matches] == NAMES[~TRAIN][5:]) > 0.85


def test_textbook_matching_names_no_noise_either(faces, not_faces):
    gallery = svdimg.enroll(faces[:30], NAMES[:30], features="pixels")
    assert not any(match.person for match in gallery.identify(not_faces))


def test_nothing_is_fitted_on_held_out_faces(faces, rng):
    # With labels that mean nothing, any accuracy above chance would be a leak.
    result = svdimg.evaluate(faces[::4], rng.permutation(np.arange(33) % 8).astype(str))
    assert result.accuracy < 0.4
    assert sum(count for *_, count in result.confusions) == round(33 * (1 - result.accuracy))


@pytest.mark.parametrize("features", ["gradients", "pixels"])
def test_a_saved_gallery_gives_the_same_matches(faces, tmp_path, features):
    gallery = svdimg.enroll(faces[:30:3], NAMES[:30:3], features=features)
    svdimg.save_model(tmp_path / "g.npz", gallery)
    assert svdimg.load_gallery(tmp_path / "g.npz").identify(faces[1]) == gallery.identify(faces[1])


@pytest.mark.parametrize("features", ["gradients", "pixels"])
@pytest.mark.parametrize("gain", [1 / 255, 1e-12, 1e9])
def test_float_faces_are_named_on_any_scale(faces, tmp_path, features, gain):
    svdimg.save_model(
        tmp_path / "g.npz", svdimg.enroll(faces[:30:2] * gain, NAMES[:30:2], features=features)
    )
    matches = svdimg.load_gallery(tmp_path / "g.npz").identify(faces[1:30:2] * gain)
    assert np.mean([match.person for match in matches] == NAMES[1:30:2]) > 0.85


def test_too_few_people(faces):
    with pytest.raises(svdimg.SvdimgError, match="told apart"):
        svdimg.enroll(faces[[0, 0]], ["a", "b"])
    with pytest.raises(svdimg.SvdimgError, match="told apart"):
        svdimg.enroll(faces[[0, 1, 1, 0]], ["a", "a", "b", "b"])
    with pytest.raises(svdimg.SvdimgError, match="two people"):
        svdimg.enroll(faces[:3], ["a"] * 3)
    with pytest.raises(svdimg.SvdimgError, match="two images"):
        svdimg.evaluate(faces[:3], ["a", "b", "c"])


@pytest.mark.parametrize("rank", [1, 5, 20])
def test_accuracy_by_rank_is_scikit_learns(faces, rank):
    rows = to_working_size(faces).reshape(130, -1)
    points = PCA(rank, svd_solver="full").fit(rows[TRAIN]).transform(rows)
    nearest = KNeighborsClassifier(1).fit(points[TRAIN], NAMES[TRAIN])
    test = faces[~TRAIN], NAMES[~TRAIN]
    result = svdimg.evaluate(faces[TRAIN], NAMES[TRAIN], test, features="pixels", ranks=[rank, 30])
    assert result.by_rank[rank] == nearest.score(points[~TRAIN], NAMES[~TRAIN])
    gallery = svdimg.enroll(faces[TRAIN], NAMES[TRAIN], features="pixels", rank=rank)
    assert [m.best for m in gallery.identify(test[0])] == list(nearest.predict(points[~TRAIN]))


@pytest.mark.slow
def test_evaluate_reports_what_identify_says(faces):
    train = (SHOT == 0) & (PERSON < 10)
    result = svdimg.evaluate(faces[train], NAMES[train], (faces[~train], NAMES[~train]))
    matches = svdimg.enroll(faces[train], NAMES[train]).identify(faces[~train])
    named, known = np.array([match.person or "" for match in matches]), PERSON[~train] < 10
    assert result.named == np.mean((named == NAMES[~train])[known]) < result.accuracy
    assert result.unknown == np.mean(named[known] == "")
    assert result.strangers_named == np.mean(named[~known] != "")


@pytest.mark.parametrize(("people", "shots"), [(2, 5), (4, 2), (6, 1)])
def test_a_small_textbook_gallery_refuses_most_strangers(faces, people, shots):
    enrolled = (people > PERSON) & (shots > SHOT)
    gallery = svdimg.enroll(faces[enrolled], NAMES[enrolled], features="pixels")
    matches = gallery.identify(faces[people <= PERSON][::2])
    assert np.mean([match.person is not None for match in matches]) < 0.2


def test_a_gallery_of_low_rank_still_names_people(faces):
    gallery = svdimg.enroll(faces[::2], NAMES[::2], rank=8)
    named = np.array([match.person for match in gallery.identify(faces[1::4])])
    assert np.mean(named == NAMES[1::4]) > 0.8


def test_the_threshold_makes_no_jump_at_ten_people(faces):
    nine, ten = (svdimg.enroll(faces[:end:3], NAMES[:end:3]).threshold for end in (90, 100))
    assert nine == pytest.approx(ten, rel=0.1)


def test_things_that_are_no_faces_can_be_enrolled_and_saved(photo, tmp_path):
    corners = [(100 * thing, 150 * thing + shift) for thing in range(3) for shift in range(4)]
    views = np.array([photo[top:, left:, 1][:60, :60] for top, left in corners])
    names = np.repeat(["a", "b", "c"], 4)
    enrolled = np.arange(12) % 4 > 0
    svdimg.save_model(tmp_path / "g.npz", svdimg.enroll(views[enrolled], names[enrolled]))
    matches = svdimg.load_gallery(tmp_path / "g.npz").identify(views[::4])
    assert [match.person for match in matches] == ["a", "b", "c"]
    assert svdimg.info(tmp_path / "g.npz")["version"] == 3


@pytest.mark.slow
def test_synthetic_views_help_where_each_person_has_one_image(faces, monkeypatch):
    def named():
        test = faces[SHOT > 0], NAMES[SHOT > 0]
        return svdimg.evaluate(faces[SHOT == 0], NAMES[SHOT == 0], test).named

    with_views = named()
    monkeypatch.setattr("svdimg.faces.recognise.training.MIN_IMAGES_PER_PERSON", 0)
    assert with_views > named() + 0.02
