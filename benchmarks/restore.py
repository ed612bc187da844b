"""Measures denoising, inpainting and stacks: restore.py SET12 KODAK LARGE_PHOTO POLYU [PART...].

The parts are denoise, cameras, photons, robust, inpaint, stack and large.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import bm3d
import numpy as np
import tifffile
from cameras import Camera
from measure import SVDIMG, cost_of, heading, images_in, peer, race, race_heading, row, timed
from PIL import Image, ImageDraw, ImageFont
from skimage.restoration import inpaint_biharmonic

import svdimg
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise

SIGMA = 25  # of the white noise that is added
CROP = np.s_[128:384, 128:384]  # bm3d is slow on whole photos
BM3D_SIGMAS = (7, 10, 14)  # that are tried on camera noise
CAMERAS = (
    Camera(full_well=2000, jpeg_quality=95, chroma_blur=1.5),
    Camera(full_well=600, jpeg_quality=90, chroma_blur=1),
    Camera(full_well=250, jpeg_quality=95, chroma_blur=0),
    Camera(full_well=1000, jpeg_quality=80, chroma_blur=0),
    Camera(full_well=300, jpeg_quality=85, chroma_blur=2),
    Camera(full_well=150, jpeg_quality=92, chroma_blur=1),
)

Method = Callable[[np.ndarray], np.ndarray]


def with_noise(image: np.ndarray, seed: int = 0) -> np.ndarray:
    """Return `image` plus white noise of `SIGMA`, as floats."""
    return image + np.random.default_rng(seed).standard_normal(image.shape, np.float32) * SIGMA


def to_uint8(values: np.ndarray) -> np.ndarray:
    """Round and clip `values` to 8 bits."""
    return np.rint(values).clip(0, 255).astype(np.uint8)


def denoise_svdimg(image: np.ndarray, effort: str = "normal") -> np.ndarray:
    """Denoise `image` with svdimg, which estimates the noise itself."""
    return svdimg.denoise(image, effort=effort).pixels


def denoise_bm3d(image: np.ndarray, sigma: float = SIGMA) -> np.ndarray:
    """Denoise a gray or RGB `image` with BM3D. It and `sigma` are on the 0-255 scale."""
    method = bm3d.bm3d if image.ndim == 2 else bm3d.bm3d_rgb
    return 255 * method(image / 255, sigma / 255)


def inpaint_skimage(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Inpaint the 8-bit `image` with scikit-image's biharmonic method, on the 0-255 scale."""
    return 255 * inpaint_biharmonic(image, mask)


def score(clean: list, inputs: list, method: Method) -> str:
    """Apply `method` to `inputs`, and return the mean PSNR against `clean` and the total time."""
    seconds, results = timed(lambda: [method(image) for image in inputs], repeats=1)
    pairs = zip(clean, results, strict=True)
    psnr = np.mean([svdimg.psnr(truth, result.clip(0, 255)) for truth, result in pairs])
    return f"{psnr:.2f} dB, {seconds:.1f} s"


def psnr_gain(truth: np.ndarray, before: np.ndarray, after: np.ndarray) -> float:
    """Return by how many dB `after` is nearer to `truth` than `before` is."""
    error_before = np.mean((before - truth.astype(float)) ** 2)
    error_after = np.mean((after - truth.astype(float)) ** 2)
    return 10 * np.log10(error_before / error_after)


def mean_gain(pairs: list, method: Method) -> float:
    """Return the mean gain in PSNR of `method`, over `pairs` of a clean and a noisy image."""
    return np.mean([psnr_gain(truth, noisy, method(noisy)) for truth, noisy in pairs])


def measure_white_noise(gray: list, colour: list) -> None:
    """Print the PSNR and the time of svdimg and of BM3D, on clean images plus white noise."""
    heading(f"Noise of {SIGMA}", "svdimg", "`--effort high`", "`bm3d`, given the level")
    methods = (denoise_svdimg, partial(denoise_svdimg, effort="high"), denoise_bm3d)
    for name, clean in (("Set12", gray), ("Kodak crops", colour)):
        inputs = [with_noise(image, seed) for seed, image in enumerate(clean)]
        row(name, *(score(clean, inputs, method) for method in methods))


