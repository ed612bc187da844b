"""ImageJ's escapes are written once, whether or not tifffile knows them."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile

import svdimg

pytestmark = pytest.mark.usefixtures("here")
SPELLINGS = {
    "µm": rb"\u00B5m",
    "a\\b": rb"a\u005Cb",
    "a\nb": rb"a\u000Ab",
    "\N{MATHEMATICAL ITALIC SMALL MU}m": rb"\uD835\uDF07m",
}


@pytest.mark.parametrize("spelling", SPELLINGS.values())
def test_imagejs_own_spelling_comes_back_from_a_svd_file(cli, small, spelling):
    room = "x" * len(spelling)
    units = {"unit": room, "cf": 0, "c0": 0, "c1": 2, "vunit": room}
    tifffile.imwrite("in.tif", small[..., 0], imagej=True, resolution=(3, 3), metadata=units)
    Path("in.tif").write_bytes(Path("in.tif").read_bytes().replace(room.encode(), spelling, 2))
    cli("compress in.tif -r 3")
    cli("decompress in.svd -o out.tif")
    for key in (b"unit", b"vunit"):
        assert b"\n%s=%s\n" % (key, spelling) in Path("out.tif").read_bytes()


@pytest.mark.parametrize(("text", "spelling"), SPELLINGS.items())
@pytest.mark.parametrize("was_left_escaped", [False, True])
def test_a_unit_that_any_tifffile_read_is_written_right(text, spelling, was_left_escaped):
    """A `.svd` file holds the text as the tifffile of its day gave it."""
    stored = json.dumps({"imagej": {"unit": spelling.decode() if was_left_escaped else text}})
    metadata = replace(svdimg.read_picture("photo.jpg").metadata, calibration=stored.encode())
    svdimg.write_image("imagej.tif", svdimg.Picture(np.eye(8, dtype=np.uint8), metadata))
    assert b"\nunit=%s\n" % spelling in Path("imagej.tif").read_bytes()
    # ImageJ has no doubles, so their unit goes into tifffile's own description.
    svdimg.write_image("other.tif", svdimg.Picture(np.eye(8), metadata))
    with tifffile.TiffFile("other.tif") as file:
        assert file.shaped_metadata[0]["unit"] == text
