"""Decodes the modes layout."""

from collections.abc import Callable

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.codec.container import Container
from svdimg.codec.header import Header
from svdimg.codec.modes.payload import SideInfo, read_corrections, read_payload
from svdimg.codec.patch import payload as patch_payload
from svdimg.codec.patch.decoder import reconstruct
from svdimg.image.picture import Picture

# Is called with a block's number and its decoded values, and returns its correction levels.
CorrectionSource = Callable[[int, Array], Array]


def mosaic_header(side_info: SideInfo) -> Header:
    """Return the header under which the patch coder sees the mosaic. Its range is not used.

    The mosaic is the modes laid side by side as one gray picture of floats.
    """
    height, width = side_info.mosaic.size
    return Header("modes", width, height, 1, 1, np.dtype(np.float32), black=0, white=255)


def render(
    side_info: SideInfo, modes: Array, header: Header, corrections: CorrectionSource
) -> Array:
    """Return the colour values (H, W, C) of a group with these decoded `modes`, in its own type.

    `modes` is (count, pixels of a frame), and the result has the images one below another.
    `corrections` takes the number and the values of a block of columns, and returns how many
    correction steps to add to each value.
    """
    shape = side_info.shape
    basis = side_info.reflections.basis(side_info.mode_count) * side_info.mode_unit
    basis = basis.astype(np.float32)
    means = side_info.means
    blocks = shape.column_blocks
    matrix = np.empty((shape.rows, shape.columns), header.dtype)

    def render_block(number: int) -> None:
        """Fill in one block of the matrix's columns."""
        values = basis @ modes[:, blocks[number]]
        values += means
        if side_info.correction_step:
            levels = corrections(number, values)
            values += np.multiply(levels, side_info.correction_step, dtype=np.float32)
        matrix[:, blocks[number]] = header.from_units(values)

    map_threads(render_block, range(len(blocks)), "rendering")
    return shape.to_strip(matrix)


def _decode_modes(side_info: SideInfo, mosaic_payload: bytes) -> Array:
    """Decode the mosaic, and return its modes (count, columns)."""
    if not side_info.mode_count:
        return np.zeros((0, side_info.shape.columns), np.float32)
    header = mosaic_header(side_info)
    mosaic = reconstruct(*patch_payload.read_payload(mosaic_payload, header), header)
    return side_info.mosaic.split(mosaic)


def decode_group(container: Container, payload: bytes) -> Picture:
    """Decode a file in the modes layout, as one picture with its images one below another."""
    header = container.header
    side_info, mosaic_payload, streams = read_payload(payload, header)
    planes = render(
        side_info,
        _decode_modes(side_info, mosaic_payload),
        header,
        lambda number, values: read_corrections(streams[number], values.shape),
    )
    return container.assemble_picture(planes)