def measure_camera_noise(polyu: Path, kodak: list) -> None:
    """Print the gain in PSNR on the real noise of the folder `polyu`, and on simulated cameras."""
    real = []
    for noisy_path in sorted(polyu.glob("*real*")):
        clean_path = noisy_path.with_name(noisy_path.name.replace("real", "mean"))
        real.append((svdimg.read_image(clean_path), svdimg.read_image(noisy_path)))
    held_out = [pair for index, pair in enumerate(real) if index % 3]
    scenes = zip(CAMERAS, kodak[1::4], strict=True)
    simulated = [camera.photograph(scene) for camera, scene in scenes]
    heading("Gain in PSNR", "svdimg", "`bm3d` at its best single level")
    for name, pairs in (
        ("PolyU", real),
        ("PolyU, less the third that was in view", held_out),
        ("Made-up cameras", simulated),
    ):
        row(name, f"{mean_gain(pairs, denoise_svdimg):.2f} dB", "")
    crops = [(clean[CROP], noisy[CROP]) for clean, noisy in real[1::4]]
    ours = mean_gain(crops, denoise_svdimg)
    theirs = max(mean_gain(crops, partial(denoise_bm3d, sigma=sigma)) for sigma in BM3D_SIGMAS)
    row("PolyU, every fourth one's middle", f"{ours:.2f} dB", f"{theirs:.2f} dB")
    lowest = min(svdimg.psnr(photo, denoise_svdimg(photo)) for photo in kodak)
    print(f"\nClean Kodak photos against their results: at least {lowest:.1f} dB")


def measure_photon_noise(scene: np.ndarray) -> None:
    """Print the gain in PSNR on photon counts of the gray `scene`, and of sparse spots."""
    rng = np.random.default_rng(0)
    y, x = np.indices((256, 256))
    centres = rng.uniform(0, 256, (40, 2))
    spots = sum(np.exp(-((y - top) ** 2 + (x - left) ** 2) / 18) for top, left in centres)
    model = PoissonGaussianNoise(gain=1, dark=0)
    peak = 20  # above any stabilised count, since bm3d expects values up to 1
    heading("Photons", "svdimg", "Its mean", "Anscombe with `bm3d`")
    for name, rates in (
        ("0.2 to 10", 0.2 + 10 * (scene / 255) ** 2),
        ("Sparse spots", 0.05 + 12 * spots),
    ):
        counts = rng.poisson(rates).astype(np.uint16)
        ours = denoise_svdimg(counts)
        theirs = model.unbiased_inverse(peak * bm3d.bm3d(model.stabilise(counts) / peak, 1 / peak))
        row(
            name,
            f"{psnr_gain(rates, counts, ours):.1f} dB",
            f"{ours.mean() / rates.mean():.1%}",
            f"{psnr_gain(rates, counts, theirs):.1f} dB",
        )


def measure_robust(scene: np.ndarray) -> None:
    """Print how well robust PCA finds `scene` under changing light, behind a block that pauses."""
    times = np.arange(300)[:, None, None]
    across = np.linspace(-1, 1, 320)
    light = 0.75 + 0.2 * np.sin(times / 40) + 0.1 * np.cos(times / 23) * across
    clean = scene[:240, :320] * light
    frames = clean + np.random.default_rng(0).normal(0, 3, clean.shape)
    for time, frame in enumerate(frames):
        left = min(time, 100) + max(time - 190, 0)  # it stands still from frame 100 to 190
        frame[100:160, left : left + 40] = 230
    frames = to_uint8(frames)
    seconds, result = timed(lambda: svdimg.stack(frames, robust=True))
    matrix = frames.reshape(len(frames), -1)
    svd_seconds = timed(lambda: np.linalg.svd(matrix, full_matrices=False))[0]
    worst = min(map(svdimg.psnr, to_uint8(clean), result.frames))
    print(f"\nRobust: rank {result.rank}, worst frame {worst:.1f} dB, {seconds:.1f} s")
    print(f"numpy's SVD: {svd_seconds:.1f} s")


def text_mask(shape: tuple) -> np.ndarray:
    """Return a boolean mask of this `shape` that is covered with lines of text."""
    mask = Image.new("L", shape[::-1])
    draw = ImageDraw.Draw(mask)
    font = ImageFont.load_default(16)
    for top in range(4, shape[0], 24):
        draw.text((3, top), "Singular values and their vectors " * 3, 255, font)
    return np.asarray(mask) > 40


