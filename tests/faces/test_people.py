import pytest

from svdimg import SvdimgError
from svdimg.faces.dataset.people import infer_people


def people(paths, level=None):
    return infer_people([f"./faces/{path}" for path in paths], "./faces/", level)


@pytest.mark.parametrize(
    ("path", "person"),
    [
        ("subject01.happy", "subject01"),
        ("Ann_Lee_0003.jpg", "Ann_Lee"),
        ("ann-2.png", "ann"),
        ("Ann Lee 12.v2.png", "Ann Lee"),
        ("ann (2).png", "ann"),
        ("s1.png", "s1"),
        ("staff/bob_2/1.png", "bob_2"),
        ("Zoe\u0308_1.png", "Zo\u00eb"),
    ],
)
def test_whose_face_a_file_is(path, person):
    assert people([path]) == ([person], [])


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("ann/day1 ann/day2 bob/day1", "ann ann bob"),
        ("ann/2019-05-01 bob/Session_2 cy", "ann bob cy"),
        ("train/ann test/ann train/bob", "ann ann bob"),
        ("ann/train ann/test bob/train", "ann ann bob"),
        ("day1/001 day2/001 day1/002", "001 001 002"),
        ("all/train/ann/take1 all/test/ann/take2 all/train/bob", "ann ann bob"),
        ("set1 set2", "set1 set2"),
        ("class/ann class/bob class/Val", "ann bob Val"),
        ("photos/cam1 photos/cam2", "cam1 cam2"),
        ("ann/2019 ann/2021 bob/2020", "ann ann bob"),
    ],
)
def test_splits_and_occasions_are_no_people(folders, expected):
    assert people([f"{folder}/1.png" for folder in folders.split()]) == (expected.split(), [])


def test_the_level_settles_what_names_do_not():
    paths = ["north/ann/1.png", "south/ann/2.png"]
    with pytest.raises(SvdimgError, match="`person_level=1` for two, or `person_level=2` for one"):
        people(paths)
    assert [people(paths, level)[0] for level in (1, 2)] == [["north", "south"], ["ann", "ann"]]
    assert people(["train/ann_1.png"], 2)[0] == ["ann"]
    with pytest.raises(SvdimgError, match="no level"):
        people(paths, 4)


def test_groups_of_people_keep_their_names_with_a_notice():
    names, [notice] = people(["staff/ann/1.png", "students/bob/1.png"])
    assert names == ["ann", "bob"]
    assert "`person_level=1`" in notice
