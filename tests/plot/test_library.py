"""What the figures really show, read from matplotlib's objects and from the saved pixels."""

import io
from itertools import pairwise

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

import svdimg
from svdimg.plot.reports.faces import reconstruction_steps
from tests.helpers import lapack_psnr, load, noisy, plain_matrix, plain_psnr, save


def panels_of(figure):
    assert isinstance(figure, Figure)
    return [np.asarray(axes.images[0].get_array()) for axes in figure.axes]


def test_each_panel_of_a_montage_is_its_own_rank(photo):
    image = photo[:90, :120]
    figure = svdimg.plot_montage(image, [1, 4, 15])
    original, *panels = panels_of(figure)
    assert np.array_equal(original, image)
    expected = [lapack_psnr(image, rank) for rank in (1, 4, 15)]
    assert [plain_psnr(image, panel) for panel in panels] == pytest.approx(expected, abs=0.01)
    assert figure.axes[2].get_title() == "Rank 4"
    assert figure.axes[2].texts[0].get_text().endswith(f"{plain_psnr(image, panels[1]):.2f} dB")


def test_the_spectrum_falls_from_left_to_right_and_its_cuts_are_the_rules(photo):
    image = photo[:90, :120]
    values = np.linalg.svd(plain_matrix(image), compute_uv=False)
    left, right = svdimg.plot_spectrum(image, energy=0.8).axes
    assert np.allclose(left.lines[-1].get_xydata(), np.transpose([range(1, 91), values]))
    assert np.allclose(right.lines[-2].get_ydata(), values.cumsum() / values.sum())
    assert np.allclose(right.lines[-1].get_ydata(), np.cumsum(values**2) / np.sum(values**2))
    assert (left.xaxis_inverted(), left.yaxis_inverted()) == (False, False)
    assert left.lines[0].get_xdata()[0] == np.argmax(values.cumsum() >= 0.8 * values.sum()) + 1.5


@pytest.mark.parametrize("gain", [1, 1e-6])
def test_the_eigenfaces_that_are_drawn_are_scikit_learns(faces, gain):
    pca = PCA(5, svd_solver="full").fit(faces[:30].reshape(30, -1).astype(float))
    mean, *panels = panels_of(svdimg.plot_eigenfaces(svdimg.eigenfaces(faces[:30] * gain, rank=5)))
    for panel, expected in zip([mean, *panels], [pca.mean_, *pca.components_], strict=True):
        assert abs(np.corrcoef(panel.ravel(), expected)[0, 1]) > 0.99
        assert np.ptp(panel) > 120


@pytest.mark.usefixtures("face_folder")
@pytest.mark.slow
def test_the_commands_draw_the_librarys_figures(cli):
    table = np.random.default_rng(0).normal(size=(9, 4)).round(3)
    np.savetxt("t.csv", table, "%.3f", ",")
    cli("montage photo.jpg --ranks 2,9 -o montage.png")
    cli("montage photo.jpg --show layers -o layers.png")
    cli("spectrum photo.jpg faces/s5/1.png -o both.png")
    cli("spectrum photo.jpg -o one.png")
    cli("eigenfaces faces -o .")
    cli("face evaluate faces --features pixels --ranks 1,3,9 -o report")
    cli("stack faces/s5 -r 2 --components parts -o low.tif")
    cli("table pca t.csv")
    model = svdimg.eigenfaces("faces")
    evaluation = svdimg.evaluate("faces", features="pixels", ranks=[1, 3, 9])
    figures = {
        "montage.png": svdimg.plot_montage("photo.jpg", [2, 9]),
        "layers.png": svdimg.plot_montage("photo.jpg", show="layers"),
        "both.png": svdimg.plot_spectrum("photo.jpg", "faces/s5/1.png"),
        "one.png": svdimg.plot_spectrum("photo.jpg"),
        "eigenfaces.png": svdimg.plot_eigenfaces(model),
        "scatter.png": svdimg.plot_scatter(model),
        "report/accuracy.png": svdimg.plot_accuracy(evaluation),
        "report/confusion.png": svdimg.plot_confusion(evaluation),
        "parts/modes.png": svdimg.plot_modes(svdimg.stack("faces/s5", rank=2)),
        "t.pca/biplot.png": svdimg.plot_biplot(
            svdimg.table_pca("t.csv"), title="t.csv: covariance"
        ),
    }
    for name, figure in figures.items():
        figure.savefig(buffer := io.BytesIO(), dpi=150)
        assert np.array_equal(load(name), load(buffer, "RGB")), name
    assert load(io.BytesIO(figures["montage.png"]._repr_png_())).std() > 30


