"""Versioned `.npz` archives, which hold models and galleries."""

import io
import math
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.faces.scale import BYTES, Scale
from svdimg.image.dtypes import LARGEST_SCALE, SMALLEST_SCALE
from svdimg.io.faults import is_own_fault
from svdimg.io.source import starts_with, stream_size

VERSION = 2
ZIP_MAGIC = b"PK\x03\x04"
# Archives are written uncompressed; this leaves room for one that a user has zipped again.
_MAX_INFLATION = 20
_LARGEST_VALUE = 1e15  # on the 0-255 scale


def encode_archive(kind: str, scale: Scale, detected: bool, arrays: Mapping[str, Any]) -> bytes:
    """What needs nothing that version 2 adds stays at version 1."""
    heading: dict[str, Any] = {"version": 1, "kind": kind}
    if scale != BYTES or detected:
        heading["detected"] = detected
        span = np.array([scale.black, scale.white], np.float64)
        heading |= {"version": VERSION, "sample": np.zeros((), scale.dtype), "range": span}
    np.savez(buffer := io.BytesIO(), **heading, **arrays)
    return buffer.getvalue()


@dataclass(frozen=True)
class Archive:
    arrays: dict[str, Array]

    @property
    def kind(self) -> str:
        return str(self.get("kind", (), "U"))

    @property
    def version(self) -> int:
        return int(self.get("version", (), "iu"))

    @property
    def detected(self) -> bool:
        return self.version > 1 and bool(self.get("detected", (), "b"))

    @property
    def scale(self) -> Scale:
        if self.version == 1:
            return BYTES
        self.get("sample", (), "uif")
        dtype = self.arrays["sample"].dtype.newbyteorder("=")
        black, white = self.get("range", (2,), largest=2 * LARGEST_SCALE).tolist()
        scale = Scale(dtype, black, white)
        if dtype.itemsize > 8 or black > white or scale.span < SMALLEST_SCALE**2:
            raise SvdimgError("damaged archive: its range of values is impossible")
        return scale

    def get(
        self,
        name: str,
        shape: tuple[int | None, ...],
        kinds: str = "f",
        largest: float = _LARGEST_VALUE,
    ) -> Array:
        """The array `name`, checked against `shape` (None is any length) and dtype `kinds`."""
        array = self.arrays.get(name)
        if array is None:
            raise SvdimgError(f"not a model or gallery of svdimg's, or damaged: it has no {name}")
        fits = array.ndim == len(shape) and array.size > 0 and array.dtype.kind in kinds
        if not fits or any(
            want not in (None, n) for want, n in zip(shape, array.shape, strict=True)
        ):
            raise SvdimgError(f"damaged archive: {name} has the wrong shape or type")
        if array.dtype.kind == "f":
            if not -largest < float(array.min()) <= float(array.max()) < largest:
                raise SvdimgError(f"damaged archive: {name} holds impossible values")
            return array.astype(np.float32 if array.itemsize <= 4 else np.float64, copy=False)
        if array.dtype.kind == "U":
            codes = np.frombuffer(array.tobytes(), f"{array.dtype.byteorder}u4")
            if codes.max() > sys.maxunicode:
                raise SvdimgError(f"damaged archive: {name} is not text")
        return array


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with archive.open(member) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        # numpy would allocate whatever the header claims.
        if (
            math.prod(shape) * dtype.itemsize != member.file_size - file.tell()
            or not dtype.itemsize
        ):
            raise ValueError(f"{member.filename} has the wrong length")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def not_a(kind: str, path: str | None = None) -> SvdimgError:
    maker = "face enroll" if kind == "gallery" else "eigenfaces"
    return SvdimgError(f"not a {kind}, or a damaged one; svdimg {maker} makes one", path)


def read_archive(stream: IO[bytes], kind: str | None = None) -> Archive:
    """Read a model or a gallery, and refuse it unless it is of this `kind`, if one is given."""
    if not starts_with(stream, ZIP_MAGIC):
        raise not_a(kind or "model")
    room = _MAX_INFLATION * stream_size(stream)
    try:
        with zipfile.ZipFile(stream) as file:
            members = file.infolist()
            if sum(member.file_size for member in members) > room:
                raise ValueError("it claims more data than it can hold")
            arrays = {m.filename.removesuffix(".npy"): _read_member(file, m) for m in members}
    except Exception as error:  # zipfile, zlib and numpy's header parser each have their own types
        if is_own_fault(error):
            raise
        raise SvdimgError(f"damaged archive: {' '.join(str(error).split())[:100]}") from error
    archive = Archive(arrays)
    if {"U", "S", "Vt"} <= arrays.keys():
        raise SvdimgError("it holds the factors of an image, for numpy.load, and is no model")
    if not 1 <= (version := archive.version) <= VERSION:
        raise SvdimgError(f"format version {version} needs a newer svdimg; this reads {VERSION}")
    if kind and archive.kind != kind:
        raise SvdimgError(f"a {kind} is needed here, and this is a {archive.kind[:20]}")
    return archive
