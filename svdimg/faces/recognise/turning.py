"""Made-up further views of a face, which show what varies within a person who has few images."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.align import grid, half_size
from svdimg.image.filters import sampled

# Standard deviations, in half-sizes: of the nose's move sideways and up, and of the whole face's.
YAW, PITCH, JITTER = 0.2, 0.06, 0.05


def turned_heads(faces: Array) -> Array:
    """Each of `faces` (N, H, W) as if its head had turned a little, at random."""
    shape, points = faces.shape[1:], grid(faces.shape[1:])
    nearness = np.exp(-((points.real / 0.6) ** 2) - ((points.imag - 0.1) / 0.9) ** 2)
    draws = np.random.default_rng(0).normal(size=(len(faces), 6)).view(complex)
    turn, shift, nod = draws.T[..., None, None]
    at = points + JITTER * (turn * points + shift)
    at += nearness * (YAW * nod.real + 1j * PITCH * nod.imag)
    at = (at * half_size(shape)).astype(np.complex64)
    return sampled(faces, at.imag + (shape[0] - 1) / 2, at.real + (shape[1] - 1) / 2)
