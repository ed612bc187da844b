"""Reads any TIFF as a picture or a stack, with its own type, axes, units and tags.

Axes have tifffile's letters: Y and X for a frame, S for its samples, T for time, Z for depth, C for
channels, and I for a mere sequence of pages.
"""

import math
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
from PIL.ExifTags import Base as Tag
from tifffile import PHOTOMETRIC, TiffFile, TiffPage

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.image.joining import joined
from svdimg.image.metadata import WHITE_IS_ZERO, Metadata, as_json
from svdimg.image.picture import Picture, check_size
from svdimg.image.stacks import LazyStack
from svdimg.io.faults import damaged_image
from svdimg.io.formats.capabilities import natural_extension
from svdimg.io.formats.tiff_log import captured_log
from svdimg.io.formats.tiff_pages import Part, is_one_plane_of_a_set, lacks_ome_layout, main_parts
from svdimg.io.formats.tiff_pixels import (
    decode_part,
    decoded_dtype,
    has_bands,
    has_lookup_table,
    is_indexed,
    page_count,
)
from svdimg.io.metadata.calibration_reader import read_calibration
from svdimg.io.metadata.exif import descriptive_tags
from svdimg.io.metadata.extras import INKS_NOTICE, LAB_NOTICE
from svdimg.io.metadata.ifd import (
    Directory,
    bytes_of,
    exif_block,
    pages_form_a_loop,
    read_directory,
)
from svdimg.io.metadata.orientation import (
    TRANSPOSING_ORIENTATIONS,
    UPRIGHT,
    apply_orientation,
    exif_orientation,
)
from svdimg.io.opened import Opened


def _orientation(part: Part) -> int:
    """Return the orientation that the part's own tag states."""
    value = part.keyframe.tags.valueof(Tag.Orientation.value)
    return int(value) if isinstance(value, int) else UPRIGHT


def _upright_size(part: Part) -> tuple[int, int]:
    """Return the height and the width of a frame as it is shown."""
    size = (part.keyframe.imagelength, part.keyframe.imagewidth)
    return size[::-1] if _orientation(part) in TRANSPOSING_ORIENTATIONS else size


def _own_axes(part: Part) -> list[tuple[str, int]]:
    """Return the letter and the length of each axis along which the part has frames or bands.

    A part is one page or one series of pages. Its rows (Y), columns (X) and colour samples (S) do
    not count.
    """
    page = part.keyframe
    every_axis = zip(part.axes, part.shape, strict=True)
    axes = [(axis, length) for axis, length in every_axis if axis not in "YXS" and length > 1]
    frame_count = part.size // (page.imagelength * page.imagewidth * page.samplesperpixel)
    # The named axes do not account for all the frames, so treat them as a plain sequence.
    if math.prod(length for _, length in axes) != frame_count:
        axes = [("I", frame_count)]
    if has_bands(page):
        axes.append(("S", page.samplesperpixel))
    return axes


def _leading_axes(parts: list[Part]) -> list[tuple[str, int]]:
    """Return the letter and length of each axis of the stack that `parts` make, or refuse them."""
    forms = {
        (_upright_size(part), decoded_dtype(part.keyframe), *_own_axes(part)) for part in parts
    }
    if len(forms) > 1:
        raise SvdimgError("its pages differ in size or type; save each as a file of its own")
    own_axes = _own_axes(parts[0])
    return [("I", len(parts)), *own_axes] if len(parts) > 1 else own_axes


