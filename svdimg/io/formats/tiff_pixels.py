"""Decodes the pages of a TIFF to gray, RGB or bands, whatever their colour model."""

import logging

import numpy as np
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.colour import join_alpha
from svdimg.image.dtypes import as_samples, full_value, over_whole_type, stored_as
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.image.profiles import from_cmyk
from svdimg.io.faults import damaged_image
from svdimg.io.formats.tiff_log import captured_log
from svdimg.io.formats.tiff_pages import Part

# The colour models that are read, each with its number of samples before any alpha.
_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MAX_LOOKUP_TABLE_STEP = 16  # of 255, from one entry of a palette to the next


def has_bands(page: TiffPage) -> bool:
    """Return whether a page has samples beyond its colour and an alpha.

    A colour model that is not read is refused here.
    """
    if page.photometric not in _COLOUR_SAMPLES:
        raise SvdimgError(
            f"its colour model, number {page.photometric}, is not read; save it as RGB"
        )
    extra = page.samplesperpixel - _COLOUR_SAMPLES[PHOTOMETRIC(page.photometric)]
    return extra > 1 or (extra == 1 and EXTRASAMPLE.UNSPECIFIED in page.extrasamples)


def _palette(page: TiffPage) -> Array:
    """Return the page's palette as 8-bit RGB, with a row for each index."""
    colours = np.asarray(page.colormap).T
    # The standard asks for 16 bits, but some programs write 8.
    has_16_bits = colours.max() > np.iinfo(np.uint8).max
    return (colours >> 8 if has_16_bits else colours).astype(np.uint8)


def has_lookup_table(page: TiffPage) -> bool:
    """Return whether a page's palette is only the false colour in which ImageJ shows its values.

    Such a palette runs smoothly, and that of an indexed picture does not.
    """
    if not page.is_imagej or page.photometric != PHOTOMETRIC.PALETTE:
        return False
    steps = np.diff(_palette(page).astype(int), axis=0)
    return bool(np.abs(steps).max() <= _MAX_LOOKUP_TABLE_STEP)


def is_indexed(page: TiffPage) -> bool:
    """Return whether the page's values are only indices into its palette."""
    return page.photometric == PHOTOMETRIC.PALETTE and not has_lookup_table(page)


def decoded_dtype(page: TiffPage) -> np.dtype:
    """Return the type that the page's values have once they are decoded."""
    return np.dtype(np.uint8) if is_indexed(page) else as_samples(np.zeros(0, page.dtype)).dtype


