import numpy as np
import pytest

import svdimg
from svdimg.faces.align import fit_aligner
from svdimg.faces.features import to_working_size
from svdimg.faces.similarity import Similarity
from tests.helpers import jittered


def test_a_known_jitter_is_undone_to_within_a_pixel(faces):
    moved, turns, shifts = jittered(faces)
    before, after = (
        fit_aligner(small).find_warps(small) for small in map(to_working_size, (faces, moved))
    )
    points = np.add.outer(1j * np.linspace(-55, 55, 9), np.linspace(-45, 45, 9))
    half = np.sqrt(92 * 112) / 2
    direct = half * before.apply(points / half)
    through_jitter = Similarity.from_linear(turns, shifts).apply(half * after.apply(points / half))
    assert np.median(np.abs(direct - through_jitter).mean(axis=(1, 2))) < 1


def test_the_model_aligns_new_faces_and_remembers_how(faces, tmp_path):
    given = jittered(faces[:100])[0]
    untouched = given.copy()
    plain, aligned = (svdimg.eigenfaces(given, rank=20, align=align) for align in (False, True))
    assert np.array_equal(given, untouched)
    assert (
        np.abs(np.diff(aligned.mean, axis=0)).mean()
        > 1.5 * np.abs(np.diff(plain.mean, axis=0)).mean()
    )
    svdimg.save_model(tmp_path / "model.npz", aligned)
    loaded = svdimg.load_model(tmp_path)
    assert loaded.reconstruct(given[7]).scores == pytest.approx(aligned.scores[7], abs=2)


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (20, 20)])
def test_anything_can_be_aligned_without_nan(shape, rng):
    stack = rng.integers(0, 256, (4, *shape), np.uint8)
    stack[0] = 0
    assert np.isfinite(svdimg.eigenfaces(stack, align=True).eigenfaces).all()


def test_aligned_faces_under_side_light_are_left_as_they_are(faces, rng):
    across = np.linspace(-1, 1, 92) * rng.choice([-1, 1], (40, 1, 1))
    shade = 0.52 + 0.48 * np.tanh(8 * (across - rng.uniform(-0.4, 0.4, (40, 1, 1))))
    lit = (faces[[0, 10, 20, 30]].repeat(10, axis=0) * shade).astype("u1")
    still = svdimg.eigenfaces(lit[:10], align=True)
    assert np.array_equal(still.eigenfaces, svdimg.eigenfaces(lit[:10]).eigenfaces)
    assert "aligned already" in still.notices[0]
    assert svdimg.eigenfaces(jittered(lit)[0], align=True).aligner
