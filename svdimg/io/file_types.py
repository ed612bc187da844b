"""Tells a file's type by its first bytes. Its name plays no part."""

import re
from dataclasses import dataclass
from typing import IO

# DICOM's signature, at offset 128, is the last to end.
_SNIFFED_BYTES = 132
J2K_CODESTREAM_START = b"\xff\x4f\xff\x51"  # JPEG 2000's markers SOC and SIZ


@dataclass(frozen=True)
class FileType:
    """A file format, with a regular expression for its first bytes.

    The first of its `extensions` is the usual one.
    """

    name: str
    signature: bytes
    extensions: tuple[str, ...] = ()
    may_be_uncompressed: bool = False

    def matches(self, data: bytes) -> bool:
        """Return whether `data` starts as a file of this format does."""
        return re.match(self.signature, data, re.DOTALL) is not None


JPEG = FileType("JPEG", rb"\xff\xd8\xff", ("jpg", "jpeg", "mpo"))
PNG = FileType("PNG", rb"\x89PNG\r\n\x1a\n", ("png",))
WEBP = FileType("WebP", rb"RIFF....WEBP", ("webp",))
AVIF = FileType("AVIF", rb"....ftyp.{0,20}avi[fs]", ("avif",))
HEIC = FileType("HEIC", rb"....ftyp(he[iv]|mif1|msf1)", ("heic", "heif"))
JPEG_2000 = FileType("JPEG 2000", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", ("jp2", "j2k"))
TIFF = FileType("TIFF", rb"II[*+]\0|MM\0[*+]", ("tif", "tiff"), may_be_uncompressed=True)
BMP = FileType("BMP", rb"BM", ("bmp",), may_be_uncompressed=True)
GIF = FileType("GIF", rb"GIF8", ("gif",))
PNM = FileType("PNM", rb"P[1-6f]", ("pnm", "pgm", "ppm"), may_be_uncompressed=True)
QOI = FileType("QOI", rb"qoif", ("qoi",), may_be_uncompressed=True)
NPY = FileType("NPY", rb"\x93NUMPY", ("npy",), may_be_uncompressed=True)
# The images that are read. Their order gives their numbers in a `.svd` file that holds one.
IMAGE_TYPES = (JPEG, PNG, WEBP, AVIF, HEIC, JPEG_2000, TIFF, BMP, GIF, PNM, QOI, NPY)

SVD = FileType("SVD", rb"\x89SVD")
AVI = FileType("AVI", rb"RIFF....AVI ")
MP4 = FileType("MP4 or QuickTime", rb"....(ftyp|moov|mdat|wide|free|skip)")
VIDEO_TYPES = (AVI, MP4)

# These are recognised only to be refused by name.
_RAW_SIGNATURES = {
    "Canon CR2": rb".{8}CR\x02\0",
    "Canon CR3": rb"....ftyp.{0,20}crx ",
    "Fujifilm": rb"FUJIFILMCCD-RAW",
    "Olympus": rb"IIRO|MMOR",
    "Panasonic": rb"IIU\0",
    "Sigma": rb"FOVb",
}
CAMERA_RAW = FileType("RAW", b"|".join(_RAW_SIGNATURES.values()))
FITS = FileType("FITS", rb"SIMPLE  =")
DICOM = FileType("DICOM", rb".{128}DICM")

# Signatures overlap. RAW and DICOM files may start as TIFFs do, an AVIF as a HEIC does, and both
# of those as an MP4 does.
_SNIFFING_ORDER = (SVD, CAMERA_RAW, FITS, DICOM, *IMAGE_TYPES, *VIDEO_TYPES)


def _first_match(data: bytes, candidates: tuple[FileType, ...]) -> FileType | None:
    """Return the first of `candidates` whose signature `data` starts with, or None."""
    for file_type in candidates:
        if file_type.matches(data):
            return file_type
    return None


def sniff(stream: IO[bytes]) -> FileType | None:
    """Return the type of the file in `stream`, or None if it is unknown.

    The stream must be at its start, and is left there.
    """
    start = stream.read(_SNIFFED_BYTES)
    stream.seek(0)
    return _first_match(start, _SNIFFING_ORDER)


def image_type_of(data: bytes) -> FileType | None:
    """Return which of the `IMAGE_TYPES` the file `data` is, or None for any other file."""
    return _first_match(data, IMAGE_TYPES)


def extensions_of(data: bytes) -> tuple[str, ...]:
    """Return the extensions that suit the image file `data`, with the usual one first."""
    file_type = image_type_of(data)
    if file_type is JPEG_2000:
        return ("j2k",) if data.startswith(J2K_CODESTREAM_START) else ("jp2",)
    return file_type.extensions if file_type else ()
