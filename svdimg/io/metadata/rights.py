"""Finds a picture's creator and copyright, wherever its editor put them."""

import html
import re
from collections.abc import Iterator

from PIL.ExifTags import Base as Tag

from svdimg.image.metadata import Metadata
from svdimg.io.metadata.xmp import values_of

# For each of EXIF's tags: the same thing in XMP, in IPTC and in a PNG's text.
_NAMES = {Tag.Artist: (b"creator", 80, "Author"), Tag.Copyright: (b"rights", 116, "Copyright")}
RIGHTS_TAGS = tuple(_NAMES)
RIGHTS_KEYWORDS = tuple(keyword for *_, keyword in _NAMES.values())
_IPTC_MARKER, _IPTC_APPLICATION = 0x1C, 2


def _in_xmp(xmp: bytes, name: bytes) -> list[bytes]:
    """Return the texts of the Dublin Core property `name`, unescaped."""
    values = values_of(xmp, b"dc:" + name)
    return [html.unescape(value.decode(errors="replace")).encode() for value in values]


def iptc_values(iptc: bytes, dataset: int) -> Iterator[bytes]:
    """Yield each value that the application record has for `dataset`."""
    at = 0
    while at + 5 <= len(iptc) and iptc[at] == _IPTC_MARKER:
        end = at + 5 + int.from_bytes(iptc[at + 3 : at + 5])
        if (iptc[at + 1], iptc[at + 2]) == (_IPTC_APPLICATION, dataset):
            yield iptc[at + 5 : end]
        at = end


def _words(text: bytes) -> str:
    """Between spaces. The same notice is often stored in several encodings."""
    try:
        decoded = text.decode()
    except UnicodeDecodeError:
        decoded = text.decode("latin-1")
    words = re.findall(r"\w+", decoded.casefold()) or [decoded]
    return f" {' '.join(words)} "


def gathered_rights(metadata: Metadata, tag: int, in_exif: bytes) -> bytes:
    """`in_exif`, followed by whatever other blocks add to it."""
    name, dataset, keyword = _NAMES[Tag(tag)]
    others = [*_in_xmp(metadata.xmp, name), *iptc_values(metadata.iptc, dataset)]
    others.append(str(metadata.parsed("text").get(keyword, "")).encode(errors="replace"))
    text = in_exif
    for other in map(bytes.strip, others[:100]):
        if other and _words(other) not in _words(text):
            text = text + b"; " + other if text else other
    return text
