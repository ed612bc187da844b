"""Chooses the metadata that travels from an input to its result."""

import re
import struct
from collections.abc import Sequence
from dataclasses import replace

from svdimg._shared.choices import MetadataPolicy
from svdimg.image.metadata import Metadata, as_json
from svdimg.io.metadata.exif import safe_tags, text_of
from svdimg.io.metadata.ifd import Field, exif_block, read_directory
from svdimg.io.metadata.rights import RIGHTS_KEYWORDS, RIGHTS_TAGS, gathered_rights
from svdimg.io.metadata.xmp import panorama_alone, without_pointers

INCH = 0.0254
_GDAL_UNITS = re.compile(r'<Item\b[^<>]*role="(?:scale|offset|unittype)"[^<>]*>[^<]*</Item>')


def value_scale_alone(metadata: Metadata) -> bytes:
    """GDAL keeps any text, such as an owner or a place, beside the scale of the values."""
    scale = metadata.parsed("value_scale")
    if items := _GDAL_UNITS.findall(str(scale.pop("gdal", ""))):
        scale["gdal"] = f"<GDALMetadata>{''.join(items)}</GDALMetadata>"
    return as_json(scale)


def under_policy(metadata: Metadata, policy: MetadataPolicy) -> Metadata:
    """What decides the picture's look, size and units is kept under every policy."""
    if not metadata.names:
        return metadata
    if policy == "all":
        return replace(metadata, xmp=without_pointers(metadata.xmp))
    bare = metadata.without("exif", "xmp", "iptc", "text")
    if policy == "none":
        return replace(bare, georeference=b"", value_scale=value_scale_alone(metadata))
    tags = safe_tags(read_directory(metadata.exif))
    for tag in RIGHTS_TAGS:
        if (text := gathered_rights(metadata, tag, text_of(tags, tag))) != text_of(tags, tag):
            tags[tag] = Field.of_text(text)
    rights = {key: text for key, text in metadata.parsed("text").items() if key in RIGHTS_KEYWORDS}
    return replace(
        bare, exif=exif_block(tags), xmp=panorama_alone(metadata.xmp), text=as_json(rights)
    )


def density_of(counts: Sequence[float], metres: float) -> bytes:
    """From the pixels across and down in a length of `metres`; nothing if that makes no sense."""
    if len(counts) != 2 or not all(count > 1 and count / metres < 2**31 for count in counts):
        return b""
    return struct.pack(">IIB", *(round(float(count) / metres) for count in counts), 1)


def pixels_a_metre(metadata: Metadata) -> tuple[int, int] | None:
    if len(metadata.density) != 9:
        return None
    across, down = struct.unpack_from(">II", metadata.density)
    return (across, down) if across and down else None


def dots_per_inch(metadata: Metadata) -> tuple[float, float] | None:
    found = pixels_a_metre(metadata)
    return found and (round(found[0] * INCH, 1), round(found[1] * INCH, 1))
