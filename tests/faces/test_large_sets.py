"""The paths that large folders take, on a small one with the limits lowered."""

import numpy as np
import pytest

import svdimg
from svdimg.cli.commands import face_input
from svdimg.io.images import face_folder as reader
from svdimg.lowrank import svd
from tests.helpers import SAMPLES, save


@pytest.mark.parametrize("flags", ["", "--resize 4x5", "--align"])
def test_faces_on_disk_give_the_same_model(cli, face_folder, faces, monkeypatch, flags):
    save(face_folder / "odd.png", faces[-1, :100].astype(np.uint16) * 257)
    cli(f"eigenfaces faces -r 9 -o memory {flags}")
    monkeypatch.setattr(reader, "BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(face_input, "FEWEST_FOR_PROCESSES", 2)
    cli(f"eigenfaces faces -r 9 -o disk {flags}")
    first, second = map(svdimg.load_model, ("memory", "disk"))
    assert np.allclose(first.eigenfaces, second.eigenfaces, atol=1e-5)
    assert np.allclose(first.scores, second.scores, atol=0.01)


def test_where_no_gram_matrix_fits_only_a_fixed_rank_is_found(cli, faces, monkeypatch):
    exact = svdimg.eigenfaces(faces, rank=8)
    monkeypatch.setattr(svd, "LARGEST_GRAM_SIDE", 50)
    record = cli("eigenfaces -r 8 -o big --json", SAMPLES / "faces").record
    model = svdimg.load_model("big")
    assert len(model.spectrum.singular_values) == 8
    assert record["variance"] == model.variance == pytest.approx(exact.variance, rel=1e-4)
    assert np.allclose(model.singular_values, exact.singular_values, rtol=1e-3)
    assert np.abs(np.sum(model.eigenfaces * exact.eigenfaces, axis=(1, 2))).min() > 0.999
    for line in ("eigenfaces -e 0.9 -o no", "face reconstruct big -t -o no/"):
        assert (
            "--rank or --resize"
            in cli(
                line, SAMPLES / "faces/s5" if "big" in line else SAMPLES / "faces", status=1
            ).stderr
        )
