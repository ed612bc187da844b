"""Chooses the values that the slider page decomposes, and how it maps them to gray levels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.image.display import Window
from svdimg.image.picture import Picture
from svdimg.image.resize import limited, preview

MAX_SIDE = 800  # of the page's picture, in pixels
LEVELS = 255  # from black to white on the screen


@dataclass(frozen=True, eq=False)
class PageValues:
    """The `planes` (H, W, 1 or 3) of the page's matrix, and the `window` that shows them."""

    planes: Array
    window: Window
    peak: float  # of the PSNR
    are_true: bool  # whether they are the picture's own values, and not its colours in 8 bits

    @property
    def unit(self) -> float:
        """Return the size of one gray level, in the units of the values."""
        return (self.window.white - self.window.black) / LEVELS or 1


def page_values(picture: Picture) -> PageValues:
    """Return the true values of `picture`, or its 8-bit colours if no straight line can show it."""
    window = Window.of(picture, picture.range_in_use)
    is_plain_photo = picture.dtype == np.uint8 and not window.is_inverted
    if is_plain_photo or picture.metadata.describes_colour or window.diffuse_white:
        planes = Picture(preview(picture, side=MAX_SIDE)).planes
        return PageValues(planes, Window(0, LEVELS), LEVELS, are_true=picture.dtype == np.uint8)
    channels = np.moveaxis(picture.planes, 2, 0)
    planes = np.dstack([limited(channel.astype(np.float64), MAX_SIDE) for channel in channels])
    return PageValues(planes, window, picture.peak, are_true=True)
