"""Denoising, inpainting and stacks: restore.py SET12 KODAK LARGE_PHOTO [PART...].

The parts are denoise, inpaint, stack and large.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import bm3d
import numpy as np
import tifffile
from measure import SVDIMG, cost_of, heading, images_in, peer, race, race_heading, row, timed
from PIL import Image, ImageDraw, ImageFont
from skimage.restoration import inpaint_biharmonic

import svdimg

SIGMA = 25


def with_noise(image: np.ndarray, seed: int = 0) -> np.ndarray:
    return image + np.random.default_rng(seed).standard_normal(image.shape, np.float32) * SIGMA


def as_bytes(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def score(clean: list, inputs: list, method: object) -> str:
    seconds, results = timed(lambda: [method(each) for each in inputs], repeats=1)
    psnrs = [svdimg.psnr(a, b.clip(0, 255)) for a, b in zip(clean, results, strict=True)]
    return f"{np.mean(psnrs):.2f} dB, {seconds:.1f} s"


def denoising(gray: list, colour: list) -> None:
    heading(f"Noise of {SIGMA}", "svdimg", "`--effort high`", "`bm3d`, given the level")
    for name, clean, rival in (("Set12", gray, bm3d.bm3d), ("Kodak crops", colour, bm3d.bm3d_rgb)):
        inputs = [with_noise(image, seed) for seed, image in enumerate(clean)]
        methods = (
            lambda image: svdimg.denoise(image).pixels,
            lambda image: svdimg.denoise(image, effort="high").pixels,
            lambda image, rival=rival: 255 * rival(image / 255, SIGMA / 255),
        )
        row(name, *(score(clean, inputs, method) for method in methods))


def text_mask(shape: tuple) -> np.ndarray:
    draw = ImageDraw.Draw(mask := Image.new("L", shape[::-1]))
    for top in range(4, shape[0], 24):
        draw.text(
            (3, top), "Singular values and their vectors " * 3, 255, ImageFont.load_default(16)
        )
    return np.asarray(mask) > 40


def inpainting(gray: list) -> None:
    small = [image for image in gray if image.shape == gray[0].shape]
    chance = np.random.default_rng(0).random(small[0].shape)
    heading("Missing", "svdimg", "Biharmonic")
    for name, mask in (
        ("50%", chance < 0.5),
        ("80%", chance < 0.8),
        ("Text", text_mask(chance.shape)),
    ):
        inputs = [image * ~mask for image in small]
        ours = score(small, inputs, lambda image, mask=mask: svdimg.inpaint(image, mask))
        row(
            name,
            ours,
            score(small, inputs, lambda image, mask=mask: 255 * inpaint_biharmonic(image, mask)),
        )


def film(background: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Clean and noisy frames of a still background and two varying patterns."""
    y, x = np.ogrid[: background.shape[0], : background.shape[1]]
    still, first, second = 70 + 0.45 * background, 20 * np.sin(x / 9), 20 * np.sin((x + y) / 23)
    clean = np.array(
        [as_bytes(still + np.sin(t / 3) * first + np.cos(t / 7) * second) for t in range(count)]
    )
    return clean, np.array([as_bytes(with_noise(frame, seed)) for seed, frame in enumerate(clean)])


def stacks(gray: list, scratch: Path) -> None:
    clean, frames = film(gray[0], 60)
    result = svdimg.stack(frames)
    before, after = (svdimg.psnr(np.vstack(clean), np.vstack(f)) for f in (frames, result.frames))
    print(f"\n60 frames: keeps {result.rank} components, and gains {after - before:.1f} dB")
    source, output = scratch / "film.tif", scratch / "out.tif"
    tifffile.imwrite(source, film(gray[-1], 1000)[1])
    race_heading()
    ours = [*SVDIMG, "stack", source, "-qfo", output]
    race("1,000 frames of 512x512", ours, "`np.linalg.svd`", [*peer("stack"), source, output, 2], 1)


def large(photo: Path, scratch: Path) -> None:
    heading("Denoising, megapixels", "Seconds", "Seconds a megapixel", "Peak MB")
    for factor in (3, 1):
        pixels = np.asarray(Image.open(photo).reduce(factor))
        Image.fromarray(as_bytes(with_noise(pixels))).save(scratch / "noisy.tif")
        cost, size = cost_of([*SVDIMG, "denoise", scratch / "noisy.tif", "-qf"]), pixels.size / 3e6
        row(
            f"{size:.1f}",
            f"{cost.seconds:.0f}",
            f"{cost.seconds / size:.1f}",
            f"{cost.megabytes:,.0f}",
        )


def main(set12: Path, kodak: Path, photo: Path, parts: list[str]) -> None:
    gray = [svdimg.read_image(path) for path in images_in(set12)]
    colour = [svdimg.read_image(path)[128:384, 128:384] for path in images_in(kodak)[1::4]]
    with TemporaryDirectory() as scratch:
        steps = {
            "denoise": lambda: denoising(gray, colour),
            "inpaint": lambda: inpainting(gray),
            "stack": lambda: stacks(gray, Path(scratch)),
            "large": lambda: large(photo, Path(scratch)),
        }
        for part in parts or steps:
            steps[part]()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]), sys.argv[4:])
