import numpy as np
import pytest

import svdimg
from svdimg.linalg.rules import rising_ranks
from svdimg.linalg.threshold import hard_threshold, known_noise_factor, unknown_noise_factor


@pytest.mark.parametrize(
    ("aspect", "known", "unknown"),
    [
        (0.05, 1.5066, 1.5193),
        (0.1, 1.5816, 1.6088),
        (0.25, 1.7580, 1.8369),
        (0.5, 1.9786, 2.1712),
        (0.75, 2.1561, 2.5014),
        (1, 2.3094, 2.8584),
    ],
)
def test_threshold_factors_are_the_published_ones(aspect, known, unknown):
    assert known_noise_factor(aspect) == pytest.approx(known, abs=6e-5)
    assert unknown_noise_factor(aspect) == pytest.approx(unknown, abs=6e-5)


def test_energy_sums_the_values_and_variance_their_squares():
    matrix = np.diag([10, 1, 1, 1, 1])
    assert svdimg.svd(matrix, energy=0.9).rank == 4
    by_variance = svdimg.svd(matrix, variance=0.9)
    assert (by_variance.rank, round(by_variance.variance, 3)) == (1, 0.962)


def test_a_share_that_is_reached_exactly_is_enough():
    for kept in range(1, 11):
        assert svdimg.svd(np.eye(10) * 0.7, energy=kept / 10).rank == kept


@pytest.mark.parametrize("shape", [(400, 600), (1000, 100), (100, 1000)])
@pytest.mark.parametrize("noise", [None, 1])
def test_threshold_finds_three_planted_terms(shape, noise, rng):
    left, right = (np.linalg.qr(rng.normal(size=(side, 3)))[0] for side in shape)
    matrix = left * [300, 200, 100] @ right.T + rng.normal(size=shape)
    assert svdimg.svd(matrix, threshold=True, noise=noise).rank == 3


@pytest.mark.parametrize("noise", [None, 1])
def test_threshold_keeps_nothing_of_pure_noise(noise, rng):
    with pytest.raises(svdimg.SvdimgError, match="keeps nothing"):
        svdimg.svd(rng.normal(size=(300, 400)), threshold=True, noise=noise)


def test_brunton_and_kutz_example(rng):
    t = np.arange(-3, 3, 0.01)
    bell = np.exp(-(t**2))
    clean = 2 * np.outer(np.cos(17 * t) * bell, np.sin(5 * t) * bell)
    clean += 0.5 * np.outer(np.sin(11 * t), np.cos(13 * t))
    matrix = clean + rng.normal(size=clean.shape)

    def error(factors):
        estimate = factors.left * factors.singular_values @ factors.right
        return np.linalg.norm(estimate - clean) / np.linalg.norm(clean)

    assert hard_threshold(np.ones(1), (601, 601), 1) == pytest.approx(56.6157, abs=1e-4)
    cut, share = svdimg.svd(matrix, threshold=True, noise=1), svdimg.svd(matrix, energy=0.9)
    assert cut.rank == 2
    assert 0.24 < error(cut) < 0.28
    assert 401 <= share.rank <= 403
    assert error(share) == pytest.approx(3.0, abs=0.05)


@pytest.mark.parametrize(
    "arguments",
    [
        {"rank": 0},
        {"rank": 2.5},
        {"energy": 0},
        {"energy": 90},
        {"variance": float("nan")},
        {"rank": 1, "energy": 0.5},
        {"noise": 1},
        {"threshold": True, "noise": -1},
    ],
)
def test_bad_rules_are_refused(arguments):
    with pytest.raises(svdimg.SvdimgError):
        svdimg.svd(np.eye(3), **arguments)


@pytest.mark.parametrize("highest", [1, 2, 3, 21, 184, 5000])
def test_rising_ranks_suit_any_size(highest):
    ranks = rising_ranks(highest)
    assert ranks == sorted(set(ranks))
    assert (ranks[0], ranks[-1]) == (1, highest)
    assert len(ranks) <= 7
