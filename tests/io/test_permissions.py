"""No output is more readable than any input."""

import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import files_in, load, save

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.fixture(autouse=True)
def usual_umask():
    """Set the umask to 022 for the test."""
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


@pytest.fixture
def inputs(cli, faces):
    """Inputs that anybody can read."""
    for index in (0, 1, 2, 3, 4, 10, 11, 12, 13, 14):
        save(f"in/faces/p{index // 10}/{index}.png", faces[index])
    for index in (5, 15):
        save(f"in/test/p{index // 10}/{index}.png", faces[index])
    save("in/mask.png", 255 * np.eye(112, 92, dtype="u1"))
    cli("eigenfaces in/faces --detect never -o in/model")
    Path("out").mkdir()


@pytest.fixture
def other_groups():
    """Two groups that this user may give a file to, besides the usual one."""
    groups = {4001, 4002} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if len(groups) < 2:
        pytest.skip("the user is in too few groups")
    return sorted(groups)[:2]


def modes_in(folder):
    """Return the permission bits that occur among the files in `folder`."""
    return {stat.S_IMODE(Path(folder, name).stat().st_mode) for name in files_in(folder)}


FACE = "in/faces/p0/1.png"
OTHER = "in/test/p1/15.png"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "private"),
    [
        ("eigenfaces in/faces", None),
        ("eigenfaces in/faces", FACE),
        ("eigenfaces in/faces", "in/faces/p1"),
        ("eigenfaces in/faces", "in"),
        (f"eigenfaces in/faces --probe {OTHER}", OTHER),
        ("face enroll in/faces --features pixels", FACE),
        ("face evaluate in/faces --features pixels --test in/test", OTHER),
        (f"face reconstruct in/model {FACE}", "in/model/model.npz"),
        (f"face reconstruct in/model {FACE}", "in/model"),
        (f"face morph in/model {FACE} {OTHER}", OTHER),
        (f"face morph in/model {FACE} {OTHER}", "in/model"),
        ("stack in/faces/p0 -r 1 --residual out/r.tif --components out/parts", FACE),
        (f"spectrum {FACE} {OTHER}", OTHER),
        (f"inpaint {FACE} --mask in/mask.png", "in/mask.png"),
        (f"compress {FACE} -r 2", None),
        (f"compress {FACE} -r 2", "in/faces"),
        (f"compress {FACE} -r 2", "."),
    ],
)
@pytest.mark.usefixtures("inputs")
def test_one_private_input_makes_every_output_private(cli, line, private):
    if private:
        Path(private).chmod(0o700 if Path(private).is_dir() else 0o600)
    cli(f"{line} -o out/")
    # A folder that holds the outputs too hides them as it is.
    assert modes_in("out") == {0o644 if private in (None, ".") else 0o600}


def test_a_link_is_as_private_as_the_place_that_it_leads_to(cli):
    Path("hidden").mkdir(0o700)
    shutil.copy("photo.jpg", "hidden")
    Path("link.jpg").symlink_to("hidden/photo.jpg")
    cli("factors link.jpg photo.jpg -r 1 -o out/")
    modes = [stat.S_IMODE(Path("out", name).stat().st_mode) for name in files_in("out")]
    assert modes == [0o600, 0o644]


@pytest.mark.parametrize("command", ["compress -r 2", "spectrum --format csv"])
@pytest.mark.parametrize("may_join", [True, False])
def test_only_the_inputs_own_group_may_read(cli, monkeypatch, other_groups, command, may_join):
    def refuse(*arguments):
        """Fail as `chown` does for a group that the user is not in."""
        raise PermissionError

    os.chown("photo.jpg", -1, other_groups[0])
    Path("photo.jpg").chmod(0o640)
    if not may_join:
        monkeypatch.setattr(os, "chown", refuse)
    output = Path(cli(f"{command} photo.jpg -o out/ --json").record["output"])
    assert modes_in("out") == {0o640 if may_join else 0o600}
    assert (output.stat().st_gid == other_groups[0]) == may_join


def test_inputs_of_two_groups_leave_the_output_to_neither(cli, other_groups):
    for name, group in zip(("a.png", "b.png"), other_groups, strict=True):
        save(name, load("photo.jpg"))
        os.chown(name, -1, group)
        Path(name).chmod(0o640)
    cli("spectrum a.png b.png --format csv -o out/")
    assert modes_in("out") == {0o600}


def test_a_replaced_output_does_not_pass_to_another_group(cli, other_groups):
    cli("compress photo.jpg -r 2 -o out/")
    os.chown("out/photo.svd", -1, other_groups[0])
    Path("out/photo.svd").chmod(0o640)
    cli("compress photo.jpg -r 2 -o out/ -f")
    assert (modes_in("out"), os.stat("out/photo.svd").st_gid) == ({0o640}, other_groups[0])
