"""Cuts faces out of photos, framed like the faces of a given set.

A frame says how much of the head a crop shows: it is the crop's pose in the normalised coordinates
of the face's own square. Sizes are (width, height).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import DEFAULT_DETECT, Detect, check_choice
from svdimg.faces.detect.finder import find_all_faces, find_close_up, find_main_face
from svdimg.faces.detect.photo import Photo, read_photo
from svdimg.faces.detect.refine import finder_weights
from svdimg.faces.features import edge_features, to_working_size, working_shape
from svdimg.faces.scale import IntensityScale
from svdimg.faces.similarity import Similarity
from svdimg.image.dtypes import stored_as
from svdimg.image.resize import fitted, size_of
from svdimg.inputs import ImageLike, is_bare_array

# From the hairline to the chin, with little background.
DEFAULT_FRAME = Similarity(scale=1.1, translation=-0.05j)
# If a crop's side would be more than this share of the picture's, the picture is a crop already.
MAX_CROP_SHARE = 0.75
# If it would be more than this share, the picture is cropped more tightly than the set's faces.
MIN_TIGHT_SHARE = 1.17
# The finder can be off by that much, so a picture that is like the set's as it is needs more.
MIN_TIGHT_SHARE_IF_ALIKE = 1.38
# A typical face has a likeness of 1. Few faces are below this, and few other things above it.
MIN_LIKENESS = 0.45
# Above this, a picture is framed as the set's faces are. A tighter crop seldom reaches it.
MIN_LIKENESS_OF_FRAME = 0.65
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


def _crop_share(photo: Photo, pose: Similarity, frame: Similarity) -> float:
    """Return the side of the crop in `frame` of the face at `pose`, as a share of the picture's."""
    return float(pose.scale * frame.scale / photo.full_pose.scale)


def fills_picture(photo: Photo, pose: Similarity | None, frame: Similarity = DEFAULT_FRAME) -> bool:
    """Say whether there is a face at `pose`, and its crop in `frame` would be most of the picture.

    `frame` places the crop relative to the face's own square.
    """
    return pose is not None and _crop_share(photo, pose, frame) > MAX_CROP_SHARE


def _mean_head(frames: Similarity, shape: tuple[int, ...]) -> Array:
    """Return the finder's mean head in each of N `frames`, as (N, *shape) from 0 to 255."""
    head = Photo(finder_weights()["head"])
    face_pose = head.full_pose @ Similarity(scale=0.5)  # the picture is twice as wide as the face
    return head.patches(face_pose @ frames, shape)


def _widen(photo: Photo, pose: Similarity, frame: Similarity, size: tuple[int, int]) -> FaceCrop:
    """Cut out a face as `crop_face` does, and draw the mean head where the picture has ended."""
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

    def is_like_set(self, face: Array) -> bool:
        """Say whether the edges of `face` (H, W) are those of one of the set's faces."""
        return self.likeness(face) >= MIN_LIKENESS

    def crop_main_face(self, image: ImageLike, detect: Detect = DEFAULT_DETECT) -> FaceCrop:
        """Return the main face of `image`, or the whole picture if it needs no crop or has none.

        With `detect` "always" the face is cut out if there is one, and with "never" it is not.
        """
        check_choice("detect", detect, Detect)
        photo = read_photo(image, self.size, will_crop=self.detected)
        if detect == "never":
            return self._whole(photo)
        if detect == "always":
            return self._crop(photo, find_main_face(photo))
        return self._crop_if_needed(photo, is_array=is_bare_array(image))

    def crop_all_faces(self, image: ImageLike) -> list[FaceCrop]:
        """Return every face of `image` from left to right, or else the whole picture."""
        photo = read_photo(image, self.size, will_crop=False)
        crops = [self._crop(photo, pose) for pose in find_all_faces(photo)]
        if len(crops) > 1:
            return crops
        # With one face or none, the picture may be a crop already, which must not be cut again.
        main_crop = self._crop_if_needed(photo, is_array=is_bare_array(image))
        if crops and main_crop.is_faceless:  # the one face is too small to count as a main face
            return crops
        return [main_crop]

    def find_misframed_face(self, photo: Photo) -> Similarity | None:
        """Return the main face's pose, if the picture shows much more or less than the set's do.

        This is for a set that was cropped elsewhere.
        """
        frame = self.frame
        if frame is None:
            return None
        pose = find_close_up(photo)  # a quick test that spares the full search
        if not fills_picture(photo, pose, frame):
            pose = find_main_face(photo)
        if pose is None:
            return None
        likeness = self.likeness(self._whole(photo).face)
        max_share = MIN_TIGHT_SHARE_IF_ALIKE if likeness >= MIN_LIKENESS else MIN_TIGHT_SHARE
        if MAX_CROP_SHARE < _crop_share(photo, pose, frame) < max_share:
            return None
        # The set may be of other things than faces, so the cut must be more like it than the whole.
        return pose if self.likeness(self._crop(photo, pose).face) > likeness else None

    def _whole(self, photo: Photo) -> FaceCrop:
        """Return the whole picture, fitted to the set's size."""
        return FaceCrop(fitted(photo.pixels, self.size), notices=photo.notices)

    def _crop(self, photo: Photo, pose: Similarity | None) -> FaceCrop:
        """Cut out the face at `pose` as the set's are cut. For None, say that there is no face."""
        if pose is None:
            return replace(self._whole(photo), is_faceless=True)
        frame = DEFAULT_FRAME if self.frame is None else self.frame
        cut = _widen if _crop_share(photo, pose, frame) >= MIN_TIGHT_SHARE else crop_face
        return cut(photo, pose, frame, self.size)

    def _crop_if_needed(self, photo: Photo, *, is_array: bool) -> FaceCrop:
        """Return the main face of a photo, which came from a bare array if `is_array`.

        Return the whole photo if it is framed as the set's faces are, or shows no face.
        """
        # Where the set was cut out of photos, a file is one more photo, whatever its size.
        may_be_cropped = size_of(photo.pixels) == self.size and (is_array or not self.detected)
        min_likeness = MIN_LIKENESS if self.detected else MIN_LIKENESS_OF_FRAME
        if may_be_cropped and self.likeness(photo.pixels) >= min_likeness:
            return self._whole(photo)
        if self.detected:
            return self._crop(photo, find_main_face(photo))
        pose = self.find_misframed_face(photo)
        return self._whole(photo) if pose is None else self._crop(photo, pose)
