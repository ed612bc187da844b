"""The learnt filters and the regression on them, against plain versions of both."""

import numpy as np
import pytest
from scipy.signal import correlate2d
from sklearn.linear_model import Ridge

from svdimg.faces.features import gamma_correct, to_working_size
from svdimg.faces.recognise.classifier import NOBODY, RIDGE, Regression
from svdimg.faces.recognise.cohort import cohort_faces
from svdimg.faces.recognise.descriptors import KIND_WEIGHTS, find_usual_pose
from svdimg.faces.recognise.filters import code_histograms, learn_filters


def principal_patches(images, side):
    windows = np.lib.stride_tricks.sliding_window_view(images, (side, side), (1, 2))[:, ::3, ::3]
    rows = windows.reshape(-1, side**2).astype(float)
    right = np.linalg.svd(rows - rows.mean(axis=1, keepdims=True), full_matrices=False)[2]
    return right[:6].reshape(6, side, side)


def test_a_filter_is_two_layers_of_singular_vectors(faces):
    small = gamma_correct(to_working_size(faces[::20]))
    first = principal_patches(small, 3)
    maps = np.array([[correlate2d(face, kernel, "valid") for face in small] for kernel in first])
    second = principal_patches(maps.reshape(-1, *maps.shape[2:]), 5)
    filters = learn_filters(small)
    for i, j in [(0, 0), (1, 4), (5, 2)]:
        ours = correlate2d(small[0], filters[i, j], "valid")
        layered = correlate2d(maps[j, 0], second[i], "valid")
        assert np.abs(ours) == pytest.approx(np.abs(layered), abs=2e-3)


@pytest.mark.parametrize("shape", [(56, 46), (51, 51), (18, 144), (144, 18)])
def test_codes_ignore_a_mirror_and_the_contrast(rng, shape):
    images = rng.random((3, *shape), np.float32)
    filters = learn_filters(images)
    rows = code_histograms([images], filters)
    assert np.allclose(code_histograms([4 * images[..., ::-1]], filters), rows)
    assert rows[0] @ rows[1] < 0.9


@pytest.mark.parametrize("window", [np.s_[:, :, :], np.s_[:, 25:105, 10:82]], ids=["head", "face"])
def test_the_cohort_is_framed_as_the_gallery_is(faces, window):
    small = to_working_size(faces[window])
    pose = find_usual_pose(small)
    found = find_usual_pose(cohort_faces(pose, small.shape[1:]))
    assert found.scale == pytest.approx(pose.scale, rel=0.1)
    assert abs(found.translation - pose.translation) < 0.1


def less_others(scores):
    return scores - (scores.sum(axis=1, keepdims=True) - scores) / (scores.shape[1] - 1)


@pytest.mark.parametrize("seed", range(3))
def test_scores_are_scikit_learns_ridge_also_with_faces_left_out(seed):
    rng = np.random.default_rng(seed)
    labels = np.r_[np.sort(np.arange(17) % 4), [NOBODY] * 5]
    kinds = [rng.normal(size=(23, length)).astype("f4") for length in (10, 60)]
    rows = np.hstack([kind * weight for kind, weight in zip(kinds, KIND_WEIGHTS, strict=True)])
    parts = [[kind[part] for kind in kinds] for part in (np.s_[:17], np.s_[17:22])]
    regression = Regression(parts, labels)
    probe, rows = rows[22:], rows[:22]
    targets = np.equal.outer(labels, range(4)) * 1.0
    ridge = Ridge(RIDGE * rows.var(axis=0).sum())

    def expected(fitted, scored):
        return ridge.fit(rows[fitted], targets[fitted]).predict(scored) - targets.mean(axis=0)

    everyone = np.ones(22, bool)
    new = [kind[22:] for kind in kinds]
    assert regression.fit(99).scores(new) == pytest.approx(
        less_others(expected(everyone, probe)), abs=2e-3
    )
    assert np.linalg.matrix_rank(regression.fit(2).weights, tol=1e-3) == 2
    of_people, of_cohort = regression.stranger_scores(99)
    strangers = less_others(expected(labels != 0, rows[labels == 0])[:, 1:])
    assert of_people[labels[:17] == 0, 1:] == pytest.approx(strangers, abs=1e-3)
    last = less_others(expected(np.arange(22) < 21, rows[21:]))
    assert of_cohort[-1:] == pytest.approx(last, abs=1e-3)
