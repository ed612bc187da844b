"""Stacks that are read a few images at a time, so that they may be larger than memory.

An *image* here is one picture of rows and columns. A stack's images are numbered in the order of
its leading axes. A *frame* is one step along the `sample_axis`. In a hyperstack it has many images.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.progress import tracked
from svdimg.image.picture import Picture, check_size

# A stack of more pixels is *long*. It is not read whole, where its file allows that.
MAX_SHORT_PIXELS = 2**25
_PIXELS_AT_ONCE = 2**23


def sample_axis(axes: str) -> int:
    """Return the index, in a stack's `axes`, of the one whose frames are the samples of the PCA.

    It is time (T), or else the first axis that is not of channels (C) or bands (S).
    """
    if "T" in axes:
        return axes.index("T")
    return next((index for index, axis in enumerate(axes) if axis not in "CS"), 0)


def frame_count(picture: Picture) -> int:
    """Return the length of a stack's `sample_axis`, or 1 for a single image."""
    return picture.lengths[sample_axis(picture.axes)] if picture.axes else 1


def is_long(width: int, height: int, images: int) -> bool:
    """Return whether a stack of that many `images` is to be worked on in parts."""
    return images > 1 and width * height * images > MAX_SHORT_PIXELS


def blank_pixels(shape: tuple[int, ...], dtype: np.dtype) -> Array:
    """Return a read-only array of zeros of any `shape`, which takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


@dataclass(frozen=True, eq=False)
class LazyStack:
    """A stack's shape, type, axes and metadata, and a function that reads some of its images."""

    # A picture of the whole stack's shape, type, axes and metadata. Unless the stack is in memory,
    # its pixels may be zeros that take no space.
    template: Picture
    read: Callable[[slice], Array]  # returns (images, H, W[, C])
    is_in_memory: bool = False  # then the template is the stack itself

    @classmethod
    def of(cls, picture: Picture) -> "LazyStack":
        """Return the stack of a `picture` that is in memory already."""
        images = picture.strip.reshape(-1, *picture.frame_shape)
        return cls(picture, images.__getitem__, is_in_memory=True)

    @classmethod
    def like(
        cls, first: Picture, axes: str, lengths: tuple[int, ...], read: Callable[[slice], Array]
    ) -> "LazyStack":
        """Return a stack with these `lengths` along `axes`, of images like those of `first`."""
        pixels = blank_pixels((*lengths, *first.frame_shape), first.dtype)
        return cls(replace(first, pixels=pixels, axes=axes), read)

    @property
    def image_count(self) -> int:
        """Return the number of images."""
        return math.prod(self.template.lengths)

    @property
    def is_long(self) -> bool:
        """Return whether the stack is too large to be read whole without need."""
        return is_long(self.template.width, self.template.height, self.image_count)

    def part(self, images: slice) -> Picture:
        """Read some images, as a stack along one axis with the whole stack's metadata."""
        return Picture(self.read(images), self.template.metadata, "I")

    def parts(self, stage: str) -> Iterator[Picture]:
        """Read all the images in turn, a few at a time. `stage` names that in the progress bar."""
        image_pixels = self.template.width * self.template.height
        runs = spans(self.image_count, _PIXELS_AT_ONCE // image_pixels)
        for images in tracked(runs, stage, len(runs)):
            yield self.part(images)

    def whole(self) -> Picture:
        """Read the whole stack into memory."""
        template = self.template
        check_size(template.width, template.height, self.image_count)
        pixels = self.read(slice(0, self.image_count))
        return replace(template, pixels=pixels.reshape(template.pixels.shape))

    def converted(self, convert: Callable[[Picture], Picture]) -> "LazyStack":
        """Return the stack whose images are these after `convert`, which treats them all alike."""
        if self.is_in_memory:
            return LazyStack.of(convert(self.template))
        # One converted image shows the shape, type and metadata that all will have.
        first = convert(self.part(slice(0, 1)))
        pixels = blank_pixels((*self.template.lengths, *first.frame_shape), first.dtype)
        template = replace(self.template, pixels=pixels, metadata=first.metadata)
        return LazyStack(template, lambda images: convert(self.part(images)).pixels)
