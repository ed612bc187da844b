"""Writes any picture or stack as a TIFF, with its values, axes and units as they are."""

import io
from collections.abc import Iterator
from typing import IO, Any

import tifffile
from PIL.ExifTags import Base as Tag
from tifffile import PHOTOMETRIC

from svdimg._shared.arrays import Array
from svdimg.image.metadata import WHITE_IS_ZERO, Metadata
from svdimg.image.picture import Picture
from svdimg.image.stacks import LazyStack
from svdimg.io.metadata.calibration_writer import (
    calibration_options,
    calibration_tags,
    cast_for_imagej,
)
from svdimg.io.metadata.exif import descriptive_tags
from svdimg.io.metadata.ifd import BYTE, UNDEFINED, add_to_tiff, read_directory

# More pixels than this make a BigTIFF. Classic offsets end at 4 GiB, and the tags need room too.
MAX_CLASSIC_BYTES = 4 * 10**9


def _sample_options(picture: Picture) -> dict[str, Any]:
    """Return the keywords that tell `tifffile.imwrite` which samples are colour, alpha or bands."""
    if picture.axes.endswith("S"):
        return {"photometric": "minisblack", "planarconfig": "separate"}
    return {
        "photometric": "rgb" if picture.channels > 2 else "minisblack",
        "extrasamples": None if picture.alpha is None else ["unassalpha"],
        "planarconfig": "contig" if picture.channels > 1 else None,
    }


def _xmp_and_iptc_tags(metadata: Metadata) -> list[tuple[Any, ...]]:
    """Return the XMP and the IPTC in `metadata`, as `extratags` of `tifffile.imwrite`."""
    blocks = [(Tag.XMLPacket, BYTE, metadata.xmp), (Tag.IPTCNAA, UNDEFINED, metadata.iptc)]
    first_page_only = True
    return [
        (tag.value, tag_type, len(block), block, first_page_only)
        for tag, tag_type, block in blocks
        if block
    ]


def _mark_white_is_zero(file: Any) -> None:
    """Mark every page as white-is-zero. tifffile does not write that in an ImageJ file."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        for page in tiff.pages:
            page.aspage().tags["PhotometricInterpretation"].overwrite(PHOTOMETRIC.MINISWHITE)


def _write(file: Any, picture: Picture, values: Array | Iterator[Array]) -> None:
    """Write a TIFF like `picture` to an empty `file`. Its `values` come whole or in parts."""
    metadata = picture.metadata
    options = _sample_options(picture) | calibration_options(picture)
    is_plain = "imagej" not in options and "ome" not in options
    is_inverted = metadata.is_inverted and picture.channels < 3
    if is_inverted and is_plain:  # so that it is not read back as a mere scan
        options["metadata"] = (options["metadata"] or {}) | {WHITE_IS_ZERO: True}
    if picture.width == 1 and picture.channels == 1 and is_plain:
        options["metadata"] = None  # with it, tifffile takes a last axis of 1 for the samples
    is_big = picture.pixels.nbytes > MAX_CLASSIC_BYTES
    # ImageJ reads no BigTIFF. Its own large files have tags for their first page alone.
    is_truncated = is_big and "imagej" in options
    tifffile.imwrite(
        file,
        values,
        shape=picture.pixels.shape,
        dtype=picture.dtype,
        bigtiff=is_big and not is_truncated,
        truncate=is_truncated,
        byteorder="<",
        software=False,
        iccprofile=metadata.profile or None,
        extratags=_xmp_and_iptc_tags(metadata) + calibration_tags(metadata),
        **options,
    )
    if is_inverted:
        _mark_white_is_zero(file)
    if metadata.exif and not is_big:
        add_to_tiff(file, descriptive_tags(read_directory(metadata.exif)))


def encode_tiff(picture: Picture) -> bytes:
    """Return the bytes of a TIFF that holds `picture`."""
    picture = cast_for_imagej(picture)
    file = io.BytesIO()
    _write(file, picture, picture.pixels)
    return file.getvalue()


def write_long_tiff(stack: LazyStack, file: IO[bytes]) -> None:
    """Write `stack` to an empty `file` as a TIFF, a few images at a time."""
    _write(file, stack.template, (part.pixels for part in stack.parts("writing")))
