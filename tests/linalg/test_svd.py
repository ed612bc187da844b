import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.decomposition import PCA

import svdimg
from svdimg.linalg import eigen, gram
from svdimg.linalg.pca import principal_components
from svdimg.linalg.rules import Rank
from svdimg.linalg.threshold import unknown_noise_factor
from tests.helpers import RATINGS, RATINGS_VALUES, lapack_psnr, plain_matrix


@pytest.fixture(params=["small", "large"])
def either_path(request, monkeypatch):
    """Also sends small matrices down the path that large ones take."""
    if request.param == "large":
        monkeypatch.setattr(eigen, "SCIPY_SIDE", 2)
        monkeypatch.setattr(gram, "MANY_PRODUCTS", 0)
        monkeypatch.setattr(gram, "_TILE_SIDES", (7, 30))


@pytest.mark.parametrize(
    ("matrix", "values"),
    [
        (RATINGS, RATINGS_VALUES),
        ([[3, 0], [0, 2], [0, 0]], [3, 2]),
        ([[1, -1], [1, -1]], [2, 0]),
        ([[2, 1], [1, 2]], [3, 1]),
    ],
)
def test_known_singular_values(matrix, values):
    assert svdimg.spectrum(matrix).singular_values == pytest.approx(values, abs=1e-9)
    factors = svdimg.svd(matrix)
    assert factors.rank == np.count_nonzero(values)
    assert factors.left * factors.singular_values @ factors.right == pytest.approx(np.array(matrix))


def test_pixels_are_rounded_and_clipped_not_wrapped():
    image = np.array([[255, 255], [255, 0]], np.uint8)
    assert svdimg.approximate(image, rank=1).pixels.tolist() == [[255, 185], [185, 114]]


@pytest.mark.parametrize(("rule", "rank", "psnr"), [("energy", 161, 37.0), ("variance", 2, 15.7)])
def test_published_figures_for_the_camera_photo(camera, rule, rank, psnr):
    result = svdimg.approximate(camera, **{rule: 0.9})
    assert (result.rank, round(result.psnr, 1)) == (rank, psnr)


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("name", ["colour", "portrait", "square", "strip", "smooth", "deep"])
def test_ranks_equal_lapacks(name, photo, camera):
    image = {
        "colour": photo,
        "portrait": photo[:, :150],
        "square": camera,
        "strip": camera[:, 200:230],
        "smooth": gaussian_filter(camera, 6),
        "deep": camera[:300].astype(np.uint16) * 3 + 30000,
    }[name]
    matrix = plain_matrix(image)
    values = np.linalg.svd(matrix, compute_uv=False)
    for share in (0.5, 0.9, 0.99):
        for rule, sums in (("energy", np.cumsum(values)), ("variance", np.cumsum(values**2))):
            expected = np.argmax(sums >= share * sums[-1]) + 1
            assert svdimg.approximate(image, **{rule: share}).rank == expected
    level = unknown_noise_factor(min(matrix.shape) / max(matrix.shape)) * np.median(values)
    assert svdimg.approximate(image, threshold=True).rank == np.sum(values > level)


@pytest.mark.parametrize("rank", [1, 5, 20, 50, 200])
@pytest.mark.parametrize("name", ["photo", "portrait", "noise", "smooth", "stripes"])
def test_a_fixed_rank_is_within_a_twentieth_of_a_decibel_of_the_best(
    name, rank, photo, camera, rng, monkeypatch
):
    monkeypatch.setattr("svdimg.linalg.svd.MIN_ITERATED_SIZE", 0)
    image = {
        "photo": photo,
        "portrait": camera[:, :400],
        "noise": rng.integers(0, 256, (400, 450), np.uint8),
        "smooth": gaussian_filter(camera, 12),
        "stripes": (np.add.outer(np.arange(400), np.arange(420)) // 9 % 2 * 255).astype(np.uint8),
    }[name]
    assert svdimg.approximate(image, rank=rank).psnr >= lapack_psnr(image, rank) - 0.05


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("rule", [{"threshold": True}, {"rank": 5}, {"energy": 1}])
def test_rounding_noise_is_never_kept(rule):
    result = svdimg.approximate(np.full((300, 400), 77, np.uint8), **rule)
    assert (result.rank, result.psnr) == (1, np.inf)


def test_equal_channels_are_gray_and_alpha_is_not_in_the_matrix(camera, rng):
    alpha = rng.integers(1, 256, camera.shape, np.uint8)
    rgba = np.dstack([camera, camera, camera, alpha])
    result, gray = (svdimg.approximate(image, threshold=True, noise=5) for image in (rgba, camera))
    assert np.array_equal(result.pixels, np.dstack([gray.pixels] * 3 + [alpha]))


def test_a_thin_table_in_mixed_units_keeps_its_small_components(rng):
    table = rng.normal(size=(20000, 3)) * [1e6, 1, 1e-4]
    expected = np.linalg.svd(table, compute_uv=False)
    assert svdimg.spectrum(table).singular_values == pytest.approx(expected, rel=1e-6)


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("stride", [1, 12], ids=["snapshots", "covariance"])
def test_principal_components_equal_scikit_learns(faces, stride):
    samples = faces[:, ::stride, ::stride].reshape(len(faces), -1)
    ours = principal_components(samples, Rank(40))
    theirs = PCA(40, svd_solver="full").fit(samples.astype(float))
    signs = np.sign(np.sum(ours.components * theirs.components_, axis=1))
    assert np.allclose(ours.factors.singular_values, theirs.singular_values_, rtol=1e-10)
    assert np.allclose(ours.components * signs[:, None], theirs.components_, atol=1e-9)
    assert np.allclose(ours.scores * signs, theirs.transform(samples), atol=1e-6)


@pytest.mark.usefixtures("either_path")
def test_equal_samples_have_no_components(faces):
    for samples in (np.tile(faces[0].ravel(), (7, 1)), np.tile(faces[0].ravel() / 3.3, (300, 1))):
        assert principal_components(samples, Rank(5)).factors.rank == 0


@pytest.mark.parametrize(
    "bad", [np.zeros((0, 3)), np.ones(4), [[1, np.nan]], [["a"]], [[1e200]], [[1e-200]]]
)
def test_what_is_not_a_matrix_is_refused(bad):
    with pytest.raises(svdimg.SvdimgError):
        svdimg.svd(bad)
