"""Writes any picture or stack as a TIFF, with its values, axes and units as they are."""

import io
from typing import Any

import tifffile
from tifffile import PHOTOMETRIC

from svdimg.image.metadata import WHITE_IS_ZERO
from svdimg.image.picture import Picture
from svdimg.io.formats.tiff_reader import IPTC_TAG, XMP_TAG
from svdimg.io.metadata.calibration import as_imagej_holds, calibration_options, calibration_tags
from svdimg.io.metadata.exif import descriptive_tags
from svdimg.io.metadata.ifd import add_to_tiff, read_directory

LARGEST_CLASSIC = 4 * 10**9
_BYTES, _UNDEFINED = 1, 7  # types of tags


def _layout_options(picture: Picture) -> dict[str, Any]:
    if picture.axes.endswith("S"):
        return {"photometric": "minisblack", "planarconfig": "separate"}
    return {
        "photometric": "rgb" if picture.channels > 2 else "minisblack",
        "extrasamples": None if picture.alpha is None else ["unassalpha"],
        "planarconfig": "contig" if picture.channels > 1 else None,
    }


def _invert(file: io.BytesIO) -> None:
    """Mark every page as white-is-zero. tifffile does not write that in an ImageJ file."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        for page in tiff.pages:
            page.aspage().tags["PhotometricInterpretation"].overwrite(PHOTOMETRIC.MINISWHITE)


def encode_tiff(picture: Picture) -> bytes:
    """Return the bytes of a TIFF that holds `picture`."""
    picture, metadata, file = as_imagej_holds(picture), picture.metadata, io.BytesIO()
    options = _layout_options(picture) | calibration_options(picture)
    is_plain = not options.keys() & {"imagej", "ome"}
    is_inverted = metadata.is_inverted and picture.channels < 3
    if is_inverted and is_plain:  # so that it is not read back as a mere scan
        options["metadata"] = (options["metadata"] or {}) | {WHITE_IS_ZERO: True}
    if picture.width == picture.channels == 1 and is_plain:
        options["metadata"] = None  # with it, tifffile takes a last axis of 1 for the samples
    blocks = {XMP_TAG: (_BYTES, metadata.xmp), IPTC_TAG: (_UNDEFINED, metadata.iptc)}
    tags = [(tag, kind, len(body), body, True) for tag, (kind, body) in blocks.items() if body]
    is_big = picture.pixels.nbytes > LARGEST_CLASSIC
    tifffile.imwrite(
        file,
        picture.pixels,
        bigtiff=is_big,
        byteorder="<",
        software=False,
        iccprofile=metadata.profile or None,
        extratags=tags + calibration_tags(metadata),
        **options,
    )
    if is_inverted:
        _invert(file)
    if metadata.exif and not is_big:
        add_to_tiff(file, descriptive_tags(read_directory(metadata.exif)))
    return file.getvalue()