def measure_inpainting(gray: list) -> None:
    """Print the PSNR and the time of inpainting those `gray` images that have the first's size."""
    clean = [image for image in gray if image.shape == gray[0].shape]
    uniform = np.random.default_rng(0).random(clean[0].shape)
    heading("Missing", "svdimg", "Biharmonic")
    masks = {"50%": uniform < 0.5, "80%": uniform < 0.8, "Text": text_mask(uniform.shape)}
    for name, mask in masks.items():
        inputs = [image * ~mask for image in clean]
        ours = score(clean, inputs, partial(svdimg.inpaint, mask=mask))
        theirs = score(clean, inputs, partial(inpaint_skimage, mask=mask))
        row(name, ours, theirs)


def rank_two_stack(background: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `count` clean frames and their noisy copies: `background` and two varying waves."""
    y, x = np.ogrid[: background.shape[0], : background.shape[1]]
    still = 70 + 0.45 * background
    first = 20 * np.sin(x / 9)
    second = 20 * np.sin((x + y) / 23)
    clean = np.array(
        [to_uint8(still + np.sin(t / 3) * first + np.cos(t / 7) * second) for t in range(count)]
    )
    noisy = np.array([to_uint8(with_noise(frame, seed)) for seed, frame in enumerate(clean)])
    return clean, noisy


def measure_stacks(gray: list, scratch: Path) -> None:
    """Print the gain in PSNR on a short noisy stack, and the cost of a long one beside numpy's."""
    clean, noisy = rank_two_stack(gray[0], 60)
    result = svdimg.stack(noisy)
    gain = psnr_gain(clean, noisy, result.frames)
    print(f"\n60 frames: keeps {result.rank} components, and gains {gain:.1f} dB")
    source = scratch / "stack.tif"
    output = scratch / "out.tif"
    tifffile.imwrite(source, rank_two_stack(gray[-1], 1000)[1])
    ours = [*SVDIMG, "stack", source, "-qfo", output]
    theirs = [*peer("stack"), source, output, 2]
    race_heading()
    race("1,000 frames of 512x512", ours, "`np.linalg.svd`", theirs, repeats=1)


def measure_sizes(photo: Path, scratch: Path) -> None:
    """Print the time and the memory of denoising `photo` at four sizes, from one line to all."""
    heading("Denoising", "Seconds", "Seconds a megapixel", "Peak MB")
    image = Image.open(photo)
    reduced = np.asarray(image.reduce(3))
    corner = reduced[-480:, :640]
    line = corner.reshape(1, -1, 3)[:, :50_000]
    for pixels in (line, corner, reduced, np.asarray(image)):
        height, width = pixels.shape[:2]
        Image.fromarray(to_uint8(with_noise(pixels))).save(scratch / "noisy.tif")
        cost = cost_of([*SVDIMG, "denoise", scratch / "noisy.tif", "-qf"])
        megapixels = height * width / 1e6
        row(
            f"{width}x{height}",
            f"{cost.seconds:.1f}",
            f"{cost.seconds / megapixels:.1f}",
            f"{cost.megabytes:,.0f}",
        )


def main(set12: Path, kodak: Path, photo: Path, polyu: Path, parts: list[str]) -> None:
    """Run the named `parts`, or all of them."""
    gray = [svdimg.read_image(path) for path in images_in(set12)]
    colour = [svdimg.read_image(path) for path in images_in(kodak)]
    with TemporaryDirectory() as scratch:
        steps = {
            "denoise": lambda: measure_white_noise(gray, [image[CROP] for image in colour[1::4]]),
            "cameras": lambda: measure_camera_noise(polyu, colour),
            "photons": lambda: measure_photon_noise(gray[7]),
            "robust": lambda: measure_robust(gray[9]),
            "inpaint": lambda: measure_inpainting(gray),
            "stack": lambda: measure_stacks(gray, Path(scratch)),
            "large": lambda: measure_sizes(photo, Path(scratch)),
        }
        for part in parts or steps:
            steps[part]()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:5]), sys.argv[5:])
