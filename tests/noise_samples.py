"""Inputs that the tests of estimating noise and of removing it share."""

import io

import numpy as np
from PIL import Image

from tests.helpers import load


def _spots():
    """Return the mean photon counts (128, 128) of ten faint spots on a nearly black background."""
    y, x = np.indices((128, 128))
    centres = np.random.default_rng(0).uniform(0, 128, (10, 2))
    return 0.05 + 12 * sum(np.exp(-((y - a) ** 2 + (x - b) ** 2) / 18) for a, b in centres)


SPOTS = _spots()


def as_jpeg(pixels, quality):
    """Return `pixels` after saving as JPEG, and the quantisation table of their luminance."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return load(buffer), Image.open(buffer).quantization[0]
