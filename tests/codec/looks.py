"""Pictures in deep colour, and how a screen shows them, written without svdimg's code."""

import io
from functools import cache

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_image
from ssimulacra2.ssimulacra2 import compute_ssimulacra2

WINDOW = np.s_[8:32, 24:48]  # where `hdr_light` is bright
# From linear sRGB to BT.2020, as ITU-R BT.2087 prints it.
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])


@cache
def temple():
    """Return a small 8-bit photo that none of the tables was fitted on.

    SSIMULACRA2 needs 256 pixels a side, for all its scales.
    """
    return np.asarray(Image.fromarray(load_sample_image("china.jpg")[:, :427]).resize((256, 256)))


def encoded():
    """Return that photo in sRGB from 0 to 1, with values between the 8-bit levels."""
    dither = np.random.default_rng(0).uniform(-0.5, 0.5, temple().shape)
    return ((temple() + dither) / 255).clip(0, 1)


def linear(values):
    """Return the light of sRGB `values` from 0 to 1."""
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def hdr_light():
    """Return the photo's light, with a window that is up to 75 times as bright as white."""
    light = linear(encoded())
    light[WINDOW] = 50 * (0.5 + light[WINDOW])
    return light


def shown(light):
    """Return `light` as the 8-bit sRGB of a screen whose white is 1."""
    light = np.clip(light, 0, 1)
    values = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * values).astype(np.uint8)


def to_pq(light):
    """Return linear sRGB `light` as BT.2100's PQ, with white at 203 cd/m2."""
    power = (light @ TO_BT2020.T * 0.0203).clip(0, 1) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def from_pq(values):
    """Undo `to_pq`."""
    root = values ** (1 / 78.84375)
    light = ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return light / 0.0203 @ np.linalg.inv(TO_BT2020).T


def in_16_bits(values):
    """Return `values` from 0 to 1 as uint16."""
    return np.rint(values * 65535).astype(np.uint16)


def score(original, decoded):
    """Return the SSIMULACRA2 of two 8-bit pictures."""
    files = [io.BytesIO(), io.BytesIO()]
    for pixels, file in zip((original, decoded), files, strict=True):
        Image.fromarray(pixels).save(file, "BMP")
    return compute_ssimulacra2(*files)
