"""Finds the pages that make up a TIFF's picture, in order, and checks that they are all there.

tifffile carries on past damage, with fewer frames or with zeros in their place. What it found is
therefore compared here with what the file declares.
"""

import math
from collections.abc import Iterator
from typing import TypeAlias
from xml.etree import ElementTree

from PIL.ExifTags import Base as Tag
from tifffile import FILETYPE, PHOTOMETRIC, TiffFile, TiffFrame, TiffPage, TiffPageSeries

from svdimg.io.faults import damaged_image, raw_file_error

# Frames that one set of tags describes: a page, or a series that a convention lays out. In both,
# tifffile calls the page that has those tags the `keyframe`.
Part: TypeAlias = TiffPage | TiffPageSeries

# The conventions that give pages axes or roles, as `TiffFile.flags` names them.
_CONVENTIONS = {
    *("shaped", "imagej", "ome", "lsm", "mmstack", "ndtiff", "fluoview", "stk", "sis", "nih"),
    *("scanimage", "svs", "scn", "qpi", "ndpi", "bif", "avs", "eer", "philips", "mdgel"),
}
# These find their frames without following the links from page to page.
_UNLINKED_CONVENTIONS = {"imagej", "scanimage", "ndpi"}


def lacks_ome_layout(file: TiffFile) -> bool:
    """Return whether the file's OME-XML describes no image, and only points to another file."""
    xml = file.ome_metadata
    return xml is not None and ElementTree.fromstring(xml).find("{*}Image") is None


def is_one_plane_of_a_set(file: TiffFile) -> bool:
    """Return whether the file has one page, and OME-XML that spreads over several files."""
    if file.ome_metadata is None or len(file.pages) > 1:
        return False
    identifiers = ElementTree.fromstring(file.ome_metadata).iterfind(".//{*}UUID")
    return len({identifier.text for identifier in identifiers}) > 1


def _check_last_link(file: TiffFile) -> None:
    """Refuse a file whose last readable page does not end the chain of pages."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if file.filehandle.read(file.tiff.offsetsize) != bytes(file.tiff.offsetsize):
        raise damaged_image(f"it breaks off after page {len(file.pages)}")


def _check_segments(page: TiffPage | TiffFrame, keyframe: TiffPage) -> None:
    """Refuse a page with fewer strips or tiles in the file than its size needs."""
    numbers = (keyframe.bitspersample, *page.dataoffsets, *page.databytecounts)
    if any(isinstance(number, str | bytes) for number in numbers):
        raise damaged_image("a tag has text in place of a number")
    needed = 1 if keyframe.is_contiguous else math.prod(keyframe.chunked)
    end = page.parent.filehandle.size
    segments = zip(page.dataoffsets, page.databytecounts, strict=False)
    # An empty one is a part of a sparse file that was never written.
    if sum(offset < end or not length for offset, length in segments) < needed:
        raise damaged_image("some strips or tiles of a page are missing")


def _check_part(part: Part) -> None:
    """Refuse a part that lacks a page, a strip or a tile."""
    if isinstance(part, TiffPage):
        _check_segments(part, part)
    elif part.dataoffset is None:  # otherwise it is one block, which is read whole or not at all
        # tifffile would leave the frame of a page that has lost its size as uninitialised memory.
        pages = [page for page in part if page is not None and page.size > 0]
        declared = part.size // part.keyframe.size
        if len(pages) < declared:
            raise damaged_image(f"only {len(pages)} of its {declared} frames are there")
        for page in pages:
            _check_segments(page, part.keyframe)


def _check_descriptions(file: TiffFile) -> None:
    """Refuse a file with fewer frames than ImageJ's or tifffile's description declares."""
    is_short = file.is_imagej and file.series[0].kind == "generic" and not file.is_shaped
    for series, described in zip(file.series, file.shaped_metadata or (), strict=False):
        declared = math.prod(described["shape"])
        # Any other size is the stale description of a picture that an editor has cropped.
        is_short |= declared > series.size and declared % series.keyframe.size == 0
    if is_short:
        raise damaged_image("it holds fewer frames than it declares")


def _pages(file: TiffFile) -> Iterator[TiffPage]:
    """Yield each page with all its own tags, followed by the pages in its SubIFDs."""
    for index in range(len(file.pages)):
        page = file.pages.get(index).aspage()
        yield page
        for child in page.pages or ():
            yield child.aspage()


def _all_parts(file: TiffFile) -> list[Part]:
    """Return the series that the file's convention lays out, or without one its pages."""
    if not file.flags & _UNLINKED_CONVENTIONS:
        _check_last_link(file)
    if file.flags & _CONVENTIONS and not is_one_plane_of_a_set(file):
        _check_descriptions(file)
        # These two kinds are tifffile's guesses, which group the pages by how they are stored.
        if file.series[0].kind not in ("generic", "uniform"):
            return list(file.series)
    return [page for page in _pages(file) if page.shape]


def _area(part: Part) -> int:
    """Return the number of pixels in one frame."""
    return int(part.keyframe.imagewidth * part.keyframe.imagelength)


def _is_preview(part: Part, largest: Part) -> bool:
    """Return whether `part` has at most a quarter of the area of `largest`, rounded up."""
    page = largest.keyframe
    quarter = math.ceil(page.imagewidth / 2) * math.ceil(page.imagelength / 2)
    return _area(part) <= quarter and _area(part) < _area(largest)


def main_parts(file: TiffFile) -> tuple[list[Part], list[str]]:
    """Return the parts that make up the picture, and notices of further pictures in the file.

    A page that is marked as a reduced copy is no further picture.
    """
    parts = _all_parts(file)
    for page in [file.pages.first, *(part.keyframe for part in parts)]:
        is_mosaic = page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
        if is_mosaic or Tag.DNGVersion.value in page.tags:
            raise raw_file_error()
    reduced_or_mask = FILETYPE.REDUCEDIMAGE | FILETYPE.MASK
    unmarked = [part for part in parts if not part.keyframe.subfiletype & reduced_or_mask]
    largest = max(unmarked or parts, key=_area)
    main = [part for part in unmarked or [largest] if not _is_preview(part, largest)]
    for part in main:
        _check_part(part)
    notices = ["its smaller pages were taken for previews"] if len(main) < len(unmarked) else []
    if any(part.keyframe.subfiletype & FILETYPE.MASK for part in parts):
        notices.append("its separate transparency mask is left out")
    return main, notices
