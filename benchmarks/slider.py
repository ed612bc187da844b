"""The slider page's size and speed: slider.py IMAGE... It needs playwright and chromium."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, heading, row
from PIL import Image
from playwright.sync_api import sync_playwright

READY = "terms.original && performance.now()"
# The milliseconds of each of these moves of the slider, with the drawing of the picture.
MOVES = """ranks => ranks.map(rank => {
  const [slider, start] = [document.getElementById("slider"), performance.now()];
  slider.value = rank;
  slider.dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  return performance.now() - start;
})"""

with TemporaryDirectory() as scratch, sync_playwright() as playwright:
    rng, html, noise = np.random.default_rng(0), Path(scratch, "a.html"), Path(scratch, "noise.png")
    Image.fromarray(rng.integers(0, 256, (800, 800, 3), np.uint8)).save(noise)
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    heading("Image", "File", "Written in", "Ready in", "Slowest step", "Slowest jump")
    for image in [*map(Path, sys.argv[1:]), noise]:
        cost = cost_of([*SVDIMG, "montage", image, "-qfo", html])
        page.goto(html.as_uri())
        ready, count = page.wait_for_function(READY).json_value(), page.evaluate("count")
        steps, jumps = [], []
        for key in "aoel":
            page.keyboard.press(key)
            steps += page.evaluate(MOVES, list(range(1, 40)))[1:]
            jumps += page.evaluate(MOVES, rng.integers(1, count + 1, 40).tolist())
        size, times = f"{html.stat().st_size / 1e6:.1f} MB", (cost.seconds, ready / 1000)
        slowest = (f"{max(moves):.0f} ms" for moves in (steps, jumps))
        row("{}x{}".format(*Image.open(image).size), size, *(f"{t:.1f} s" for t in times), *slowest)
