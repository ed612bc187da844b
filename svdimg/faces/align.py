"""Aligns faces to each other by similarity transforms, with no detector.

A face's warp takes a point of the aligned face to the point of the original that it shows, in the
normalised coordinates of `similarity`. Warps are found by inverse-compositional Gauss-Newton steps
towards the mean face, from coarse to fine (Baker and Matthews, 2004). Such a step is one matrix
product, and the matrix depends only on the mean face, so an `Aligner` is one matrix for each level.
"""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, Rows, sample_of, spans
from svdimg._shared.progress import tracked
from svdimg._shared.threads import map_blocks
from svdimg.faces.features import (
    alignment_features,
    gamma_correct,
    local_contrast,
    to_working_size,
    working_shape,
)
from svdimg.faces.scale import IntensityScale
from svdimg.faces.similarity import Similarity, pixel_grid, warp_images
from svdimg.image.dtypes import stored_as
from svdimg.image.filters import blurred

LEVEL_BLURS = (3.0, 1.8, 1.1)  # from coarse to fine, in a thumbnail's pixels
STEPS_PER_LEVEL = 5
SPACING = 2  # of the points that are compared
PARAMETERS = 4  # of a warp: the real and imaginary parts of its linear part and its translation
# The width of a Gaussian window on the comparison, so that the background counts little.
WINDOW_SIGMA = 0.65
# Each step shrinks a warp towards the identity by this share, to hold a face that matches nothing.
SHRINKAGE = 0.01
MAX_STEP = 0.15  # in any one parameter
MAX_DEVIATION = 0.4  # of a warp from the identity
MAX_FITTED_FACES = 400
# Aligning must cut the sum of the faces' singular values to this share, or it is not done.
MAX_NUCLEAR_NORM_RATIO = 0.97
_MAX_COMPARED_FACES = 200
_COMPARISON_BLUR = 0.7  # so that the blur of warping does not pass for a gain
_BLOCK_PIXELS = 2**16  # for one thread
_BATCH_PIXELS = 2**23  # in memory at once, of a set that may be on disk


def _update_matrix(warped: Array, points: Array) -> Array:
    """Return the matrix (points, 4) that maps a face's features to the error of its warp.

    It is the weighted pseudo-inverse of the Jacobian of the mean of `warped` (N, h, w), which holds
    the faces' features at `points` (h, w), a regular grid of complex x + iy. The four errors are in
    scale, rotation, x and y.
    """
    mean = warped.mean(axis=0)
    # A symmetric target makes the aligned faces upright and centred.
    mean = (mean + mean[:, ::-1]) / 2
    gradient_y, gradient_x = np.gradient(mean, abs(points[0, 1] - points[0, 0]))
    # How each point moves under a scaling, a rotation, and translations in x and y.
    motions = (points, 1j * points, 1, 1j)
    jacobian = [((gradient_x - 1j * gradient_y) * motion).real for motion in motions]
    weights = np.exp(-(np.abs(points).reshape(-1, 1) ** 2) / (2 * WINDOW_SIGMA**2))
    # The mean is fitted too, so that a face's contrast does not pass for a motion.
    design = np.stack([*jacobian, mean], axis=2).reshape(-1, PARAMETERS + 1) * weights
    return np.asarray(np.linalg.pinv(design)[:PARAMETERS].T * weights, np.float32)


def _to_deviations(warps: Similarity) -> Array:
    """Return each warp's linear part less 1, and its translation, as complex numbers (N, 2)."""
    return np.stack([warps.linear - 1, warps.translation], axis=1)


def _from_deviations(deviations: Array) -> Similarity:
    """Return the warps z -> (1 + a) z + b for complex rows (a, b), each cut to `MAX_DEVIATION`."""
    limited = deviations / np.maximum(np.abs(deviations) / MAX_DEVIATION, 1)
    return Similarity.from_linear(1 + limited[:, 0], limited[:, 1])


def _gauss_newton_step(warps: Similarity, warped: Array, update_matrix: Array) -> Similarity:
    """Improve N `warps`, given the features (N, h, w) of the faces as they warp them.

    `update_matrix` (h * w, 4) maps a face's features to the error of its warp: the real and
    imaginary parts of the error in the linear part, and then of that in the translation.
    """
    errors = warped.reshape(len(warped), -1) @ update_matrix
    errors = np.ascontiguousarray(errors, float).clip(-MAX_STEP, MAX_STEP)
    linear_error, translation_error = errors.view(complex).T
    improved = warps @ Similarity.from_linear(1 + linear_error, translation_error).inverse()
    # Shrinking towards the identity keeps a face that matches nothing from drifting away.
    return _from_deviations(_to_deviations(improved) * (1 - SHRINKAGE))


