"""What a large photo's share goes through, on small ones with the limits lowered."""

import pickle

import numpy as np
import pytest

import svdimg
from svdimg.codec.patch import encoder, pilot
from svdimg.linalg import eigen
from svdimg.linalg.rules import Energy
from svdimg.truncation.lazy import LazyApproximation
from tests.helpers import lapack_psnr, plain_matrix, plain_psnr


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(eigen, "SCIPY_SIDE", 2)
    monkeypatch.setattr(pilot, "MIN_PIXELS", 0)


def exposed(photo, gain):
    return (128 + gain * (photo - 128.0)).clip(0, 255).astype("u1")


@pytest.mark.slow
@pytest.mark.parametrize("gain", [0.8, 1, 1.15, 1.5, 3, 100])
@pytest.mark.parametrize("share", [0.7, 0.9])
def test_the_rank_is_lapacks_and_the_psnr_is_kept(photo, gain, share):
    image = exposed(photo, gain).swapaxes(0, 1)
    values = np.linalg.svd(plain_matrix(image), compute_uv=False)
    rank = np.searchsorted(values.cumsum(), share * values.sum()) + 1
    exact, result = lapack_psnr(image, rank), svdimg.compress(image, energy=share, layout="patch")
    assert result.rank == result.exact.rank == rank
    assert plain_psnr(image, svdimg.decompress(result.data)) == pytest.approx(exact, abs=0.25)
    predicted = LazyApproximation.for_rule(svdimg.Picture(image), Energy(share)).predicted_psnr
    assert predicted == pytest.approx(exact, abs=0.1) or (predicted is None and gain > 1)
    assert predicted is None or gain < 100


def test_an_error_that_the_sample_misses_is_not_predicted(rng):
    image = np.zeros((60, 9000), "u1")
    image[:, 100:140] = 255 * (rng.random((60, 40)) < 0.3)
    assert LazyApproximation.for_rule(svdimg.Picture(image), Energy(0.5)).predicted_psnr is None


def test_patches_need_no_rank_r_picture_and_one_trial(photo, monkeypatch):
    trials, quantise = [], encoder.quantise
    monkeypatch.setattr(encoder, "quantise", lambda *a: trials.append(1) or quantise(*a))
    monkeypatch.setattr(svdimg.Approximation, "from_factors", None)
    result = svdimg.compress(photo, energy=0.9, input_bytes=70_000)
    assert (result.layout, len(trials)) == ("patch", 1)


@pytest.mark.parametrize("options", [{}, {"rank": 3}, {"energy": 0.9, "layout": "patch"}])
def test_a_result_comes_back_from_another_process(small, options):
    result = svdimg.compress(small, **options)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.data, copy.psnr, repr(copy.exact)) == (
        result.data,
        result.psnr,
        repr(result.exact),
    )


@pytest.mark.parametrize("share", [0.93, 0.945, 0.95])
def test_a_flat_background_has_no_rounding_error(photo, share):
    image = np.pad(photo[100:300, 100:500], [(300, 300), (100, 100), (0, 0)], constant_values=120)
    lazy = LazyApproximation.for_rule(svdimg.Picture(image), Energy(share))
    assert lazy.predicted_psnr == pytest.approx(lapack_psnr(image, lazy.solution.rank), abs=0.05)
