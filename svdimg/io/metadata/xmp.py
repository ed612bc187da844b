"""Reads and removes single properties of an XMP packet, and leaves the rest as it is."""

import re

_PANORAMA = b"http://ns.google.com/photos/1.0/panorama/"
# What a viewer needs to show a panorama. Its heading would tell where the camera pointed.
_PANORAMA_PROPERTIES = (
    b"ProjectionType",
    b"UsePanoramaViewer",
    b"FullPanoWidthPixels",
    b"FullPanoHeightPixels",
    b"CroppedAreaImageWidthPixels",
    b"CroppedAreaImageHeightPixels",
    b"CroppedAreaLeftPixels",
    b"CroppedAreaTopPixels",
)
_PANORAMA_VALUE = re.compile(rb"-?[\d.]{1,12}|true|false|equirectangular|cylindrical", re.I)
_PACKET = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description rdf:about="" xmlns:GPano="%b"%b/></rdf:RDF></x:xmpmeta>'
)
# By namespace, the properties that point to a video or a picture behind the main one.
_POINTERS = {
    b"http://ns.google.com/photos/1.0/camera/": rb"(?:MicroVideo|MotionPhoto)\w*",
    b"http://ns.google.com/photos/1.0/container/": rb"Directory",
    b"http://ns.adobe.com/hdr-gain-map/1.0/": rb"\w+",
    b"http://ns.apple.com/HDRGainMap/1.0/": rb"\w+",
}
_QUOTED = rb"""(?:"[^"]*"|'[^']*')"""


def _prefixes(xmp: bytes, namespace: bytes) -> set[bytes]:
    """Return the prefixes that the packet binds to `namespace`."""
    return set(re.findall(rb"""xmlns:(\w+)\s*=\s*["']%b["']""" % re.escape(namespace), xmp))


def values_of(xmp: bytes, name: bytes) -> list[bytes]:
    """Return the texts of a property such as `dc:title`, be it an element or an attribute."""
    # The closing tag is sought first. An empty <dc:title/> has none, so a search from the opening
    # tag would run on into the properties that follow.
    before, end, _ = xmp.partition(b"</" + name + b">")
    _, start, element = before.rpartition(b"<" + name)
    values = re.findall(rb">([^<>]+)", element) if start and end else []
    attributes = re.findall(rb"%b\s*=\s*(%b)" % (name, _QUOTED), xmp)
    values += [quoted[1:-1] for quoted in attributes]
    return [value.strip() for value in values if value.strip()]


def panorama_packet(xmp: bytes) -> bytes:
    """Return a packet with only the projection and the crop of a panorama; empty for a photo."""
    found = {}
    for prefix in sorted(_prefixes(xmp, _PANORAMA)):
        for name in _PANORAMA_PROPERTIES:
            for value in values_of(xmp, prefix + b":" + name):
                if _PANORAMA_VALUE.fullmatch(value):  # free text could be personal
                    found[name] = value
    attributes = b"".join(b' GPano:%b="%b"' % pair for pair in found.items())
    return _PACKET % (_PANORAMA, attributes) if found else b""


def without_pointers(xmp: bytes) -> bytes:
    """Return the packet without the properties that point to a video or a gain map in its file."""
    for namespace, properties in _POINTERS.items():
        for prefix in _prefixes(xmp, namespace):
            name = prefix + b":" + properties
            attribute = rb"\s%b\s*=\s*%b" % (name, _QUOTED)
            empty_element = rb"<%b\b[^<>]*/>" % name
            element = rb"<(%b)\b.*?(?:</\1>|\Z)" % name  # to the packet's end if it is not closed
            for pattern in (attribute, empty_element, element):
                xmp = re.sub(pattern, b"", xmp, flags=re.DOTALL)
    return xmp