def test_cuts_at_one_rank_do_not_hide_each_other():
    shares = svdimg.plot_spectrum(np.diag([100.0, 1, 1, 1, 1])).axes[1]
    spans = [tuple(line.get_ydata()) for line in shares.lines[:3]]
    assert {tuple(line.get_xdata()) for line in shares.lines[:3]} == {(1.5, 1.5)}
    assert all(below[1] == above[0] for below, above in pairwise(spans))


@pytest.mark.parametrize("options", [{"quality": 0}, {"rank": 0}])
def test_a_comparison_refuses_a_target_of_zero(small, options):
    with pytest.raises(svdimg.SvdimgError, match="must be"):
        svdimg.plot_comparison(small, **options)


def test_what_is_missing_spoils_no_figure(camera):
    kelvin = 280 + camera[::4, ::4] / np.float32(10)
    holed = kelvin.copy()
    holed[5:9, 5:9], holed[60, 60] = np.nan, 1e30
    clean, spoilt = (panels_of(svdimg.plot_montage(each, [3]))[0] for each in (kelvin, holed))
    assert np.ptp(clean) == 255
    assert np.mean(np.abs(clean.astype(int) - spoilt) > 2) < 0.002


def test_a_comparison_measures_16_bits_in_their_own_units(cli):
    waves = np.outer(np.sin(np.arange(90) / 9), np.cos(np.arange(120) / 7))
    save("deep.png", noisy((30000 + 25000 * waves).astype(np.uint16), 600))
    alone = cli("compress deep.png -t --noise 600 --json").record
    compared = cli("montage deep.png --compare -t --noise 600 --json").record["compare"]
    assert compared["svdimg"] == {"bytes": alone["output_bytes"], "psnr": alone["psnr"]}
    assert 15 < compared["jpeg"]["psnr"] < alone["psnr"]


def test_each_eigenface_is_labelled_with_its_own_variance(faces):
    pca = PCA(4, svd_solver="full").fit(faces[:30].reshape(30, -1).astype(float))
    panels = svdimg.plot_eigenfaces(svdimg.eigenfaces(faces[:30], rank=4)).axes[1:]
    shares = [float(axes.get_title().split()[1].rstrip("%")) for axes in panels]
    assert shares == pytest.approx(100 * pca.explained_variance_ratio_, abs=0.06)


def test_a_comparison_shows_each_format_and_magnifies_its_busiest_part(rng):
    image = np.full((100, 150), 128, "u1")
    image[80:, 120:] = rng.integers(0, 256, (20, 30))
    figure = svdimg.plot_comparison(image, quality=20)
    wholes, crops = panels_of(figure)[:4], panels_of(figure)[4:]
    labels = [axes.texts[0].get_text() for axes in figure.axes[1:4]]
    for whole, label in zip(wholes[1:], labels, strict=True):
        assert label.endswith(f" {plain_psnr(image, whole):.2f} dB")
    for whole, crop in zip(wholes, crops, strict=True):
        assert np.array_equal(crop, whole[80:, 120:])


def test_each_step_of_a_reconstruction_is_its_own_rank(faces, here):
    save("probe.png", faces[30])
    rows, model = faces[:31].reshape(31, -1).astype(float), svdimg.eigenfaces(faces[:30])
    draw, _ = reconstruction_steps(model, "probe.png", [2, 12])
    for panel, rank in zip(panels_of(draw())[1:], (2, 12), strict=True):
        pca = PCA(rank, svd_solver="full").fit(rows[:30])
        expected = pca.inverse_transform(pca.transform(rows[30:])).clip(0, 255)
        assert np.abs(panel.ravel() - expected).max() < 0.6


def test_the_spectrum_of_a_compressed_file_is_that_of_its_own_picture(camera):
    result = svdimg.compress(camera[:96, :128], rank=3)
    drawn = svdimg.plot_spectrum(result).axes[0].lines[-1].get_ydata()
    expected = np.linalg.svd(result.pixels.astype(float), compute_uv=False)
    assert drawn[:10] == pytest.approx(expected[:10], rel=1e-6)
