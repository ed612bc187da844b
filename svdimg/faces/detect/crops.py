"""A picture that is shown to a model or a gallery becomes a face like its own here."""

from dataclasses import dataclass

from svdimg._shared.arrays import Array
from svdimg.faces.dataset.load import as_photo
from svdimg.faces.detect.framing import MIN_LIKENESS, Box, Framer
from svdimg.faces.detect.photo import Photo
from svdimg.image.resize import fitted, size_of
from svdimg.inputs import ImageLike, is_bare_array


@dataclass(frozen=True, eq=False)
class FaceCrop:
    """A face, and its `box` if it was cut out. Otherwise it is the whole picture, fitted."""

    face: Array
    box: Box | None = None
    is_faceless: bool = False  # a face had to be found, and was not


def _main_shot(photo: Photo, framer: Framer, may_be_cropped: bool) -> FaceCrop:
    whole = fitted(photo.pixels, framer.size)
    has_the_size = may_be_cropped and size_of(photo.pixels) == framer.size
    if has_the_size and framer.likeness(whole) >= MIN_LIKENESS:
        return FaceCrop(whole)
    cut = framer.main_cut(photo, whole)
    return FaceCrop(cut.face, cut.box) if cut else FaceCrop(whole, is_faceless=framer.detected)


def shots_in(image: ImageLike, framer: Framer, *, every: bool = False) -> list[FaceCrop]:
    """The main face or `every` one, from left to right. There is always at least one shot."""
    photo = as_photo(image, framer.size, to_crop=framer.detected and not every)
    if every and len(cuts := framer.every_cut(photo)) > 1:
        return [FaceCrop(cut.face, cut.box) for cut in cuts]
    shot = _main_shot(photo, framer, not framer.detected or is_bare_array(image))
    is_too_small_for_main = every and len(cuts) == 1 and shot.is_faceless
    return [FaceCrop(cuts[0].face, cuts[0].box) if is_too_small_for_main else shot]
