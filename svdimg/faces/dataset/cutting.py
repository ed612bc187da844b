"""Decides which pictures of a set are photos, and cuts the faces out of those.

With `detect="auto"`, a sample says what kind of set it is. In a set of photos, every picture is cut
alike. In a set of cropped faces, each picture is judged by itself, and a photo among them is cut as
the others are cropped. A set of other things is used whole. A test set needs no sample, since
its pictures are probes, which are cut to match a gallery.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.options import FaceLoadOptions
from svdimg.faces.detect.cropper import FaceCropper
from svdimg.faces.detect.crops import DEFAULT_FRAME, FaceCrop, crop_face, fills_picture
from svdimg.faces.detect.finder import FaceFinder, count_other_faces
from svdimg.faces.detect.photo import DEFAULT_CROP_SIZE, MAX_FACE_SIDE, Photo, read_photo
from svdimg.faces.similarity import Similarity
from svdimg.image.resize import fitted, limited, size_of
from svdimg.inputs import ImageLike

SAMPLE_SIZE = 12
# It is a set of photos if this share of the sample are photos with a smaller face in them.
MIN_UNCROPPED_SHARE = 0.4
# So many of a set of cropped faces show how they are framed.
FRAME_SAMPLE_SIZE = 24
# Among cropped faces of its own size, a picture with no longer side than this is one of them.
MAX_THUMBNAIL_SIDE = 64

Kind = Literal["photo", "crop", "other"]


class PictureFaces(NamedTuple):
    """The `faces` (H, W) of one picture: none if a face had to be found and was not."""

    faces: list[Array]
    notices: tuple[str, ...]
    were_cut_out: bool = False
    left_out: int = 0  # how many other faces the picture shows
    was_shrunk: bool = False
    coverage: Array | None = None  # of a probe's one face, as in `FaceCrop`

    @classmethod
    def from_crop(cls, crop: FaceCrop) -> PictureFaces:
        """Return the one face that a cropper made of a probe, or none if it found none."""
        return cls(
            faces=[] if crop.is_faceless else [crop.face],
            notices=crop.notices,
            were_cut_out=crop.box is not None,
            coverage=crop.coverage,
        )


def _read_sample(images: Sequence[ImageLike], index: int) -> Photo | None:
    """Return one picture of a sample, or None if it cannot be read, which is reported later."""
    try:
        return read_photo(images[index], None, will_crop=True)
    except SvdimgError:
        return None


def _find_wanted(finder: FaceFinder, all_faces: bool) -> list[Similarity]:
    """Return the poses of `all_faces` of a photo, or else that of its main face, if it has one."""
    if all_faces:
        return finder.all_faces()
    pose = finder.main_face()
    return [] if pose is None else [pose]


def _kind_of(photo: Photo, all_faces: bool) -> Kind:
    """Say whether a picture is a photo with a face in it, the crop of a face, or something else."""
    finder = FaceFinder(photo)
    if fills_picture(photo, finder.close_up):  # a quick test that spares the full search
        return "crop"
    poses = _find_wanted(finder, all_faces)
    if not poses:
        return "other"
    return "crop" if fills_picture(photo, poses[0]) else "photo"


def kind_of_set(images: Sequence[ImageLike], options: FaceLoadOptions) -> Kind:
    """Say what most of `images` are, by a sample's vote, unless `options` decide it outright."""
    if options.detect != "auto":
        return "photo" if options.detect == "always" else "other"
    sample = evenly(len(images), SAMPLE_SIZE)
    votes = Counter[Kind]()
    # Half the sample often decides, so the first half of the votes is spread over the whole set.
    for index in sample[::2] + sample[1::2]:
        photo = _read_sample(images, index)
        if photo is not None:
            votes[_kind_of(photo, options.all_faces)] += 1
        half_agree = votes.total() >= SAMPLE_SIZE // 2 and len(votes) == 1
        if half_agree or votes["photo"] >= MIN_UNCROPPED_SHARE * SAMPLE_SIZE:
            break
    if votes["photo"] >= MIN_UNCROPPED_SHARE * max(votes.total(), 1):
        return "photo"
    if votes["crop"] > votes["other"]:
        return "crop"
    # Whoever asks for all the faces wants no whole pictures, however few of them have any.
    return "photo" if options.all_faces else "other"


