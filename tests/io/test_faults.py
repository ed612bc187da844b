"""A fault of svdimg's own is reported as one, and is never blamed on the file."""

import av
import numpy as np
import pytest
import tifffile

import svdimg

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (lambda *_: np.zeros(3, unknown_keyword=1), "TypeError"),
        (lambda *_: tifffile.xml2dict(unknown_keyword=1), "TypeError"),
        (lambda *_: tifffile.unknown_function(), "AttributeError"),
        (lambda *_: {}["Image"], "KeyError"),
        (lambda *_: __import__("an_unknown_module"), "ModuleNotFoundError"),
    ],
)
def test_a_fault_in_a_reader_is_not_a_damaged_image(monkeypatch, fault, kind):
    monkeypatch.setattr("svdimg.io.read.open_with_pillow", fault)
    with pytest.raises(Exception, match=r"unknown|Image") as raised:
        svdimg.read_image("photo.jpg")
    assert raised.typename == kind


def test_a_keyword_that_pyav_drops_is_not_a_damaged_video(monkeypatch, here):
    (here / "a.mp4").write_bytes(b"\0\0\0\x10ftypisom\0\0\0\0")
    real_open = av.open
    monkeypatch.setattr(av, "open", lambda *given, **_: real_open(*given, dropped=True))
    with pytest.raises(TypeError, match="dropped"):
        svdimg.stack("a.mp4")


def test_a_fault_in_reading_a_model_is_not_a_damaged_archive(monkeypatch, faces):
    svdimg.save_model("model.npz", svdimg.eigenfaces(faces[:5]))
    monkeypatch.setattr(np.lib.format, "read_magic", lambda: None)
    with pytest.raises(TypeError):
        svdimg.load_model("model.npz")


def test_a_type_error_that_a_file_causes_in_a_parser_is_damage(here):
    header = b"{[]: 1}\n"  # a list cannot be a key
    (here / "a.npy").write_bytes(b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header)
    with pytest.raises(svdimg.SvdimgError, match="damaged image"):
        svdimg.read_image("a.npy")


def test_a_tiff_with_two_widths_is_damaged(here):
    tifffile.imwrite("a.tif", np.eye(8, dtype=np.uint8), metadata=None)
    with tifffile.TiffFile("a.tif", mode="r+") as file:
        file.pages.first.tags["ImageWidth"].overwrite((8, 8))
    with pytest.raises(svdimg.SvdimgError, match="damaged image"):
        svdimg.read_image("a.tif")
