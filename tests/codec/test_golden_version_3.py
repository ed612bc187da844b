"""The golden files of format version 3. They were written once, and are never written again.

Beside each `.svd` file is a `.npz` with the `pixels` that it decodes to, and for an error bound
also its `source` and `max_error`. `expected.json` has each file's metadata, with bytes as Latin-1,
what `info` says of it, and whether its pixels are `exact` on every machine.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import svdimg
from svdimg.codec.header import LAYOUTS
from svdimg.io.file_types import IMAGE_TYPES
from tests.codec import reference_decoder

GOLDEN = Path(__file__).with_name("golden") / "version-3"
EXPECTED = json.loads((GOLDEN / "expected.json").read_text())
# The reference decoder hands an embedded file to Pillow, as one image that is not converted.
BEYOND_THE_REFERENCE = {
    "original-gif-animation",
    "original-heic",
    "original-inverted-tiff",
    "original-jpeg-made-gray",
    "original-npy",
    "original-tiff-stack",
}


def check_pixels(name, decoded):
    """Assert that `decoded` is the golden file's picture, but for the last bits of floats."""
    with np.load(GOLDEN / f"{name}.npz") as archive:
        stored = dict(archive)
    pixels = stored["pixels"]
    assert (decoded.shape, decoded.dtype) == (pixels.shape, pixels.dtype)
    if EXPECTED[name]["exact"]:
        assert np.array_equal(decoded, pixels)
        return
    assert np.array_equal(np.isnan(decoded), np.isnan(pixels))
    differences = np.abs(decoded.astype(float) - pixels)
    if pixels.dtype.kind == "f":
        assert np.nanmax(differences) <= 1e-4 * (np.nanmax(pixels) - np.nanmin(pixels))
    else:
        assert differences.max() <= 1
        assert differences.mean() < 0.1
    if "max_error" in stored:
        assert np.nanmax(np.abs(decoded.astype(float) - stored["source"])) <= stored["max_error"]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_golden_file_gives_its_pixels_and_metadata(name):
    path = GOLDEN / f"{name}.svd"
    result = svdimg.decompress_picture(path)
    check_pixels(name, np.asarray(result.pixels))
    metadata = vars(result.picture.metadata)
    as_text = {field: body.decode("latin-1") for field, body in metadata.items() if body}
    assert as_text == EXPECTED[name]["metadata"]
    expected_info = {"version": 3, **EXPECTED[name]["info"]}
    info = svdimg.info(path)
    assert {key: info[key] for key in expected_info} == expected_info


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - BEYOND_THE_REFERENCE))
def test_the_specification_decodes_a_golden_file(name):
    check_pixels(name, reference_decoder.decode((GOLDEN / f"{name}.svd").read_bytes()))


@pytest.mark.parametrize(
    ("name", "axis"), [("stack-three-groups", 0), ("stack-time-after-depth", 1)]
)
def test_frames_across_groups_are_those_of_the_whole_stack(name, axis):
    path = GOLDEN / f"{name}.svd"
    expected = svdimg.decompress(path).take([2, 3, 4], axis)
    assert np.array_equal(svdimg.decompress(path, frames=(3, 5)), expected)


def test_every_file_layout_and_embedded_format_is_covered():
    infos = [entry["info"] for entry in EXPECTED.values()]
    assert {path.stem for path in GOLDEN.glob("*.svd")} == EXPECTED.keys()
    assert {info["layout"] for info in infos} == set(LAYOUTS)
    formats = {info["original_format"] for info in infos if info["layout"] == "original"}
    assert formats == {file_type.name for file_type in IMAGE_TYPES}
