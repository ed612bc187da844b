"""Proposes places that might hold a face, with scikit-image's LBP cascade (Liao et al., 2007)."""

from functools import cache
from typing import Any

import numpy as np

from svdimg.faces.detect.photo import Photo
from svdimg.faces.similarity import Similarity, half_size

WINDOW_SIDE = 24  # in pixels, as the cascade was trained
_STRIDE = 2
# Each of the cascade's stages may fall short by this much, since a second classifier follows.
_STAGE_TOLERANCE = 0.15
# A face may reach this share of its size beyond the photo's edge.
_MAX_OVERHANG = 0.15


@cache
def _load_cascade() -> Any:
    """Load the frontal-face cascade that comes with scikit-image."""
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    path = lbp_frontal_face_cascade_filename()  # type: ignore[no-untyped-call]
    return Cascade(path, _STAGE_TOLERANCE)


def propose_faces(photo: Photo, side: float, degrees: float) -> Similarity:
    """Return the poses of possible faces that are `side` pixels wide and tilted by `degrees`."""
    # The photo is scaled, and not the window, whose cells scikit-image would round to whole pixels.
    patch, patch_pose = photo.resample(side / WINDOW_SIDE, degrees, _MAX_OVERHANG * side)
    windows = _load_cascade().detect_multi_scale(
        patch,
        scale_factor=2,  # with these limits, only the one size is tried
        step_ratio=_STRIDE,
        min_size=(WINDOW_SIDE, WINDOW_SIDE),
        max_size=(WINDOW_SIDE + 1, WINDOW_SIDE + 1),
        min_neighbor_number=0,
    )
    height, width = patch.shape
    # From each window's top left corner, as x + iy, to its centre's offset from the patch's centre.
    corners = np.array([complex(window["c"], window["r"]) for window in windows])
    offsets = corners - complex(width - WINDOW_SIDE, height - WINDOW_SIDE) / 2
    unit = half_size(patch.shape)
    return patch_pose @ Similarity(scale=WINDOW_SIDE / 2 / unit, translation=offsets / unit)
