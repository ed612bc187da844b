"""A matplotlib image that is quick to draw. This module imports matplotlib."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.image import AxesImage
from PIL import Image

# From this enlargement on, pixels are shown as squares, as matplotlib shows them.
_MIN_BLOCKY_ZOOM = 3


class FastImage(AxesImage):
    """An image like that of `imshow`, which is resized in 8 bits where it fills its axes.

    matplotlib resizes in four channels of 64-bit floats, which is most of a montage's drawing.
    """

    def make_image(self, renderer: Any, magnification: float = 1, unsampled: bool = False) -> Any:
        """Return the RGBA pixels for the renderer, their left and bottom, and no transform."""
        if unsampled or not self._is_plain():
            return super().make_image(renderer, magnification, unsampled)
        extents = self.get_window_extent().extents
        left, bottom, right, top = np.rint(np.multiply(extents, magnification))
        size = (max(int(right - left), 1), max(int(top - bottom), 1))  # width and height
        pixels = np.asarray(self.get_array())
        if pixels.ndim == 2:
            pixels = self.to_rgba(pixels, bytes=True)[..., :3]  # through the colour map
        image = Image.fromarray(pixels)
        zoom = min(size[0] / image.width, size[1] / image.height)
        is_blocky = zoom >= _MIN_BLOCKY_ZOOM
        image = image.resize(
            size, Image.Resampling.NEAREST if is_blocky else Image.Resampling.HAMMING
        )
        bottom_up = np.asarray(image.convert("RGBA"))[::-1].copy()
        return bottom_up, left / magnification, bottom / magnification, None

    def _is_plain(self) -> bool:
        """Return whether the image is still opaque, 8-bit and whole, with automatic smoothing.

        The user may have zoomed in or changed it, and then matplotlib resizes it.
        """
        return (
            self.axes is not None
            and np.allclose(self.get_window_extent().extents, self.axes.bbox.extents)
            and np.asarray(self.get_array()).dtype == np.uint8
            and self.get_alpha() is None
            and self.get_interpolation() == "antialiased"
        )
