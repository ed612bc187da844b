"""Finds a picture's creator and copyright, wherever its editor put them."""

import html
import re
from collections.abc import Iterator

from PIL.ExifTags import Base as Tag

from svdimg.pixels.metadata import Metadata

# For each of EXIF's tags: the same thing in XMP, in IPTC and in a PNG's text.
_NAMES = {Tag.Artist: (b"creator", 80, "Author"), Tag.Copyright: (b"rights", 116, "Copyright")}
RIGHTS_TAGS = tuple(_NAMES)
RIGHTS_KEYWORDS = tuple(keyword for *_, keyword in _NAMES.values())
_IPTC_MARKER, _IPTC_APPLICATION = 0x1C, 2


def _in_xmp(xmp: bytes, name: bytes) -> list[bytes]:
    element = xmp.partition(b"<dc:" + name)[2].partition(b"</dc:" + name)[0]
    values = re.findall(rb">([^<>]+)", element)
    values += re.findall(rb"dc:" + name + rb'="([^"<]*)"', xmp)
    return [html.unescape(value.decode(errors="replace")).encode() for value in values]


def _in_iptc(iptc: bytes, dataset: int) -> Iterator[bytes]:
    at = 0
    while at + 5 <= len(iptc) and iptc[at] == _IPTC_MARKER:
        end = at + 5 + int.from_bytes(iptc[at + 3 : at + 5])
        if (iptc[at + 1], iptc[at + 2]) == (_IPTC_APPLICATION, dataset):
            yield iptc[at + 5 : end]
        at = end


def _letters(text: bytes) -> bytes:
    """The same notice is often stored in several encodings."""
    return re.sub(rb"[^a-z0-9]", b"", text.lower()) or text


def gathered_rights(metadata: Metadata, tag: int, in_exif: bytes) -> bytes:
    """`in_exif`, followed by whatever other blocks add to it."""
    name, dataset, keyword = _NAMES[Tag(tag)]
    others = [*_in_xmp(metadata.xmp, name), *_in_iptc(metadata.iptc, dataset)]
    others.append(str(metadata.parsed("text").get(keyword, "")).encode(errors="replace"))
    text = in_exif
    for other in map(bytes.strip, others[:100]):
        if other and _letters(other) not in _letters(text):
            text = text + b"; " + other if text else other
    return text
