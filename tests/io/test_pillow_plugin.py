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


def test_damage_is_pillows_kind_of_error(photo):
    with pytest.raises(OSError, match="damaged"):
        Image.open(io.BytesIO(svdimg.compress(photo[:30, :30]).data[:-1]))
