"""Every TIFF, with its own type and axes."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import IO, Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.colour import join_alpha
from svdimg.image.dtypes import as_samples, full_value, is_display_type, over_whole_type, stored_as
from svdimg.image.joining import joined
from svdimg.image.metadata import WHITE_IS_ZERO, Metadata, as_json
from svdimg.image.picture import Picture, check_size
from svdimg.image.profiles import from_cmyk
from svdimg.io.formats.tiff_pages import Part, is_one_plane_of_a_set, lacks_ome_layout, main_parts
from svdimg.io.metadata.calibration import read_calibration
from svdimg.io.metadata.exif import descriptive_tags, orientation_of, upright
from svdimg.io.metadata.extras import INKS_NOTICE, LAB_NOTICE
from svdimg.io.metadata.ifd import Directory, Field, exif_block, pages_form_a_loop, read_directory
from svdimg.io.opened import Opened

XMP_TAG, IPTC_TAG = 700, 33723
_PHOTOMETRIC_TAG = 262
_DESCRIPTION_TAG = 270
_ORIENTATION_TAG = 274
_TRANSPOSING_ORIENTATIONS = (5, 6, 7, 8)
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
_records: ContextVar[list[logging.LogRecord] | None] = ContextVar("records", default=None)


def _is_for_others(record: logging.LogRecord) -> bool:
    """Keep a record that tifffile logs while svdimg reads, and pass on any other."""
    records = _records.get()
    if records is not None:
        records.append(record)
    return records is None


tifffile.logger().addFilter(_is_for_others)


@contextmanager
def captured_log() -> Iterator[list[logging.LogRecord]]:
    """Collect what tifffile logs in this thread. Damage is reported once, by its error."""
    records: list[logging.LogRecord] = []
    token = _records.set(records)
    try:
        yield records
    finally:
        _records.reset(token)


def _decoded(part: Part) -> Array:
    """Return the part's values, or refuse it if a strip or a tile decodes to too few.

    tifffile pads such a one, and by its own convention logs that at the level ERROR.
    """
    with captured_log() as records:
        values: Array = part.asarray(maxworkers=1)  # another thread's log would not be captured
    if any(record.levelno >= logging.ERROR for record in records):
        raise SvdimgError("damaged image: some of its pixels cannot be decoded")
    return values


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


def _is_inverted(file: TiffFile, parts: list[Part], calibration: Metadata) -> bool:
    """Return whether it holds measurements that are shown with zero as white.

    Those keep their numbers. A plain scan has only a look, and is read with zero as black.
    """
    pages = [part.keyframe for part in parts]
    # tifffile also reports white-is-zero for a page that has no such tag.
    models = {page.tags.valueof(_PHOTOMETRIC_TAG) for page in pages}
    if models != {PHOTOMETRIC.MINISWHITE} or any(page.bitspersample < 8 for page in pages):
        return False
    is_marked = file.is_shaped and WHITE_IS_ZERO in pages[0].description
    has_units = calibration.value_scale or calibration.no_data or calibration.georeference
    is_unsigned = np.dtype(pages[0].dtype).kind == "u"
    return bool(file.is_imagej or file.is_ome or is_marked or has_units or not is_unsigned)


def _as_gray_or_rgb(samples: Array, page: TiffPage, is_inverted: bool) -> Array:
    """Return `samples`, of shape (rows, columns, samples), as gray or RGB with any alpha."""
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
    if page.photometric == PHOTOMETRIC.MINISWHITE and colour.dtype.kind == "u" and not is_inverted:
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


def _read_samples(part: Part) -> Array:
    """Return the stored values, as (frames, height, width, samples)."""
    page = part.keyframe
    values = _decoded(part)
    size = page.imagelength, page.imagewidth
    if page.planarconfig == tifffile.PLANARCONFIG.SEPARATE:
        planes = values.reshape(-1, page.samplesperpixel, page.imagedepth, *size)
        values = np.ascontiguousarray(np.moveaxis(planes, 1, -1))
    return values.reshape(-1, *size, page.samplesperpixel)


def _is_indexed(page: TiffPage) -> bool:
    """Return whether the page's values are only places in its palette."""
    return page.photometric == PHOTOMETRIC.PALETTE and not _has_lookup_table(page)


def _read_part(part: Part, calibration: Metadata) -> Picture:
    """Read one part by its own tags, as a run of frames. Each band is a frame."""
    page = part.keyframe
    samples = _read_samples(part)
    rows = samples.reshape(-1, *samples.shape[2:])
    if _has_bands(page):
        strip = as_samples(np.moveaxis(samples, -1, 1)).reshape(-1, page.imagewidth)
    elif _is_indexed(page):
        strip = _through_palette(rows, page, calibration.no_data_as(np.dtype(np.uint16)))
    else:
        strip = _as_gray_or_rgb(rows, page, calibration.is_inverted)
    frames = strip.reshape(-1, page.imagelength, page.imagewidth, np.atleast_3d(strip).shape[2])
    pixels = frames[..., 0] if frames.shape[-1] == 1 else frames
    return Picture(pixels, Metadata(profile=page.iccprofile or b""), "I")


def _orientation(part: Part) -> int:
    """Return the orientation that the part's own tag states."""
    value = part.keyframe.tags.valueof(_ORIENTATION_TAG)
    return int(value) if isinstance(value, int) else 1


