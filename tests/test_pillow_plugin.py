import io

import numpy as np
import pytest
from PIL import Image

import svdimg
from tests.helpers import plain_psnr


@pytest.fixture(autouse=True)
def _registered():
    svdimg.register_pillow()


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "I;16"])
def test_save_and_open(photo, tmp_path, mode):
    image = Image.fromarray(photo[:50, :70]).convert("L" if mode == "I;16" else mode).convert(mode)
    image.save(tmp_path / "a.svd", psnr=40)
    with Image.open(tmp_path / "a.svd") as opened:
        assert (opened.format, opened.mode, opened.size) == ("SVD", mode, (70, 50))
        assert np.array_equal(opened, svdimg.decompress((tmp_path / "a.svd").read_bytes()))
        assert plain_psnr(image, opened) >= 40


def test_a_palette_and_a_rank_rule(photo):
    image, buffer = Image.fromarray(photo[:50, :70]).quantize(), io.BytesIO()
    image.save(buffer, "SVD", energy=1)
    assert plain_psnr(image.convert("RGB"), Image.open(buffer)) > 50


@pytest.mark.parametrize("policy", ["off", None, "ALL", False])
def test_a_metadata_policy_that_is_none_is_refused(small, policy):
    with pytest.raises(svdimg.SvdimgError, match="metadata"):
        Image.fromarray(small).save(io.BytesIO(), "SVD", metadata=policy)


def test_save_takes_the_keywords_of_compress(photo):
    image = Image.fromarray(photo[:120, :160])
    for keywords in ({"input_bytes": 100}, {}, {"gray": True, "effort": "high", "layout": "patch"}):
        image.save(buffer := io.BytesIO(), "SVD", energy=0.95, **keywords)
        assert buffer.getvalue() == svdimg.compress(image, energy=0.95, **keywords).data
    assert svdimg.compress(image, energy=0.95, input_bytes=100).layout == "patch"


@pytest.mark.parametrize(("dtype", "mode"), [("f4", "F"), ("i2", "I"), ("f8", "F")])
def test_true_values_open_as_pillows_numbers(camera, dtype, mode):
    result = svdimg.compress(camera[:40, :50].astype(dtype) - 100)
    opened = Image.open(io.BytesIO(result.data))
    assert opened.mode == mode
    assert np.allclose(opened, result.pixels)


def test_damage_is_pillows_kind_of_error(photo):
    with pytest.raises(OSError, match="damaged"):
        Image.open(io.BytesIO(svdimg.compress(photo[:30, :30]).data[:-1]))
