"""An image file whose header has been checked, and whose pixels have not been decoded yet."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from svdimg.image.picture import Picture, check_size
from svdimg.image.stacks import LazyStack


@dataclass(frozen=True)
class Opened:
    """What a file's header says, and a function to `decode` its picture while the file is open."""

    width: int  # as stored, before the picture is rotated upright
    height: int
    decode: Callable[[], Picture]
    axes: str = ""  # a letter for each leading axis of a stack
    lengths: tuple[int, ...] = ()  # along the `axes`
    fits_png: bool = True  # whether PNG holds its values and their units
    fits_tiff: bool = True  # whether any frames and bands come before its rows, as a TIFF's do
    is_array: bool = False  # whether its shape is part of the data, so equal channels stay apart
    open_lazily: Callable[[], LazyStack] | None = None  # if it can be read a few images at a time

    def __post_init__(self) -> None:
        """Refuse a size above the limits, before any memory is allocated for it.

        A stack that can be read in parts may be of any length.
        """
        check_size(
            self.width, self.height, min(self.frames, 1) if self.open_lazily else self.frames
        )

    @property
    def frames(self) -> int:
        """Return the number of images along all the `axes`, which is 1 for a single image."""
        return math.prod(self.lengths)

    @property
    def extension(self) -> str:
        """Return the extension of a format that holds the picture as it is."""
        if not self.fits_tiff:
            return "npy"
        return "png" if self.fits_png and self.frames == 1 else "tif"