def _in_one_run(runs: list[Picture]) -> Picture:
    """Return the frames of all `runs`, with the channels and the profile that suit them all."""
    if len(runs) == 1:
        return runs[0]
    if len({(run.channels, run.metadata.profile) for run in runs}) == 1:
        return replace(runs[0], pixels=np.concatenate([run.pixels for run in runs]))
    whole = joined([Picture(run.strip, run.metadata) for run in runs])
    pixels = whole.pixels.reshape(-1, runs[0].height, *whole.frame_shape[1:])
    return replace(whole, pixels=pixels)


def _own_axes(part: Part) -> list[tuple[str, int]]:
    """Return the letter and the length of each axis along which the part has frames or bands."""
    page = part.keyframe
    every_axis = zip(part.axes, part.shape, strict=True)
    named = [(axis, length) for axis, length in every_axis if axis not in "YXS" and length > 1]
    frames = part.size // (page.imagelength * page.imagewidth * page.samplesperpixel)
    if math.prod(length for _, length in named) != frames:
        named = [("I", frames)]
    return [*named, ("S", page.samplesperpixel)] if _has_bands(page) else named


def _type_read(page: TiffPage) -> np.dtype:
    """Return the type of the page's values, once they are read."""
    return np.dtype(np.uint8) if _is_indexed(page) else as_samples(np.zeros(0, page.dtype)).dtype


def _upright_size(part: Part) -> tuple[int, int]:
    """Return the height and the width of a frame as it is shown."""
    size = part.keyframe.imagelength, part.keyframe.imagewidth
    return size[::-1] if _orientation(part) in _TRANSPOSING_ORIENTATIONS else size


def _leading_axes(parts: list[Part]) -> list[tuple[str, int]]:
    """Return the axes of the stack that `parts` make, or refuse parts that make none."""
    forms = {(_upright_size(part), _type_read(part.keyframe), *_own_axes(part)) for part in parts}
    if len(forms) > 1:
        raise SvdimgError("its pages differ in size or type; save each as a file of its own")
    own = _own_axes(parts[0])
    return [("I", len(parts)), *own] if len(parts) > 1 else own


def _tag_bytes(directory: Directory, tag: int) -> bytes:
    field = directory.get(tag)
    return field.numbers.tobytes() if isinstance(field, Field) else b""


def _with_tags(metadata: Metadata, file: TiffFile, tags: Directory) -> Metadata:
    """Return `metadata` with the EXIF, XMP and IPTC among the first page's `tags`."""
    described = descriptive_tags(tags)
    # Their descriptions lay out the pixels.
    if file.is_imagej or file.pages.first.is_ome or file.is_shaped:
        described.pop(_DESCRIPTION_TAG, None)
    return replace(
        metadata,
        exif=exif_block(described),
        xmp=_tag_bytes(tags, XMP_TAG),
        iptc=_tag_bytes(tags, IPTC_TAG),
    )


def _calibration(file: TiffFile, parts: list[Part], is_stack: bool) -> Metadata:
    """Return the units of the picture's pixels and values, with its inversion."""
    calibration = read_calibration(file, parts[0].keyframe, is_stack)
    if is_one_plane_of_a_set(file):
        units = calibration.parsed("calibration")
        units.get("ome", {}).pop("Channel", None)  # those of the whole set
        calibration = replace(calibration, calibration=as_json(units))
    return calibration.with_inversion(_is_inverted(file, parts, calibration))


def open_tiff(stream: Any | IO[bytes]) -> Opened:
    """Check a TIFF's pages, and return how to read each by its own tags."""
    if pages_form_a_loop(stream):
        raise SvdimgError("damaged image: its pages form a loop")
    with captured_log():
        file = TiffFile(stream)
        if lacks_ome_layout(file):
            stream.seek(0)
            file = TiffFile(stream, is_ome=False)
        check_size(file.pages.first.imagewidth, file.pages.first.imagelength)
        parts, extras = main_parts(file)
        leading = _leading_axes(parts)
        calibration = _calibration(file, parts, is_stack=bool(leading))
    for tiled in (part.keyframe for part in parts if part.keyframe.is_tiled):
        check_size(tiled.tilewidth, tiled.tilelength, tiled.tiledepth)
    page = parts[0].keyframe
    # A palette's no-data entry becomes transparent.
    units = calibration.without("no_data") if _is_indexed(page) else calibration
    axes = "".join(axis for axis, _ in leading)
    lengths = tuple(length for _, length in leading)

    def load() -> Picture:
        """Read the pixels and the tags."""
        with captured_log():
            runs = [_read_part(part, calibration) for part in parts]
        tags = read_directory(stream)
        orientation = orientation_of(tags)
        if len({_orientation(part) for part in parts}) > 1:
            runs = [upright(run, _orientation(part)) for run, part in zip(runs, parts, strict=True)]
            orientation = 1
        whole = _in_one_run(runs)
        metadata = _with_tags(replace(units, profile=whole.metadata.profile), file, tags)
        picture = Picture(whole.pixels.reshape(*lengths, *whole.frame_shape), metadata, axes)
        picture = picture.leaving_out(*extras)
        if page.photometric == PHOTOMETRIC.SEPARATED:
            picture = picture.leaving_out(INKS_NOTICE)
        elif page.photometric == PHOTOMETRIC.CIELAB:
            picture = picture.leaving_out(LAB_NOTICE)
        if _has_lookup_table(page):
            picture = picture.noting("its lookup table is left out; the values are those behind it")
        return upright(picture, orientation)

    fits_png = is_display_type(_type_read(page)) and not units.describes_units
    return Opened(page.imagewidth, page.imagelength, load, axes, lengths, fits_png)