def _is_inverted(file: TiffFile, parts: list[Part], calibration: Metadata, is_stack: bool) -> bool:
    """Return whether the file holds measurements that are shown with zero as white.

    Those keep their numbers. A plain scan has only a look, and is read with zero as black.
    """
    pages = [part.keyframe for part in parts]
    # tifffile's own attribute also says white-is-zero for a page that has no such tag.
    models = {page.tags.valueof(Tag.PhotometricInterpretation.value) for page in pages}
    if models != {PHOTOMETRIC.MINISWHITE} or any(page.bitspersample < 8 for page in pages):
        return False
    is_marked_by_svdimg = file.is_shaped and WHITE_IS_ZERO in pages[0].description
    has_units = calibration.value_scale or calibration.no_data or calibration.georeference
    is_unsigned = np.dtype(pages[0].dtype).kind == "u"
    is_scientific = file.is_imagej or file.is_ome or (is_stack and pages[0].bitspersample > 8)
    return bool(is_scientific or is_marked_by_svdimg or has_units or not is_unsigned)


def _calibration(file: TiffFile, parts: list[Part], is_stack: bool) -> Metadata:
    """Return the units of the picture's pixels and values, with its inversion."""
    calibration = read_calibration(file, parts[0].keyframe, is_stack)
    if is_one_plane_of_a_set(file):
        units = calibration.parsed("calibration")
        units.get("ome", {}).pop("Channel", None)  # those of the whole set
        calibration = replace(calibration, calibration=as_json(units))
    return calibration.with_inversion(_is_inverted(file, parts, calibration, is_stack))


def _concatenate(stacks: list[Picture]) -> Picture:
    """Join the frames of all `stacks`, with the channels and the profile that suit them all."""
    first = stacks[0]
    if len(stacks) == 1:
        return first
    if len({(stack.channels, stack.metadata.profile) for stack in stacks}) == 1:
        return replace(first, pixels=np.concatenate([stack.pixels for stack in stacks]))
    # Each stack is joined as one tall image, which is then cut into frames again.
    whole = joined([Picture(stack.strip, stack.metadata) for stack in stacks])
    pixels = whole.pixels.reshape(-1, first.height, *whole.frame_shape[1:])
    return replace(whole, pixels=pixels)


def _are_alike(parts: list[Part]) -> bool:
    """Return whether all `parts` decode to the same channels and colours, and are turned alike."""
    forms = set()
    for part in parts:
        page = part.keyframe
        colours = (page.photometric, page.samplesperpixel, page.iccprofile)
        forms.add((*colours, page_count(part), page.size, _orientation(part)))
    return len(forms) == 1


def _with_tags(metadata: Metadata, file: TiffFile, tags: Directory) -> Metadata:
    """Return `metadata` with the EXIF, XMP and IPTC among the first page's `tags`."""
    descriptive = descriptive_tags(tags)
    # Under these conventions the description lays out the pixels, and is no caption.
    if file.is_imagej or file.pages.first.is_ome or file.is_shaped:
        descriptive.pop(Tag.ImageDescription, None)
    return replace(
        metadata,
        exif=exif_block(descriptive),
        xmp=bytes_of(tags, Tag.XMLPacket),
        iptc=bytes_of(tags, Tag.IPTCNAA),
    )


def _note_colour_model(picture: Picture, page: TiffPage) -> Picture:
    """Return `picture` with a notice if it does not keep the colour model of its `page`."""
    if page.photometric == PHOTOMETRIC.SEPARATED:
        return picture.leaving_out(INKS_NOTICE)
    if page.photometric == PHOTOMETRIC.CIELAB:
        return picture.leaving_out(LAB_NOTICE)
    if has_lookup_table(page):
        return picture.noting("its lookup table is left out; the values are those behind it")
    return picture


def _open_file(stream: Any) -> TiffFile:
    """Open the binary `stream` with tifffile, as a plain TIFF if its OME-XML has no layout."""
    if pages_form_a_loop(stream):
        raise damaged_image("its pages form a loop")
    file = TiffFile(stream)
    if not lacks_ome_layout(file):
        return file
    stream.seek(0)
    return TiffFile(stream, is_ome=False)


