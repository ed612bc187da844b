"""Matrices as they are typed in a notebook, and the factors that come back."""

import pickle

import numpy as np
import pytest

import svdimg

MATRIX = [[3, 0], [4, 5]]
BEST_RANK_1 = np.array([[1.5, 1.5], [4.5, 4.5]])
FORMS = [list, tuple, np.array, np.uint64, np.ma.masked_array]


@pytest.mark.parametrize("form", FORMS)
def test_the_approximation_of_an_integer_matrix_is_not_rounded(form):
    matrix = form(MATRIX)
    assert np.allclose(svdimg.approximate(matrix, rank=1).pixels, BEST_RANK_1)
    assert np.allclose(svdimg.progression(matrix, [1])[0].pixels, BEST_RANK_1)
    for function in (svdimg.svd, svdimg.factors):
        left, values, right = function(matrix, rank=1)
        assert np.allclose(left * values @ right, BEST_RANK_1)


def test_a_rank_that_drops_a_term_is_not_lossless_or_clipped():
    matrix = [[1, 2, 3], [4, 5, 6], [7, 8, 10]]
    low = svdimg.approximate(matrix, rank=2)
    last = np.linalg.svd(matrix, compute_uv=False)[-1]
    assert np.linalg.norm(low.pixels - matrix) == pytest.approx(last)
    assert "lossless" not in repr(low)
    assert svdimg.psnr(matrix, low) == low.psnr
    assert svdimg.approximate([[255, 255], [255, 0]], rank=1).pixels.max() > 255


def test_a_long_integer_table_keeps_its_small_singular_values(rng):
    table = rng.integers(-9, 9, (20000, 3)) * [10**7, 10**7, 1]
    expected = np.linalg.svd(table, compute_uv=False)
    assert svdimg.spectrum(table).singular_values == pytest.approx(expected, rel=1e-6)


def test_a_masked_entry_of_an_integer_matrix_stays_missing():
    matrix = np.ma.masked_equal([[1, 2, 3], [2, 9, 6], [3, 6, 8]], 9)
    for form in (matrix, list(matrix)):
        assert np.array_equal(np.isnan(svdimg.approximate(form, rank=1).pixels), matrix.mask)


def test_images_keep_their_type(small):
    assert svdimg.approximate(small.tolist(), rank=2).pixels.dtype == np.uint8
    assert svdimg.approximate(np.int32(MATRIX), rank=1).pixels.dtype == np.int32


@pytest.mark.parametrize("form", [list, np.array])
def test_compress_gives_whole_numbers_back(form):
    matrix = form(MATRIX)
    assert svdimg.decompress(svdimg.compress(matrix, lossless=True)).tolist() == MATRIX
    result = svdimg.compress(matrix, rank=1)
    assert result.pixels.dtype.kind in "iu"
    assert result.psnr == svdimg.psnr(matrix, svdimg.decompress(result)) < np.inf


@pytest.mark.parametrize("function", [svdimg.svd, svdimg.factors])
@pytest.mark.parametrize("shape", [(5, 8), (8, 5)])
def test_factors_unpack_as_numpys_do_and_can_be_saved(function, shape, rng, tmp_path):
    matrix = rng.normal(size=shape)
    result = pickle.loads(pickle.dumps(function(matrix)))
    left, values, right = result
    assert type(result) is svdimg.Factors is svdimg.ImageFactors
    assert np.allclose(values, np.linalg.svd(matrix, compute_uv=False))
    assert np.allclose(left * values @ right, matrix)
    assert result.shape == result.spectrum.shape == shape

    result.save(tmp_path / "factors.npz")
    with np.load(tmp_path / "factors.npz") as saved:
        product = saved["U"] * saved["S"] @ saved["Vt"]
        assert np.allclose(product.reshape(saved["shape"]).transpose(saved["axes"]), matrix)
