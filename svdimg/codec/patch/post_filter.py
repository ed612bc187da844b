"""The decoder's post-filter, which takes out ringing and lends the luma's edges to the chroma.

It is a Wiener filter whose gains were learned. Every 8x8 window, at a stride of 4, goes through a
bank of fitted linear filters. A small network looks at the magnitudes of those responses, in that
window and its neighbours, and gives each response a gain. The scaled responses are synthesised into
a correction of the window, and the corrections of overlapping windows are added up.

The planes are first cut into cells of 4x4 pixels, so that a window is 2x2 cells. Cells, windows and
the network's layers are all arrays (values, places), where the places run row after row with the
same stride. Each layer is then one matrix product. Places whose window wraps around the end of a
row hold nonsense, and fall in the border that is cut off.

The table's keys are `measure` for the filter bank, `look`, `place` and `by_step` for the first
layer, `mix` for the two that join neighbours, `gain` for the last, and `spread` for the synthesis.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.patch.transform import from_patches

BORDER = 8  # pixels on each side that are needed and not filtered
CELL_SIDE = 4
_BORDER_CELLS = 2 * BORDER // CELL_SIDE  # on both sides together
# A cell holds its 4x4 of luma, and then 2x2 values at half resolution for each chroma plane.
LUMA_VALUES = 16
CHROMA_VALUES = 4
CELL_VALUES = LUMA_VALUES + 2 * CHROMA_VALUES


def _cell_to_pixel_matrices() -> Array:
    """Return the matrices (3 planes, 24 values, 16 pixels) that copy a cell to its pixels."""
    quarter = np.array([[0, 1], [2, 3]]).repeat(2, axis=0).repeat(2, axis=1).ravel()
    value_of_pixel = np.array(
        [np.arange(LUMA_VALUES), LUMA_VALUES + quarter, LUMA_VALUES + CHROMA_VALUES + quarter]
    )
    return np.eye(CELL_VALUES, dtype=np.float32)[value_of_pixel].swapaxes(1, 2).copy()


_CELL_TO_PIXELS = _cell_to_pixel_matrices()


def filter_strength(step: float) -> float:
    """Return the share of the post-filter's correction that is applied at a quantisation `step`.

    Near lossless there is only noise left to remove, so it fades from 1 at step 4 to 0 at step 2.
    """
    return min(max((step - 2) / 2, 0), 1)


def step_feature(step: float) -> float:
    """Return the network's input for `step`: its logarithm, within the fitted range and centred."""
    return min(max(math.log(step), 1.5), 4.5) - 3


def _polyphase(planes: Array, side: int) -> Array:
    """Return a view of `planes` (C, H, W) in squares of `side`, as (C, y, x, rows, columns)."""
    plane_count, height, width = planes.shape
    squares = planes.reshape(plane_count, height // side, side, width // side, side)
    return squares.transpose(0, 2, 4, 1, 3)


def _to_cells(planes: Array) -> Array:
    """Return `planes` (C, H, W) as cells (24, H / 4, W / 4). For gray, the chroma is zero."""
    rows = planes.shape[1] // CELL_SIDE
    columns = planes.shape[2] // CELL_SIDE
    cells = np.zeros((CELL_VALUES, rows, columns), np.float32)
    luma = cells[:LUMA_VALUES].reshape(CELL_SIDE, CELL_SIDE, rows, columns)
    luma[:] = _polyphase(planes[:1], CELL_SIDE)[0]
    if len(planes) > 1:
        row_pairs = planes[1:, ::2] + planes[1:, 1::2]
        # Half the sum of a 2x2, not its mean, keeps the energy of a smooth plane.
        downsampled = (row_pairs[..., ::2] + row_pairs[..., 1::2]) / 2
        chroma = cells[LUMA_VALUES:].reshape(2, 2, 2, rows, columns)
        chroma[:] = _polyphase(downsampled, 2)
    return cells


def _corners(values: Array, stride: int) -> list[Array]:
    """Return views of the top left, top right, bottom left and bottom right of each 2x2 of places.

    The places lie along the last axis of `values`, with `stride` of them to a row.
    """
    count = values.shape[-1] - stride - 1
    return [values[..., start : start + count] for start in (0, 1, stride, stride + 1)]


def _biased_relu(values: Array, bias: Array) -> Array:
    """Add `bias` to `values` and set the negative results to zero, in place, and return them."""
    values += bias
    return np.maximum(values, 0, out=values)


def post_filter(planes: Array, step: float, weights: dict[str, Array]) -> Array:
    """Return the filtered `planes` (C, H, W), less `BORDER` pixels on each side.

    The planes are float32, in units of the quantisation `step`, and made of whole patches.
    `weights` is the style's fitted table.
    """
    cells = _to_cells(planes)
    _, rows, stride = cells.shape
    cells = cells.reshape(CELL_VALUES, -1)
    responses = weights["measure"] @ np.concatenate(_corners(cells, stride))
    responses.clip(-1, 1, out=responses)

    # The first layer's bias tells whether a window is on a patch, across an edge, or on a corner.
    bias_by_phase = weights["place"] + weights["by_step"] * np.float32(step_feature(step))
    biases = np.tile(bias_by_phase, (1, rows // 2, stride // 2)).reshape(len(bias_by_phase), -1)
    features = _biased_relu(weights["look"] @ np.abs(responses), biases[:, : responses.shape[1]])
    hidden = features
    for matrix, bias in zip(weights["mix"], weights["mix_bias"], strict=True):
        hidden = _biased_relu(matrix @ np.concatenate(_corners(hidden, stride)), bias)
    # Those two layers have seen 3x3 windows, and speak for the one at the centre.
    centre = slice(stride + 1, -stride - 1)
    hidden += features[:, centre]
    gains = weights["gain"] @ hidden
    gains += weights["gain_bias"]
    gains.clip(-1, 1, out=gains)
    scaled_responses = np.multiply(gains, responses[:, centre], out=gains)

    synthesis = weights["spread"] * np.float32(filter_strength(step))
    by_window = (synthesis @ scaled_responses).reshape(4, CELL_VALUES, -1)
    # A cell is the first corner of the last of the four windows that cover it, and so on.
    by_cell = np.zeros((CELL_VALUES, (rows - _BORDER_CELLS) * stride), np.float32)
    for corner, windows in enumerate(reversed(_corners(by_window, stride))):
        by_cell[:, :-_BORDER_CELLS] += windows[corner]
    # A product spreads the values over their pixels faster than strided copies do.
    correction = from_patches(by_cell.T @ _CELL_TO_PIXELS[: len(planes)], stride)
    filtered: Array = correction[..., : -2 * BORDER] + planes[:, BORDER:-BORDER, BORDER:-BORDER]
    return filtered
