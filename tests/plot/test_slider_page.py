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

PHONE = {"has_touch": True, "is_mobile": True}
# Moves through every rank and view, and lists what is cut off, overlaps or is too small to read.
FIND_OVERFLOW = """() => {
  const faults = new Set();
  const page = document.documentElement;
  for (let rank = 1; rank <= count; rank++) {
    state.view = ["ranks", "error", "layers"][rank % 3];
    choose(rank);
    if (page.scrollWidth > page.clientWidth) faults.add("the page");
    for (const each of document.querySelectorAll("dd, dt, button, p")) {
      const isWide = each.scrollWidth > each.clientWidth;
      const isCut = isWide || each.scrollHeight > each.clientHeight + 2;
      if (isCut) faults.add(each.id || each.textContent);
    }
  }
  const plot = document.getElementById("spectrum").getBoundingClientRect();
  for (const label of document.querySelectorAll("text")) {
    const box = label.getBoundingClientRect();
    const isOutside = box.left < plot.left - 1 || box.right > plot.right + 1;
    if (isOutside || box.height < 12) faults.add(label.textContent);
  }
  return [...faults];
}"""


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
    contexts, trouble = [], []

    def open_page(image, size=(1280, 720), device=None, **options):
        svdimg.slider_page(image, **options).save(path := tmp_path / "page.html")
        viewport = {"width": size[0], "height": size[1]}
        contexts.append(browser.new_context(offline=True, viewport=viewport, **device or {}))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda r: r.url == path.as_uri() or trouble.append(r.url))
        page.goto(path.as_uri())
        page.wait_for_function("document.getElementById('psnr').textContent !== '…'")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert trouble == []


def rank_on(page):
    return int(page.inner_text("#rank").split()[0])


def slide_to(page, rank):
    count = int(page.inner_text("#rank").split()[-1])
    page.locator("#slider").fill(str(round(10_000 * np.log(rank) / np.log(count))))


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
        slide_to(page, rank)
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
    figures = [page.inner_text(f"#{name}") for name in ("rank", "energy", "psnr", "stored")]
    assert figures == ["90 of 90", "100%", "exact", "100%"]
    page.keyboard.press("e")
    white = float(page.inner_text("#caption").split("+")[1].rstrip("."))
    expected = (128 + 128 / white * (image - approximation)).clip(0, 255)
    assert plain_psnr(pixels_on(page), expected) > 38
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
        assert rank_on(page) == rank
    page.get_by_role("button", name="90% energy keeps").click()
    assert rank_on(page) == np.argmax(values.cumsum() >= 0.9 * values.sum()) + 1
    page.locator("#spectrum").click()
    mark, plot = (page.locator(name).bounding_box() for name in ("#mark", "#spectrum"))
    assert mark["x"] == pytest.approx(plot["x"] + plot["width"] / 2, abs=30)
    slide_to(page, 25)
    page.keyboard.press("Space")
    page.wait_for_function("document.getElementById('rank').textContent === '30 of 30'")
    assert (page.inner_text("#rank"), page.inner_text("#play")) == ("30 of 30", "Play")


def test_a_files_name_stays_text_and_the_page_says_that_it_scaled(visit, here):
    name = "<!--<script><img src=x onerror=alert(1)> {{data}} & é.png"
    Image.open("photo.jpg").resize((1600, 100)).save(name)
    page = visit(name)
    assert page.inner_text("h1") == page.title() == f"The SVD of {name}"
    assert "Scaled to 800x50 from 1600x100" in page.inner_text("#about")


@pytest.mark.parametrize(
    ("scale", "offset", "hot"), [(1, 0, 0), (1e-20, 0, 0), (1, 1e6, 0), (1, 0, 3000)]
)
def test_it_decomposes_the_true_values(visit, rng, scale, offset, hot):
    t = np.linspace(-3, 3, 150)
    matrix = 3 * np.outer(np.cos(7 * t), np.sin(5 * t)) + rng.normal(size=(150, 150))
    matrix[3, 4] += hot
    matrix = matrix * scale + offset
    page, (u, s, vt) = visit(matrix), np.linalg.svd(matrix)
    cuts = page.locator("#cuts button").all_inner_texts()
    assert f"threshold keeps {2 if offset or hot else 1}" in cuts
    assert f"90% variance keeps {np.argmax(np.cumsum(s**2) >= 0.9 * s @ s) + 1}" in cuts
    black, white = np.quantile(matrix, [0.001, 0.999], method="nearest")
    for rank in (2, 100, 35):
        slide_to(page, rank)
        exact = u[:, :rank] * s[:rank] @ vt[:rank]
        shown = (255 * (exact - black) / (white - black)).clip(0, 255)
        assert plain_psnr(pixels_on(page, "L"), shown) > 45
        psnr = plain_psnr(matrix, exact, white - black)
        assert float(page.inner_text("#psnr")[:-3]) == pytest.approx(psnr, abs=0.1)


