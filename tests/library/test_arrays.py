"""Arrays, and lists of them, as a notebook holds them."""

import numpy as np
import pytest
import tifffile
from PIL import Image

import svdimg
from tests.helpers import plain_psnr


@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_a_list_of_masked_frames_keeps_its_masks(faces, dtype):
    frames = [np.ma.masked_greater(face.astype(dtype), 180) for face in faces[:3]]
    rebuilt = np.ma.masked_invalid(svdimg.stack(frames, rank=1).frames)
    assert np.array_equal(rebuilt.mask, faces[:3] > 180)


@pytest.mark.usefixtures("here")
def test_the_frames_of_a_stack_can_be_written(faces):
    svdimg.write_image("frames.tif", faces[:3])
    assert np.array_equal(tifffile.imread("frames.tif"), faces[:3])
    with pytest.raises(svdimg.SvdimgError, match="TIFF or"):
        svdimg.write_image("frames.png", faces[:3])


def test_a_mask_may_be_a_colour_array(small):
    mask = np.eye(40, 60, dtype=bool)
    in_colour = np.dstack([mask * np.uint8(255)] * 3)
    assert np.array_equal(svdimg.inpaint(small, in_colour), svdimg.inpaint(small, mask))


@pytest.mark.parametrize("form", [np.asarray, Image.fromarray])
def test_faces_of_mixed_depths_are_brought_to_one_scale(faces, form):
    mixed = [form(face) for face in (faces[0], faces[1] * np.uint16(257), faces[2])]
    assert np.allclose(svdimg.eigenfaces(mixed).mean, faces[:3].mean(axis=0), atol=1e-3)


def test_test_faces_of_another_shape_are_fitted(faces):
    test = faces[[0, 10], 6:-6], ["a", "b"]
    train, names = faces[[*range(1, 10), *range(11, 20)]], ["a"] * 9 + ["b"] * 9
    assert svdimg.evaluate(train, names, test, features="pixels").accuracy == 1


@pytest.mark.parametrize(
    ("keywords", "cause"), [({"size": (0, 9)}, "empty"), ({"seed": -1}, "seed")]
)
def test_a_senseless_size_or_seed_is_refused(faces, keywords, cause):
    with pytest.raises(svdimg.SvdimgError, match=cause):
        svdimg.evaluate(faces[:4], list("aabb"), **keywords)


def test_the_psnr_is_that_of_the_array_as_it_was_compressed(small):
    reused = small.copy()
    result = svdimg.compress(reused)
    reused[:] = 0
    assert result.psnr == pytest.approx(plain_psnr(small, result.pixels))
