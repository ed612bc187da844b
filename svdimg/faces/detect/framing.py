"""How a face is cut out of a photo, and whether it needs to be.

A frame is the pose of the crop within the face's square. Sizes are (width, height).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.detect.finder import close_up, every_face, main_face
from svdimg.faces.detect.fitting import tables
from svdimg.faces.detect.photo import Photo, composed
from svdimg.faces.features import edge_maps, to_working_size, working_shape
from svdimg.faces.scale import Scale

# From the hairline to the chin, with little background.
FRAME, CROP_SIZE = np.array([1.1, -0.05j]), (92, 112)
# A crop whose side would be this share of the picture's has been made already.
CROPPED_ALREADY = 0.75
# A folder is cropped if this many of a sample are photos with a smaller face.
SAMPLE, UNCROPPED_SHARE = 12, 0.4
# Of the typical face's likeness to the mean. Few faces are below it, and few other things above.
MIN_LIKENESS = 0.45
_MIN_FIT = 0.5


class Box(NamedTuple):
    """Where a face is, in pixels of the upright picture."""

    left: int
    top: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Cut:
    face: Array
    box: Box


def cut_out(photo: Photo, square: Array, frame: Array, size: tuple[int, int]) -> Cut:
    corners = square[1] + (0.5 + 0.5j) + abs(square[0]) * np.array([-1 - 1j, 1 + 1j])
    left, right = np.rint(corners.real.clip(0, photo.shape[1]) * photo.reduction).tolist()
    top, bottom = np.rint(corners.imag.clip(0, photo.shape[0]) * photo.reduction).tolist()
    box = Box(int(left), int(top), int(right - left), int(bottom - top))
    return Cut(photo.crop(composed(square, frame), size[::-1]), box)


def _fills(photo: Photo, square: Array | None, frame: Array) -> bool:
    return square is not None and abs(square[0] * frame[0]) > CROPPED_ALREADY * abs(photo.whole[0])


def _smaller_face(photo: Photo, frame: Array) -> Array | None:
    """The main face's square, unless there is none or the picture is a crop of it."""
    if _fills(photo, close_up(photo), frame):
        return None
    square = main_face(photo)
    return None if _fills(photo, square, frame) else square


def is_uncropped(photo: Photo) -> bool:
    return _smaller_face(photo, FRAME) is not None


def is_settled(votes: Sequence[bool]) -> bool:
    """Whether further photos of the sample are needless: a few agree, or enough are uncropped."""
    return (len(votes) >= SAMPLE // 2 and len(set(votes)) == 1) or is_carried(votes, SAMPLE)


def is_carried(votes: Sequence[bool], count: int = 0) -> bool:
    return sum(votes) >= UNCROPPED_SHARE * max(count, len(votes), 1)


def frame_like(pattern: Array, size: tuple[int, int]) -> Array | None:
    """The frame in which the mean head looks most like `pattern`, the mean of some edge maps.

    None if it looks like that in no frame: the maps are of whole photos, or of other things.
    """
    head = Photo(tables()["head"])  # which is twice as wide as its face's square
    scales, drops = np.meshgrid(np.geomspace(0.55, 2, 25), np.linspace(-0.4, 0.3, 19))
    frames = np.stack([scales.ravel(), 1j * drops.ravel()], axis=1)
    views = head.views(composed(head.whole * [0.5, 1], frames), working_shape(size[::-1]))
    fits = edge_maps(views) @ pattern
    return frames[fits.argmax()] if fits.max() > _MIN_FIT * np.linalg.norm(pattern) else None


@dataclass(frozen=True, eq=False)
class Framer:
    """Cuts new faces as those of a model or a gallery are cut."""

    size: tuple[int, int]
    scale: Scale
    pattern: Array  # its product with the edge maps of a typical face is 1
    detected: bool  # whether those faces were cut out of photos by svdimg

    @cached_property
    def frame(self) -> Array | None:
        return FRAME if self.detected else frame_like(self.pattern, self.size)

    def likeness(self, face: Array) -> float:
        bright = self.scale.to_brightness(self.scale.adopt(face[np.newaxis]))
        return float(edge_maps(to_working_size(bright))[0] @ self.pattern)

    def main_cut(self, photo: Photo, whole: Array) -> Cut | None:
        """None where no face is found, or where `whole`, the photo at this size, does as well."""
        if self.frame is None:
            return None
        square = main_face(photo) if self.detected else _smaller_face(photo, self.frame)
        if square is None:
            return None
        cut = cut_out(photo, square, self.frame, self.size)
        # The set may be of other things than faces.
        return cut if self.detected or self.likeness(cut.face) > self.likeness(whole) else None

    def every_cut(self, photo: Photo) -> list[Cut]:
        frame = FRAME if self.frame is None else self.frame
        return [cut_out(photo, square, frame, self.size) for square in every_face(photo)]