def _cropper_like(images: Sequence[ImageLike]) -> FaceCropper | None:
    """Return a cropper that cuts faces as most of `images` are cropped, if a sample shows how."""
    sample = [_read_sample(images, index) for index in evenly(len(images), FRAME_SAMPLE_SIZE)]
    photos = [photo for photo in sample if photo is not None]
    if not photos:
        return None
    by_area = sorted(photos, key=lambda photo: photo.pixels.size)
    typical = by_area[(len(photos) - 1) // 2].pixels
    size = size_of(limited(typical, MAX_FACE_SIDE))
    alike = [photo.pixels for photo in photos if photo.pixels.dtype == typical.dtype]
    return FaceCropper.fit(np.stack([fitted(pixels, size) for pixels in alike]), detected=False)


@dataclass(frozen=True, eq=False)
class Cutter:
    """Turns each picture of a set into faces."""

    options: FaceLoadOptions
    cuts_all: bool  # whether it is a set of photos
    cropper: FaceCropper | None  # of a set of cropped faces

    @classmethod
    def for_set(cls, images: Sequence[ImageLike], options: FaceLoadOptions) -> Cutter:
        """Return the cutter for the kind of set that `images` are."""
        if options.probe_cropper:
            return cls(options, options.probe_cropper.detected, cropper=None)
        kind = kind_of_set(images, options)
        return cls(options, kind == "photo", _cropper_like(images) if kind == "crop" else None)

    def read(self, image: ImageLike) -> PictureFaces:
        """Return the faces that are wanted of one picture, or else the picture itself."""
        options = self.options
        if options.probe_cropper:
            crop = options.probe_cropper.crop_main_face(image, options.detect)
            return PictureFaces.from_crop(crop)

        photo = read_photo(image, options.size, will_crop=self.cuts_all and not options.all_faces)
        if self.cuts_all:
            poses = _find_wanted(FaceFinder(photo), options.all_faces)
            return self._cut(photo, poses, DEFAULT_FRAME, options.size or DEFAULT_CROP_SIZE)

        cropper = self.cropper
        if cropper and _may_be_photo(photo, cropper) and cropper.frame is not None:
            poses = self._find_among_crops(photo, cropper, cropper.frame)
            if poses:
                return self._cut(photo, poses, cropper.frame, options.size or cropper.size)

        if options.size:
            whole = fitted(photo.pixels, options.size)
        else:
            whole = limited(photo.pixels, MAX_FACE_SIDE)
        was_shrunk = not options.size and max(photo.shape) > MAX_FACE_SIDE
        return PictureFaces([whole], photo.notices, was_shrunk=was_shrunk)

    def _find_among_crops(
        self, photo: Photo, cropper: FaceCropper, frame: Similarity
    ) -> list[Similarity]:
        """Return the wanted faces of a picture among crops in `frame`; none if it is a crop too."""
        finder = FaceFinder(photo)
        if fills_picture(photo, finder.close_up, frame):
            return []
        found = finder.all_faces() if self.options.all_faces else []
        if len(found) < 2:
            pose = cropper.find_misframed_face(finder)
            found = [] if pose is None else [pose]
        return [pose for pose in found if not fills_picture(photo, pose, frame)]

    def _cut(
        self,
        photo: Photo,
        poses: Sequence[Similarity],
        frame: Similarity,
        size: tuple[int, int],
    ) -> PictureFaces:
        """Cut out the faces at `poses`, and count those that are left."""
        faces = [crop_face(photo, pose, frame, size).face for pose in poses]
        left_out = 0
        if poses and self.options.counts_left_out and not self.options.all_faces:
            left_out = count_other_faces(photo, poses[0])
        return PictureFaces(faces, photo.notices, were_cut_out=bool(faces), left_out=left_out)


def _may_be_photo(photo: Photo, cropper: FaceCropper) -> bool:
    """Say whether a picture differs enough from a set's cropped faces to be worth a search."""
    if size_of(photo.pixels) != cropper.size:
        return True
    return max(cropper.size) > MAX_THUMBNAIL_SIDE and not cropper.is_like_set(photo.pixels)