def page_count(part: Part) -> int:
    """Return the number of pages in `part`, which is one page or a series of like pages."""
    return int(part.size // part.keyframe.size)


def _read_pages(part: Part, pages: slice) -> Array:
    """Return the values of some `pages` of `part`, in any shape."""
    # One worker, since another thread's log would not be captured.
    if isinstance(part, TiffPage) or pages.stop - pages.start == page_count(part):
        return part.asarray(maxworkers=1)
    file = part.keyframe.parent
    # The pages are compressed or scattered, so tifffile must read each by its own tags.
    if part.dataoffset is None:
        return file.asarray(pages, series=part, maxworkers=1)
    # The values are one block. In a large ImageJ file, only its first page has tags.
    dtype = part.dtype.newbyteorder(file.byteorder)
    page_values = part.keyframe.size
    offset = part.dataoffset + pages.start * page_values * dtype.itemsize
    return file.filehandle.read_array(dtype, (pages.stop - pages.start) * page_values, offset)


def _read_samples(part: Part, pages: slice) -> Array:
    """Return some `pages` as (frames, height, width, samples), or refuse a damaged part."""
    with captured_log() as records:
        values = _read_pages(part, pages)
    # `tiff_pages` has checked that every strip is there, but only decoding shows that one is too
    # short. New releases of tifffile pad it, and their documented sign of that is this log level.
    if any(record.levelno >= logging.ERROR for record in records):
        raise damaged_image("some of its pixels cannot be decoded")
    page = part.keyframe
    size = (page.imagelength, page.imagewidth)
    if page.planarconfig == PLANARCONFIG.SEPARATE:
        planes = values.reshape(-1, page.samplesperpixel, page.imagedepth, *size)
        values = np.ascontiguousarray(np.moveaxis(planes, 1, -1))
    return values.reshape(-1, *size, page.samplesperpixel)


def _apply_palette(samples: Array, page: TiffPage, no_data: np.generic | None) -> Array:
    """Return (rows, columns, samples) indices as RGB, transparent where they are `no_data`."""
    indices = samples[..., 0]
    alpha = samples[..., 1].astype(np.uint8) if samples.shape[2] > 1 else None
    if no_data is not None:
        opacity = np.uint8(255) if alpha is None else alpha
        alpha = (indices != no_data) * opacity
    return join_alpha(_palette(page).take(indices, axis=0), alpha)


def _rgb_by_pillow(colour: Array, mode: str) -> Array:
    """Convert 8-bit `colour` to RGB, from the colour space that Pillow calls `mode`."""
    if colour.dtype != np.uint8:
        raise SvdimgError(f"{mode} is read at 8 bits only; save it as RGB")
    height, width, _ = colour.shape
    image = Image.frombytes(mode, (width, height), colour.tobytes())
    return np.asarray(image.convert("RGB"))


def _convert_colour_model(colour: Array, page: TiffPage, bits: int, keep_inverted: bool) -> Array:
    """Convert `colour`, which was stored in that many `bits`, from the page's model to gray or RGB.

    White-is-zero values are reversed, unless `keep_inverted` is set.
    """
    model = page.photometric
    if model == PHOTOMETRIC.MINISWHITE and colour.dtype.kind == "u" and not keep_inverted:
        white = colour.dtype.type(2 ** max(bits, 8) - 1)  # fewer bits have been scaled to 8
        return np.asarray(white - colour)
    if model == PHOTOMETRIC.SEPARATED:
        return from_cmyk(colour, page.iccprofile or b"")
    if model == PHOTOMETRIC.CIELAB:
        return _rgb_by_pillow(colour, "LAB")
    # A JPEG decoder gives RGB by itself. tifffile gives an unknown compression as a bare number.
    if model == PHOTOMETRIC.YCBCR and "JPEG" not in getattr(page.compression, "name", ""):
        return _rgb_by_pillow(colour, "YCbCr")
    return colour


def _as_gray_or_rgb(samples: Array, page: TiffPage, keep_inverted: bool) -> Array:
    """Return (rows, columns, samples) values as gray or RGB, with any alpha not premultiplied."""
    samples = as_samples(samples)
    bits = int(np.max(page.bitspersample))
    # tifffile has scaled samples of unequal depths, such as those of RGB565, already.
    if 1 < bits < 8 and not isinstance(page.bitspersample, tuple):
        samples = over_whole_type(samples, bits)
    colour_count = _COLOUR_SAMPLES[PHOTOMETRIC(page.photometric)]
    colour = samples[..., :colour_count]
    alpha = None
    if samples.shape[2] > colour_count:
        alpha = samples[..., colour_count]
        if alpha.dtype.kind == "u" and 8 < bits < 8 * alpha.itemsize:
            alpha = over_whole_type(alpha, bits)  # so that opaque stays opaque
        if EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
            opacity = np.where(alpha > 0, alpha / full_value(alpha.dtype), 1)
            colour = stored_as(colour.dtype, colour / opacity[..., None])
    return join_alpha(_convert_colour_model(colour, page, bits, keep_inverted), alpha)


def decode_part(part: Part, calibration: Metadata, pages: slice | None = None) -> Picture:
    """Decode a page or a series by its own tags, as a stack along one axis. Each band is a frame.

    `calibration` gives the file's no-data value, and whether its values stay inverted. With
    `pages`, only those of a series are decoded.
    """
    page = part.keyframe
    samples = _read_samples(part, pages or slice(0, page_count(part)))
    # The frames are converted as one tall image.
    rows = samples.reshape(-1, page.imagewidth, page.samplesperpixel)
    if has_bands(page):
        tall = as_samples(np.moveaxis(samples, -1, 1)).reshape(-1, page.imagewidth)
    elif is_indexed(page):
        tall = _apply_palette(rows, page, calibration.no_data_as(np.dtype(np.uint16)))
    else:
        tall = _as_gray_or_rgb(rows, page, keep_inverted=calibration.is_inverted)
    channels = np.atleast_3d(tall).shape[2]
    frames = tall.reshape(-1, page.imagelength, page.imagewidth, channels)
    pixels = frames[..., 0] if channels == 1 else frames
    return Picture(pixels, Metadata(profile=page.iccprofile or b""), "I")
