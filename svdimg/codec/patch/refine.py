"""The filter after decoding, which takes out ringing and lends the first plane's edges to colour.

Every 8x8 window, at a stride of 4, is measured by fitted linear filters. A small network looks
at the sizes of those responses, in that window and its neighbours, and gives each a gain. The
change is the sum of the scaled responses' patterns: a Wiener filter whose gains were learned.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.patch.transform import from_patches

CELL = 4
BORDER = 8  # pixels on each side that are needed and not filtered
CELL_VALUES = 24  # 4x4 of the first plane, and 2x2 half-size values of each colour plane
_QUARTER = np.array([[0, 1], [2, 3]]).repeat(2, axis=0).repeat(2, axis=1).ravel()
_VALUE_OF_PIXEL = np.array([np.arange(16), 16 + _QUARTER, 20 + _QUARTER])
_TO_PIXELS = np.eye(CELL_VALUES, dtype=np.float32)[_VALUE_OF_PIXEL].swapaxes(1, 2).copy()


def strength(step: float) -> float:
    """Near lossless there is only noise left to remove, so the filter fades out."""
    return min(max((step - 2) / 2, 0), 1)


def step_clue(step: float) -> float:
    return min(max(math.log(step), 1.5), 4.5) - 3


def _to_cells(planes: Array) -> Array:
    """(C, H, W) to (24, H / 4, W / 4)."""
    count, rows, columns = len(planes), planes.shape[1] // CELL, planes.shape[2] // CELL
    cells = np.zeros((CELL_VALUES, rows, columns), np.float32)
    cells[:16].reshape(4, 4, rows, columns)[:] = _phases(planes[:1], 4)[0]
    if count > 1:
        tall = planes[1:, ::2] + planes[1:, 1::2]
        halved = (tall[..., ::2] + tall[..., 1::2]) / 2
        cells[16:].reshape(2, 2, 2, rows, columns)[:] = _phases(halved, 2)
    return cells


def _phases(planes: Array, side: int) -> Array:
    """The view (C, y within the cell, x within it, rows, columns)."""
    count, height, width = planes.shape
    return planes.reshape(count, height // side, side, width // side, side).transpose(0, 2, 4, 1, 3)


def _corners(cells: Array, pitch: int) -> list[Array]:
    """Views of the four cells of each 2x2 window, for cells that lie row after row."""
    count = cells.shape[-1] - pitch - 1
    return [cells[..., start : start + count] for start in (0, 1, pitch, pitch + 1)]


def _rectified(values: Array, bias: Array) -> Array:
    values += bias
    return np.maximum(values, 0, out=values)


def refine(planes: Array, step: float, weights: dict[str, Array]) -> Array:
    """Filter float32 `planes` (C, H, W), in levels. Returns them less `BORDER` on each side."""
    cells = _to_cells(planes)
    _, rows, pitch = cells.shape
    responses = weights["measure"] @ np.concatenate(_corners(cells.reshape(CELL_VALUES, -1), pitch))
    responses.clip(-1, 1, out=responses)

    # A window is on a patch, across one of its edges, or on a corner.
    by_place = weights["place"] + weights["by_step"] * np.float32(step_clue(step))
    place = np.tile(by_place, (1, rows // 2, pitch // 2)).reshape(len(by_place), -1)
    seen = _rectified(weights["look"] @ np.abs(responses), place[:, : responses.shape[1]])
    around = seen
    for mix, bias in zip(weights["mix"], weights["mix_bias"], strict=True):
        around = _rectified(mix @ np.concatenate(_corners(around, pitch)), bias)
    middle = slice(pitch + 1, -pitch - 1)
    around += seen[:, middle]
    gains = weights["gain"] @ around
    gains += weights["gain_bias"]
    gains.clip(-1, 1, out=gains)
    gains *= responses[:, middle]

    patterns = (weights["spread"] * np.float32(strength(step)) @ gains).reshape(4, CELL_VALUES, -1)
    change = np.zeros((CELL_VALUES, (rows - 4) * pitch), np.float32)
    for corner, shifted in enumerate(reversed(_corners(patterns, pitch))):
        change[:, :-4] += shifted[corner]
    # A product spreads the values over their pixels faster than strided copies do.
    pixels = from_patches(change.T @ _TO_PIXELS[: len(planes)], pitch)
    result: Array = pixels[..., : -2 * BORDER] + planes[:, BORDER:-BORDER, BORDER:-BORDER]
    return result
