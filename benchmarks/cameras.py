"""Made-up camera noise: photons through a Bayer filter, demosaicing, a tone curve and JPEG."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import convolve, gaussian_filter

BALANCE = np.array([2.0, 1, 1.6])
MIXING = np.array([[1.6, -0.45, -0.15], [-0.2, 1.45, -0.25], [0, -0.5, 1.5]])
GAMMA = 2.2


def _demosaiced(mosaic: np.ndarray, channels: np.ndarray) -> np.ndarray:
    """Green from its neighbours, and red and blue from their differences to green."""
    cross, square = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4, np.outer(*[[0.5, 1, 0.5]] * 2)
    green = convolve(mosaic * (channels == 1), cross, mode="mirror")
    red, blue = (
        green + convolve((mosaic - green) * (channels == c), square, mode="mirror") for c in (0, 2)
    )
    return np.dstack([red, green, blue])


def shot(
    scene: np.ndarray, full_well: float | None, quality: int, smoothing: float, seed: int = 0
) -> np.ndarray:
    """`full_well` is the photons of white, or None for no noise. `smoothing` is of the colour."""
    rng, channels = np.random.default_rng(seed), (np.indices(scene.shape[:2]) % 2).sum(axis=0)
    light = (scene / 255) ** GAMMA @ np.linalg.inv(MIXING).T / BALANCE
    mosaic = np.take_along_axis(light, channels[..., None], 2)[..., 0].clip(0)
    if full_well:
        mosaic = (rng.poisson(mosaic * full_well) + rng.normal(0, 1.5, mosaic.shape)) / full_well
    colours = _demosaiced(mosaic * BALANCE[channels], channels) @ MIXING.T
    gray = colours @ np.array([[0.3], [0.59], [0.11]])
    colours = gray + gaussian_filter(colours - gray, (smoothing, smoothing, 0))
    # A straight toe, as sRGB has.
    toned = np.minimum(12.92 * colours, 1.055 * np.maximum(colours, 0.0031) ** (1 / 2.4) - 0.055)
    pixels = np.rint(255 * toned).clip(0, 255).astype(np.uint8)
    if not full_well:
        return pixels
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(buffer))
