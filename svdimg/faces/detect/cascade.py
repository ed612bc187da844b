"""Places that might hold a face, from scikit-image's LBP cascade (Liao et al., 2007)."""

from functools import cache
from typing import Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.align import half_size
from svdimg.faces.detect.photo import Photo, composed

WINDOW = 24
_STRIDE = 2
# Each of the cascade's stages may fall short by this much, since a second opinion follows.
_LENIENCE = 0.15
# A face may reach this share of its size beyond the photo's edge.
_OVERHANG = 0.15


@cache
def _cascade() -> Any:
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename(), _LENIENCE)  # type: ignore[no-untyped-call]


def candidates(photo: Photo, side: float, degrees: float) -> Array:
    """The poses (N, 2) of the cascade's squares, of `side` pixels and turned by `degrees`."""
    # The photo is scaled, and not the window, whose cells scikit-image would round to whole pixels.
    view, pose = photo.overview(side / WINDOW, degrees, _OVERHANG * side)
    boxes = _cascade().detect_multi_scale(
        view, 2, _STRIDE, (WINDOW, WINDOW), (WINDOW + 1, WINDOW + 1), min_neighbor_number=0
    )
    corners = np.array([complex(box["c"], box["r"]) for box in boxes])
    centres = corners - complex(view.shape[1] - WINDOW, view.shape[0] - WINDOW) / 2
    squares = np.stack([np.full(len(boxes), WINDOW / 2), centres], axis=1)
    return composed(pose, squares / half_size(view.shape))
