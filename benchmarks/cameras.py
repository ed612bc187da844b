"""Simulates a camera: photon noise, a Bayer filter, demosaicing, a tone curve and JPEG."""

import io
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.ndimage import convolve, gaussian_filter

RED, GREEN, BLUE = range(3)
WHITE_BALANCE = np.array([2.0, 1, 1.6])
SENSOR_TO_RGB = np.array([[1.6, -0.45, -0.15], [-0.2, 1.45, -0.25], [0, -0.5, 1.5]])
LUMA_WEIGHTS = np.array([[0.3], [0.59], [0.11]])
GAMMA = 2.2
READ_NOISE = 1.5  # in photons
# Bilinear interpolation from every second pixel, and from every fourth.
GREEN_KERNEL = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4
RED_BLUE_KERNEL = np.outer([0.5, 1, 0.5], [0.5, 1, 0.5])


@dataclass(frozen=True)
class Camera:
    """The settings that decide a camera's noise."""

    full_well: float  # the photons that make white
    jpeg_quality: int
    chroma_blur: float  # the standard deviation of the Gaussian that smooths colour, in pixels

    def photograph(self, scene: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return two 8-bit photos of the RGB `scene`: without noise or JPEG, and with both."""
        bayer = (np.indices(scene.shape[:2]) % 2).sum(axis=0)  # the channel that each pixel sees
        light = (scene / 255) ** GAMMA @ np.linalg.inv(SENSOR_TO_RGB).T / WHITE_BALANCE
        mosaic = np.take_along_axis(light, bayer[..., None], 2)[..., 0].clip(0)
        rng = np.random.default_rng(0)
        photons = rng.poisson(mosaic * self.full_well) + rng.normal(0, READ_NOISE, mosaic.shape)
        noisy = self._develop(photons / self.full_well, bayer)
        jpeg = io.BytesIO()
        Image.fromarray(noisy).save(jpeg, "JPEG", quality=self.jpeg_quality)
        return self._develop(mosaic, bayer), np.asarray(Image.open(jpeg))

    def _develop(self, mosaic: np.ndarray, bayer: np.ndarray) -> np.ndarray:
        """Convert a raw `mosaic` (H, W), whose pixels see the channels `bayer`, to 8-bit sRGB."""
        colours = _demosaic(mosaic * WHITE_BALANCE[bayer], bayer) @ SENSOR_TO_RGB.T
        luma = colours @ LUMA_WEIGHTS
        colours = luma + gaussian_filter(colours - luma, (self.chroma_blur, self.chroma_blur, 0))
        return np.rint(255 * _srgb_curve(colours)).clip(0, 255).astype(np.uint8)


def _demosaic(mosaic: np.ndarray, bayer: np.ndarray) -> np.ndarray:
    """Interpolate green from its neighbours, and red and blue from their differences to green."""
    green = convolve(mosaic * (bayer == GREEN), GREEN_KERNEL, mode="mirror")
    red = green + convolve((mosaic - green) * (bayer == RED), RED_BLUE_KERNEL, mode="mirror")
    blue = green + convolve((mosaic - green) * (bayer == BLUE), RED_BLUE_KERNEL, mode="mirror")
    return np.dstack([red, green, blue])


def _srgb_curve(linear: np.ndarray) -> np.ndarray:
    """Apply sRGB's transfer function, which is a power law with a straight toe."""
    return np.minimum(12.92 * linear, 1.055 * np.maximum(linear, 0.0031) ** (1 / 2.4) - 0.055)
