"""numpy and matplotlib take any result that is a picture."""

import numpy as np
import pytest
from matplotlib.figure import Figure

import svdimg
from svdimg.io.results import ImageResult

MAKERS = {
    "Approximation": lambda faces: svdimg.approximate(faces[0], rank=3),
    "Compressed": lambda faces: svdimg.compress(faces[0]),
    "Decompressed": lambda faces: svdimg.decompress_picture(svdimg.compress(faces[0])),
    "Denoised": lambda faces: svdimg.denoise(faces[0], noise=3),
    "Inpainted": lambda faces: svdimg.inpaint_picture(faces[0], np.eye(112, 92)),
    "LowRankStack": lambda faces: svdimg.stack(faces[:6], rank=2),
    "Morph": lambda faces: svdimg.eigenfaces(faces[:9]).morph(faces[0], faces[1]),
    "Reconstruction": lambda faces: svdimg.eigenfaces(faces[:9]).reconstruct(faces[0]),
}


def test_every_exported_image_result_is_tried():
    exported = [getattr(svdimg, name) for name in svdimg.__all__]
    classes = [each for each in exported if isinstance(each, type)]
    assert {each.__name__ for each in classes if issubclass(each, ImageResult)} == set(MAKERS)


@pytest.mark.parametrize("name", MAKERS)
def test_a_result_is_its_pixels(name, faces):
    result = MAKERS[name](faces)
    assert np.asarray(result, copy=False) is result.pixels
    assert np.array_equal(np.array(result), result.pixels)
    assert not np.shares_memory(np.array(result), result.pixels)
    assert result.__array__(np.complex64).dtype == np.complex64
    with pytest.raises(ValueError, match="copy"):
        np.asarray(result, np.complex64, copy=False)
    if not result.picture.axes:
        drawn = Figure().subplots().imshow(result)
        assert np.array_equal(drawn.get_array(), result.pixels)
