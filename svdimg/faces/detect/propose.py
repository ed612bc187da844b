"""Proposes places that might hold a face, by sliding a small network over the photo."""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.detect.network import WINDOW_FRAME, Network
from svdimg.faces.detect.photo import Photo
from svdimg.faces.detect.refine import correct_pose
from svdimg.faces.similarity import Similarity, half_size

# A face may reach this share of its size beyond the photo's edge.
_MAX_OVERHANG = 0.15


def propose_faces(
    photo: Photo, proposer: Network, side: float, degrees: float, min_log_odds: float
) -> tuple[Similarity, Array]:
    """Return the poses of possible faces of about `side` pixels and a tilt of about `degrees`.

    They are those whose log-odds, which are returned too, exceed `min_log_odds`.
    """
    window_side = proposer.window_side
    pixel_size = side * float(WINDOW_FRAME.scale) / window_side
    patch, patch_pose = photo.resample(pixel_size, degrees, _MAX_OVERHANG * side)
    [log_odds], [corrections] = proposer(patch[np.newaxis])
    rows, columns = np.nonzero(log_odds > min_log_odds)

    height, width = patch.shape
    # From each window's top left corner, as x + iy, to its centre's offset from the patch's centre.
    corners = math.prod(proposer.strides) * (columns + 1j * rows)
    offsets = corners - complex(width - window_side, height - window_side) / 2
    unit = half_size(patch.shape)
    windows = patch_pose @ Similarity(scale=window_side / 2 / unit, translation=offsets / unit)
    poses = correct_pose(windows @ WINDOW_FRAME.inverse(), corrections[rows, columns])
    return poses, log_odds[rows, columns]
