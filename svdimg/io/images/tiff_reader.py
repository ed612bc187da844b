"""Every TIFF, with its own type and axes."""

import logging
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage, TiffPageSeries

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.io.images.calibration import read_calibration
from svdimg.io.images.directories import (
    Directory,
    Field,
    exif_block,
    pages_form_a_loop,
    read_directory,
)
from svdimg.io.images.exif import descriptive_tags, orientation_of, upright
from svdimg.io.images.opened import Opened, raw_file_error
from svdimg.io.images.profiles import from_cmyk
from svdimg.pixels.colour import join_alpha
from svdimg.pixels.metadata import Metadata
from svdimg.pixels.picture import Picture, check_size
from svdimg.pixels.samples import (
    as_samples,
    full_value,
    is_display_type,
    over_whole_type,
    stored_as,
)

XMP_TAG, IPTC_TAG = 700, 33723
_DESCRIPTION_TAG, _DNG_VERSION_TAG = 270, 50706
_REDUCED, _MASK = 1, 4  # bits of NewSubfileType
_STEEPEST_TINT = 16  # of 255, from one entry of a palette to the next
_COLOUR_SAMPLES = {
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
# tifffile logs these and carries on, with fewer frames or with zeros in their place.
_LOSS = re.compile(
    r"invalid page offset|corrupted (tag list|IFD)|invalid or corrupted|failed to (read|reshape)"
    r"|missing \d* ?frames|missing data|expected \d+ segments|Missing data|invalid offset"
)
_complaints: ContextVar[list[str] | None] = ContextVar("complaints", default=None)


def _is_for_others(record: logging.LogRecord) -> bool:
    if (complaints := _complaints.get()) is not None:
        complaints.append(record.getMessage())
    return complaints is None


tifffile.logger().addFilter(_is_for_others)


@contextmanager
def _refusing_losses() -> Iterator[None]:
    complaints: list[str] = []
    token = _complaints.set(complaints)
    try:
        yield
    finally:
        _complaints.reset(token)
    if loss := next(filter(_LOSS.search, complaints), None):
        raise SvdimgError(f"damaged image: {re.sub('<.*> ', '', loss)[:200]}")


def _area(series: TiffPageSeries) -> int:
    return int(series.keyframe.imagewidth * series.keyframe.imagelength)


def _main_series(file: TiffFile) -> tuple[list[TiffPageSeries], list[str]]:
    """Those that make up the picture, and notices of any others."""
    for page in [file.pages.first, *(series.keyframe for series in file.series)]:
        is_mosaic = page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
        if is_mosaic or _DNG_VERSION_TAG in page.tags:
            raise raw_file_error()
    full = [s for s in file.series if not s.keyframe.subfiletype & (_REDUCED | _MASK)]
    largest = max(full or file.series, key=_area)
    main = [s for s in full or [largest] if 4 * _area(s) > _area(largest)]
    if any((series.shape, series.dtype) != (largest.shape, largest.dtype) for series in main):
        raise SvdimgError("its pages differ in size or type; save each as a file of its own")
    notices = ["its smaller pages were taken for previews"] if len(main) < len(full) else []
    if any(series.keyframe.subfiletype & _MASK for series in file.series):
        notices.append("its separate transparency mask is left out")
    return main, notices


def _has_bands(page: TiffPage) -> bool:
    """Whether there are samples beyond the colour and an alpha."""
    if page.photometric not in _COLOUR_SAMPLES:
        raise SvdimgError(
            f"its colour model, number {page.photometric}, is not read; save it as RGB"
        )
    extra = page.samplesperpixel - _COLOUR_SAMPLES[PHOTOMETRIC(page.photometric)]
    return extra > 1 or (extra == 1 and EXTRASAMPLE.UNSPECIFIED in page.extrasamples)


def _through_pillow(colour: Array, mode: str) -> Array:
    if colour.dtype != np.uint8:
        raise SvdimgError(f"{mode} is read at 8 bits only; save it as RGB")
    image = Image.frombytes(mode, (colour.shape[1], colour.shape[0]), colour.tobytes())
    return np.asarray(image.convert("RGB"))


def _palette(page: TiffPage) -> Array:
    colours = np.asarray(page.colormap).T
    return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)


def _has_lookup_table(page: TiffPage) -> bool:
    """ImageJ stores the tint of 8-bit measurements as a palette, which then runs smoothly."""
    if not page.is_imagej or page.photometric != PHOTOMETRIC.PALETTE:
        return False
    return bool(np.abs(np.diff(_palette(page).astype(int), axis=0)).max() <= _STEEPEST_TINT)


def _through_palette(samples: Array, page: TiffPage, no_data: np.generic | None) -> Array:
    """The index that means no data becomes transparent."""
    indices = samples[..., 0]
    alpha = samples[..., 1].astype(np.uint8) if samples.shape[2] > 1 else None
    if no_data is not None:
        alpha = (indices != no_data) * (np.uint8(255) if alpha is None else alpha)
    return join_alpha(_palette(page).take(indices, axis=0), alpha)


