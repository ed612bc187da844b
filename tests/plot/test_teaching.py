"""Animations, layers, errors, spectra and factors, against numpy's SVD."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageSequence
from scipy.io import loadmat

import svdimg
from tests.helpers import lapack_psnr, load, plain_matrix, plain_psnr, save


def panels_of(figure):
    return [np.asarray(axes.images[0].get_array(), float) for axes in figure.axes]


def truncated(matrix, rank):
    u, s, vt = np.linalg.svd(matrix.astype(float), full_matrices=False)
    return u[:, :rank] * s[:rank] @ vt[:rank]


@pytest.mark.parametrize("extension", ["gif", "webp"])
def test_each_frame_is_its_rank_with_a_caption(cli, camera, extension):
    save("in.png", image := camera[:400, :450])
    record = cli(f"montage in.png --ranks 1-3,20 -o a.{extension} --json").record
    assert record["ranks"] == [1, 2, 3, 20]
    with Image.open(f"a.{extension}") as moving:
        frames = [np.array(frame.convert("L")) for frame in ImageSequence.Iterator(moving)]
    found = [plain_psnr(frame[:400], image) for frame in frames]
    assert found == pytest.approx([lapack_psnr(image, r) for r in record["ranks"]], abs=0.15)
    assert all(frame[400:].min() < 60 for frame in frames)
    assert plain_psnr(frames[0][400:], frames[1][400:]) < 30
    made = svdimg.animate("in.png", [1, 2, 3, 20], file_format=extension)
    assert made.data == Path(f"a.{extension}").read_bytes()


@pytest.mark.parametrize("ranks", ["5-2", "1-", "0-3", "1-2-3", "1-99999999999", "1-150,1-150"])
def test_a_bad_range_is_a_usage_error(cli, ranks):
    assert "1-10" in cli("montage photo.jpg --ranks", ranks, status=2).stderr


@pytest.mark.parametrize("is_tall", [False, True])
def test_layers_are_the_terms_with_their_vectors_on_the_right_sides(camera, is_tall):
    image = camera[:240:4, :400:4].T if is_tall else camera[:240:4, :400:4]
    u, s, vt = np.linalg.svd(image.astype(float))
    figure = svdimg.plot_montage(image, [1, 3], show="layers")
    for panel, term in zip(panels_of(figure), (0, 2), strict=True):
        assert np.corrcoef(panel.ravel(), np.outer(u[:, term], vt[term]).ravel())[0, 1] > 0.999
    _, down, _, across = figure.axes[-1].lines
    assert abs(np.corrcoef(down.get_xdata(), u[:, 2])[0, 1]) > 0.9999
    assert abs(np.corrcoef(across.get_ydata(), vt[2])[0, 1]) > 0.9999
    assert f"singular value {s[0]:,.0f}" == figure.axes[0].texts[0].get_text()


def test_errors_share_one_scale_in_the_images_own_units(camera):
    kelvin = 280 + camera[::4, ::4] / 100
    _, *panels = panels_of(svdimg.plot_montage(kelvin, [12, 3], show="error"))
    errors = [kelvin - truncated(kelvin, rank) for rank in (3, 12)]
    gain = 127.5 / np.quantile(np.abs(errors[0]), 0.9)
    for panel, error in zip(panels, errors, strict=True):
        assert np.abs(panel - (127.5 + gain * error).clip(0, 255)).max() < 1


def test_the_montage_says_whose_bytes_it_shows(photo):
    texts = [text.get_text() for text in svdimg.plot_montage(photo, [5]).axes[1].texts]
    assert texts[-1].startswith(f"factors: {len(svdimg.compress(photo, rank=5).data)} B")


def test_overlaid_spectra_show_zeros_at_the_floor():
    square = np.pad(np.full((30, 30), 255, "u1"), 15)
    turned = np.asarray(Image.fromarray(square).rotate(10, Image.BILINEAR))
    axes = svdimg.plot_spectrum(square, turned).axes[0]
    assert "0" in [label.get_text() for label in axes.get_yticklabels()]
    assert axes.get_ylim()[0] < 0
    for line, image in zip(axes.lines[-2:], (square, turned), strict=False):
        values = np.linalg.svd(image, compute_uv=False)
        assert np.allclose(line.get_ydata(), np.where(values > 1e-6, values, 0))


def test_the_thresholds_level_is_gavish_and_donohos(rng):
    axes = svdimg.plot_spectrum(rng.normal(size=(100, 100)), threshold=True, noise=1).axes[0]
    assert axes.lines[-2].get_ydata()[0] == pytest.approx(4 / 3**0.5 * 10)


@pytest.mark.slow
@pytest.mark.parametrize("gain", [1e-30, 1, 257, 3e4, 1e20])
@pytest.mark.parametrize("count", [1, 12])
def test_no_label_leaves_the_spectrum_or_meets_another(camera, gain, count):
    figure = svdimg.plot_spectrum(*[camera[n::8, ::8] * float(gain) for n in range(count)])
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [
        item.get_tightbbox(renderer) for item in (*figure.texts, *figure.axes, *figure.legends)
    ]
    for index, box in enumerate(boxes):
        assert figure.bbox.contains(*box.min)
        assert figure.bbox.contains(*box.max)
        assert not any(box.overlaps(other) for other in boxes[:index])


def test_the_spectrum_as_a_table(cli, photo):
    save("=b.png", photo[:9, :12])
    cli("spectrum photo.jpg -o s.csv")
    assert Path("s.csv").read_text().startswith("rank,singular_value,energy,variance\n1,")
    s = np.linalg.svd(plain_matrix(load("photo.jpg")), compute_uv=False)
    expected = [range(1, 121), s, s.cumsum() / s.sum(), np.cumsum(s**2) / np.sum(s**2)]
    assert np.allclose(np.loadtxt("s.csv", delimiter=",", skiprows=1).T, expected)
    records = cli("spectrum photo.jpg =b.png -o both.csv --json").records
    assert [record["input"] for record in records] == ["photo.jpg", "=b.png"]
    rows = list(csv.DictReader(io.StringIO(Path("both.csv").read_text())))
    assert [row["image"] for row in rows] == ["photo.jpg"] * 120 + ["'=b.png"] * 9
    assert "is an input" in cli("spectrum photo.jpg =b.png -fo =b.png", status=1).stderr


@pytest.mark.parametrize("shape", [(20, 30), (30, 20), (20, 30, 3), (30, 20, 3)])
def test_the_factors_make_the_picture_in_numpy_and_in_matlab(cli, rng, shape):
    save("in.png", image := rng.integers(0, 256, shape, "u1"))
    cli("factors in.png")
    with np.load("in.factors.npz") as f:
        product = f["U"] * f["S"] @ f["Vt"]
        assert np.allclose(product.reshape(f["shape"]).transpose(f["axes"]), image)
        assert np.allclose(f["S"], np.linalg.svd(plain_matrix(image), compute_uv=False))
        assert np.allclose(f["U"].T @ f["U"], np.eye(20))
    assert len(shape) == 3 or np.allclose(product, image)
    cli("factors in.png --rank 4 -o f.mat")
    f = loadmat("f.mat")
    low = f["U"] @ f["S"] @ f["V"].T
    assert np.allclose(low, truncated(product, 4))
    # permute(reshape(V * S * U', shape), axes)
    picture = low.T.reshape(f["shape"][0].astype(int), order="F").transpose(
        f["axes"][0].astype(int) - 1
    )
    assert np.abs(picture.clip(0, 255) - svdimg.approximate(image, rank=4).pixels).max() < 0.51
    svdimg.factors("in.png", rank=4).save("g.mat")
    assert Path("g.mat").read_bytes() == Path("f.mat").read_bytes()


@pytest.mark.parametrize(("extension", "mark"), [("pdf", b"CreationDate"), ("svg", b"dc:date")])
def test_a_figure_holds_no_date(cli, extension, mark):
    cli(f"spectrum photo.jpg -o s.{extension}")
    assert mark not in Path(f"s.{extension}").read_bytes()


def test_the_largest_page_is_under_5_mb_and_the_commands_is_the_librarys(cli, rng):
    assert len(svdimg.slider_page(rng.integers(0, 256, (800, 800, 3), "u1")).data) < 5e6
    cli("montage photo.jpg -o a.html --show error --gray -r 3")
    page = svdimg.slider_page("photo.jpg", show="error", gray=True, rank=3)
    assert page.data == Path("a.html").read_bytes()


@pytest.mark.parametrize("shape", [(1, 1), (1, 40, 3), (900, 2), (5, 5, 4)])
@pytest.mark.parametrize("show", ["ranks", "error", "layers"])
def test_any_shape_can_be_shown(rng, shape, show):
    image = rng.integers(1, 256, shape, "u1")
    assert panels_of(svdimg.plot_montage(image, show=show))
    assert Image.open(io.BytesIO(svdimg.animate(image, show=show).data)).width >= 400
    assert svdimg.slider_page(image, show=show).rank == min(shape[:2])
