"""The pictures that the patch layout's constants are fitted on.

They are every other image of the folders given (the 1st, 3rd, ...), public-domain photos from
scikit-image, and drawn text and shapes. Each is augmented at random: scaled, cropped, turned, saved
as a camera's JPEG, or made gray.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis, analyse
from svdimg.codec.patch.style import FLAT, PERCEPTUAL, Style
from svdimg.codec.patch.transform import PATCH_SIDE

STYLES = {"flat": FLAT, "perceptual": PERCEPTUAL}  # by their names on the command line

PHOTOS = ("astronaut", "chelsea", "coffee", "rocket", "immunohistochemistry", "hubble_deep_field")
GRAY_PHOTOS = ("camera", "brick", "grass", "text")

DRAWING_INTERVAL = 25  # one sample in this many is a drawing
DRAWING_SIDE = 512
SHAPES_PER_DRAWING = 24
LINES_PER_DRAWING = 30
LINE_LENGTH = 30
CHARACTER_CODES = [ord(" ")] * 12 + list(range(ord("0"), ord("z") + 1))
PLAIN_COLOUR_SHARE = 0.6  # of backgrounds that are white, and of lines of text that are black

SCALES = (1, 1, 1, 1, 1, 0.6, 0.8, 1.5, 2.5)
MAX_SIDE = 768
JPEG_SHARE = 0.2
JPEG_QUALITIES = (85, 97)
GRAY_SHARE = 0.08

# The log of the quantisation step is uniform in the flat style, and triangular in the perceptual.
FLAT_LOG_STEPS = (1.5, 4.5)
PERCEPTUAL_LOG_STEPS = (1.3, 2.7, 4.4)


@dataclass(frozen=True, eq=False)
class Sample:
    """One training picture, its coefficients, and a random quantisation step for it."""

    pixels: np.ndarray  # uint8 (H, W, 1 or 3), of whole patches
    header: Header
    analysis: Analysis
    step: float


def _random_colour(rng: np.random.Generator) -> tuple[int, ...]:
    """Return a random 8-bit RGB colour."""
    return tuple(rng.integers(0, 256, 3).tolist())


def _random_drawing(rng: np.random.Generator) -> Image.Image:
    """Return a picture of random shapes and text. Half of them are anti-aliased."""
    supersampling = int(rng.integers(1, 3))
    side = DRAWING_SIDE * supersampling
    background = "white" if rng.random() < PLAIN_COLOUR_SHARE else _random_colour(rng)
    image = Image.new("RGB", (side, side), background)
    draw = ImageDraw.Draw(image)
    shapes = (draw.ellipse, draw.rectangle, draw.line)
    for _ in range(SHAPES_PER_DRAWING):
        corners = np.sort(rng.integers(0, side, (2, 2)), axis=0).ravel().tolist()
        draw_shape = shapes[rng.integers(len(shapes))]
        draw_shape(corners, fill=_random_colour(rng), width=int(rng.integers(1, 4)) * supersampling)
    for _ in range(LINES_PER_DRAWING):
        text = "".join(map(chr, rng.choice(CHARACTER_CODES, LINE_LENGTH)))
        font = ImageFont.load_default(size=int(rng.integers(10, 36)) * supersampling)
        ink = "black" if rng.random() < PLAIN_COLOUR_SHARE else _random_colour(rng)
        position = rng.integers(-50, side, 2).tolist()
        draw.text(position, text, ink, font)
    return image.reduce(supersampling)


def _augment(image: Image.Image, rng: np.random.Generator) -> np.ndarray:
    """Return the pixels (H, W, 1 or 3) of a random variant of `image`."""
    scale = rng.choice(SCALES)
    if scale != 1:
        size = (int(image.width * scale), int(image.height * scale))
        image = image.resize(size, Image.Resampling.LANCZOS)
    # Even a small image is shifted, so that its pixels fall anywhere in a patch.
    left = int(rng.integers(max(image.width - MAX_SIDE, PATCH_SIDE)))
    top = int(rng.integers(max(image.height - MAX_SIDE, PATCH_SIDE)))
    right = min(left + MAX_SIDE, image.width)
    bottom = min(top + MAX_SIDE, image.height)
    image = image.crop((left, top, right, bottom))
    # Pillow numbers seven of the eight orientations. The last is the image as it is.
    orientation = rng.integers(len(Image.Transpose) + 1)
    if orientation < len(Image.Transpose):
        image = image.transpose(Image.Transpose(orientation))
    if rng.random() < JPEG_SHARE:
        buffer = io.BytesIO()
        image.save(buffer, "JPEG", quality=int(rng.integers(*JPEG_QUALITIES)))
        image = Image.open(buffer)
    if rng.random() < GRAY_SHARE:
        image = image.convert("L")
    return np.atleast_3d(np.asarray(image))


def photos(folders: list[Path]) -> list[Image.Image]:
    """Return every other image in each of `folders`, from the first, as RGB."""
    paths = [path for folder in folders for path in sorted(folder.iterdir())[::2]]
    return [Image.open(path).convert("RGB") for path in paths]


def samples(folders: list[Path], count: int, style: Style) -> Iterator[Sample]:
    """Yield `count` training pictures, transformed in `style`. They are the same on every run."""
    rng = np.random.default_rng(0)
    images = photos(folders) * 2  # so they come up twice as often as scikit-image's
    images += [Image.fromarray(getattr(data, name)()) for name in PHOTOS + GRAY_PHOTOS]
    for index in range(count):
        is_drawing = index % DRAWING_INTERVAL == 0
        image = _random_drawing(rng) if is_drawing else images[index % len(images)]
        pixels = _augment(image, rng)
        height, width, plane_count = pixels.shape
        height -= height % PATCH_SIDE
        width -= width % PATCH_SIDE
        pixels = pixels[:height, :width]
        header = Header(
            layout="patch",
            width=width,
            height=height,
            channels=plane_count,
            planes=plane_count,
            dtype=pixels.dtype,
            black=0,
            white=255,
        )
        if style.is_perceptual:
            log_step = rng.triangular(*PERCEPTUAL_LOG_STEPS)
        else:
            log_step = rng.uniform(*FLAT_LOG_STEPS)
        yield Sample(pixels, header, analyse(pixels, header, style), float(np.exp(log_step)))
