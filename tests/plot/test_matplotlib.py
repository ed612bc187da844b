"""The figures as ordinary matplotlib objects: titles, `ax=`, pyplot and notebooks."""

import io
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from matplotlib.figure import Figure

import svdimg
from tests.helpers import load, plain_psnr

ONE_PANEL = ["spectrum", "scatter", "biplot", "accuracy", "confusion"]
SEVERAL_PANELS = ["montage", "comparison", "eigenfaces", "crops", "morph", "modes"]
PEOPLE = ["$a^$"] * 10 + ["_b"] * 10


@pytest.fixture
def plot(request, small, faces, rng):
    """Return the plot function of the given name, with all that it needs."""
    model = svdimg.eigenfaces(faces[:20], rank=3)
    evaluate = partial(svdimg.evaluate, faces[:20], PEOPLE, features="pixels", ranks=[1, 3])
    arguments = {
        "spectrum": lambda: [small],
        "scatter": lambda: [model, PEOPLE],
        "biplot": lambda: [svdimg.table_pca(rng.normal(size=(20, 3))), None, PEOPLE],
        "accuracy": lambda: [evaluate()],
        "confusion": lambda: [evaluate()],
        "montage": lambda: [small, [2]],
        "comparison": lambda: [small],
        "eigenfaces": lambda: [model],
        "crops": lambda: [svdimg.read_faces(request.getfixturevalue("face_folder") / "s5")],
        "morph": lambda: [model.morph(faces[0], faces[10], 3)],
        "modes": lambda: [svdimg.stack(faces[:5], rank=1)],
    }
    return partial(getattr(svdimg, f"plot_{request.param}"), *arguments[request.param]())


def rendered(figure):
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return load(buffer, "RGB")


@pytest.mark.slow
@pytest.mark.parametrize("plot", ONE_PANEL + SEVERAL_PANELS, indirect=True)
def test_every_figure_takes_a_title(plot):
    assert plot().get_suptitle()
    assert not plot(title="").get_suptitle()
    figure = plot(title="$a^$")
    assert figure.get_suptitle() == "$a^$"
    assert rendered(figure)[:50].min() < 100


def test_a_long_title_is_wrapped_and_kept_whole(small):
    title = "Twenty words of a title " * 12 + "\nand a line of its own"
    figure = svdimg.plot_montage(small, [2], title=title)
    assert figure.get_suptitle().split() == title.split()
    figure.draw_without_rendering()
    box = figure.texts[0].get_window_extent()
    assert 0 < box.x0 < box.x1 < figure.bbox.x1
    assert box.y0 > figure.axes[0].bbox.y1


@pytest.mark.parametrize("plot", ONE_PANEL, indirect=True)
def test_a_plot_of_one_panel_goes_into_the_callers_axes(plot):
    figure = Figure((10, 4), layout="constrained")
    other, axes = figure.subplots(1, 2)
    assert plot(ax=axes, title="$a^$") is axes
    assert figure.axes == [other, axes]
    assert (axes.get_title(), figure.get_suptitle(), figure.legends) == ("$a^$", "", [])
    assert axes.has_data()
    assert not other.has_data()
    assert axes.get_ylabel() == plot().axes[0].get_ylabel()
    assert rendered(figure).min() < 100


def test_two_spectra_in_one_axes_both_fit(small):
    axes = Figure().subplots()
    for gain in (1, 1e4):
        svdimg.plot_spectrum(small[..., 0] * float(gain), ax=axes)
    values = np.linalg.svd(small[..., 0], compute_uv=False)
    low, high = axes.get_ylim()
    assert low < values[-1] < 1e4 * values[0] < high


def test_the_spectrum_of_a_model_and_of_a_pca(faces):
    rows = faces[:12].reshape(12, -1).astype(float)
    expected = np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False)[:11]
    model = svdimg.eigenfaces(faces[:12])
    for result in (model, model.spectrum, svdimg.table_pca(rows), svdimg.stack(faces[:12], rank=2)):
        curve = svdimg.plot_spectrum(result).axes[0].lines[-1]
        assert curve.get_ydata()[:11] == pytest.approx(expected, rel=1e-4)
    legend = svdimg.plot_spectrum(model, faces[0]).legends[0]
    assert legend.get_texts()[0].get_text() == "spectrum 1: rank 11"


def test_the_scatter_plot_knows_the_people_of_the_models_folder(face_folder):
    model = svdimg.eigenfaces(face_folder, rank=2)
    [axes] = svdimg.plot_scatter(model).axes
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["s5", "s6", "s10"]
    assert np.allclose(axes.lines[2].get_xydata(), model.scores[20:])
    assert svdimg.plot_scatter(model, []).axes[0].get_legend() is None


def test_the_confusion_matrix_has_true_people_down_and_nearest_people_across(faces):
    people = ["a"] * 10 + ["b"] * 10
    evaluation = svdimg.evaluate(
        faces[[*range(10), *range(10, 17), 0, 1, 2]], people, features="pixels"
    )
    assert evaluation.matrix[0, 1] != evaluation.matrix[1, 0]
    [axes] = svdimg.plot_confusion(evaluation).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b"]
    assert np.allclose(axes.images[0].get_array(), evaluation.matrix / 10)
    for text in axes.texts:
        column, row = text.get_position()
        assert text.get_text() == str(evaluation.matrix[row, column])


def test_a_picture_looks_as_imshow_draws_it_and_can_be_zoomed(camera):
    figure = svdimg.plot_montage(camera, [2])
    fast = rendered(figure)
    image = figure.axes[0].images[0]
    image.set_interpolation("hanning")  # which hands the resizing back to matplotlib
    assert 30 < plain_psnr(fast, rendered(figure)) < np.inf
    image.set_interpolation("antialiased")
    figure.axes[0].set(xlim=(9.6, 10.4), ylim=(10.4, 9.6))
    left, bottom, right, top = figure.axes[0].bbox.padded(-3).extents.astype(int)
    zoomed = rendered(figure)[::-1][bottom:top, left:right]
    assert np.abs(zoomed.astype(int) - camera[10, 10]).max() <= 1


@pytest.mark.usefixtures("here")
def test_pyplot_gets_the_figures_only_if_the_program_uses_it():
    script = """
import sys, threading
import matplotlib, svdimg

svdimg.plot_spectrum("photo.jpg").savefig("a.png")
assert "matplotlib.pyplot" not in sys.modules

matplotlib.use("agg")
import matplotlib.pyplot as plt

figure = svdimg.plot_montage("photo.jpg", [2])
assert [plt.figure(number) for number in plt.get_fignums()] == [figure]

thread = threading.Thread(target=svdimg.plot_spectrum, args=["photo.jpg"])
thread.start()
thread.join()
from svdimg.cli.main import svdimg as command
command(["spectrum", "photo.jpg"], standalone_mode=False)
assert len(plt.get_fignums()) == 1

# Jupyter shows a cell's value, and then its inline backend shows the figures that are still open.
figure._repr_mimebundle_(include=None, exclude=None)
assert len(plt.get_fignums()) == 1
matplotlib.get_backend = lambda: "module://matplotlib_inline.backend_inline"
figure._repr_mimebundle_(include=None, exclude=None)
assert not plt.get_fignums()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
