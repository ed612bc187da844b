import csv

import numpy as np
import pytest
from sklearn.decomposition import PCA

from svdimg.api.listing import EIGENFACE_FILES
from tests.helpers import SAMPLES, files_in, load, plain_psnr

PROBE = SAMPLES / "faces/s40/1.png"


def test_the_output_folder_agrees_with_scikit_learn(cli, face_folder):
    record = cli("eigenfaces faces/ --json").record
    assert files_in("faces.eigenfaces") == sorted(EIGENFACE_FILES)
    assert [record[key] for key in ("faces", "width", "height", "rank")] == [30, 92, 112, 29]
    with open("faces.eigenfaces/scores.csv") as file:
        header, *rows = csv.reader(file)
    assert header == ["file", *(f"pc{n}" for n in range(1, 30))]
    assert [row[0] for row in rows[8:11]] == ["s5/9.png", "s5/10.png", "s6/1.png"]
    samples = np.array([load(face_folder / row[0]).ravel() for row in rows], float)
    pca = PCA(29, svd_solver="full").fit(samples)
    with np.load("faces.eigenfaces/model.npz") as model:
        assert model["version"] == 1
        assert model["eigenfaces"].shape == (29, 112, 92)
        assert np.allclose(model["mean"].ravel(), pca.mean_)
        assert np.allclose(model["singular_values"], pca.singular_values_)
    scores = np.array([row[1:] for row in rows], float)
    assert np.allclose(np.abs(scores), np.abs(pca.transform(samples)), atol=1e-3)
    assert np.array_equal(load("faces.eigenfaces/mean.png").ravel(), np.rint(pca.mean_))


@pytest.mark.usefixtures("face_folder")
def test_reconstruct_takes_the_folder_or_the_file(cli):
    cli("eigenfaces faces --variance 0.95 --probe", PROBE)
    first = cli("face reconstruct faces.eigenfaces -r 10 -o a.png --json", PROBE).record
    second = cli("face reconstruct faces.eigenfaces/model.npz -o b.png --json", PROBE).record
    assert first["psnr"] == pytest.approx(plain_psnr(load(PROBE), load("a.png")))
    assert (
        first["rank"] == 10 < second["rank"] == cli("info faces.eigenfaces --json").record["rank"]
    )
    assert second["distance"] < first["distance"]
    cli("face reconstruct faces.eigenfaces --ranks 1,5,999 -o steps.png", PROBE)
    assert load("steps.png").shape[1] > 4 * 92


@pytest.mark.usefixtures("face_folder")
def test_resize(cli):
    record = cli("eigenfaces faces --resize 4x5 -o small --json").record
    assert (record["width"], record["height"], record["rank"]) == (4, 5, 20)
    cli("face reconstruct small photo.jpg")
    assert load("photo.reconstructed.png").shape == (5, 4)
