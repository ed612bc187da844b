"""The pictures that the patch layout's constants are fitted on.

They are every other image of the folder given (the 1st, 3rd, ...), public-domain photos from
scikit-image, and drawn text and shapes; each also scaled, and saved as a camera's JPEG.
"""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from skimage import data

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


def samples(folder: Path, count: int) -> list[tuple[np.ndarray, float]]:
    """`count` pairs of planes (H, W, 1 or 3) and a quantiser step."""
    rng = np.random.default_rng(0)
    images = [Image.open(path).convert("RGB") for path in sorted(folder.iterdir())[::2]] * 2
    images += [Image.fromarray(getattr(data, name)()) for name in PHOTOS + GRAY_PHOTOS]
    chosen = [images[i % len(images)] if i % 25 else _drawing(rng) for i in range(count)]
    return [(_varied(image, rng), float(np.exp(rng.uniform(1.5, 4.5)))) for image in chosen]
