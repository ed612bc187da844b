"""The golden files pin decoding. They were written once, and are never written again."""

import hashlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import svdimg
from svdimg.codec.container import unpack
from svdimg.codec.factors import read_terms
from svdimg.codec.original import original_file
from svdimg.codec.patch import contexts, payload
from svdimg.codec.patch.tables import load_table
from tests.codec import reference_decoder
from tests.helpers import ROOT, TYPES, load, peak_of, random_image, typed_image

GOLDEN = Path(__file__).with_name("golden")
FILES = sorted(GOLDEN.glob("*.svd"))


def level_digests():
    """Return a hash of the entropy-decoded levels of each golden file of version 1, by name."""
    digests = {}
    for path in FILES:
        container, body = unpack(path.read_bytes())
        if container.header.layout == "whole":
            arrays = [read_terms(body, container.header).levels]
        else:
            levels = payload.read_payload(body, container.header)[1]
            arrays = [levels.coarse_dc, *levels.ac]
        content = b"".join(array.astype("<i4").tobytes() for array in arrays)
        digests[path.name] = hashlib.sha256(content).hexdigest()[:24]
    return digests


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
@pytest.mark.parametrize(
    "decode", [svdimg.decompress, reference_decoder.decode], ids=["ours", "spec"]
)
def test_golden_files_decode_to_their_pictures(path, decode):
    expected = load(path.with_suffix(".png"))
    decoded = decode(path.read_bytes())
    assert decoded.shape == expected.shape
    difference = np.abs(decoded.astype(int) - expected)
    assert difference.max() <= 1
    assert difference.mean() < 0.02


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("simd", [True, False])
@pytest.mark.slow
def test_levels_are_the_same_on_any_processor(threads, simd):
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    environment = os.environ | {
        "OPENBLAS_NUM_THREADS": str(threads),
        "NPY_DISABLE_CPU_FEATURES": "" if simd else " ".join(found),
    }
    script = f"import json, {__name__} as module; print(json.dumps(module.level_digests()))"
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=ROOT)
    assert json.loads(printed) == json.loads((GOLDEN / "levels.json").read_text())


@pytest.mark.parametrize("seed", range(16))
def test_the_specification_decodes_new_files(seed):
    rng = np.random.default_rng(seed)
    target = [{"rank": 4}, {"quality": 20}, {"quality": 98}, {"psnr": 35}][seed % 4]
    layout = "whole" if "rank" in target else "patch"
    result = svdimg.compress(random_image(rng), layout=layout, **target)
    assert np.abs(reference_decoder.decode(result.data).astype(int) - result.pixels).max() <= 1


@pytest.mark.parametrize(
    "target",
    [{"rank": 3}, {"quality": 60, "layout": "patch"}, {"lossless": True}],
    ids=["whole", "patch", "lossless"],
)
@pytest.mark.parametrize("dtype", TYPES)
def test_the_specification_decodes_every_type(dtype, target):
    rng = np.random.default_rng(TYPES.index(dtype))
    image = typed_image(rng, dtype, rng.integers(1, 5), longest=20)
    if dtype == "i2":
        image = np.ma.masked_array(image, rng.random(image.shape) < 0.1)
    result = svdimg.compress(image, **target)
    ours = np.asarray(result.pixels)
    theirs = reference_decoder.decode(result.data)
    assert theirs.dtype == ours.dtype
    slack = 1
    if ours.dtype.kind == "f":
        slack = np.finfo(dtype).eps * np.nanmax(abs(image[image < np.inf]))
    assert np.allclose(ours.astype(float), theirs, 0, slack + 1e-4 * peak_of(image), equal_nan=True)


