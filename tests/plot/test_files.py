"""The files that the commands write, read back as a viewer would see them."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from matplotlib.figure import Figure
from PIL import Image, ImageColor
from scipy import ndimage
from sklearn.decomposition import PCA

import svdimg
from svdimg.plot.style import GREEN
from tests.helpers import SAMPLES, load, plain_matrix, plain_psnr, save

MIN_PICTURE_SIDE = 100  # in pixels, which no letter reaches
# Candidates for a tick label are drawn as the figures draw theirs.
TICK_POINTS = 12
DPI = 150


def pictures_in(path, like):
    """Return the pictures of a grid in reading order, each resized to the shape of `like`."""
    pixels = load(path, "RGB")
    regions, _ = ndimage.label(pixels.min(axis=2) < 255)
    pictures = []
    for rows, columns in ndimage.find_objects(regions):
        if min(pixels[rows, columns].shape[:2]) > MIN_PICTURE_SIDE:
            picture = Image.fromarray(pixels[rows, columns]).resize(like.shape[1::-1], Image.BOX)
            pictures.append(np.asarray(picture if like.ndim == 3 else picture.convert("L")))
    return pictures


def nearest(picture, candidates):
    """Return the index of the candidate that `picture` shows, which must be a good likeness."""
    decibels = [plain_psnr(picture, candidate) for candidate in candidates]
    assert max(decibels) > 30
    return int(np.argmax(decibels))


def trimmed_ink(gray):
    """Return the darkness of a gray picture, cut down to what is written on it."""
    ink = 255.0 - gray
    rows, columns = np.nonzero(ink > 100)
    return ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


def read_label(gray, candidates):
    """Return the one of `candidates` that looks most like the text in a gray picture."""
    seen = trimmed_ink(gray)

    def difference(text):
        figure = Figure((2, 0.5))
        figure.text(0.1, 0.3, text, size=TICK_POINTS)
        buffer = io.BytesIO()
        figure.savefig(buffer, dpi=DPI)
        drawn = trimmed_ink(load(buffer, "L"))
        if abs(drawn.shape[1] - seen.shape[1]) > 5:
            return np.inf
        fitted = np.asarray(Image.fromarray(drawn.astype("f4")).resize(seen.shape[::-1]))
        return np.sum(ndimage.gaussian_filter(fitted - seen, 1) ** 2)

    return min(candidates, key=difference)


def y_ticks(gray, plot, candidates):
    """Return the pixel row of each y tick of plot number `plot`, from the top, by its label."""
    is_dark = gray < 110
    is_spine = ndimage.binary_opening(is_dark, np.ones((550, 1)))
    rows, columns = ndimage.find_objects(ndimage.label(is_spine)[0])[plot]
    tick_rows, _ = ndimage.label(is_dark[: rows.stop + 2, columns.start - 4])
    ticks = {}
    for (tick,) in ndimage.find_objects(tick_rows):
        if tick.start >= rows.start:
            label = gray[tick.start - 16 : tick.start + 16, : columns.start - 10]
            # The label ends at the first gap that is wider than any between its letters.
            has_ink = ndimage.binary_closing((label < 155).any(axis=0), np.ones(9))
            (letters,) = ndimage.find_objects(ndimage.label(has_ink)[0])[-1]
            ticks[read_label(label[:, letters.start :], candidates)] = tick.start
    return ticks


def test_each_panel_of_the_png_is_its_own_rank(cli):
    cli("montage photo.jpg --ranks 1,4,12")
    original = load("photo.jpg")
    u, s, vt = np.linalg.svd(plain_matrix(original), full_matrices=False)
    expected = [original]
    for rank in (1, 4, 12):
        matrix = (u[:, :rank] * s[:rank] @ vt[:rank]).clip(0, 255)
        expected.append(np.dstack(np.hsplit(matrix, 3)))
    shown = pictures_in("photo.montage.png", like=original)
    assert [nearest(picture, expected) for picture in shown] == [0, 1, 2, 3]


@pytest.mark.slow
def test_the_pngs_y_labels_rise_and_measure_what_is_drawn(cli):
    np.save("values.npy", np.diag(np.geomspace(3e4, 3, 60)))
    level = cli("spectrum values.npy --json").record["level"]
    gray = load("values.spectrum.png", "L")
    percentages = ["100%", "80%", "60%", "40%", "20%", "0%"]
    assert list(y_ticks(gray, 1, percentages)) == percentages
    powers = ["10,000", "1,000", "100", "10"]
    rows = y_ticks(gray, 0, powers)
    assert list(rows) == powers

    # The threshold is the only long green line across the plot.
    distances = np.abs(load("values.spectrum.png").astype(int) - ImageColor.getrgb(GREEN))
    threshold_row = np.argmax((distances.sum(axis=2) < 60).sum(axis=1))
    read_off = 10 ** np.interp(threshold_row, list(rows.values()), [4, 3, 2, 1])
    assert read_off == pytest.approx(level, rel=0.05)


def test_the_png_of_the_reconstruction_shows_the_probe(cli, face_folder):
    probe = load(SAMPLES / "faces/s40/1.png")
    cli("eigenfaces faces -r 8 -o out --probe", SAMPLES / "faces/s40/1.png")
    training = np.array([load(path) for path in face_folder.rglob("*.png")])
    faces = np.array([probe, *training])
    pca = PCA(8, svd_solver="full").fit(training.reshape(len(training), -1).astype(float))
    rebuilt = pca.inverse_transform(pca.transform(faces.reshape(len(faces), -1)))
    first, *_, last = pictures_in("out/reconstruction.png", like=probe)
    assert nearest(first, faces) == 0
    assert nearest(last, rebuilt.reshape(faces.shape)) == 0


@pytest.mark.parametrize("command", ["montage", "montage --compare", "spectrum"])
def test_a_title_is_set_or_removed(cli, command):
    def drawn(*flags):
        cli(f"{command} photo.jpg -r 2 -fo out.svg", *flags)
        return Path("out.svg").read_text("utf-8")

    assert "photo.jpg" in drawn()
    titled = drawn("--title", r"From $5 to $\nonsense")
    assert r"<!-- From $5 to $\nonsense -->" in titled
    assert "photo.jpg" not in titled
    untitled = drawn("--title", "")
    assert "photo.jpg" not in untitled
    heights = [float(re.search(r'height="([\d.]+)pt', svg)[1]) for svg in (untitled, titled)]
    assert heights[0] < heights[1] - 20


@pytest.mark.parametrize("output", ["montage -o a.gif", "montage -o a.html", "spectrum -o a.csv"])
def test_a_title_is_refused_where_there_is_no_figure(cli, output):
    assert "--title" in cli(f"{output} photo.jpg --title Cup", status=2).stderr


@pytest.mark.usefixtures("face_folder")
@pytest.mark.parametrize(
    ("command", "figure"),
    [
        ("eigenfaces faces -o out", "out/eigenfaces.png"),
        ("eigenfaces faces -o out", "out/scatter.png"),
        ("face evaluate faces --features pixels -o out", "out/confusion.png"),
        ("face reconstruct model.npz faces/s5/1.png --ranks 1,2 -o out.png", "out.png"),
        ("face morph model.npz faces/s5/1.png faces/s6/1.png -o out.png", "out.png"),
        ("stack faces/s5 -r 1 --components out", "out/modes.png"),
        ("table pca t.csv -o out", "out/biplot.png"),
    ],
)
@pytest.mark.slow
def test_every_command_that_draws_can_leave_out_its_title(cli, command, figure):
    Path("t.csv").write_text("1,2\n3,5\n4,4\n")
    svdimg.save_model("model.npz", svdimg.eigenfaces("faces", rank=3))
    cli(command)
    titled = load(figure)
    cli(f"{command} -f --title", "")
    assert len(load(figure)) < len(titled) - 50


@pytest.mark.parametrize(
    "name", ["$a^$ \\frac.jpg", "照片.jpg", "two\nlines.jpg", "W" * 200 + ".jpg"]
)
@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such names")
def test_any_name_is_drawn_within_the_figure_and_without_warnings(cli, name, recwarn):
    shutil.copy("photo.jpg", name)
    cli("spectrum -o out.png photo.jpg", name)
    cli("montage -r 1 -o one.png", name)
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]
    for pixels in (load("out.png"), load("one.png")):
        assert pixels[:, [0, -1]].min() == 255


@pytest.mark.parametrize("extension", ["pdf", "svg"])
@pytest.mark.slow
def test_a_vector_file_is_the_same_in_every_run_and_has_no_type_3_font(here, extension):
    save("é.png", load("photo.jpg"))
    command = [sys.executable, "-m", "svdimg", "montage", "é.png", "-r", "2", "-o", "-"]
    files = []
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        done = subprocess.run(
            [*command, "--format", extension, "-q"],
            env=environment,
            capture_output=True,
            check=True,
        )
        assert not done.stderr
        files.append(done.stdout)
    assert files[0] == files[1]
    if extension == "pdf":
        assert b"/FontFile2" in files[0]
        assert b"/Type3" not in files[0]


def test_commands_that_draw_no_figure_do_not_import_matplotlib(face_folder):
    script = """
import sys
from svdimg.cli.main import svdimg
for line in sys.argv[1:]:
    svdimg([*line.split(), "-q"], standalone_mode=False)
assert "matplotlib" not in sys.modules
"""
    lines = [
        "montage photo.jpg -r 2 -o a.gif",
        "montage photo.jpg -o a.html",
        "spectrum photo.jpg -o a.csv",
        "stack faces/s5 -r 1 -o a.tif",
        "face evaluate faces --features pixels",
    ]
    subprocess.run([sys.executable, "-c", script, *lines], check=True)
    assert len(tifffile.imread("a.tif")) == 10
