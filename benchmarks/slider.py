"""Measures the slider page's size and speed: slider.py IMAGE... It needs playwright and chromium.

A picture of noise is added, as the hardest case.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, heading, row
from PIL import Image
from playwright.sync_api import Page, sync_playwright

NOISE_SHAPE = (800, 800, 3)
VIEW_KEYS = "aoel"  # show the approximation, the original, the error and the layer
STEPPED_RANKS = list(range(1, 40))
JUMPS_PER_VIEW = 40

# The milliseconds since the page was opened, once it has summed all of its terms.
READY_SCRIPT = "terms.original && performance.now()"
# The milliseconds of each of these moves of the slider, with the drawing of the picture.
MOVES_SCRIPT = """ranks => ranks.map(rank => {
  const slider = document.getElementById("slider");
  const start = performance.now();
  slider.value = placeOf(rank);
  slider.dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  return performance.now() - start;
})"""


def measure_page(page: Page, image: Path, html: Path, rng: np.random.Generator) -> None:
    """Write the slider for `image` to `html`, move it in the browser's `page`, and print a row."""
    cost = cost_of([*SVDIMG, "montage", image, "-qfo", html])
    page.goto(html.as_uri())
    ready_milliseconds = page.wait_for_function(READY_SCRIPT).json_value()
    max_rank = page.evaluate("count")
    step_times = []
    jump_times = []
    for key in VIEW_KEYS:
        page.keyboard.press(key)
        step_times += page.evaluate(MOVES_SCRIPT, STEPPED_RANKS)[1:]  # the first move is a jump
        random_ranks = rng.integers(1, max_rank + 1, JUMPS_PER_VIEW).tolist()
        jump_times += page.evaluate(MOVES_SCRIPT, random_ranks)
    width, height = Image.open(image).size
    row(
        f"{width}x{height}",
        f"{html.stat().st_size / 1e6:.1f} MB",
        f"{cost.seconds:.1f} s",
        f"{ready_milliseconds / 1000:.1f} s",
        f"{max(step_times):.0f} ms",
        f"{max(jump_times):.0f} ms",
    )


def main(*images: Path) -> None:
    """Print a row for each of the `images`, and one for noise."""
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        noise = Path(scratch, "noise.png")
        Image.fromarray(rng.integers(0, 256, NOISE_SHAPE, np.uint8)).save(noise)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        heading("Image", "File", "Written in", "Ready in", "Slowest step", "Slowest jump")
        for image in (*images, noise):
            measure_page(page, image, Path(scratch, "a.html"), rng)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
