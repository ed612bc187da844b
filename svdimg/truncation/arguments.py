"""Prepares what a caller passes to the functions that truncate an SVD."""

from dataclasses import replace

from svdimg.image.bare_arrays import integer_matrix_as_floats
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_bare_array, is_path


def unrounded(image: ImageLike) -> ImageLike:
    """Return `image`, as floats if it is a matrix typed as a list or held as 64-bit integers."""
    if is_bare_array(image):
        return integer_matrix_as_floats(image)  # type: ignore[arg-type]
    return image


def snapshot(picture: Picture, image: object) -> Picture:
    """Return `picture`, which was read from `image`, with pixels that the caller cannot change.

    Results compute some of their attributes on first use, which may be long after the call.
    """
    if is_path(image):  # the caller has no hold on pixels that came from a file
        return picture
    return replace(picture, pixels=picture.pixels.copy())