def _as_gray_or_rgb(samples: Array, page: TiffPage) -> Array:
    """From (rows, columns, samples)."""
    samples, bits = as_samples(samples), np.max(page.bitspersample)
    if 1 < bits < 8 and not isinstance(page.bitspersample, tuple):
        samples = over_whole_type(samples, int(bits))
    count = _COLOUR_SAMPLES[PHOTOMETRIC(page.photometric)]
    colour, alpha = samples[..., :count], samples[..., count] if samples.shape[2] > count else None
    if alpha is not None and alpha.dtype.kind == "u" and 8 < bits < 8 * alpha.itemsize:
        alpha = over_whole_type(alpha, int(bits))
    if alpha is not None and EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
        opacity = np.where(alpha > 0, alpha / full_value(alpha.dtype), 1)
        colour = stored_as(colour.dtype, colour / opacity[..., None])
    if page.photometric == PHOTOMETRIC.MINISWHITE and colour.dtype.kind == "u":
        colour = colour.dtype.type(2 ** max(int(bits), 8) - 1) - colour
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        colour = from_cmyk(colour, page.iccprofile or b"")
    elif page.photometric == PHOTOMETRIC.CIELAB:
        colour = _through_pillow(colour, "LAB")
    elif page.photometric == PHOTOMETRIC.YCBCR and "JPEG" not in str(
        getattr(page.compression, "name", "")
    ):
        colour = _through_pillow(colour, "YCbCr")
    return join_alpha(colour, alpha)


def _read_samples(main: list[TiffPageSeries]) -> Array:
    """As (frames, height, width, samples)."""
    first, page = main[0], main[0].keyframe
    values = first.asarray() if len(main) == 1 else np.stack([s.asarray() for s in main])
    size = page.imagelength, page.imagewidth
    if page.planarconfig == tifffile.PLANARCONFIG.SEPARATE:
        planes = values.reshape(-1, page.samplesperpixel, page.imagedepth, *size)
        values = np.ascontiguousarray(np.moveaxis(planes, 1, -1))
    return values.reshape(-1, *size, page.samplesperpixel)


def _leading_axes(main: list[TiffPageSeries]) -> list[tuple[str, int]]:
    series = main[0]
    named = [
        (a, n) for a, n in zip(series.axes, series.shape, strict=True) if a not in "YXS" and n > 1
    ]
    page = series.keyframe
    frames = series.size // (page.imagelength * page.imagewidth * page.samplesperpixel)
    if math.prod(length for _, length in named) != frames:
        named = [("I", frames)]
    return [("I", len(main)), *named] if len(main) > 1 else named


def _tag_bytes(directory: Directory, tag: int) -> bytes:
    field = directory.get(tag)
    return field.numbers.tobytes() if isinstance(field, Field) else b""


def _with_tags(metadata: Metadata, file: TiffFile, page: TiffPage, tags: Directory) -> Metadata:
    described = descriptive_tags(tags)
    if file.is_imagej or file.is_ome or file.is_shaped:  # their descriptions lay out the pixels
        described.pop(_DESCRIPTION_TAG, None)
    return replace(
        metadata,
        profile=page.iccprofile or b"",
        exif=exif_block(described),
        xmp=_tag_bytes(tags, XMP_TAG),
        iptc=_tag_bytes(tags, IPTC_TAG),
    )


def open_tiff(stream: Any | IO[bytes]) -> Opened:
    if pages_form_a_loop(stream):
        raise SvdimgError("damaged image: its pages form a loop")
    with _refusing_losses():
        file = TiffFile(stream)
        check_size(file.pages.first.imagewidth, file.pages.first.imagelength)
        main, notices = _main_series(file)
        page, leading = main[0].keyframe, _leading_axes(main)
        if has_bands := _has_bands(page):
            leading.append(("S", page.samplesperpixel))
        calibration = read_calibration(file, page, is_stack=bool(leading))
    if page.is_tiled:
        check_size(page.tilewidth, page.tilelength, page.tiledepth)
    is_indexed, no_data = page.photometric == PHOTOMETRIC.PALETTE, None
    if _has_lookup_table(page):
        is_indexed = False
        notices.append("its lookup table is left out; the values are those behind it")
    if is_indexed:
        no_data = calibration.no_data_as(np.dtype(np.uint16))
        calibration = calibration.without("no_data")
    axes, lengths = "".join(axis for axis, _ in leading), tuple(n for _, n in leading)
    size, dtype = (page.imagelength, page.imagewidth), as_samples(np.zeros(0, page.dtype)).dtype

    def load() -> Picture:
        with _refusing_losses():
            samples = _read_samples(main)
        if has_bands:
            pixels = as_samples(np.moveaxis(samples, -1, 1)).reshape(*lengths, *size)
        else:
            strip = samples.reshape(-1, *samples.shape[2:])
            if is_indexed:
                strip = _through_palette(strip, page, no_data)
            else:
                strip = _as_gray_or_rgb(strip, page)
            pixels = strip.reshape(*lengths, *size, -1)
            pixels = pixels[..., 0] if pixels.shape[-1] == 1 else pixels
        tags = read_directory(stream)
        picture = Picture(pixels, _with_tags(calibration, file, page, tags), axes, tuple(notices))
        return upright(picture, orientation_of(tags))

    fits_png = is_display_type(dtype) and not calibration.describes_units
    return Opened(page.imagewidth, page.imagelength, load, axes, lengths, fits_png)
