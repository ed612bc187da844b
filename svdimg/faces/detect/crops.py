"""Cuts faces out of photos, framed like the faces of a given set.

A frame says how much of the head a crop shows: it is the crop's pose in the normalised coordinates
of the face's own square. Sizes are (width, height).
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.detect.finder import find_all_faces, find_close_up, find_main_face
from svdimg.faces.detect.photo import Photo, read_photo
from svdimg.faces.detect.refine import finder_weights
from svdimg.faces.features import edge_features, to_working_size, working_shape
from svdimg.faces.scale import IntensityScale
from svdimg.faces.similarity import Similarity
from svdimg.image.resize import fitted, size_of
from svdimg.inputs import ImageLike, is_bare_array

# From the hairline to the chin, with little background.
DEFAULT_FRAME = Similarity(scale=1.1, translation=-0.05j)
# If a crop's side would be more than this share of the picture's, the picture is a crop already.
MAX_CROP_SHARE = 0.75
# A typical face has a likeness of 1. Few faces are below this, and few other things above it.
MIN_LIKENESS = 0.45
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


def find_uncropped_face(photo: Photo, frame: Similarity = DEFAULT_FRAME) -> Similarity | None:
    """Return the main face's pose, or None if there is none or the picture is a crop of it.

    `frame` places the crop that would be made, relative to the face's own square.
    """

    def fills_picture(pose: Similarity | None) -> bool:
        """Say whether there is a face, and its crop would be most of the picture."""
        if pose is None:
            return False
        return bool(pose.scale * frame.scale > MAX_CROP_SHARE * photo.full_pose.scale)

    if fills_picture(find_close_up(photo)):  # a quick test that spares the full search
        return None
    pose = find_main_face(photo)
    return None if fills_picture(pose) else pose


def estimate_frame(mean_edges: Array, size: tuple[int, int]) -> Similarity | None:
    """Return the frame of faces of `size` (width, height), from the mean of their edge features.

    A frame is the scale and shift of a crop relative to the face's own square. This is the one in
    which the finder's mean head correlates best with the faces. None means that no frame fits: the
    set is of whole photos, or of other things than faces.
    """
    head = Photo(finder_weights()["head"])
    face_pose = head.full_pose @ Similarity(scale=0.5)  # the picture is twice as wide as the face
    scales, drops = np.meshgrid(_FRAME_SCALES, _FRAME_DROPS)
    frames = Similarity(scale=scales.ravel(), translation=1j * drops.ravel())
    patches = head.patches(face_pose @ frames, working_shape(size[::-1]))
    correlations = edge_features(patches) @ mean_edges
    if correlations.max() > _MIN_FRAME_CORRELATION * np.linalg.norm(mean_edges):
        return frames[correlations.argmax()]
    return None


@dataclass(frozen=True, eq=False)
class FaceCropper:
    """Turns a probe, which is any picture, into a face like those of a model or a gallery."""

    size: tuple[int, int]
    scale: IntensityScale
    template: Array  # see `features.face_template`
    detected: bool  # whether svdimg cut those faces out of photos

    @cached_property
    def frame(self) -> Similarity | None:
        """Return how much of the head the set's faces show, or None if they are no face crops."""
        return DEFAULT_FRAME if self.detected else estimate_frame(self.template, self.size)

    def likeness(self, face: Array) -> float:
        """Return how like the set's edges are those of `face` (H, W); 1 is typical of a face."""
        brightness = self.scale.to_brightness(self.scale.convert(face[np.newaxis]))
        [edges] = edge_features(to_working_size(brightness))
        return float(edges @ self.template)

    def crop_main_face(self, image: ImageLike) -> FaceCrop:
        """Return the main face of `image`, or the whole picture if it needs no crop or has none."""
        photo = read_photo(image, self.size, will_crop=self.detected)
        return self._crop_main_face(photo, is_array=is_bare_array(image))

    def crop_all_faces(self, image: ImageLike) -> list[FaceCrop]:
        """Return every face of `image` from left to right, or else the whole picture."""
        photo = read_photo(image, self.size, will_crop=False)
        frame = DEFAULT_FRAME if self.frame is None else self.frame
        crops = [crop_face(photo, pose, frame, self.size) for pose in find_all_faces(photo)]
        if len(crops) > 1:
            return crops
        # With one face or none, the picture may be a crop already, which must not be cut again.
        main_crop = self._crop_main_face(photo, is_array=is_bare_array(image))
        if crops and main_crop.is_faceless:  # the one face is too small to count as a main face
            return crops
        return [main_crop]

    def _crop_main_face(self, photo: Photo, *, is_array: bool) -> FaceCrop:
        """Return the main face of a photo, which came from a bare array if `is_array`.

        Return the whole photo, fitted to the set's size, if it is a crop already or shows no face.
        """
        whole = fitted(photo.pixels, self.size)
        # Where the set was cut out of photos, a file is one more photo, whatever its size.
        may_be_cropped = size_of(photo.pixels) == self.size and (is_array or not self.detected)
        if may_be_cropped and self.likeness(whole) >= MIN_LIKENESS:
            return FaceCrop(whole, notices=photo.notices)

        if self.frame is not None:
            if self.detected:
                pose = find_main_face(photo)
            else:
                pose = find_uncropped_face(photo, self.frame)
            if pose is not None:
                crop = crop_face(photo, pose, self.frame, self.size)
                # A set that was cropped elsewhere may be of other things than faces, so the cut
                # must be more like that set than the whole picture is.
                if self.detected or self.likeness(crop.face) > self.likeness(whole):
                    return crop
        return FaceCrop(whole, is_faceless=self.detected, notices=photo.notices)
