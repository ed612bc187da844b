"""The paths that large folders take, on a small one with the limits lowered."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import PCA

import svdimg
from svdimg.cli.commands import face_input
from svdimg.faces.dataset import reader
from svdimg.io.formats import png
from svdimg.linalg import svd
from tests.helpers import SAMPLES, save

pytestmark = pytest.mark.usefixtures("blank_figures")


@pytest.mark.parametrize("flags", ["", "--resize 4x5", "--align"])
def test_faces_on_disk_give_the_same_model(cli, face_folder, faces, monkeypatch, flags):
    save(face_folder / "odd.png", faces[-1, :100].astype(np.uint16) * 257)
    cli(f"eigenfaces faces -r 9 -o memory {flags}")
    monkeypatch.setattr(reader, "BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(face_input, "MIN_FILES_FOR_PROCESSES", 2)
    cli(f"eigenfaces faces -r 9 -o disk {flags}")
    first, second = map(svdimg.load_model, ("memory", "disk"))
    assert np.allclose(first.eigenfaces, second.eigenfaces, atol=1e-5)
    assert np.allclose(first.scores, second.scores, atol=0.01)


def test_where_no_gram_matrix_fits_a_fixed_rank_is_found(cli, faces, monkeypatch):
    exact = svdimg.eigenfaces(faces, rank=8)
    monkeypatch.setattr(svd, "MAX_GRAM_SIDE", 50)
    record = cli("eigenfaces -r 8 -o big --json", SAMPLES / "faces").record
    model = svdimg.load_model("big")
    assert len(model.spectrum.singular_values) == 8
    assert record["variance"] == model.variance == pytest.approx(exact.variance, rel=1e-4)
    assert np.allclose(model.singular_values, exact.singular_values, rtol=1e-3)
    assert np.abs(np.sum(model.eigenfaces * exact.eigenfaces, axis=(1, 2))).min() > 0.999
    for line in ("eigenfaces -e 0.9 -o no", "face reconstruct big -t -o no/"):
        assert (
            "--rank or --variance"
            in cli(
                line, SAMPLES / "faces/s5" if "big" in line else SAMPLES / "faces", status=1
            ).stderr
        )


@pytest.mark.parametrize("share", [0.3, 0.6, 0.999])
def test_where_no_gram_matrix_fits_a_share_of_the_variance_is_reached(faces, monkeypatch, share):
    monkeypatch.setattr(svd, "MAX_GRAM_SIDE", 50)
    monkeypatch.setattr(svd, "POWER_SHARE", 0.5)
    monkeypatch.setattr(svd, "_FIRST_TRIED", 3)
    pca = PCA(share, svd_solver="full").fit(faces.reshape(130, -1).astype(float))
    model = svdimg.eigenfaces(faces, variance=share)
    assert model.rank == pca.n_components_
    assert model.variance == pytest.approx(pca.explained_variance_ratio_.sum(), rel=1e-4)
    assert bool(model.spectrum.remainder) == (share < 0.9)
    assert (
        model.reconstruct(faces[0], variance=0.2).rank
        == svdimg.eigenfaces(faces, variance=0.2).rank
    )


def test_a_plain_gray_png_is_read_as_pillow_reads_it_and_its_damage_is_seen(here, faces):
    for index, face in enumerate(faces[:3]):
        save(f"plain/{index}.png", face)
    data = Path("plain/2.png").read_bytes()
    assert png.plain_gray(io.BytesIO(data)) is not None
    Path("plain/2.png").write_bytes(data[:500] + bytes(20) + data[520:])
    turned = Image.Exif()
    turned[0x0112] = 3
    save("plain/3.png", faces[3, ::-1, ::-1], exif=turned)
    folder = svdimg.read_faces("plain")
    assert np.array_equal(folder.faces, faces[[0, 1, 3]])
    assert "2.png: damaged" in folder.notices[0]
