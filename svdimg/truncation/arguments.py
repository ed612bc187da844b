"""Prepares what a caller passes to the functions that truncate an SVD."""

from dataclasses import replace

from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_path


def snapshot(picture: Picture, image: ImageLike) -> Picture:
    """Return `picture`, which was read from `image`, with pixels that the caller cannot change.

    Results compute some of their attributes on first use, which may be long after the call.
    """
    if is_path(image):
        return picture
    return replace(picture, pixels=picture.pixels.copy())