def test_models_and_galleries_of_version_1_give_what_they_gave(faces):
    expected = json.loads((GOLDEN / "faces.json").read_text())
    probes = faces[[3, 14], ::4, ::4]
    for name in ("model", "model-aligned"):
        model = svdimg.load_model(GOLDEN / f"{name}.npz")
        for probe in (probes[0], probes[0] * np.uint16(257)):
            assert model.reconstruct(probe).scores == pytest.approx(expected[name], abs=2)
    scores = [match.score for match in svdimg.load_gallery(GOLDEN / "gallery.npz").identify(probes)]
    assert scores == pytest.approx(expected["gallery"], abs=1e-3)


def test_the_specification_decodes_a_photo_on_a_plain_background_across_tiles(photo):
    image = np.hstack([photo[100:124, :]] * 2 + [np.full((24, 500, 3), 255, np.uint8)])
    result = svdimg.compress(image, quality=50)
    difference = np.abs(reference_decoder.decode(result.data).astype(int) - result.pixels)
    assert result.layout == "patch"
    assert difference.max() <= 1
    assert difference.mean() < 0.03


@pytest.mark.parametrize("format_name", ["JPEG", "BMP"], ids=["as it is", "packed"])
def test_the_specification_decodes_an_original(format_name, photo):
    file = io.BytesIO()
    Image.fromarray(np.tile(photo[:10, :10], (4, 6, 1))).save(file, format_name)
    pixels = np.asarray(Image.open(file))
    data = original_file(svdimg.Picture(pixels), file.getvalue(), "all", gray=False)
    assert (file.getvalue() in data) == (format_name == "JPEG")
    assert np.array_equal(reference_decoder.decode(data), pixels)
    assert np.array_equal(svdimg.decompress(data), pixels)


def test_the_perceptual_steps_keep_the_dc_image_exact():
    steps = load_table("eye-steps")["steps"] * 64
    assert np.array_equal(steps, steps.round())


@pytest.mark.parametrize("style", ["", "eye-"])
def test_expected_magnitudes_are_always_exact_in_float32(style):
    table = {
        name: values.astype(np.int64) for name, values in load_table(style + "contexts").items()
    }
    weights = np.einsum("spkbc,k->spb", table["before"], [1, 4, 25]) + 4 * table["beside"].sum(3)
    assert (weights * int(contexts.CONTEXT_OF_MAGNITUDE.max()) + table["base"]).max() < 2**24


def test_no_rounded_constant_is_near_a_tie():
    context_values = 8 * np.arange(256) ** 0.7
    for values in (context_values, reference_decoder.basis_functions([0] * 50) * 1024):
        assert np.abs(values % 1 - 0.5).min() > 1e-6


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("version-2/*.svd")), ids=lambda p: p.stem)
def test_golden_files_of_version_2_decode_to_their_pictures(path):
    expected = np.load(path.with_suffix(".npy"))
    decoded = svdimg.decompress(path)
    assert (svdimg.info(path)["version"], decoded.dtype) == (2, expected.dtype)
    assert np.allclose(decoded, expected, 0, peak_of(expected) / 255, equal_nan=True)
    assert np.nanmean(np.abs(decoded.astype(float) - expected)) < peak_of(expected) / 10_000


@pytest.mark.parametrize(
    "name", ["eye-colour", "eye-gray", "lossless-16-bit", "original-jpeg", "whole-signed"]
)
def test_the_specification_decodes_golden_files_of_version_2(name):
    path = GOLDEN / "version-2" / f"{name}.svd"
    decoded = reference_decoder.decode(path.read_bytes())
    assert np.abs(decoded.astype(int) - np.load(path.with_suffix(".npy"))).max() <= 1


def test_the_golden_model_and_gallery_of_version_2_open(faces):
    deep = faces[:, ::4, ::4].astype("u2") * 200
    folder = GOLDEN / "version-2"
    assert svdimg.load_model(folder / "model.npz").reconstruct(deep[0]).psnr > 60
    assert svdimg.load_gallery(folder / "gallery.npz").identify(deep[10])[0].person == "b"
    assert {svdimg.info(folder / name)["version"] for name in ("model.npz", "gallery.npz")} == {2}
