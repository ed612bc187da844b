"""The pictures that the patch layout's constants are fitted on.

They are every other image of the folders given (the 1st, 3rd, ...), public-domain photos from
scikit-image, and drawn text and shapes; each also scaled, and saved as a camera's JPEG.
"""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from svdimg.codec.header import Header
from svdimg.codec.patch.analysis import Analysis, analyse
from svdimg.codec.patch.style import Style

PHOTOS = ("astronaut", "chelsea", "coffee", "rocket", "immunohistochemistry", "hubble_deep_field")
GRAY_PHOTOS = ("camera", "brick", "grass", "text")
LONGEST = 768


def _drawing(rng: np.random.Generator) -> Image.Image:
    def colour() -> tuple[int, ...]:
        return tuple(rng.integers(0, 256, 3).tolist())

    scale = int(rng.integers(1, 3))
    image = Image.new("RGB", (512 * scale,) * 2, "white" if rng.random() < 0.6 else colour())
    draw = ImageDraw.Draw(image)
    for _ in range(24):
        corners = np.sort(rng.integers(0, image.width, (2, 2)), axis=0).ravel().tolist()
        shape = (draw.ellipse, draw.rectangle, draw.line)[rng.integers(3)]
        shape(corners, fill=colour(), width=int(rng.integers(1, 4)) * scale)
    for _ in range(30):
        words = "".join(map(chr, rng.choice([32] * 12 + [*range(48, 123)], 30)))
        font = ImageFont.load_default(int(rng.integers(10, 36)) * scale)
        ink = "black" if rng.random() < 0.6 else colour()
        draw.text(rng.integers(-50, image.width, 2).tolist(), words, ink, font)
    return image.reduce(scale)


def _varied(image: Image.Image, rng: np.random.Generator) -> np.ndarray:
    scale = rng.choice([1, 1, 1, 1, 1, 0.6, 0.8, 1.5, 2.5])
    if scale != 1:
        size = (int(image.width * scale), int(image.height * scale))
        image = image.resize(size, Image.Resampling.LANCZOS)
    left, top = (int(rng.integers(max(side - LONGEST, 8))) for side in image.size)
    image = image.crop(
        (left, top, min(left + LONGEST, image.width), min(top + LONGEST, image.height))
    )
    if (turn := rng.integers(8)) < 7:
        image = image.transpose(Image.Transpose(turn))
    if rng.random() < 0.2:
        buffer = io.BytesIO()
        image.save(buffer, "JPEG", quality=int(rng.integers(85, 97)))
        image = Image.open(buffer)
    return np.atleast_3d(np.asarray(image.convert("L") if rng.random() < 0.08 else image))


def photos(folders: list[Path]) -> list[Image.Image]:
    paths = [path for folder in folders for path in sorted(folder.iterdir())[::2]]
    return [Image.open(path).convert("RGB") for path in paths]


def samples(
    folders: list[Path], count: int, style: Style
) -> Iterator[tuple[np.ndarray, Analysis, float]]:
    """`count` pictures (H, W, 1 or 3) of whole patches, each with its analysis and a step."""
    rng, images = np.random.default_rng(0), photos(folders) * 2
    images += [Image.fromarray(getattr(data, name)()) for name in PHOTOS + GRAY_PHOTOS]
    for index in range(count):
        pixels = _varied(images[index % len(images)] if index % 25 else _drawing(rng), rng)
        pixels = pixels[: len(pixels) // 8 * 8, : pixels.shape[1] // 8 * 8]
        height, width, planes = pixels.shape
        header = Header("patch", width, height, planes, planes, pixels.dtype, 0, 255)
        log_step = rng.triangular(1.3, 2.7, 4.4) if style.is_for_eye else rng.uniform(1.5, 4.5)
        yield pixels, analyse(pixels, header, style), float(np.exp(log_step))
