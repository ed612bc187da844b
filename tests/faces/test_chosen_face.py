"""The face that is used is the one that the manual promises."""

import numpy as np
import pytest
from PIL import Image
from sklearn.decomposition import PCA

import svdimg
from tests.helpers import SAMPLES, load, plain_psnr


# One pass of the search finds faces that are near in size, and a later pass a much smaller one.
@pytest.mark.parametrize("small_size", [(98, 119), (46, 56)])
@pytest.mark.parametrize(("large_is_left", "order"), [(True, 1), (False, -1)])
def test_the_main_face_is_the_larger_of_two(faces, large_is_left, order, small_size):
    gallery = svdimg.enroll(faces[:20], np.repeat(["ann", "bob"], 10))
    (name, large), (_, small) = [("ann", faces[0]), ("bob", faces[10])][::order]
    scene = Image.new("L", (400, 300), 90)
    large_left, small_left = (30, 250) if large_is_left else (250, 30)
    scene.paste(Image.fromarray(large).resize((120, 146)), (large_left, 70))
    scene.paste(Image.fromarray(small).resize(small_size), (small_left, 80))
    assert len(gallery.identify(scene, all_faces=True)) == 2
    [match] = gallery.identify(scene)
    assert match.box[0] + match.box[2] / 2 == pytest.approx(large_left + 60, abs=15)
    assert match.best == name


def test_the_reconstruction_figure_rebuilds_the_probe(cli, face_folder):
    probe = SAMPLES / "faces/s40/1.png"
    cli("eigenfaces faces -r 8 --format svg -o out --probe", probe)
    rows = np.array([load(path).ravel() for path in face_folder.rglob("*.png")], float)
    pca = PCA(8, svd_solver="full").fit(rows)
    face = load(probe).reshape(1, -1)
    rebuilt = np.rint(pca.inverse_transform(pca.transform(face))).clip(0, 255)
    with open("out/reconstruction.svg") as file:
        drawn = file.read()
    assert "A new face, rebuilt" in drawn
    assert f"{plain_psnr(face, rebuilt):.2f} dB" in drawn
