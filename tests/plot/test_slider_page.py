"""The page in headless Chromium. Without one these skip, unless SVDIMG_BROWSER names it."""

import base64
import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image

import svdimg
from tests.helpers import SAMPLES, lapack_psnr, load, plain_matrix, plain_psnr, save


@pytest.fixture(scope="module")
def browser():
    if not (path := os.environ.get("SVDIMG_BROWSER")):
        pytest.importorskip("playwright")
        path = shutil.which("chromium") or pytest.skip("there is no chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, offline. It must raise no error and ask for no other file."""
    context, trouble = browser.new_context(offline=True), []

    def open_page(image, size=(1280, 720), **options):
        svdimg.slider_page(image, **options).save(path := tmp_path / "page.html")
        page = context.new_page()
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda r: r.url == path.as_uri() or trouble.append(r.url))
        page.goto(path.as_uri())
        page.wait_for_function("document.getElementById('psnr').textContent !== '…'")
        return page

    yield open_page
    context.close()
    assert trouble == []


def pixels_on(page, mode="RGB"):
    address = page.evaluate("document.getElementById('picture').toDataURL()")
    return load(io.BytesIO(base64.b64decode(address.split(",")[1])), mode)


@pytest.mark.parametrize("kind", ["colour", "tall colour", "gray", "tall gray", "noise"])
def test_its_pixels_are_the_commands_at_any_rank_in_any_order(visit, cli, photo, rng, kind):
    image = rng.integers(0, 256, (150, 200, 3), "u1") if kind == "noise" else photo[:150, :200]
    image = image[..., 1] if "gray" in kind else image
    save("in.png", image.swapaxes(0, 1) if "tall" in kind else image)
    page, mode = visit("in.png"), "L" if "gray" in kind else "RGB"
    for rank in (1, 2, 131, 47, 46, 150):
        page.locator("#slider").fill(str(rank))
        cli(f"compress in.png --rank {rank} -fo exact.png")
        assert plain_psnr(pixels_on(page, mode), load("exact.png")) > 45


def test_the_figures_and_the_four_views(visit, photo):
    image = photo[:90, :120]
    page, (u, s, vt) = visit(image, rank=7), np.linalg.svd(image.reshape(90, -1), False)
    assert page.inner_text("#rank") == "7 of 90"
    assert page.inner_text("#energy") == f"{s[:7].sum() / s.sum():.1%}"
    assert page.inner_text("#stored") == f"{7 * (90 + 360 + 1) / image.size:.1%}"
    assert float(page.inner_text("#psnr")[:-3]) == pytest.approx(lapack_psnr(image, 7), abs=0.1)
    approximation = pixels_on(page).astype(int)
    page.get_by_role("button", name="Original").click()
    assert plain_psnr(pixels_on(page), image) > 55
    page.keyboard.press("e")
    assert plain_psnr(pixels_on(page), (128 + 2 * (image - approximation)).clip(0, 255)) > 48
    page.keyboard.press("l")
    assert np.corrcoef(pixels_on(page).ravel(), np.outer(u[:, 6], vt[6]).ravel())[0, 1] > 0.99
    for name, axis, vector in (("down", 0, u[:, 6]), ("across", 1, vt[6, 2::3])):
        points = page.locator(f"#{name} polyline").last.get_attribute("points").split()
        drawn = [float(point.split(",")[axis]) for point in points]
        assert abs(np.corrcoef(drawn, vector)[0, 1]) > 0.999


def test_keys_cuts_the_spectrum_and_play_all_move_the_rank(visit, photo):
    image = photo[:30, :40]
    page, values = visit(image), np.linalg.svd(plain_matrix(image), compute_uv=False)
    for key, rank in (
        ("ArrowRight", 11),
        ("PageUp", 21),
        ("End", 30),
        ("Home", 1),
        ("ArrowLeft", 1),
    ):
        page.keyboard.press(key)
        assert page.input_value("#slider") == str(rank)
    page.get_by_role("button", name="90% energy keeps").click()
    assert int(page.input_value("#slider")) == np.argmax(values.cumsum() >= 0.9 * values.sum()) + 1
    page.locator("#spectrum").click()
    mark, plot = (page.locator(name).bounding_box() for name in ("#mark", "#spectrum"))
    assert mark["x"] == pytest.approx(plot["x"] + plot["width"] / 2, abs=30)
    page.locator("#slider").fill("25")
    page.keyboard.press("Space")
    page.wait_for_function("document.getElementById('slider').value === '30'")
    assert (page.inner_text("#rank"), page.inner_text("#play")) == ("30 of 30", "Play")


def test_a_files_name_stays_text_and_the_page_says_that_it_scaled(visit, here):
    name = "<!--<script><img src=x onerror=alert(1)> {{data}} & é.png"
    Image.open("photo.jpg").resize((1600, 100)).save(name)
    page = visit(name)
    assert page.inner_text("h1") == page.title() == f"The SVD of {name}"
    assert "Scaled to 800x50 from 1600x100" in page.inner_text("#about")


@pytest.mark.parametrize("size", [(360, 640), (1024, 768), (1920, 1080)])
def test_the_picture_and_the_controls_fit_the_screen(visit, size):
    page = visit(SAMPLES / "photo.jpg", size)
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    picture, views = (page.locator(name).bounding_box() for name in ("#picture", "#views"))
    assert picture["width"] / picture["height"] == pytest.approx(1.5, abs=0.02)
    assert picture["width"] > size[0] / 2
    assert views["y"] + views["height"] <= size[1]
