"""Denoising, inpainting and stacks: restore.py SET12 KODAK LARGE_PHOTO POLYU [PART...].

The parts are denoise, cameras, photons, robust, inpaint, stack and large.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import bm3d
import numpy as np
import tifffile
from cameras import shot
from measure import SVDIMG, cost_of, heading, images_in, peer, race, race_heading, row, timed
from PIL import Image, ImageDraw, ImageFont
from skimage.restoration import inpaint_biharmonic

import svdimg
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise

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


def gain(truth: np.ndarray, before: np.ndarray, after: np.ndarray) -> float:
    errors = [np.mean((each - truth.astype(float)) ** 2) for each in (before, after)]
    return 10 * np.log10(errors[0] / errors[1])


def cameras(polyu: Path, kodak: list) -> None:
    def middle(path: Path) -> np.ndarray:
        return svdimg.read_image(path)[128:384, 128:384]

    real = [
        (path.with_name(path.name.replace("real", "mean")), path)
        for path in sorted(polyu.glob("*real*"))
    ]
    settings = (
        (2000, 95, 1.5),
        (600, 90, 1),
        (250, 95, 0),
        (1000, 80, 0),
        (300, 85, 2),
        (150, 92, 1),
    )
    made = zip(kodak[1::4], settings, strict=True)
    sets = {
        "PolyU": [tuple(map(svdimg.read_image, pair)) for pair in real],
        "PolyU, less the third that was in view": [
            tuple(map(svdimg.read_image, pair)) for index, pair in enumerate(real) if index % 3
        ],
        "Made-up cameras": [
            (shot(scene, None, *each[1:]), shot(scene, *each)) for scene, each in made
        ],
        "PolyU, every fourth one's middle": [tuple(map(middle, pair)) for pair in real[1::4]],
    }
    heading("Gain in PSNR", "svdimg", "`bm3d` at its best single level")
    for name, pairs in sets.items():
        ours = np.mean([gain(truth, noisy, svdimg.denoise(noisy).pixels) for truth, noisy in pairs])
        theirs = [
            np.mean([gain(t, n, 255 * bm3d.bm3d_rgb(n / 255, level / 255)) for t, n in pairs])
            for level in ((7, 10, 14) if "middle" in name else ())
        ]
        row(name, f"{ours:.2f} dB", f"{max(theirs):.2f} dB" if theirs else "")
    changes = [svdimg.psnr(photo, svdimg.denoise(photo).pixels) for photo in kodak]
    print(f"\nClean Kodak photos against their results: at least {min(changes):.1f} dB")


def photons(scene: np.ndarray) -> None:
    rng, (y, x) = np.random.default_rng(0), np.indices((256, 256))
    spots = sum(
        np.exp(-((y - a) ** 2 + (x - b) ** 2) / 18) for a, b in rng.uniform(0, 256, (40, 2))
    )
    heading("Photons", "svdimg", "Its mean", "Anscombe with `bm3d`")
    for name, rates in (
        ("0.2 to 10", 0.2 + 10 * (scene / 255) ** 2),
        ("Sparse spots", 0.05 + 12 * spots),
    ):
        counts = rng.poisson(rates).astype(np.uint16)
        ours, law = svdimg.denoise(counts).pixels, PoissonGaussianNoise(gain=1, dark=0)
        theirs = law.unbiased_inverse(20 * bm3d.bm3d(law.stabilise(counts) / 20, 1 / 20))
        gains = [f"{gain(rates, counts, each):.1f} dB" for each in (ours, theirs)]
        row(name, gains[0], f"{ours.mean() / rates.mean():.1%}", gains[1])


def robust(scene: np.ndarray) -> None:
    """300 frames of 320x240 under changing light, with a block that crosses and pauses."""
    times, across = np.arange(300)[:, None, None], np.linspace(-1, 1, 320)
    clean = scene[:240, :320] * (
        0.75 + 0.2 * np.sin(times / 40) + 0.1 * np.cos(times / 23) * across
    )
    frames = clean + np.random.default_rng(0).normal(0, 3, clean.shape)
    for time, frame in enumerate(frames):
        frame[100:160, min(time, 100) + max(time - 190, 0) :][:, :40] = 230
    frames = as_bytes(frames)
    seconds, result = timed(lambda: svdimg.stack(frames, robust=True))
    plain = timed(lambda: np.linalg.svd(frames.reshape(300, -1), full_matrices=False))[0]
    worst = min(map(svdimg.psnr, as_bytes(clean), result.frames))
    print(f"\nRobust: rank {result.rank}, worst frame {worst:.1f} dB, {seconds:.1f} s")
    print(f"numpy's SVD: {plain:.1f} s")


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
    heading("Denoising", "Seconds", "Seconds a megapixel", "Peak MB")
    image = Image.open(photo)
    corner = np.asarray(image.reduce(3))[-480:, :640]
    line = corner.reshape(1, -1, 3)[:, :50_000]
    for pixels in (line, corner, np.asarray(image.reduce(3)), np.asarray(image)):
        Image.fromarray(as_bytes(with_noise(pixels))).save(scratch / "noisy.tif")
        cost, size = cost_of([*SVDIMG, "denoise", scratch / "noisy.tif", "-qf"]), pixels.size / 3e6
        times = f"{cost.seconds:.1f}", f"{cost.seconds / size:.1f}"
        row(f"{pixels.shape[1]}x{len(pixels)}", *times, f"{cost.megabytes:,.0f}")


def main(set12: Path, kodak: Path, photo: Path, polyu: Path, parts: list[str]) -> None:
    gray = [svdimg.read_image(path) for path in images_in(set12)]
    colour = [svdimg.read_image(path)[128:384, 128:384] for path in images_in(kodak)[1::4]]
    with TemporaryDirectory() as scratch:
        steps = {
            "denoise": lambda: denoising(gray, colour),
            "cameras": lambda: cameras(polyu, [*map(svdimg.read_image, images_in(kodak))]),
            "photons": lambda: photons(gray[7]),
            "robust": lambda: robust(gray[9]),
            "inpaint": lambda: inpainting(gray),
            "stack": lambda: stacks(gray, Path(scratch)),
            "large": lambda: large(photo, Path(scratch)),
        }
        for part in parts or steps:
            steps[part]()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:5]), sys.argv[5:])
