import numpy as np
import pytest

from svdimg.linalg.eigen import TridiagonalEigensolver

SPECTRA = {
    "falling": 1e9 / np.arange(1, 201.0) ** 3,
    "repeated": np.repeat([9.0, 4, 1, 0], [6, 6, 88, 100]),
}


def symmetric(values, is_diagonal=False):
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 200)))[0]
    turn = np.eye(200) if is_diagonal else turn
    return turn * values @ turn.T, turn


@pytest.mark.parametrize("values", SPECTRA.values(), ids=SPECTRA)
@pytest.mark.parametrize("indices", [[], [0], [1, 2, 7, 90], range(15), range(100)])
@pytest.mark.parametrize("is_diagonal", [False, True])
def test_the_vectors_that_are_asked_for(values, indices, is_diagonal):
    matrix, indices = symmetric(values, is_diagonal)[0], np.array(indices, int)
    eigen = TridiagonalEigensolver(np.asfortranarray(np.tril(matrix)))
    vectors, rounding = eigen.vectors(indices), 1e-12 * values[0]
    assert np.allclose(eigen.values, values, rtol=0, atol=rounding)
    assert np.allclose(matrix @ vectors, vectors * values[indices], rtol=0, atol=rounding)
    assert np.allclose(vectors.T @ vectors, np.eye(len(indices)))


def test_what_is_left_out_is_the_filter_of_the_eigenvalues(rng):
    (matrix, turn), columns = symmetric(values := SPECTRA["falling"]), rng.normal(size=(200, 5))
    gains = 1 / (1 + (values / values[29]) ** 8)
    found = TridiagonalEigensolver(np.asfortranarray(matrix)).estimate_residual(columns, 30)
    assert np.allclose(found, turn * gains @ turn.T @ columns)
