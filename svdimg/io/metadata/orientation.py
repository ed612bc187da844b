"""Rotates a picture upright, as its EXIF orientation, a number from 1 to 8, asks."""

import re
import struct
from dataclasses import replace

import numpy as np
from PIL.ExifTags import Base as Tag

from svdimg._shared.arrays import Array
from svdimg.image.matrix import transposed
from svdimg.image.metadata import Metadata, as_json
from svdimg.image.picture import Picture
from svdimg.io.metadata.ifd import LONG, SHORT, Directory, Field, read_directory
from svdimg.io.metadata.resolution import transpose_density

UPRIGHT = 1
TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)
# For each other orientation: the steps down the rows and along them, after any transposing.
_STEPS = {
    2: (1, -1),  # mirror left to right
    3: (-1, -1),  # rotate by 180 degrees
    4: (-1, 1),  # mirror top to bottom
    5: (1, 1),  # mirror in the main diagonal
    6: (1, -1),  # rotate clockwise
    7: (-1, -1),  # mirror in the other diagonal
    8: (-1, 1),  # rotate anticlockwise
}
_XMP_ORIENTATION = re.compile(rb"(?P<name>tiff:Orientation(?:=[\"']|>))(?P<value>[2-8])")
# The forms of a directory entry with one value, as (layout, type), in both byte orders.
_ENTRY_FORMS = (("<HHIH", SHORT), (">HHIH", SHORT), ("<HHII", LONG), (">HHII", LONG))


def exif_orientation(directory: Directory) -> int:
    """Return the orientation that `directory` states, or 0 if it states none."""
    field = directory.get(Tag.Orientation)
    if isinstance(field, Field) and field.numbers.dtype.kind == "u" and field.numbers.size:
        return int(field.numbers[0])
    return 0


def _xmp_orientation(xmp: bytes) -> int:
    """Return the orientation that an XMP packet states, or `UPRIGHT` if it states none."""
    match = _XMP_ORIENTATION.search(xmp)
    return int(match["value"]) if match else UPRIGHT


def _reset_exif_orientation(block: bytes) -> bytes:
    """Return the EXIF `block` with its orientation set to upright.

    Only that entry's bytes change, since a maker's notes break if they move.
    """
    orientation = exif_orientation(read_directory(block))
    if orientation not in _STEPS:
        return block
    # The entry's type and byte order are not known here, so each form of it is tried.
    for layout, field_type in _ENTRY_FORMS:
        old_entry = struct.pack(layout, Tag.Orientation, field_type, 1, orientation)
        new_entry = struct.pack(layout, Tag.Orientation, field_type, 1, UPRIGHT)
        block = block.replace(old_entry, new_entry, 1)
    return block


def _transpose_pixel_size(metadata: Metadata) -> Metadata:
    """Return `metadata` with the width and the height of a pixel exchanged."""
    calibration = metadata.parsed("calibration")
    if "resolution" in calibration:
        calibration["resolution"].reverse()
    ome = calibration.get("ome")
    if ome:
        # This exchanges keys such as PhysicalSizeX and PhysicalSizeY.
        swap = str.maketrans("XY", "YX")
        calibration["ome"] = {key.translate(swap): value for key, value in ome.items()}
    density = transpose_density(metadata.density)
    return replace(metadata, density=density, calibration=as_json(calibration))


def _orient_frame(frame: Array, orientation: int) -> Array:
    """Return the (H, W, C) `frame` as a viewer shows it under an orientation from 2 to 8."""
    if orientation in TRANSPOSING_ORIENTATIONS:
        frame = transposed(frame)
    row_step, column_step = _STEPS[orientation]
    return frame[::row_step, ::column_step]


def orientation_between(stored: Array, shown: Array) -> int:
    """Return the orientation that turns the pixels `stored` into `shown`, or 1 if none does."""
    for orientation in _STEPS:
        oriented = _orient_frame(np.atleast_3d(stored), orientation)
        if np.array_equal(oriented, np.atleast_3d(shown)):
            return orientation
    return UPRIGHT


def apply_orientation(picture: Picture, orientation: int) -> Picture:
    """Return `picture` as a viewer shows it under `orientation`, with tags that say upright.

    A number outside 2 to 8 leaves the pixels as they are.
    """
    metadata = replace(
        picture.metadata,
        exif=_reset_exif_orientation(picture.metadata.exif),
        xmp=_XMP_ORIENTATION.sub(rb"\g<name>%d" % UPRIGHT, picture.metadata.xmp),
    )
    if orientation not in _STEPS:
        return replace(picture, metadata=metadata)
    frames = picture.pixels.reshape(-1, picture.height, picture.width, picture.channels)
    oriented = np.stack([_orient_frame(frame, orientation) for frame in frames])
    frame_shape = (*oriented.shape[1:3], *picture.frame_shape[2:])
    pixels = oriented.reshape(*picture.lengths, *frame_shape)
    if orientation in TRANSPOSING_ORIENTATIONS:
        metadata = _transpose_pixel_size(metadata)
    result = replace(picture, pixels=pixels, metadata=metadata.without("georeference"))
    if metadata.georeference:
        return result.noting("it was turned upright, so its map coordinates were left out")
    return result


def apply_stated_orientation(picture: Picture) -> Picture:
    """Return `picture` upright, by the orientation in its EXIF or else in its XMP."""
    metadata = picture.metadata
    if not (metadata.exif or metadata.xmp):
        return picture
    orientation = exif_orientation(read_directory(metadata.exif)) or _xmp_orientation(metadata.xmp)
    return apply_orientation(picture, orientation)
