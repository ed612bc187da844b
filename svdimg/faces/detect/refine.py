"""Settles the pose of a face that has been found, so that all faces are cut out alike.

A pose is refined by supervised descent (Xiong and De la Torre, 2013): each step is a linear
regressor from the features of the patch at that pose to a correction.
benchmarks/training/fit_regressors.py fits them, into finder.npz.
"""

from functools import cache
from importlib.resources import files

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.detect.photo import Photo
from svdimg.faces.features import gamma_correct, local_contrast, orientation_histograms
from svdimg.faces.similarity import Similarity
from svdimg.image.filters import blurred

PATCH_SHAPE = (40, 40)
# The local contrast is taken at half the resolution, after this blur.
_CONTRAST_BLUR = 0.8
_CONTRAST_STRIDE = 2
# A face that has been found needs only the finer regressors, and the finest of them again.
_SETTLING_STEPS = [-2, -1, -1]
# A larger correction than this, in any of its four terms, means that they have lost the face.
_MAX_SETTLING = 0.2


@cache
def finder_weights() -> dict[str, Array]:
    """Load the fitted arrays of finder.npz.

    ``steps`` holds the regressors, and ``head`` a picture of the mean head, twice as wide as its
    face.
    """
    with files(__package__).joinpath("finder.npz").open("rb") as file, np.load(file) as archive:
        return {name: values.astype(np.float32) for name, values in archive.items()}


def patch_features(patches: Array) -> Array:
    """Return a row of features for each of `patches` (N, 40, 40), ending in 1 for the bias."""
    corrected = gamma_correct(patches)
    histograms = orientation_histograms(corrected)
    contrast = local_contrast(blurred(corrected, _CONTRAST_BLUR, _CONTRAST_STRIDE))
    return np.hstack([histograms, contrast, np.ones((len(patches), 1), np.float32)])


def correct_pose(poses: Similarity, corrections: Array) -> Similarity:
    """Apply `corrections` (N, 4) to one pose or N, in each pose's own normalised coordinates.

    A correction is the logarithm of a scale, a rotation, and a translation in x and in y.
    """
    log_scale, rotation, x, y = np.asarray(corrections, float).T
    return poses @ Similarity(np.exp(log_scale), rotation, x + 1j * y)


def as_corrections(transforms: Similarity) -> Array:
    """Return N `transforms` as the corrections (N, 4) that `correct_pose` takes."""
    shift = transforms.translation
    return np.column_stack([np.log(transforms.scale), transforms.rotation, shift.real, shift.imag])


def refine_pose(photo: Photo, poses: Similarity, regressors: Array) -> Similarity:
    """Move each of `poses` onto the face near it, by `regressors` (steps, features, 4) in turn."""
    for regressor in regressors:
        features = patch_features(photo.patches(poses, PATCH_SHAPE))
        poses = correct_pose(poses, features @ regressor)
    return poses


def settle_pose(photo: Photo, pose: Similarity) -> Similarity:
    """Return one `pose` that is on a face, refined; or as it is, if refining loses the face."""
    settled = refine_pose(photo, pose[np.newaxis], finder_weights()["steps"][_SETTLING_STEPS])
    change = np.abs(as_corrections(pose.inverse() @ settled)).max()
    return settled[0] if change < _MAX_SETTLING else pose
