"""The formats of the image files that a `.svd` file can hold as they are."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class FileKind:
    """A file format, with a pattern for its first bytes. The first extension is the usual one."""

    name: str
    signature: bytes
    extensions: tuple[str, ...]
    may_be_uncompressed: bool = False

    def matches(self, data: bytes) -> bool:
        """Return whether `data` starts as a file of this format does."""
        return re.match(self.signature, data, re.DOTALL) is not None


JPEG = FileKind("JPEG", rb"\xff\xd8\xff", ("jpg", "jpeg", "mpo"))
PNG = FileKind("PNG", rb"\x89PNG\r\n\x1a\n", ("png",))
WEBP = FileKind("WebP", rb"RIFF....WEBP", ("webp",))
AVIF = FileKind("AVIF", rb"....ftyp.{0,20}avi[fs]", ("avif",))
HEIC = FileKind("HEIC", rb"....ftyp(he[iv]|mif1|msf1)", ("heic", "heif"))
JPEG_2000 = FileKind("JPEG 2000", rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", ("jp2", "j2k"))
TIFF = FileKind("TIFF", rb"II[*+]\0|MM\0[*+]", ("tif", "tiff"), may_be_uncompressed=True)
BMP = FileKind("BMP", rb"BM", ("bmp",), may_be_uncompressed=True)
GIF = FileKind("GIF", rb"GIF8", ("gif",))
PNM = FileKind("PNM", rb"P[1-6f]", ("pnm", "pgm", "ppm"), may_be_uncompressed=True)
QOI = FileKind("QOI", rb"qoif", ("qoi",), may_be_uncompressed=True)
NPY = FileKind("NPY", rb"\x93NUMPY", ("npy",), may_be_uncompressed=True)
# Their order gives their numbers in a `.svd` file.
KINDS = (JPEG, PNG, WEBP, AVIF, HEIC, JPEG_2000, TIFF, BMP, GIF, PNM, QOI, NPY)

CODESTREAM_START = b"\xff\x4f\xff\x51"


def kind_of(data: bytes) -> FileKind | None:
    """Return the format of the file `data`, if it is one of these."""
    return next((kind for kind in KINDS if kind.matches(data)), None)


def extensions_of(data: bytes) -> tuple[str, ...]:
    """Return the extensions that suit the file `data`, with the usual one first."""
    kind = kind_of(data)
    if kind is JPEG_2000:
        return ("j2k",) if data.startswith(CODESTREAM_START) else ("jp2",)
    return kind.extensions if kind else ()
