"""An output is either complete or as it was before."""

import os
import stat
import threading
from pathlib import Path

import pytest

from svdimg.errors import SvdimgError
from svdimg.io.safe_writer import write_files
from tests.helpers import files_in


def test_an_existing_output_needs_force(cli):
    Path("photo.svd").write_text("old")
    assert "-f" in cli("compress photo.jpg", status=1).stderr
    assert Path("photo.svd").read_text() == "old"
    cli("compress photo.jpg -f")
    assert Path("photo.svd").read_bytes().startswith(b"\x89SVD")


@pytest.mark.parametrize("output", ["photo.jpg", "./link.jpg", "hard.jpg"])
def test_an_input_is_never_replaced(cli, output):
    before = Path("photo.jpg").read_bytes()
    Path("link.jpg").symlink_to("photo.jpg")
    os.link("photo.jpg", "hard.jpg")
    assert "is an input" in cli(f"compress photo.jpg -r 2 -fo {output}", status=1).stderr
    assert Path("photo.jpg").read_bytes() == before


def test_permissions_are_the_usual_or_the_old_ones(cli):
    cli("compress photo.jpg")
    assert Path("photo.svd").stat().st_mode == Path("photo.jpg").stat().st_mode
    Path("photo.svd").chmod(0o640)
    cli("compress photo.jpg -f")
    assert stat.S_IMODE(Path("photo.svd").stat().st_mode) == 0o640


def test_links_fifos_and_devices_are_written_through(cli):
    Path("link.svd").symlink_to("real.svd")
    cli("compress photo.jpg -o link.svd")
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(
        target=lambda: received.append(Path("pipe").read_bytes()), daemon=True
    )
    reader.start()
    cli("compress photo.jpg -o pipe")
    reader.join()
    cli("compress photo.jpg -o", os.devnull)
    assert received == [Path("real.svd").read_bytes()]
    assert Path("link.svd").is_symlink()
    assert Path("pipe").is_fifo()
    assert Path(os.devnull).is_char_device()


def test_one_failure_leaves_every_file_as_it_was(here):
    Path("first").write_text("old")
    with pytest.raises(SvdimgError, match=r"photo\.jpg"):
        write_files({"first": b"new", "new/second": b"2", "photo.jpg/third": b"3"}, force=True)
    assert Path("first").read_text() == "old"
    assert sorted(path.name for path in here.iterdir()) == ["first", "photo.jpg"]


def test_a_folder_is_made_only_when_one_is_asked_for(cli):
    assert "folder does not exist" in cli("compress photo.jpg -o typo/a.svd", status=1).stderr
    cli("compress photo.jpg -o new/deep/")
    assert files_in(".") == ["new/deep/photo.svd", "photo.jpg"]


def test_a_name_that_is_too_long_gets_one_line(cli):
    [line] = cli(f"compress photo.jpg -o {'n' * 300}.svd", status=1).stderr.splitlines()
    assert "too long" in line
    assert files_in(".") == ["photo.jpg"]
