"""Synthetic views of a face, which show what varies within a person who has few images."""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.similarity import half_size, pixel_grid, sample_from_centre

# Standard deviations, in normalised coordinates: of how far the nose moves sideways and up as the
# head turns, and of each parameter of a similarity transform of the whole face.
YAW = 0.2
PITCH = 0.06
JITTER = 0.05
# A point moves by its depth, which is modelled as a Gaussian bump that peaks at the nose.
_NOSE_Y = 0.1
_BUMP_WIDTH = 0.6
_BUMP_HEIGHT = 0.9


def turn_heads(faces: Array) -> Array:
    """Warp each of `faces` (N, H, W) as if its head had turned a little, at random but seeded."""
    shape = faces.shape[1:]
    points = pixel_grid(shape)
    bump_x = points.real / _BUMP_WIDTH
    bump_y = (points.imag - _NOSE_Y) / _BUMP_HEIGHT
    # The face is a bump that peaks at the nose, and a turn moves a point by its height on that.
    depth = np.exp(-(bump_x**2) - bump_y**2)

    # Each face gets three random complex numbers, shaped (N, 1, 1) to broadcast over the points.
    draws = np.random.default_rng(0).normal(size=(len(faces), 3, 2)).view(complex)
    linear_jitter, translation_jitter, head_turn = draws.swapaxes(0, 1)[..., np.newaxis]
    sources = points + JITTER * (linear_jitter * points + translation_jitter)
    sources += depth * (YAW * head_turn.real + 1j * PITCH * head_turn.imag)
    return sample_from_centre(faces, (sources * half_size(shape)).astype(np.complex64))
