"""The modes and stack layouts, against the decoder that was written from the format's page."""

import numpy as np
import pytest

import svdimg
from svdimg.codec.modes.basis import fit_reflections
from tests import fuzz
from tests.codec import reference_decoder
from tests.helpers import typed_image


@pytest.mark.parametrize("index", range(4))
def test_the_specification_decodes_a_stack(index):
    data = fuzz.stack_files()[index]
    ours = svdimg.decompress(data)
    theirs = reference_decoder.decode(data)
    assert (theirs.shape, theirs.dtype) == (ours.shape, ours.dtype)
    assert np.abs(ours - theirs.astype(float)).max() <= (1e-3 if ours.dtype.kind == "f" else 1)
    assert np.mean(np.isclose(ours, theirs, atol=1e-3)) > 0.999


def test_the_specification_decodes_frames_that_differ_little_and_filtered_modes(faces):
    drifting = (faces[0, ::4, ::4] * 200.0 - np.arange(6)[:, None, None]).astype("u2")
    data = svdimg.compress(drifting, lossless=True).data
    assert len(data) < drifting.nbytes / 4
    assert np.array_equal(reference_decoder.decode(data), drifting)

    data = svdimg.compress(faces[:5, ::2, ::2], psnr=30, effort="high").data
    assert np.mean(reference_decoder.decode(data) == svdimg.decompress(data)) > 0.999


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4", "f8"])
def test_a_bound_holds_for_a_decoder_with_other_floats(dtype):
    rng = np.random.default_rng(np.dtype(dtype).itemsize)
    layouts = set()
    for share in (0.1, 0.01, 1e-3, 1e-4):
        image = np.nan_to_num(typed_image(rng, dtype, 1, longest=24), posinf=0)
        image = np.pad(image, 8, "reflect")
        stack = np.stack([image, image[::-1], image[:, ::-1], image])
        bound = share * np.ptp(stack.astype(float))
        data = svdimg.compress(stack, max_error=bound, axis=0).data
        layouts.add(fuzz.split_stack(data)[1][0][5])
        assert np.abs(reference_decoder.decode(data) - stack.astype(float)).max() <= bound
    assert reference_decoder.MODES in layouts


@pytest.mark.parametrize("bound", [1, 5])
def test_a_bound_on_bytes_holds_for_a_decoder_with_other_floats(faces, bound):
    frames = faces[:6, 40:72, 30:60]
    data = svdimg.compress(frames, max_error=bound).data
    assert fuzz.split_stack(data)[1][0][5] == reference_decoder.MODES
    assert np.abs(reference_decoder.decode(data) - frames.astype(int)).max() == bound


def test_the_margin_of_a_bound_is_several_times_the_decoders_rounding(rng):
    courses = rng.normal(size=(200, 40)) * 0.8 ** np.arange(40)
    movie = (courses @ rng.normal(size=(40, 128))).reshape(-1, 8, 16)
    data = svdimg.compress(movie, max_error=1e-4 * np.ptp(movie)).data
    rounding = np.abs(svdimg.decompress(data) - reference_decoder.decode(data)).max()
    assert 0 < rounding < 2**-18 * np.ptp(movie) / 4


@pytest.mark.parametrize("length", [0.1, 3, 1e5])
def test_a_stored_basis_is_orthonormal_however_coarse(rng, length):
    vectors, _ = np.linalg.qr(rng.normal(size=(30, 6)))
    basis = fit_reflections(vectors, np.full(6, length)).basis(30)
    assert np.allclose(basis.T @ basis, np.eye(30))
    assert np.allclose(np.abs(basis[:, :6].T @ vectors), np.eye(6), atol=1e-3) == (length > 100)


def test_frames_that_share_modes_take_far_fewer_bytes_than_each_by_itself(rng, faces):
    movie = (rng.dirichlet(np.ones(3), 40) @ faces[:30:10].reshape(3, -1)).reshape(40, 112, 92)
    movie = movie.astype("u1")
    alone = len(svdimg.compress(movie[0], psnr=40).data)
    assert len(svdimg.compress(movie, psnr=40).data) < 6 * alone


def test_local_things_are_rotated_into_modes_of_their_own(rng, monkeypatch):
    from svdimg.codec.modes import analysis

    cells = np.zeros((16, 16, 16, 16))
    cells[np.arange(16), np.arange(16)] = rng.normal(size=(16, 16, 16))
    movie = (rng.normal(size=(60, 16)) @ cells.reshape(16, -1)).reshape(60, 256, 16)
    rotated = len(svdimg.compress(movie, psnr=45, effort="high").data)
    unrotated = (np.eye(16), np.zeros((16, 16)))
    monkeypatch.setattr(analysis, "sparse_rotation", lambda *_: unrotated)
    assert rotated < 0.6 * len(svdimg.compress(movie, psnr=45, effort="high").data)
