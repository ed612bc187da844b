"""Frames any picture of a face as the faces of a model or a gallery are framed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.choices import DEFAULT_DETECT, Detect, check_choice
from svdimg._shared.threads import map_blocks
from svdimg.faces.detect.crops import (
    DEFAULT_FRAME,
    MAX_CROP_SHARE,
    FaceCrop,
    crop_face,
    crop_share,
    estimate_frame,
    fills_picture,
    widen_crop,
)
from svdimg.faces.detect.finder import FaceFinder
from svdimg.faces.detect.photo import Photo, read_photo
from svdimg.faces.features import edge_features, fit_template, make_thumbnails, to_working_size
from svdimg.faces.scale import IntensityScale
from svdimg.faces.similarity import Similarity
from svdimg.image.resize import fitted, size_of
from svdimg.inputs import ImageLike, is_bare_array

# If a crop's side would be more than this share of the picture's, the picture is a tighter crop.
MIN_TIGHT_SHARE = 1.17
# The finder can be off by that much, so a picture that is like the set's as it is needs more.
MIN_TIGHT_SHARE_IF_ALIKE = 1.38
# A typical face has a likeness of 1. Few faces are below this, and few other things above it.
MIN_LIKENESS = 0.45
# Above this, a picture is framed as the set's faces are. A tighter crop seldom reaches it.
MIN_LIKENESS_OF_FRAME = 0.65
_BLOCK_PIXELS = 2**17


@dataclass(frozen=True, eq=False)
class FaceCropper:
    """Turns a probe, which is any picture, into a face like those of a model or a gallery."""

    size: tuple[int, int]
    scale: IntensityScale
    template: Array  # see `features.face_template`
    detected: bool  # whether svdimg cut those faces out of photos

    @classmethod
    def fit(cls, faces: Rows, *, detected: bool) -> FaceCropper:
        """Return the cropper for a set's `faces` (N, H, W), which svdimg cut out if `detected`."""
        _, height, width = faces.shape
        scale = IntensityScale.from_faces(faces)
        edges = map_blocks(
            edge_features, make_thumbnails(faces, scale), _BLOCK_PIXELS, "describing"
        )
        return cls((width, height), scale, fit_template(edges), detected)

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
            return self._crop(photo, FaceFinder(photo).main_face())
        return self._crop_if_needed(FaceFinder(photo), is_array=is_bare_array(image))

    def crop_all_faces(self, image: ImageLike) -> list[FaceCrop]:
        """Return every face of `image` from left to right, or else the whole picture."""
        photo = read_photo(image, self.size, will_crop=False)
        finder = FaceFinder(photo)
        crops = [self._crop(photo, pose) for pose in finder.all_faces()]
        if len(crops) > 1:
            return crops
        # With one face or none, the picture may be a crop already, which must not be cut again.
        main_crop = self._crop_if_needed(finder, is_array=is_bare_array(image))
        if crops and main_crop.is_faceless:  # the one face is too small to count as a main face
            return crops
        return [main_crop]

    def find_misframed_face(self, finder: FaceFinder) -> Similarity | None:
        """Return the main face's pose, if the picture shows much more or less than the set's do.

        This is for a set that was cropped elsewhere.
        """
        frame = self.frame
        if frame is None:
            return None
        photo = finder.photo
        pose = finder.close_up  # a quick test that spares the full search
        if not fills_picture(photo, pose, frame):
            pose = finder.main_face()
        if pose is None:
            return None
        likeness = self.likeness(self._whole(photo).face)
        max_share = MIN_TIGHT_SHARE_IF_ALIKE if likeness >= MIN_LIKENESS else MIN_TIGHT_SHARE
        if MAX_CROP_SHARE < crop_share(photo, pose, frame) < max_share:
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
        cut = widen_crop if crop_share(photo, pose, frame) >= MIN_TIGHT_SHARE else crop_face
        return cut(photo, pose, frame, self.size)

    def _crop_if_needed(self, finder: FaceFinder, *, is_array: bool) -> FaceCrop:
        """Return the main face of the finder's photo, which came from a bare array if `is_array`.

        Return the whole photo if it is framed as the set's faces are, or shows no face.
        """
        photo = finder.photo
        # Where the set was cut out of photos, a file is one more photo, whatever its size.
        may_be_cropped = size_of(photo.pixels) == self.size and (is_array or not self.detected)
        min_likeness = MIN_LIKENESS if self.detected else MIN_LIKENESS_OF_FRAME
        if may_be_cropped and self.likeness(photo.pixels) >= min_likeness:
            return self._whole(photo)
        if self.detected:
            return self._crop(photo, finder.main_face())
        pose = self.find_misframed_face(finder)
        return self._whole(photo) if pose is None else self._crop(photo, pose)