def test_low_ranks_have_room_and_the_error_shows_at_high_ones(visit, photo):
    page = visit(photo[:200, :300], show="error")
    track = page.locator("#slider").bounding_box()
    page.locator("#slider").click(position={"x": track["width"] / 4, "y": track["height"] / 2})
    assert rank_on(page) == 4
    for name, rank in (("higher", 5), ("lower", 4), ("lower", 3)):
        page.get_by_role("button", name=f"One rank {name}").click()
        assert rank_on(page) == rank
    slide_to(page, 170)
    assert pixels_on(page).std() > 25
    assert "more than the matrix's 180,000" in page.inner_text("#storage")


def test_a_click_near_a_cuts_line_picks_that_cut(visit, photo):
    page = visit(photo[:200, :300])
    line = page.locator("line.cut").first.bounding_box()
    page.mouse.click(line["x"] + 4, line["y"] + 20, button="right")
    assert rank_on(page) == 10
    page.mouse.click(line["x"] + 4, line["y"] + 20)
    assert page.locator("#cuts button").first.inner_text() == f"90% energy keeps {rank_on(page)}"
    assert page.locator("text.cut").first.text_content() == "90% energy"


def test_a_finger_scrolls_over_the_spectrum_and_drags_along_it(visit, photo):
    page = visit(photo[:200, :300], (360, 740), PHONE)
    touch = page.context.new_cdp_session(page)

    def swipe(right, down):
        box = page.locator("#spectrum").bounding_box()
        for step in range(11):
            point = {"x": 120 + right * step / 10, "y": box["y"] + 30 + down * step / 10}
            kind = "touchMove" if step else "touchStart"
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe(6, -150)
    page.wait_for_function("scrollY > 100")
    assert rank_on(page) == 10
    swipe(150, 4)
    assert rank_on(page) > 30


def test_keys_press_buttons_and_scroll_where_they_would_elsewhere(visit, photo):
    page = visit(photo[:60, :80], (640, 360))  # as a laptop is at 200%
    page.keyboard.press("PageDown")
    page.wait_for_function("scrollY > 0")
    assert rank_on(page) == 10
    page.get_by_role("button", name="Error").focus()
    page.keyboard.press("Space")
    assert "leaves out" in page.inner_text("#caption")
    assert page.inner_text("#play") == "Play"
    page.locator("#slider").focus()
    page.keyboard.press("PageUp")
    assert rank_on(page) == 20


def test_after_back_the_thumb_and_the_picture_agree(visit, photo):
    page = visit(photo[:100, :150])
    slide_to(page, 70)
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(100)
    assert round(100 ** (int(page.input_value("#slider")) / 10_000)) == rank_on(page)


@pytest.mark.parametrize("forced", ["none", "active"])
def test_labels_and_vectors_show_in_a_dark_scheme(visit, photo, forced):
    device = {"color_scheme": "dark", "forced_colors": forced}
    page = visit(photo[:60, :80], device=device, show="layers")
    for part in (page.locator("text").first, page.locator("#down")):
        shades = load(io.BytesIO(part.screenshot()), "L")
        assert np.median(shades) < 60
        assert shades.max() > 200


@pytest.mark.parametrize(
    "size", [(320, 568), (360, 640), (667, 375), (750, 342), (1024, 768), (1920, 1080)]
)
def test_everything_fits_the_screen_at_every_rank_in_a_wide_font(visit, size):
    page = visit(load(SAMPLES / "photo.jpg")[::2, ::2], size, PHONE if size[0] < 1000 else None)
    page.add_style_tag(content="html { font-family: 'DejaVu Sans', Verdana }")
    picture, views = (page.locator(name).bounding_box() for name in ("#picture", "#views"))
    assert picture["width"] / picture["height"] == pytest.approx(1.5, abs=0.02)
    assert picture["width"] > size[0] / 2
    assert views["y"] + views["height"] <= size[1]
    assert page.evaluate(FIND_OVERFLOW) == []
