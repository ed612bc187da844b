"""Corrects a rough pose of a face, and says how likely it is to be a face at all.

A pose is refined by supervised descent (Xiong and De la Torre, 2013): each step is a linear
regressor from the features of the patch at that pose to a correction. A network with one hidden
layer then classifies the patch. benchmarks/training/fit_finder.py fits both, into finder.npz.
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
# The features ignore contrast, so they can see a face in a wall's noise. A true face's standard
# deviation is more than this share of its mean.
_MIN_CONTRAST = 0.06


@cache
def finder_weights() -> dict[str, Array]:
    """Load the fitted arrays of finder.npz.

    ``steps`` holds the regressors, and ``hidden``, ``output`` and ``offset`` the classifier.
    ``head`` is a picture of the mean head, twice as wide as its face.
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


def refine_pose(photo: Photo, poses: Similarity, regressors: Array) -> Similarity:
    """Move each of `poses` onto the face near it, by `regressors` (steps, features, 4) in turn."""
    for regressor in regressors:
        features = patch_features(photo.patches(poses, PATCH_SHAPE))
        poses = correct_pose(poses, features @ regressor)
    return poses


def face_log_odds(patches: Array) -> Array:
    """Return the log-odds that each of `patches` (N, 40, 40), at a refined pose, is a face."""
    weights = finder_weights()
    activations = np.maximum(patch_features(patches) @ weights["hidden"], 0)
    log_odds = activations @ weights["output"] + weights["offset"]
    # The features ignore contrast, so they could see a face in the noise of a flat patch.
    is_flat = patches.std(axis=(1, 2)) <= _MIN_CONTRAST * patches.mean(axis=(1, 2))
    return np.where(is_flat, -np.inf, log_odds)
