"""Independent answers, written without svdimg's code."""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms
from scipy.ndimage import map_coordinates

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "sample_images"
COMMAND = [sys.executable, "-m", "svdimg"]
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
# The same profile with its red and blue primaries exchanged, so that ignoring it shows.
SWAPPED = SRGB.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
# Users' ratings of films, from Leskovec, Rajaraman and Ullman's lectures on the SVD.
RATINGS = [
    [1, 1, 1, 0, 0],
    [2, 2, 2, 0, 0],
    [1, 1, 1, 0, 0],
    [5, 5, 5, 0, 0],
    [1, 1, 0, 2, 2],
    [0, 0, 0, 3, 3],
    [0, 0, 0, 1, 1],
]
RATINGS_VALUES = [9.721400075, 5.293979115, 0.684226362, 0, 0]


def load(path, mode=None):
    with Image.open(path) as image:
        return np.array(image.convert(mode) if mode else image)


def save(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)


def plain_psnr(first, second, peak=255):
    error = np.mean((np.asarray(first, float) - np.asarray(second, float)) ** 2)
    return 10 * np.log10(peak**2 / error) if error else np.inf


def seen_values(image):
    """A mask of the colour values that are neither missing nor fully transparent."""
    values = np.atleast_3d(np.asarray(image))
    has_alpha = values.shape[2] in (2, 4)
    seen = np.isfinite(values) & ~np.atleast_3d(np.ma.getmaskarray(image))
    if has_alpha:
        seen &= values[..., -1:] != 0
        seen[..., -1] = False
    return seen.reshape(np.shape(image))


def peak_of(image):
    if image.dtype == np.uint8:
        return 255
    values = np.sort(np.asarray(image)[seen_values(image)]).tolist() or [0]
    outermost = round(0.001 * (len(values) - 1))
    flat = abs(values[0]) if image.dtype.kind == "f" else 1
    return values[-1 - outermost] - values[outermost] or values[-1] - values[0] or flat or 1


def true_psnr(original, other, like=None):
    """As the manual defines it, with the peak and the seen values of `like`."""
    like = original if like is None else like
    if not (seen := seen_values(like)).any():
        return np.inf
    return plain_psnr(np.asarray(original)[seen], np.asarray(other)[seen], float(peak_of(like)))


def plain_matrix(image):
    upright = image if image.shape[0] <= image.shape[1] else image.swapaxes(0, 1)
    return np.hstack(np.moveaxis(np.atleast_3d(upright), 2, 0)).astype(float)


def lapack_psnr(image, rank):
    matrix = plain_matrix(image)
    u, s, vt = np.linalg.svd(matrix, full_matrices=False)
    return plain_psnr(matrix, np.rint(u[:, :rank] * s[:rank] @ vt[:rank]).clip(0, 255))


def noisy(image, sigma, seed=0):
    noise = np.random.default_rng(seed).normal(0, sigma, image.shape)
    return np.rint(image + noise).clip(0, np.iinfo(image.dtype).max).astype(image.dtype)


def random_image(rng, longest=70):
    """Any size, channels and depth, from flat to pure noise."""
    height, width = rng.integers(1, longest, 2)
    channels = rng.integers(1, 5)
    deep = channels == 1 and rng.random() < 0.5
    top = 65535 if deep else 255
    walk = rng.normal(size=(height, width, channels)).cumsum(0).cumsum(1) * rng.choice([0, 1, 9])
    values = rng.uniform(0, top) + walk * (top / 255 if rng.random() < 0.5 else 1)
    values = values + rng.normal(0, rng.choice([0, 2, top / 2]), values.shape)
    image = values.clip(0, top).astype(np.uint16 if deep else np.uint8)
    return image[..., 0] if channels == 1 else image


TYPES = ("u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8")


def typed_image(rng, dtype, channels, longest=50):
    """On any scale and offset that the type allows, at times with outliers and missing values."""
    dtype, shape = np.dtype(dtype), (*rng.integers(2, longest, 2), channels)
    walk = rng.normal(size=shape).cumsum(0).cumsum(1) + rng.normal(0, rng.choice([0.1, 5]), shape)
    unit = (walk - walk.min()) / np.ptp(walk)
    if dtype.kind == "f":
        decades = {2: 1, 4: 25, 8: 80}[dtype.itemsize]
        offset = rng.choice([0, -0.5, 10.0 ** (dtype.itemsize - 1)])
        values, opaque = (unit + offset) * 10 ** rng.uniform(-decades, decades), 1
    else:
        low, opaque = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
        low, high = max(low, -(2**40)), min(opaque, 2**40)
        span = rng.choice([100, high - low])
        values = unit * span + low + rng.integers(high - low - span + 1)
    image = values.astype(dtype)
    if dtype.kind == "f" and rng.random() < 0.5:
        image[rng.random(shape) < 0.03] = rng.choice([np.nan, np.inf])
    if channels in (2, 4):
        image[..., -1] = rng.choice(np.array([0, opaque / 2, opaque // 1], object), shape[:2])
    return image[..., 0] if channels == 1 else image


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


def png_bytes(width, height, depth, colour_type, rows, extra=None):
    """A PNG made by hand, for the kinds that Pillow cannot write."""
    chunks = {b"IHDR": struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)}
    data = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(body).to_bytes(4) + name + body + zlib.crc32(name + body).to_bytes(4)
        for name, body in (chunks | (extra or {}) | {b"IDAT": data, b"IEND": b""}).items()
    )


def jittered(faces, seed=0):
    """Shifted up to 6 px, turned up to 10 degrees and scaled up to 5%; and those moves."""
    rng, (count, height, width) = np.random.default_rng(seed), faces.shape
    turns = rng.uniform(0.95, 1.05, count) * np.exp(1j * np.radians(rng.uniform(-10, 10, count)))
    shifts = rng.uniform(-6, 6, (count, 2)) @ [1, 1j]
    centre = (width - 1 + 1j * (height - 1)) / 2
    points = np.add.outer(1j * np.arange(height), np.arange(width)) - centre
    sources = turns[:, None, None] * points + shifts[:, None, None] + centre
    moved = [
        map_coordinates(face, [at.imag, at.real], order=1, mode="nearest")
        for face, at in zip(faces, sources, strict=True)
    ]
    return np.array(moved), turns, shifts
