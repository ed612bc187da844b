import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import svdimg
from tests.helpers import true_psnr


def test_a_new_face_is_rebuilt_as_scikit_learn_rebuilds_it(faces):
    samples = faces.reshape(len(faces), -1).astype(float)
    pca = PCA(30, svd_solver="full").fit(samples[1:])
    expected = pca.inverse_transform(pca.transform(samples[:1]))[0]
    model = svdimg.eigenfaces(faces[1:], rank=30)
    rebuilt = model.reconstruct(faces[0])
    assert model.variance == pytest.approx(pca.explained_variance_ratio_.sum())
    assert np.array_equal(rebuilt.pixels.ravel(), np.rint(expected).clip(0, 255))
    assert rebuilt.distance == pytest.approx(np.linalg.norm(samples[0] - expected))


@pytest.mark.parametrize("flatten", [False, True], ids=["images", "rows"])
def test_transform_and_its_inverse_stand_in_for_pca_in_a_pipeline(faces, flatten):
    rows = faces.reshape(len(faces), -1)
    inputs = rows if flatten else faces
    labels = np.arange(len(faces) // 2) // 5  # half of each person's ten images
    model = svdimg.eigenfaces(faces[::2], rank=20)
    project = FunctionTransformer(model.transform, model.inverse_transform, check_inverse=False)
    ours = make_pipeline(project, KNeighborsClassifier(1)).fit(inputs[::2], labels)
    pca = PCA(20, svd_solver="full")
    theirs = make_pipeline(pca, KNeighborsClassifier(1)).fit(rows[::2], labels)
    assert np.array_equal(ours.predict(inputs[1::2]), theirs.predict(rows[1::2]))

    rebuilt = project.inverse_transform(project.transform(inputs[1::2]))
    expected = pca.inverse_transform(pca.transform(rows[1::2]))
    assert rebuilt.shape == faces[1::2].shape
    assert np.allclose(rebuilt.reshape(expected.shape), expected, atol=1e-2)


def test_n_different_faces_give_n_minus_1_orthonormal_eigenfaces(faces):
    model = svdimg.eigenfaces(np.concatenate([faces[:12], faces[:5]]))
    basis = model.eigenfaces.reshape(model.rank, -1)
    assert np.allclose(basis @ basis.T, np.eye(11))


def test_order_does_not_change_the_signs_even_with_mirrored_faces(faces, rng):
    both = np.concatenate([faces[:30], faces[:30, :, ::-1]])
    first, second = (svdimg.eigenfaces(f, rank=20) for f in (both, rng.permutation(both)))
    assert np.allclose(first.eigenfaces, second.eigenfaces, atol=1e-8)


def test_16_bit_faces_give_the_same_reconstruction(faces):
    deep = faces.astype(np.uint16) * 257
    results = [svdimg.eigenfaces(f[1:40]).reconstruct(f[0], 20).pixels for f in (faces, deep)]
    assert results[1].dtype == np.uint16
    assert np.abs(results[1] / 257 - results[0]).max() < 0.51


@pytest.mark.parametrize("align", [False, True])
@pytest.mark.parametrize(("gain", "offset"), [(1 / 255, 0), (1e-30, 0), (1e20, 0), (0.1, 280)])
def test_float_faces_keep_their_units(faces, tmp_path, gain, offset, align):
    plain = svdimg.eigenfaces(faces[1:60], rank=30, align=align).reconstruct(faces[0])
    floats = faces * gain + offset
    svdimg.save_model(tmp_path / "m.npz", svdimg.eigenfaces(floats[1:60], rank=30, align=align))
    rebuilt = svdimg.load_model(tmp_path / "m.npz").reconstruct(floats[0])
    assert np.abs((rebuilt.pixels - offset) / gain - plain.pixels).mean() < 1
    assert rebuilt.psnr == pytest.approx(true_psnr(rebuilt.face, rebuilt.pixels))
    assert rebuilt.distance == pytest.approx(plain.distance * gain, rel=0.02)


def test_a_probe_of_another_depth_is_brought_to_the_models(faces):
    model = svdimg.eigenfaces(faces[1:40] / 255)
    assert np.allclose(model.reconstruct(faces[0]).pixels, model.reconstruct(faces[0] / 255).pixels)
    model = svdimg.eigenfaces(faces[1:40])
    assert np.allclose(model.reconstruct(faces[0] / 255).scores, model.reconstruct(faces[0]).scores)


def test_too_few_faces(faces):
    for few in (faces[:0], faces[:1], faces[[0, 0, 0]]):
        with pytest.raises(svdimg.SvdimgError, match="at least two"):
            svdimg.eigenfaces(few)


def test_a_saved_model_loads_unchanged(faces, tmp_path):
    model = svdimg.eigenfaces(faces[:20], variance=0.8)
    svdimg.save_model(tmp_path / "model.npz", model)
    loaded = svdimg.load_model(tmp_path)
    assert np.array_equal(loaded.eigenfaces, model.eigenfaces)
    assert loaded.variance == model.variance


def test_a_model_knows_the_people_of_a_folder(faces, tmp_path):
    for index, name in enumerate(["ann/1", "ann/2", "bob/1"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(faces[index]).save(tmp_path / f"{name}.png")
    assert svdimg.eigenfaces(tmp_path).people == ("ann", "ann", "bob")
    assert svdimg.eigenfaces(svdimg.read_faces(tmp_path)).people == ("ann", "ann", "bob")
    assert svdimg.eigenfaces(faces[:3]).people is None


def test_a_model_of_an_unclear_layout_has_no_people(faces, tmp_path):
    for index, name in enumerate(["ann/indoors", "bob/indoors"]):
        (tmp_path / name).mkdir(parents=True)
        Image.fromarray(faces[index]).save(tmp_path / name / "1.png")
    assert svdimg.eigenfaces(tmp_path).people is None