def _nuclear_norm(thumbnails: Array) -> float:
    """Return the sum of the singular values of the faces' centred local contrast.

    The more alike the `thumbnails` (N, h, w) are, the smaller it is.
    """
    rows = local_contrast(gamma_correct(blurred(thumbnails, _COMPARISON_BLUR)))
    return float(np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False).sum())


@dataclass(frozen=True, eq=False)
class Aligner:
    """Aligns any face to the mean of the faces that it was fitted on."""

    update_matrices: Array  # (levels, points, 4)

    @staticmethod
    def matrices_shape(face_shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return (levels, points, 4), the shape of `update_matrices` for `face_shape` (H, W)."""
        return len(LEVEL_BLURS), pixel_grid(working_shape(face_shape), SPACING).size, PARAMETERS

    def find_warps(self, thumbnails: Array, steps: int = STEPS_PER_LEVEL) -> Similarity:
        """Return the warp that aligns each of `thumbnails` (N, h, w), in `steps` at each level."""
        features = alignment_features(gamma_correct(thumbnails))
        warps = Similarity(scale=np.ones(len(features)))
        for blur, update_matrix in zip(LEVEL_BLURS, self.update_matrices, strict=True):
            smoothed = blurred(features, blur)
            for _ in range(steps):
                warped = warp_images(smoothed, warps, SPACING)
                warps = _gauss_newton_step(warps, warped, update_matrix)
        return warps

    def lowers_rank(self, thumbnails: Array) -> bool:
        """Say whether aligning makes the faces more alike, by their nuclear norm.

        It may not: light from the side pulls faces askew that were aligned.
        """
        sample = sample_of(thumbnails, _MAX_COMPARED_FACES)
        aligned = warp_images(sample, self.find_warps(sample))
        return _nuclear_norm(aligned) < MAX_NUCLEAR_NORM_RATIO * _nuclear_norm(sample)

    def align(self, faces: Array, scale: IntensityScale) -> Array:
        """Align `faces` (N, H, W), which are in the units of `scale`, and keep their type."""

        def align_block(block: Array) -> Array:
            """Align faces that run from 0 to 255."""
            warped = warp_images(block, self.find_warps(to_working_size(block)))
            if block.dtype.kind != "f":
                warped = np.rint(warped)
            return warped.astype(block.dtype)

        brightness = map_blocks(align_block, scale.to_brightness(faces), _BLOCK_PIXELS, "aligning")
        aligned = scale.from_brightness(brightness)
        return aligned if aligned.dtype == faces.dtype else stored_as(faces.dtype, aligned)


def fit_aligner(thumbnails: Array, steps: int = STEPS_PER_LEVEL) -> Aligner:
    """Fit an aligner by aligning `thumbnails` (N, h, w) jointly to their own changing mean."""
    features = alignment_features(gamma_correct(sample_of(thumbnails, MAX_FITTED_FACES)))
    warps = Similarity(scale=np.ones(len(features)))
    points = pixel_grid(features.shape[1:], SPACING)
    update_matrices = []
    for blur in LEVEL_BLURS:
        smoothed = blurred(features, blur)
        for _ in range(steps):
            warped = warp_images(smoothed, warps, SPACING)
            update_matrix = _update_matrix(warped, points)
            warps = _gauss_newton_step(warps, warped, update_matrix)
            # The mean warp is held at the identity, or all the faces could drift together.
            deviations = _to_deviations(warps)
            warps = _from_deviations(deviations - deviations.mean(axis=0))
        update_matrices.append(update_matrix)
    return Aligner(np.array(update_matrices))


def align_in_place(faces: Rows, scale: IntensityScale) -> Aligner | None:
    """Align `faces` (N, H, W) to each other, and return the aligner that did it.

    If that would not make them more alike, they are left as they are, and None is returned.
    """
    thumbnails = to_working_size(scale.to_brightness(sample_of(faces, MAX_FITTED_FACES)))
    aligner = fit_aligner(thumbnails)
    if not aligner.lowers_rank(thumbnails):
        return None
    batches = spans(len(faces), _BATCH_PIXELS // math.prod(faces.shape[1:]))
    for batch in tracked(batches, "aligning", len(batches)):
        faces[batch] = aligner.align(faces[batch], scale)
    return aligner