@dataclass(frozen=True)
class _Reader:
    """Decodes the `parts` of an open TIFF that make up its picture, whole or a few at a time."""

    stream: IO[bytes]
    file: TiffFile
    parts: list[Part]
    calibration: Metadata
    notices: list[str]  # of the further pictures in the file
    axes: str
    lengths: tuple[int, ...]

    @property
    def metadata(self) -> Metadata:
        """Return the picture's units. A palette's no-data entry becomes transparent, and goes."""
        has_palette = is_indexed(self.parts[0].keyframe)
        return self.calibration.without("no_data") if has_palette else self.calibration

    def _with_file_tags(self, stack: Picture, *, is_upright: bool = False) -> Picture:
        """Return decoded frames with the file's metadata and notices, and turned upright."""
        tags = read_directory(self.stream)
        metadata = replace(self.metadata, profile=stack.metadata.profile)
        picture = Picture(stack.pixels, _with_tags(metadata, self.file, tags), "I")
        picture = _note_colour_model(picture.leaving_out(*self.notices), self.parts[0].keyframe)
        return apply_orientation(picture, UPRIGHT if is_upright else exif_orientation(tags))

    def decode(self) -> Picture:
        """Read all the pixels and the tags."""
        with captured_log():
            stacks = [decode_part(part, self.calibration) for part in self.parts]
        orientations = [_orientation(part) for part in self.parts]
        is_mixed = len(set(orientations)) > 1
        # One orientation cannot serve the whole stack, so each part is turned by its own.
        if is_mixed:
            stacks = list(map(apply_orientation, stacks, orientations))
        whole = self._with_file_tags(_concatenate(stacks), is_upright=is_mixed)
        pixels = whole.pixels.reshape(*self.lengths, *whole.frame_shape)
        return replace(whole, pixels=pixels, axes=self.axes)

    def _decode_pages(self, pages: slice) -> Picture:
        """Decode some `pages` as a stack along one axis. They are numbered on through the parts."""
        per_part = page_count(self.parts[0])
        stacks = []
        for number in range(pages.start // per_part, math.ceil(pages.stop / per_part)):
            first = number * per_part
            own_pages = slice(max(pages.start - first, 0), min(pages.stop - first, per_part))
            with captured_log():
                stacks.append(decode_part(self.parts[number], self.calibration, own_pages))
        return self._with_file_tags(_concatenate(stacks))

    def open_lazily(self) -> LazyStack:
        """Return the stack, to be read a few pages at a time. Its parts must be alike."""
        first_page = self._decode_pages(slice(0, 1))
        per_page = len(first_page.pixels)  # a page may hold several bands or slices

        def read(images: slice) -> Array:
            """Decode the pages that hold some images, and return those."""
            pages = slice(images.start // per_page, math.ceil(images.stop / per_page))
            skipped = pages.start * per_page
            return self._decode_pages(pages).pixels[images.start - skipped : images.stop - skipped]

        return LazyStack.like(first_page, self.axes, self.lengths, read)


def open_tiff(stream: IO[bytes]) -> Opened:
    """Check a TIFF's pages, and return its picture or stack, not yet decoded."""
    with captured_log():
        file = _open_file(stream)
        check_size(file.pages.first.imagewidth, file.pages.first.imagelength)
        parts, notices = main_parts(file)
        leading_axes = _leading_axes(parts)
        calibration = _calibration(file, parts, is_stack=bool(leading_axes))
    for page in (part.keyframe for part in parts):
        if page.is_tiled:  # a tile is decoded whole, however little of it the picture fills
            check_size(page.tilewidth, page.tilelength, page.tiledepth)

    axes = "".join(axis for axis, _ in leading_axes)
    lengths = tuple(length for _, length in leading_axes)
    reader = _Reader(stream, file, parts, calibration, notices, axes, lengths)
    first = parts[0].keyframe
    has_like_pages = len(parts) * page_count(parts[0]) > 1 and _are_alike(parts)
    return Opened(
        width=first.imagewidth,
        height=first.imagelength,
        decode=reader.decode,
        axes=axes,
        lengths=lengths,
        fits_png=natural_extension(decoded_dtype(first), reader.metadata) == "png",
        open_lazily=reader.open_lazily if has_like_pages else None,
    )
