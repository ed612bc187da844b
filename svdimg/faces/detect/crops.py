"""Cuts faces out of photos, framed like the faces of a given set.

A frame says how much of the head a crop shows: it is the crop's pose in the normalised coordinates
of the face's own square. Sizes are (width, height).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.detect.photo import Photo
from svdimg.faces.detect.refine import finder_weights
from svdimg.faces.features import edge_features, working_shape
from svdimg.faces.similarity import Similarity
from svdimg.image.dtypes import stored_as

# From the hairline to the chin, with little background.
DEFAULT_FRAME = Similarity(scale=1.1, translation=-0.05j)
# If a crop's side would be more than this share of the picture's, the picture is a crop already.
MAX_CROP_SHARE = 0.75
# The frames that are tried on a set that was cropped elsewhere, and how well the best must fit.
_FRAME_SCALES = np.geomspace(0.55, 2, 25)
_FRAME_DROPS = np.linspace(-0.4, 0.3, 19)
_MIN_FRAME_CORRELATION = 0.5

NO_FACE = "no face was found"


class Box(NamedTuple):
    """Where a face is, in pixels of the upright picture."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class FaceCrop:
    """A `face` (H, W), and its `box` if it was cut out; otherwise it is a whole picture, fitted."""

    face: Array
    box: Box | None = None
    is_faceless: bool = False  # a face had to be found, and was not
    notices: tuple[str, ...] = ()  # of reading the picture
    # Of a picture that was cropped more tightly: a mask (H, W) of the part of `face` that it had.
    coverage: Array | None = None


def crop_face(photo: Photo, pose: Similarity, frame: Similarity, size: tuple[int, int]) -> FaceCrop:
    """Cut the face at `pose` out of `photo`, upright, in `frame` and at `size`.

    `pose` maps the face's square, from -1 to 1, to the photo's pixels as complex x + iy. `frame`
    places the crop relative to that square, and `size` is (width, height).
    """
    # A box counts from the picture's corner, and a pose from the centre of its first pixel.
    centre = pose.translation + (0.5 + 0.5j)
    corners = centre + pose.scale * np.array([-1 - 1j, 1 + 1j])
    height, width = photo.shape
    left, right = np.rint(corners.real.clip(0, width) * photo.reduction).tolist()
    top, bottom = np.rint(corners.imag.clip(0, height) * photo.reduction).tolist()
    box = Box(int(left), int(top), int(right - left), int(bottom - top))
    return FaceCrop(photo.crop(pose @ frame, size[::-1]), box, notices=photo.notices)


def crop_share(photo: Photo, pose: Similarity, frame: Similarity) -> float:
    """Return the side of the crop in `frame` of the face at `pose`, as a share of the picture's."""
    return float(pose.scale * frame.scale / photo.full_pose.scale)


def fills_picture(photo: Photo, pose: Similarity | None, frame: Similarity = DEFAULT_FRAME) -> bool:
    """Say whether there is a face at `pose`, and its crop in `frame` would be most of the picture.

    `frame` places the crop relative to the face's own square.
    """
    return pose is not None and crop_share(photo, pose, frame) > MAX_CROP_SHARE


def _mean_head(frames: Similarity, shape: tuple[int, ...]) -> Array:
    """Return the finder's mean head in each of N `frames`, as (N, *shape) from 0 to 255."""
    head = Photo(finder_weights()["head"])
    face_pose = head.full_pose @ Similarity(scale=0.5)  # the picture is twice as wide as the face
    return head.patches(face_pose @ frames, shape)


def widen_crop(
    photo: Photo, pose: Similarity, frame: Similarity, size: tuple[int, int]
) -> FaceCrop:
    """Cut out a face as `crop_face` does, and draw the mean head beyond the picture."""
    crop = crop_face(photo, pose, frame, size)
    shape = size[::-1]
    [head] = _mean_head(frame[np.newaxis], shape)
    share = photo.coverage(pose @ frame, shape)
    scale = photo.scale
    face = scale.to_brightness(crop.face)
    head *= np.sum(share * face) / np.sum(share * head)  # as bright as the face
    blend = scale.from_brightness(share * face + (1 - share) * head)
    return replace(crop, face=stored_as(scale.dtype, blend), coverage=share)


def estimate_frame(mean_edges: Array, size: tuple[int, int]) -> Similarity | None:
    """Return the frame of faces of `size` (width, height), from the mean of their edge features.

    A frame is the scale and shift of a crop relative to the face's own square. This is the one in
    which the finder's mean head correlates best with the faces. None means that no frame fits: the
    set is of whole photos, or of other things than faces.
    """
    scales, drops = np.meshgrid(_FRAME_SCALES, _FRAME_DROPS)
    frames = Similarity(scale=scales.ravel(), translation=1j * drops.ravel())
    patches = _mean_head(frames, working_shape(size[::-1]))
    correlations = edge_features(patches) @ mean_edges
    if correlations.max() > _MIN_FRAME_CORRELATION * np.linalg.norm(mean_edges):
        return frames[correlations.argmax()]
    return None
