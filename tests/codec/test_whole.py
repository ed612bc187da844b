"""The whole layout stays near the exact truncation, in a small file."""

import numpy as np
import pytest

import svdimg
from tests.codec.round_trip import round_trip
from tests.helpers import lapack_psnr, plain_psnr, random_image, true_psnr


def check_promises(image, **rule):
    """Compress `image` by a rank rule, check both bounds on its PSNR, and return the result."""
    result = round_trip(image, **rule)
    assert result.psnr >= min(true_psnr(image, result.exact.pixels) - 0.25, 50)
    assert true_psnr(result.exact.pixels, result.pixels, like=image) >= 40
    return result


@pytest.mark.parametrize("rule", [{"rank": 1}, {"rank": 50}, {"energy": 0.9}, {"energy": 1}])
def test_photos_stay_near_the_exact_truncation(rule, photo, camera):
    check_promises(photo, **rule)
    check_promises(camera[:, :300], **rule)


@pytest.mark.parametrize("seed", range(60))
def test_any_image_stays_near_the_exact_truncation(seed):
    rng = np.random.default_rng(seed)
    check_promises(random_image(rng), rank=int(rng.choice([1, 3, 20, 500])))


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 1, 3), (33, 47, 4)])
@pytest.mark.parametrize("value", [0, 200])
def test_flat_and_thin_images(shape, value):
    assert len(check_promises(np.full(shape, value, np.uint8), rank=3).data) < 200


def test_clipped_text_keeps_its_promises(rng):
    check_promises(np.kron(rng.random((30, 40)) > 0.7, np.full((4, 3), 255)).astype("u1"), rank=25)


def test_the_file_is_a_tenth_of_float32_factors(camera):
    result = svdimg.compress(camera, rank=50)
    assert len(result.data) < 0.1 * 4 * result.exact.factors.stored_values


def test_decoding_fewer_terms_gives_the_lower_rank(photo):
    data = svdimg.compress(photo, rank=60).data
    for rank in (1, 10, 40):
        assert plain_psnr(photo, svdimg.decompress(data, rank=rank)) == pytest.approx(
            lapack_psnr(photo, rank), abs=0.2
        )
    assert np.array_equal(svdimg.decompress(data, rank=999), svdimg.decompress(data))


@pytest.mark.parametrize(
    "bad", [np.zeros((4, 4), complex), np.zeros(4, "u1"), np.zeros((0, 4), "u1")]
)
def test_what_is_not_an_image_is_refused(bad):
    with pytest.raises(svdimg.SvdimgError, match="image"):
        svdimg.compress(bad, rank=1)
