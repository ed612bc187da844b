"""Applies a metadata policy: chooses which of an input's metadata its result keeps."""

import re
from dataclasses import replace

from svdimg._shared.choices import MetadataPolicy
from svdimg.image.metadata import Metadata, as_json
from svdimg.io.metadata.exif import safe_tags
from svdimg.io.metadata.ifd import Field, exif_block, read_directory, text_of
from svdimg.io.metadata.rights import RIGHTS_FIELDS, RIGHTS_KEYWORDS, merge_rights
from svdimg.io.metadata.xmp import panorama_packet, without_pointers

_GDAL_UNITS = re.compile(r'<Item\b[^<>]*role="(?:scale|offset|unittype)"[^<>]*>[^<]*</Item>')


def value_scale_alone(metadata: Metadata) -> bytes:
    """Return `metadata.value_scale` with only the scale, offset and unit of GDAL's items.

    GDAL keeps any text beside those, such as an owner or a place.
    """
    scale = metadata.parsed("value_scale")
    items = _GDAL_UNITS.findall(str(scale.pop("gdal", "")))
    if items:
        scale["gdal"] = f"<GDALMetadata>{''.join(items)}</GDALMetadata>"
    return as_json(scale)


def _safe_exif(metadata: Metadata) -> bytes:
    """Return an EXIF block of the safe tags, with the creator and copyright from every source."""
    tags = safe_tags(read_directory(metadata.exif))
    for field in RIGHTS_FIELDS:
        exif_text = text_of(tags, field.exif_tag)
        merged = merge_rights(metadata, field, exif_text)
        if merged != exif_text:
            tags[field.exif_tag] = Field.of_text(merged)
    return exif_block(tags)


def under_policy(metadata: Metadata, policy: MetadataPolicy) -> Metadata:
    """Return as much of `metadata` as the `policy` "all", "safe" or "none" allows.

    What decides the picture's look, size and units is kept under every policy.
    """
    if not metadata.names:  # every field is empty
        return metadata
    if policy == "all":
        return replace(metadata, xmp=without_pointers(metadata.xmp))
    bare = metadata.without("exif", "xmp", "iptc", "text")
    if policy == "none":
        return replace(bare, georeference=b"", value_scale=value_scale_alone(metadata))
    rights = {key: text for key, text in metadata.parsed("text").items() if key in RIGHTS_KEYWORDS}
    return replace(
        bare, exif=_safe_exif(metadata), xmp=panorama_packet(metadata.xmp), text=as_json(rights)
    )
