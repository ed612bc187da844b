"""Features of a face that change little with the lighting.

Faces are stacks (N, H, W) with values from 0 to 255. They are first shrunk to the working size, and
are then called thumbnails. Every length here is in a thumbnail's pixels, and every blur is the
standard deviation of a Gaussian.

Saved aligners and galleries, and the face finder's weights, were fitted on these features, so a
change to any number here is a change to their formats.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.threads import map_blocks
from svdimg.faces.scale import IntensityScale
from svdimg.image.filters import blurred, blurred_down, resized

# Identity needs no more detail than this.
WORKING_PIXELS = 2600
_MAX_ASPECT_RATIO = 8
_GAMMA = 0.3
# Below this range of values an image is flat, so that rounding does not look like structure.
_MIN_RANGE = 0.01
_ORIENTATIONS = 8
_POOL_BLUR = 3
_POOL_STRIDE = 4
# The share of an image's mean contrast that is added to the local one, so flat areas stay quiet.
_CONTRAST_FLOOR = 0.2
_EDGE_WEIGHT = 1.3  # against darkness, in the alignment features
_EPSILON = 1e-6
# However unlike each other a set's faces are, their template is magnified by at most 1 / this.
_MIN_TYPICAL_CORRELATION = 0.05
_BLOCK_PIXELS = 2**20


def working_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return the height and width of the thumbnail of a face of `shape`.

    It has about `WORKING_PIXELS` pixels, and the proportions of `shape` (H, W) unless those are
    extreme.
    """
    aspect_ratio = min(max(shape[0] / shape[1], 1 / _MAX_ASPECT_RATIO), _MAX_ASPECT_RATIO)
    height = math.sqrt(WORKING_PIXELS * aspect_ratio)
    return round(height), round(height / aspect_ratio)


def to_working_size(faces: Array) -> Array:
    """Resize faces (N, H, W) to about `WORKING_PIXELS` each, keeping their proportions."""
    return resized(faces, working_shape(faces.shape[1:]))


def make_thumbnails(faces: Rows, scale: IntensityScale) -> Array:
    """Return faces of any type at the working size, with `scale` mapped onto 0 to 255."""

    def shrink(block: Array) -> Array:
        """Return the thumbnails of one block of faces."""
        return to_working_size(scale.to_brightness(scale.convert(block)))

    return map_blocks(shrink, faces, _BLOCK_PIXELS, "shrinking")


def gamma_correct(thumbnails: Array) -> Array:
    """Raise values to a low power, which brightens shadows; flat images become zero.

    `thumbnails` are (N, h, w), with values from 0 to 255.
    """
    has_structure = np.ptp(thumbnails, axis=(1, 2), keepdims=True) > _MIN_RANGE
    corrected = np.maximum(thumbnails, 0) ** np.float32(_GAMMA)
    return np.where(has_structure, corrected, 0)


def _divide_by_contrast(values: Array, local_contrast: Array) -> Array:
    """Divide `values` by the local contrast, plus a floor that follows each image's mean one.

    Both are (N, h, w). The floor keeps the noise of flat areas from being magnified.
    """
    floor = _CONTRAST_FLOOR * local_contrast.mean(axis=(1, 2), keepdims=True) + _EPSILON
    return np.asarray(values / (local_contrast + floor))


def _normalise_contrast(detail: Array, blur: float) -> Array:
    """Divide high-pass `detail` (N, h, w) by its root mean square in a Gaussian of `blur`."""
    return _divide_by_contrast(detail, np.sqrt(blurred(detail * detail, blur)))


def _gradients(faces: Array, blur: float) -> tuple[Array, Array, Array]:
    """Return the gradient in y and in x, and its magnitude relative to the local mean magnitude.

    All three are (N, h, w), like `faces`. The local mean is over a Gaussian of `blur` pixels.
    """
    gradient_y, gradient_x = np.gradient(faces, axis=(1, 2))
    magnitude = np.sqrt(gradient_y * gradient_y + gradient_x * gradient_x)
    return gradient_y, gradient_x, _divide_by_contrast(magnitude, blurred(magnitude, blur))


def to_unit_rows(values: Array) -> Array:
    """Flatten each item, centre it, and scale it to length 1."""
    rows = values.reshape(len(values), -1)
    rows = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + _EPSILON))


def alignment_features(faces: Array) -> Array:
    """Return maps (N, H, W) that are high on the brows, eyes and mouth of gamma-corrected faces.

    Those are darker than what is above and below them, and rich in edges. Light from the side
    changes neither much, whereas it moves any plain contrast sideways.
    """
    _, _, edges = _gradients(faces, blur=4)
    edge_density = edges - blurred(edges, 8)
    lightness = _normalise_contrast(faces - blurred_down(faces, 4), blur=4)
    return np.asarray(_EDGE_WEIGHT * edge_density - lightness)


def orientation_histograms(faces: Array) -> Array:
    """Return histograms of oriented gradients of gamma-corrected faces, as a unit row for each.

    A row says how much edge there is in each of eight directions, on a coarse grid. `faces` are (N,
    h, w).
    """
    gradient_y, gradient_x, magnitude = _gradients(faces, blur=3)
    angle_in_bins = np.arctan2(gradient_y, gradient_x) * np.float32(_ORIENTATIONS / (2 * np.pi))
    maps = []
    for direction in range(-_ORIENTATIONS // 2, _ORIENTATIONS // 2):
        # A gradient is shared between the two nearest bins, round the circle.
        distance = np.abs(angle_in_bins - direction)
        weight = np.maximum(1 - np.minimum(distance, _ORIENTATIONS - distance), 0)
        maps.append(blurred(magnitude * weight, _POOL_BLUR, _POOL_STRIDE))
    return to_unit_rows(np.sqrt(np.stack(maps, axis=1)))


def histogram_coverage(masks: Array) -> Array:
    """Return the mean of `masks` (N, h, w) under each entry of `orientation_histograms`."""
    return np.tile(blurred(masks, _POOL_BLUR, _POOL_STRIDE).reshape(len(masks), -1), _ORIENTATIONS)


def local_contrast(faces: Array) -> Array:
    """Return the contrast-normalised detail of gamma-corrected faces, as a unit row for each."""
    return to_unit_rows(_normalise_contrast(faces - blurred(faces, 1.5), blur=3))


def edge_features(thumbnails: Array) -> Array:
    """Return the orientation histograms of thumbnails that are not yet gamma-corrected."""
    return orientation_histograms(gamma_correct(thumbnails))


def face_template(mean_edges: Array, typical_correlation: float) -> Array:
    """Scale a set's mean edge features so that their product with a typical face's is 1.

    That product is called a picture's likeness, and tells a face from other things.
    `typical_correlation` is the median product of the set's faces with `mean_edges`.
    """
    return np.asarray(mean_edges / max(typical_correlation, _MIN_TYPICAL_CORRELATION))


def fit_template(edges: Array) -> Array:
    """Return the `face_template` of faces with these edge features (N, length)."""
    # Each face is compared with the others only; with itself it would flatter a small set.
    products_with_others = edges @ edges.sum(axis=0) - np.sum(edges**2, axis=1)
    typical_correlation = np.median(products_with_others) / max(len(edges) - 1, 1)
    return face_template(edges.mean(axis=0), typical_correlation)
