"""Decodes the patch layout.

`payload` entropy decodes the levels. The coarse scale is inverted first, which gives the DC image
of the fine one. Then, tile by tile, the AC levels are dequantised, the lapped transform is
inverted, the post-filter is run, and the planes are converted to pixels.
"""

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.container import Container
from svdimg.codec.header import Header
from svdimg.codec.patch.adaptation import BAND_GROUPS, PREDICTED_BANDS, Adaptation
from svdimg.codec.patch.levels import Levels
from svdimg.codec.patch.payload import COLOUR_DIVISOR, Parameters, read_payload
from svdimg.codec.patch.post_filter import BORDER, filter_strength, post_filter
from svdimg.codec.patch.style import FINE
from svdimg.codec.patch.tiles import WORKING_TILE_SIDE, Tile, split_into_tiles
from svdimg.codec.patch.transform import LappedTransform, trim_zero_diagonals
from svdimg.image.picture import Picture

# In patches. The post-filter's border is one, and that one overlaps the next.
_HALO = 2


def dequantise_ac(levels: Levels, dc: Array, area: Tile, step: float) -> list[Array]:
    """Return each plane's fine AC coefficients in `area`, in units of the file's `step`.

    Each is (bands, rows, columns), without its trailing diagonals of zeros. `dc` is the whole
    picture's fine DC image, which the perceptual style adapts to.
    """
    planes = levels.ac[FINE][area.index]
    trimmed = [trim_zero_diagonals(bands) for bands in planes]
    if not levels.style.is_perceptual:  # the flat style has one step for all, and predicts nothing
        return trimmed
    adaptation = Adaptation.from_dc(dc, area, step)
    ac_steps = levels.style.quantisation_matrix[FINE, :, 1:]
    coefficients = []
    for plane, bands in enumerate(trimmed):
        count = max(len(bands), PREDICTED_BANDS)
        values = planes[plane, :count] * ac_steps[plane, :count]
        for group, gain in zip(BAND_GROUPS, adaptation.gains[plane], strict=True):
            values[group] *= gain
        values[:PREDICTED_BANDS] += adaptation.prediction[plane]
        coefficients.append(values.astype(np.float32, copy=False))
    return coefficients


def _crop_with_border(planes: Array, patches: Tile) -> Array:
    """Return the `patches` of `planes` (C, H, W) with the post-filter's border around them.

    Where the planes end, the border is their mirror image.
    """
    area = patches.finer()
    bordered, _ = area.with_halo(BORDER)
    cropped = planes[bordered.index]
    padding = [(0, 0)]
    for side, length in zip((area.rows, area.columns), planes.shape[1:], strict=True):
        before = BORDER if side.start == 0 else 0
        after = BORDER if side.stop == length else 0
        padding.append((before, after))
    return np.pad(cropped, padding, "symmetric") if np.any(padding) else cropped


def reconstruct(parameters: Parameters, levels: Levels, header: Header) -> Array:
    """Return the colour values (H, W, C) that `levels` decode to, in the picture's type."""
    style = parameters.style
    step = parameters.step
    transform = LappedTransform.from_rotations(parameters.rotations)
    axes = (parameters.axes * (step / COLOUR_DIVISOR)).astype(np.float32)
    dc = levels.dc(FINE)
    image = np.empty((*header.size, header.planes), header.dtype)

    def reconstruct_tile(tile: Tile) -> None:
        """Fill in the pixels of one tile of fine patches."""
        outer, inner = tile.with_halo(_HALO)
        planes = transform.inverse(dc[outer.index], dequantise_ac(levels, dc, outer, step))
        if filter_strength(step) > 0:
            planes = post_filter(_crop_with_border(planes, inner), step, style.table("filter"))
        else:
            planes = planes[inner.finer().index]
        pixels = style.to_pixels(planes.reshape(header.planes, -1), axes, header)
        target = image[tile.finer().image_index]
        height, width = target.shape[:2]  # less than whole patches, at the picture's edges
        target[:] = pixels.reshape(*planes.shape[1:], -1)[:height, :width]

    map_threads(reconstruct_tile, split_into_tiles(dc.shape, WORKING_TILE_SIDE), "rendering")
    return image


def decode_patches(container: Container, payload: bytes) -> Picture:
    """Decode a file in the patch layout."""
    header = container.header
    # The levels get no name, so that they are freed before the picture is assembled.
    planes = reconstruct(*read_payload(payload, header), header)
    return container.assemble_picture(planes)
