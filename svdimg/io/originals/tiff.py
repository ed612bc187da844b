"""Strips a TIFF file to the bytes that its first page uses."""

import io

from tifffile import COMPRESSION, TIFF, TiffFile, TiffPage

from svdimg.io.formats.tiff_log import captured_log
from svdimg.io.originals import jpeg

# The tags that say how to decode and show the pixels.
_PICTURE_TAGS = {
    TIFF.TAGS[name]
    for name in (
        *("NewSubfileType", "SubfileType", "ImageWidth", "ImageLength", "Orientation"),
        *("BitsPerSample", "SamplesPerPixel", "SampleFormat", "ExtraSamples", "FillOrder"),
        *("MinSampleValue", "MaxSampleValue", "PlanarConfiguration", "Compression", "Predictor"),
        *("StripOffsets", "StripByteCounts", "RowsPerStrip", "JPEGTables"),
        *("TileWidth", "TileLength", "TileOffsets", "TileByteCounts"),
        *("PhotometricInterpretation", "ColorMap", "InterColorProfile", "ReferenceBlackWhite"),
        *("YCbCrCoefficients", "YCbCrSubSampling", "YCbCrPositioning"),
        *("XResolution", "YResolution", "ResolutionUnit"),
    )
}
# Those that a `.svd` file carries whole in its own metadata.
_CARRIED_TAGS = {
    TIFF.TAGS[name]
    for name in (
        *("ImageDescription", "DocumentName", "PageName", "Software", "HostComputer"),
        *("Make", "Model", "DateTime", "Artist", "Copyright", "XMP", "IPTCNAA"),
        *("ModelPixelScaleTag", "ModelTiepointTag", "ModelTransformationTag"),
        *("GeoKeyDirectoryTag", "GeoDoubleParamsTag", "GeoAsciiParamsTag"),
        *("GDAL_METADATA", "GDAL_NODATA"),
    )
}


def _first_page_alone(data: bytes, file: TiffFile) -> bytes:
    """Return the file with zeros for every byte that its first page does not use."""
    page = file.pages.first
    sizes = file.tiff  # of the fields, which differ between classic TIFF and BigTIFF
    table_length = sizes.tagnosize + len(page.tags) * sizes.tagsize
    # Each range is an offset and a length.
    used = [(0, 2 * sizes.offsetsize), (page.offset, table_length)]  # the header, and the tags
    used += [(tag.valueoffset, tag.valuebytecount) for tag in page.tags]
    used += zip(page.dataoffsets, page.databytecounts, strict=False)
    # The link to the next page follows the tags. It stays zero, which ends the chain.
    end_of_link = page.offset + table_length + sizes.offsetsize
    end = max(end_of_link, *(start + length for start, length in used))
    stripped = bytearray(min(end, len(data)))
    for start, length in used:
        stripped[start : start + length] = data[start : start + length]
    return bytes(stripped)


def _has_tags_in_strips(data: bytes, page: TiffPage) -> bool:
    """Return whether a page that is made of JPEGs has comments or the like inside them."""
    if page.compression != COMPRESSION.JPEG:
        return False
    places = zip(page.dataoffsets, page.databytecounts, strict=False)
    parts = [page.jpegtables or b"", *(data[start : start + length] for start, length in places)]
    return any(map(jpeg.has_tags, parts))


def strip_to_picture(data: bytes) -> bytes | None:
    """Return the first page alone, or None if that has tags beyond those of its picture."""
    with captured_log(), TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        if not set(page.tags.keys()) <= _PICTURE_TAGS or _has_tags_in_strips(data, page):
            return None
        return _first_page_alone(data, file)


def holds_more_than_tags(data: bytes) -> bool:
    """Return whether the file has further pages, unknown tags, OME's XML or stray bytes.

    Those are what a `.svd` file could not carry in its own metadata.
    """
    with captured_log(), TiffFile(io.BytesIO(data)) as file:
        if file.is_ome or not set(file.pages.first.tags.keys()) <= _PICTURE_TAGS | _CARRIED_TAGS:
            return True
        return _first_page_alone(data, file).rstrip(b"\0") != data.rstrip(b"\0")
