"""Finds a picture's creator and copyright, wherever its editor put them."""

import re
from typing import NamedTuple

from PIL.ExifTags import Base as Tag

from svdimg.image.metadata import Metadata
from svdimg.io.metadata import iptc
from svdimg.io.metadata.xmp import values_of


class RightsField(NamedTuple):
    """The names that one statement of rights has in each kind of metadata."""

    exif_tag: int
    xmp_property: bytes
    iptc_dataset: int
    png_keyword: str


RIGHTS_FIELDS = (
    RightsField(Tag.Artist, b"dc:creator", iptc.CREATOR, "Author"),
    RightsField(Tag.Copyright, b"dc:rights", iptc.COPYRIGHT, "Copyright"),
)
RIGHTS_KEYWORDS = tuple(field.png_keyword for field in RIGHTS_FIELDS)
_MAX_MERGED_TEXTS = 100


def _normalise(text: bytes) -> str:
    """Return the words of `text` in lower case, each between spaces, for comparing two texts.

    The same notice is often stored in several encodings.
    """
    try:
        decoded = text.decode()
    except UnicodeDecodeError:
        decoded = text.decode("latin-1")
    words = re.findall(r"\w+", decoded.casefold()) or [decoded]
    return f" {' '.join(words)} "


def merge_rights(metadata: Metadata, field: RightsField, exif_text: bytes) -> bytes:
    """Return `exif_text`, followed by whatever XMP, IPTC and a PNG's text add to that `field`."""
    texts = []
    for escaped in values_of(metadata.xmp, field.xmp_property):
        import html  # only here, since it takes a millisecond and few files need it

        texts.append(html.unescape(escaped.decode(errors="replace")).encode())
    texts += iptc.dataset_values(metadata.iptc, field.iptc_dataset)
    png_text = metadata.parsed("text").get(field.png_keyword, "")
    texts.append(str(png_text).encode(errors="replace"))
    merged = exif_text
    for text in map(bytes.strip, texts[:_MAX_MERGED_TEXTS]):
        if text and _normalise(text) not in _normalise(merged):
            merged = merged + b"; " + text if merged else text
    return merged
