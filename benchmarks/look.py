"""Measures the default quality on deep colour, on gray beside red, and on stars: look.py FOLDER.

Every picture is made from the 2nd, 4th, ... photo of the folder, on which nothing was fitted.
"""

import struct
import sys
from pathlib import Path

import numpy as np
from measure import heading, images_in, row
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter
from size import as_file, with_pillow
from skimage.color import rgb2lab
from ssimulacra2.ssimulacra2 import compute_ssimulacra2

import svdimg
from svdimg.image.colour import from_srgb, to_srgb
from svdimg.image.dtypes import stored_as
from svdimg.image.metadata import Metadata

SIZE = (512, 384)
EXPOSURES = (1 / 8, 1, 8)
LINEAR_GAMMA = Metadata(gamma=struct.pack(">I", 100_000))
WINDOW = np.s_[40:100, 380:440]  # of the HDR picture, from 25 to 75 times as bright as white
WINDOW_LIGHT = 50
RED = (1, 0.15, 0.1)

SKY_ROWS = 288
SKY_LEVEL = 20
SKY_NOISE = 1.5
GROUND_BRIGHTNESS = 0.4
STAR_HEIGHTS = np.linspace(8, 60, 300)
STAR_SIGMA = 0.7
STAR_SPACING = 8


def in_8_bits(values: np.ndarray) -> np.ndarray:
    """Return `values` from 0 to 255, rounded to uint8."""
    return stored_as(np.dtype(np.uint8), values.astype(float))


def score_on_screen(light: np.ndarray, decoded: np.ndarray) -> float:
    """Return the SSIMULACRA2 of two pictures in linear light, on a screen whose white is 1."""
    files = [as_file(in_8_bits(255 * to_srgb(picture))) for picture in (light, decoded)]
    return compute_ssimulacra2(*files)


def measure_forms(photo: np.ndarray, rng: np.random.Generator) -> dict[str, list[float]]:
    """Return for each form of `photo` its bytes, and its score at each of `EXPOSURES`."""
    encoded = ((photo + rng.uniform(-0.5, 0.5, photo.shape)) / 255).clip(0, 1)
    light = from_srgb(encoded)
    hdr = light.copy()
    hdr[WINDOW] = WINDOW_LIGHT * (0.5 + light[WINDOW])
    linear = svdimg.Picture(np.rint(65535 * light).astype(np.uint16), LINEAR_GAMMA)
    # Each form comes with the function that gives its light.
    forms = {
        "8 bits": (photo, lambda values: from_srgb(values / 255)),
        "sRGB in floats": (encoded, from_srgb),
        "Linear 16 bits, tagged": (linear, lambda values: values / 65535),
        "Linear floats": (light, np.asarray),
        "HDR floats": (hdr, np.asarray),
    }
    figures = {}
    for name, (image, light_of) in forms.items():
        result = svdimg.compress(image)
        original = light_of(np.asarray(image))
        decoded = light_of(result.pixels)
        scores = [score_on_screen(gain * original, gain * decoded) for gain in EXPOSURES]
        figures[name] = [len(result.data), *scores]
    return figures


def chroma_of_gray(photo: np.ndarray) -> float:
    """Return the mean Lab chroma that a gray half of `photo` gets beside a red copy of it."""
    gray = photo[:, : SIZE[0] // 2].mean(axis=2, keepdims=True)
    decoded = svdimg.compress(in_8_bits(np.hstack([gray.repeat(3, axis=2), gray * RED]))).pixels
    return float(np.linalg.norm(rgb2lab(decoded[:, : gray.shape[1]])[..., 1:], axis=2).mean())


def measure_stars(photo: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Put stars over `photo`; return those that lose half their height, and the bytes.

    The first two figures are svdimg's, and the other two those of JPEG at 85.
    """
    cells = np.mgrid[0:SKY_ROWS:STAR_SPACING, 0 : SIZE[0] : STAR_SPACING].reshape(2, -1).T
    corners = rng.permutation(cells)[: len(STAR_HEIGHTS)]
    places = tuple((corners + rng.integers(0, STAR_SPACING // 2, corners.shape)).T)
    points = np.zeros((SKY_ROWS, SIZE[0]))
    points[places] = STAR_HEIGHTS * 2 * np.pi * STAR_SIGMA**2
    scene = GROUND_BRIGHTNESS * photo
    scene[:SKY_ROWS] = SKY_LEVEL + gaussian_filter(points, STAR_SIGMA, mode="constant")[..., None]
    night = in_8_bits(scene + rng.normal(0, SKY_NOISE, scene.shape))

    result = svdimg.compress(night)
    round_trips = [(len(result.data), result.pixels), with_pillow(night, 85, "JPEG", optimize=True)]
    half_heights = (night[places].mean(axis=1) + SKY_LEVEL) / 2
    figures = []
    for byte_count, decoded in round_trips:
        figures += [int(np.sum(decoded[places].mean(axis=1) < half_heights)), byte_count]
    return figures


def main(folder: Path) -> None:
    """Print every figure, as a mean over the photos in `folder`."""
    rng = np.random.default_rng(0)
    images = [Image.open(path).convert("RGB") for path in images_in(folder)[1::2]]
    photos = [np.asarray(ImageOps.fit(image, SIZE, Image.Resampling.LANCZOS)) for image in images]

    by_photo = [measure_forms(photo, rng) for photo in photos]
    heading("Form", "kB", "3 stops darker", "As it is", "3 stops brighter")
    for name in by_photo[0]:
        byte_count, *scores = np.mean([forms[name] for forms in by_photo], axis=0)
        row(name, f"{byte_count / 1000:.1f}", *(f"{score:.0f}" for score in scores))

    chromas = [chroma_of_gray(photo) for photo in photos]
    print(f"\nGray beside red: a Lab chroma of {np.mean(chromas):.2f}, at most {max(chromas):.2f}")
    stars = np.mean([measure_stars(photo, rng) for photo in photos], axis=0)
    for name, (lost, byte_count) in zip(("svdimg", "JPEG"), stars.reshape(2, 2), strict=True):
        print(f"{name} dims {lost:.0f} of {len(STAR_HEIGHTS)} stars, in {byte_count / 1000:.1f} kB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
