"""Reads one face: a file's whole picture, or the main face that is in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from svdimg._shared.arrays import Array, evenly
from svdimg._shared.choices import Detect
from svdimg.errors import SvdimgError
from svdimg.faces.detect import framing
from svdimg.faces.detect.finder import main_face
from svdimg.faces.detect.photo import Photo
from svdimg.image.display import over_white
from svdimg.image.picture import Picture
from svdimg.inputs import open_image
from svdimg.io.formats.png import plain_gray
from svdimg.io.read import in_gray, single_image
from svdimg.io.source import open_source

LONGEST_SIDE = 512
# A JPEG is decoded with a shorter side of this many crops, so that a small face has its detail.
_CROPS_A_SIDE = 6.5

Source = TypeVar("Source")


class NoFaceError(SvdimgError):
    pass


def face_of(picture: Picture) -> Array:
    """Gray and opaque, with a smooth guess at what is missing."""
    return over_white(in_gray(picture)).planes[..., 0]


def read_photo(path: str, size: tuple[int, int] | None, *, to_crop: bool) -> Photo:
    """A JPEG is decoded no larger than a face of `size` needs."""
    enough = 2 * max(*size or (0,), LONGEST_SIDE)
    if to_crop:
        enough = round(_CROPS_A_SIDE * max(*size or (0,), *framing.CROP_SIZE))
    with open_source(path) as stream:
        if (gray := plain_gray(stream)) is not None:
            return Photo(gray)
        opened = open_image(stream, enough)
        pixels = face_of(single_image(opened, "none"))
    return Photo(pixels, max(opened.width, opened.height) / max(pixels.shape))


@dataclass(frozen=True, eq=False)
class FaceLoadOptions:
    """How a set of pictures becomes faces."""

    size: tuple[int, int] | None
    detect: Detect
    person_level: int | None
    pattern: Array | None = None  # of a set that was cropped by others, and is to be matched

    @cached_property
    def _frame(self) -> Array:
        if self.pattern is None or self.size is None:
            return framing.FRAME
        frame = framing.frame_like(self.pattern, self.size)
        return framing.FRAME if frame is None else frame

    def crop(self, photo: Photo) -> Array:
        if (square := main_face(photo)) is None:
            raise NoFaceError("no face was found")
        return framing.cut_out(photo, square, self._frame, self.size or framing.CROP_SIZE).face

    def needs_cropping(self, sources: Sequence[Source], read: Callable[[Source], Photo]) -> bool:
        if self.detect != "auto":
            return self.detect == "always"
        votes: list[bool] = []
        sample = evenly(len(sources), framing.SAMPLE)
        # Every other one first, since a verdict seldom needs them all.
        for index in sample[::2] + sample[1::2]:
            try:
                votes.append(framing.is_uncropped(read(sources[index])))
            except SvdimgError:  # which is reported when the set is read
                continue
            if framing.is_settled(votes):
                break
        return framing.is_carried(votes)
