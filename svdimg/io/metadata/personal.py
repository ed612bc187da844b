"""Finds whether a picture's metadata has a location or a caption, wherever its editor put them."""

from PIL.ExifTags import GPS as GpsTag  # noqa: N811
from PIL.ExifTags import Base as Tag

from svdimg.image.metadata import Metadata
from svdimg.io.metadata import iptc
from svdimg.io.metadata.ifd import EXIF, GPS, read_directory, subdirectory, text_of
from svdimg.io.metadata.xmp import values_of

_XMP_PLACES = (
    b"exif:GPSLatitude",
    b"photoshop:City",
    b"photoshop:State",
    b"photoshop:Country",
    b"Iptc4xmpCore:Location",
    b"Iptc4xmpExt:City",
)
_IPTC_PLACES = (iptc.CITY, iptc.SUBLOCATION, iptc.PROVINCE, iptc.COUNTRY)
_EXIF_CAPTIONS = (Tag.ImageDescription, Tag.XPTitle, Tag.XPSubject, Tag.XPComment)
_XMP_CAPTIONS = (b"dc:description", b"dc:title", b"photoshop:Headline", b"exif:UserComment")
_IPTC_CAPTIONS = (iptc.TITLE, iptc.HEADLINE, iptc.CAPTION)
_TEXT_CAPTIONS = ("title", "description", "comment")
_CHARACTER_CODE_LENGTH = 8  # with which EXIF's user comment starts


def _is_in_xmp_or_iptc(
    metadata: Metadata, properties: tuple[bytes, ...], datasets: tuple[int, ...]
) -> bool:
    """Return whether any of these XMP properties or IPTC datasets has a text."""
    texts: list[bytes] = []
    for name in properties:
        texts += values_of(metadata.xmp, name)
    for dataset in datasets:
        texts += iptc.dataset_values(metadata.iptc, dataset)
    return any(text.strip() for text in texts)


def has_location(metadata: Metadata) -> bool:
    """Return whether `metadata` has a GPS position, the name of a place, or map coordinates."""
    # A camera with no fix still writes its GPS directory, with no position in it.
    has_position = GpsTag.GPSLatitude in subdirectory(read_directory(metadata.exif), GPS)
    has_place = _is_in_xmp_or_iptc(metadata, _XMP_PLACES, _IPTC_PLACES)
    return has_position or has_place or bool(metadata.georeference)


def has_caption(metadata: Metadata) -> bool:
    """Return whether `metadata` has a title, a description or a comment."""
    tags = read_directory(metadata.exif)
    comment = text_of(subdirectory(tags, EXIF), Tag.UserComment)[_CHARACTER_CODE_LENGTH:]
    texts = [comment, *(text_of(tags, tag) for tag in _EXIF_CAPTIONS)]
    keywords = {keyword.lower() for keyword, text in metadata.parsed("text").items() if text}
    return (
        any(texts)
        or not keywords.isdisjoint(_TEXT_CAPTIONS)
        or _is_in_xmp_or_iptc(metadata, _XMP_CAPTIONS, _IPTC_CAPTIONS)
    )
