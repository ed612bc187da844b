"""Whatever a file holds, its `.svd` opens as the same picture, with nothing private in it."""

import zlib
from pathlib import Path

import numpy as np
import pytest

import svdimg
from svdimg.compression import exact_copies
from tests.compression.littering import LITTERED, SECRET, encoded
from tests.helpers import noisy

STRIPPED = ("jpg", "png", "webp", "avif", "heic", "jp2", "tif")


def littered_files(photo, extension):
    pixels = noisy(photo[100:148, 200:264], 8)
    rng = np.random.default_rng(list(LITTERED).index(extension))
    for _ in range(30 if extension in STRIPPED else 2):
        path = Path(f"littered.{extension}")
        path.write_bytes(LITTERED[extension](pixels, rng))
        yield path


def all_bytes_in(data):
    """The file, the image file in it, and every zlib stream in either."""
    parts = [data, svdimg.decompress_picture(data).original_data]
    for part in parts[:2]:
        for start in (at for at in range(len(part)) if part[at] == 0x78):
            try:
                parts.append(zlib.decompressobj().decompress(part[start:]))
            except zlib.error:
                continue
    return b"".join(parts)


@pytest.mark.parametrize("policy", ["safe", "none"])
@pytest.mark.parametrize("extension", LITTERED)
def test_every_file_decodes_to_its_picture_and_holds_no_secret(
    here, photo, extension, policy, monkeypatch
):
    layouts = []
    for path in littered_files(photo, extension):
        picture = svdimg.read_picture(path)
        with monkeypatch.context() as patch:
            if extension == "png":  # which the lossless coder would beat
                patch.setattr(exact_copies, "MAX_INPUT_RATIO", 0)
                patch.setattr(exact_copies, "estimate_min_bytes", lambda *_, **__: 10**9)
            result = svdimg.compress(path, lossless=True, metadata=policy)
        layouts.append(result.layout)
        assert np.array_equal(svdimg.decompress(result.data), picture.pixels)
        stored = all_bytes_in(result.data)
        assert SECRET not in stored
        assert SECRET.hex().encode() not in stored
    assert ("original" in layouts) == (extension in STRIPPED)
    if extension == "jpg":
        assert set(layouts) == {"original"}


@pytest.mark.parametrize("extension", LITTERED)
def test_lossless_with_all_metadata_loses_nothing(here, photo, extension):
    for path in littered_files(photo, extension):
        content = path.read_bytes()
        result = svdimg.compress(path, lossless=True, metadata="all")
        back = svdimg.decompress_picture(result.data)
        assert np.array_equal(back.pixels, svdimg.read_picture(path).pixels)
        assert result.notices == result.losses == ()
        if back.original_data != content:  # then it held only a picture and tags, which are kept
            assert extension in ("png", "tif")
            assert content.endswith(b"IEND\xaeB`\x82") or not content.endswith(SECRET)
            assert b"prIv" not in content
            assert back.picture.metadata == svdimg.read_picture(path, metadata="all").metadata


def test_a_copy_that_reads_back_wrong_is_not_chosen(here, photo, monkeypatch):
    other = LITTERED["jpg"](photo[:120, :160], np.random.default_rng(0))
    monkeypatch.setattr(exact_copies, "strip", lambda *_, **__: other)
    result = svdimg.compress("photo.jpg", lossless=True)
    assert result.layout == "lossless"
    assert np.array_equal(svdimg.decompress(result.data), svdimg.read_image("photo.jpg"))

    real = exact_copies.lossless_file
    upside_down = svdimg.Picture(svdimg.read_image("photo.jpg")[::-1])
    monkeypatch.setattr(exact_copies, "lossless_file", lambda picture: real(upside_down))
    with pytest.raises(svdimg.SvdimgError, match="reads back"):
        svdimg.compress("photo.jpg", lossless=True)


def test_an_avif_whose_item_has_a_name_is_not_stored_as_it_was(here, photo):
    data = encoded(photo[:48, :64], "AVIF", quality=20)
    for name, layout in ((b"Color", "original"), (b"Leeds", "lossless")):
        Path("a.avif").write_bytes(data.replace(b"Color", name))
        assert svdimg.compress("a.avif", lossless=True).layout == layout
