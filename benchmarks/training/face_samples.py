"""Makes the synthetic photos of faces on which the finder is fitted.

Lengths are in the normalised coordinates of a face's pose, unless they are said to be pixels.
"""

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

from svdimg.faces.detect.photo import Photo
from svdimg.faces.similarity import Similarity, pixel_grid

# Where the face's square lies, on average, in an aligned ORL image.
ORL_FACE_POSE = Similarity(scale=0.84, translation=0.1j)
# A synthetic photo is twice as wide as the face at its centre.
SAMPLE_SHAPE = (96, 96)
FACE_HALF_SIZE = 24  # in pixels
CENTRE = 47.5
TRUE_POSE = Similarity(scale=FACE_HALF_SIZE, translation=complex(CENTRE, CENTRE))
FACE_TO_HEAD = Similarity(scale=2)
SAMPLE_POINTS = 2 * pixel_grid(SAMPLE_SHAPE)
MIDDLE_OF_FACE = np.s_[30:66, 30:66]

# The share of the samples that get each change.
TIGHT_CROP_SHARE = 0.2
FRINGE_SHARE = 0.35
LONG_HAIR_SHARE = 0.3
BACKGROUND_SHARE = 0.6

rng = np.random.default_rng(0)


def random_background(scenes: list[Photo]) -> np.ndarray:
    """Return a patch of some scene, at a random place and scale, turned by some right angles."""
    half_size = rng.uniform(20, 200)
    rotation = rng.integers(4) * np.pi / 2
    pose = Similarity([half_size], rotation, complex(*rng.uniform(100, 400, 2)))
    return scenes[rng.integers(len(scenes))].patches(pose, SAMPLE_SHAPE)[0]


def smooth_noise(blur_y: float, blur_x: float) -> np.ndarray:
    """Return noise of unit variance for a sample, which is blurred by so many pixels."""
    noise = gaussian_filter(rng.normal(size=SAMPLE_SHAPE), (blur_y, blur_x))
    return noise / noise.std()


def relight(pixels: np.ndarray) -> np.ndarray:
    """Give a sample random side light, blotches, gamma, exposure, blur and noise, in 8 bits."""
    light_direction = np.exp(1j * rng.normal(0, 0.6))
    past_shadow_edge = (SAMPLE_POINTS * light_direction).real + rng.normal(0, 0.2)
    side_light = rng.normal(0, 0.45) * np.tanh(past_shadow_edge / rng.uniform(0.1, 1))
    blotches = smooth_noise(5, 5) * rng.uniform(0, 0.2)
    gamma = np.exp(rng.normal(0.2, 0.4))
    lit = (pixels / 255) ** gamma * np.exp(side_light + blotches)
    highlight = np.exp(rng.uniform(np.log(40), np.log(260)))
    lit *= highlight / np.quantile(lit[MIDDLE_OF_FACE], 0.9)
    soft = gaussian_filter(lit, max(rng.uniform(-0.8, 1.2), 0))
    noise = rng.normal(0, rng.uniform(0, 2), SAMPLE_SHAPE)
    return (soft + noise).clip(0, 255).astype(np.uint8)


def overlay(head: np.ndarray, signed_distance: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """Replace `head` by `cover` where `signed_distance` is positive, with an edge 0.1 wide."""
    opacity = (10 * signed_distance).clip(0, 1)
    return head + opacity * (cover - head)


def distort(head: np.ndarray) -> np.ndarray:
    """Give a head other proportions and sharpness, and at times the edges of a tight crop."""
    rows, columns = np.indices(SAMPLE_SHAPE) - CENTRE
    rows = rows + 0.6 * smooth_noise(9, 20)
    columns = columns * rng.normal(1, 0.05)
    if rng.random() < TIGHT_CROP_SHARE:
        half_height, half_width = FACE_HALF_SIZE * rng.uniform([0.7, 0.62], [1, 0.9])
        rows = rows.clip(-half_height, half_height)
        columns = columns.clip(-half_width, half_width)
    head = map_coordinates(head, [rows + CENTRE, columns + CENTRE], order=1, mode="nearest")
    head += rng.uniform(0, 1.5) * (head - gaussian_filter(head, 1.5))
    return head


def synthesise_head(face: Photo, pose: Similarity, scenes: list[Photo]) -> np.ndarray:
    """Return a random variation of the face at `pose`, in which it lies at `TRUE_POSE`."""
    [head] = face.patches((pose @ FACE_TO_HEAD)[np.newaxis], SAMPLE_SHAPE)
    mirroring = rng.choice([1, -1])
    head = distort(head[:, ::mirroring])

    x = SAMPLE_POINTS.real
    y = SAMPLE_POINTS.imag
    strands = smooth_noise(5, 0.7)
    hair = rng.uniform(20, 150) * (1 + rng.uniform(0.1, 0.4) * strands)
    if rng.random() < FRINGE_SHARE:
        head = overlay(head, -y - rng.uniform(0.3, 0.7) + 0.12 * strands, hair)
    if rng.random() < LONG_HAIR_SHARE:
        head = overlay(head, abs(x) - rng.uniform(0.55, 0.8) + 0.05 * strands, hair)
    if rng.random() < BACKGROUND_SHARE:
        radius_in_oval = np.hypot(x / rng.uniform(0.65, 1), y / rng.uniform(0.9, 1.3))
        head = overlay(head, radius_in_oval - 1, random_background(scenes))
    return head.clip(0, 255)
