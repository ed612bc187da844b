import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from sklearn.decomposition import PCA

import svdimg
from tests.helpers import SAMPLES, files_in, load, plain_psnr

PROBE = SAMPLES / "faces/s40/1.png"


def test_the_output_folder_agrees_with_scikit_learn(cli, face_folder):
    record = cli("eigenfaces faces/ --json").record
    assert files_in("faces.eigenfaces") == [
        ".svdimg-eigenfaces.json",
        "eigenfaces.png",
        "mean.png",
        "model.npz",
        "reconstruction.png",
        "scatter.png",
        "scores.csv",
        "spectrum.png",
    ]
    assert [record[key] for key in ("faces", "width", "height", "rank")] == [30, 92, 112, 29]
    with open("faces.eigenfaces/scores.csv") as file:
        header, *rows = csv.reader(file)
    assert header == ["file", *(f"pc{n}" for n in range(1, 30)), "person"]
    assert [row[-1] for row in rows[9:11]] == ["s5", "s6"]
    assert [row[0] for row in rows[8:11]] == ["s5/9.png", "s5/10.png", "s6/1.png"]
    samples = np.array([load(face_folder / row[0]).ravel() for row in rows], float)
    pca = PCA(29, svd_solver="full").fit(samples)
    with np.load("faces.eigenfaces/model.npz") as model:
        assert model["version"] == 2
        assert model["eigenfaces"].shape == (29, 112, 92)
        assert np.allclose(model["mean"].ravel(), pca.mean_)
        assert np.allclose(model["singular_values"], pca.singular_values_)
    scores = np.array([row[1:-1] for row in rows], float)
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


@pytest.mark.usefixtures("face_folder")
@pytest.mark.slow
def test_figures_in_another_format_are_not_trained_on(cli):
    cli("eigenfaces faces -o faces/out --format svg --draw 3 --scatter 5,6")
    assert "scatter.svg" in files_in("faces/out")
    drawn = Path("faces/out/eigenfaces.svg").read_text()
    assert ("<!-- 3: " in drawn, "<!-- 4: " in drawn) == (True, False)
    assert "Component 6" in Path("faces/out/scatter.svg").read_text()
    cli("face evaluate faces --features pixels -o faces/report")
    assert cli("eigenfaces faces --format pdf --json").record["faces"] == 30
    assert Path("faces.eigenfaces/spectrum.pdf").read_bytes().startswith(b"%PDF")
    assert "--scatter" in cli("eigenfaces faces -r 3 --scatter 5,6 -o other", status=1).stderr


def test_the_scatter_plot_has_each_persons_scores_in_a_colour_of_their_own(faces):
    model, people = svdimg.eigenfaces(faces[:30]), np.repeat(["$a", "_b", "c"], 10)
    figure = svdimg.plot_scatter(model, people, (5, 2))
    lines = figure.axes[0].lines
    assert np.array_equal(np.vstack([line.get_xydata() for line in lines]), model.scores[:, [4, 1]])
    assert len({line.get_color() for line in lines}) == 3
    assert [text.get_text() for text in figure.axes[0].get_legend().get_texts()] == [
        "$a",
        "_b",
        "c",
    ]


@pytest.mark.usefixtures("face_folder")
def test_a_new_face_gets_coordinates_and_a_verdict(cli):
    cli("eigenfaces faces -r 12")
    Image.new("L", (92, 112), 120).save("wall.png")
    line = "face reconstruct faces.eigenfaces photo.jpg wall.png -o out/ -j 1 --json"
    result = cli(line, PROBE)
    assert [record["is_face"] for record in result.records] == [False, False, True]
    assert result.stderr.count("not a face") == 2
    rows = svdimg.read_faces("faces").faces.reshape(30, -1).astype(float)
    expected = PCA(12, svd_solver="full").fit(rows).transform(load(PROBE).reshape(1, -1))[0]
    assert np.abs(result.records[2]["scores"]) == pytest.approx(np.abs(expected), abs=0.1)


@pytest.mark.parametrize(
    ("kept", "rank", "tolerance"), [(250, 10, 1e-4), (250, 90, 1e-4), (20, 20, 0.15)]
)
@pytest.mark.slow
def test_the_distance_of_left_out_faces_is_that_of_fitting_without_them(
    faces, kept, rank, tolerance
):
    rows, distances = faces.reshape(130, -1).astype(float), []
    for out in np.split(np.arange(130), 10):
        pca = PCA(rank, svd_solver="full").fit(np.delete(rows, out, 0))
        rest = rows[out] - pca.inverse_transform(pca.transform(rows[out]))
        distances += list(np.linalg.norm(rest, axis=1))
    found = svdimg.eigenfaces(faces, rank=kept).reconstruct(faces[0], rank).left_out_distance
    assert found == pytest.approx(np.median(distances), rel=tolerance)


def test_a_rank_above_the_cap_names_the_flag_that_lifts_it(cli, rng):
    svdimg.save_model("m.npz", svdimg.eigenfaces(rng.integers(0, 256, (280, 20, 20), "u1")))
    note = cli("face reconstruct m.npz photo.jpg -r 270").stderr
    assert "250, the default cap; run eigenfaces with --rank 270" in note


@pytest.mark.usefixtures("face_folder")
def test_a_morph_runs_straight_from_one_face_to_the_other(cli):
    cli("eigenfaces faces")
    ends = "faces/s5/1.png", "faces/s6/1.png"
    first, second = (load(end).astype(float) for end in ends)
    morph = svdimg.load_model("faces.eigenfaces").morph(*ends, 5)
    assert np.abs(morph.pixels - np.linspace(first, second, 5)).max() < 0.51
    cli("face morph faces.eigenfaces", *ends)
    assert load("faces/s5/1.morph.png").shape[1] > 7 * 92
    cli("face morph faces.eigenfaces --steps 5 -o m.gif", *ends)
    with Image.open("m.gif") as gif:
        frames = [f.convert("L").resize((92, 112)) for f in ImageSequence.Iterator(gif)]
    for frame, step in zip(frames, (0, 1, 2, 3, 4, 3, 2, 1), strict=True):
        assert plain_psnr(frame, morph.pixels[step]) > 35
