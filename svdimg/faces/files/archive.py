"""Versioned `.npz` archives, which hold models and galleries.

A file may be damaged or hostile, so every array is checked before it is used.
"""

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
from svdimg.faces.scale import IntensityScale
from svdimg.image.dtypes import LARGEST_SCALE, SMALLEST_SCALE
from svdimg.io.faults import is_own_fault
from svdimg.io.source import starts_with, stream_size

VERSION = 3
# A model has not changed since version 2, so older programs can still read it.
_WRITTEN_VERSIONS = {"model": 2, "gallery": VERSION}
ZIP_MAGIC = b"PK\x03\x04"
# Version 1 held only 8-bit faces that were used whole, and so says nothing of either.
_VERSION_1_SCALE = IntensityScale(np.dtype(np.uint8), 0, 255)
# Archives are written uncompressed; this leaves room for one that a user has zipped again.
_MAX_INFLATION = 20
_MAX_MAGNITUDE = 1e15  # of a value that comes from faces on the 0-255 scale
# Messages quote no more than this of text that comes from the file.
_MAX_QUOTED_ERROR = 100
_MAX_QUOTED_KIND = 20


def encode_archive(
    kind: str, scale: IntensityScale, detected: bool, arrays: Mapping[str, Any]
) -> bytes:
    """Return the file of a "model" or a "gallery": its `arrays`, after the keys that both have.

    `detected` says whether the faces were cut out of photos.
    """
    buffer = io.BytesIO()
    np.savez(
        buffer,
        version=_WRITTEN_VERSIONS[kind],
        kind=kind,
        detected=detected,
        sample=np.zeros((), scale.dtype),  # only its type matters
        range=np.array([scale.black, scale.white], np.float64),
        **arrays,
    )
    return buffer.getvalue()


def _has_shape(array: Array, shape: tuple[int | None, ...]) -> bool:
    """Say whether `array` has `shape`, in which None is any length but zero."""
    if array.ndim != len(shape) or array.size == 0:
        return False
    return all(wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True))


@dataclass(frozen=True)
class Archive:
    """The arrays of an `.npz` file by name, which are checked as they are asked for."""

    arrays: dict[str, Array]

    @property
    def kind(self) -> str:
        """Return what the file says it is: "model" or "gallery"."""
        return str(self.get("kind", (), "U"))

    @property
    def version(self) -> int:
        """Return the version of the file's format."""
        return int(self.get("version", (), "iu"))

    @property
    def detected(self) -> bool:
        """Say whether the faces were cut out of photos, which in version 1 they never were."""
        return self.version > 1 and bool(self.get("detected", (), "b"))

    @property
    def scale(self) -> IntensityScale:
        """Return the type of the faces, and their black and white."""
        if self.version == 1:
            return _VERSION_1_SCALE
        self.get("sample", (), "uif")  # only as a check, since `get` may change a float's width
        dtype = self.arrays["sample"].dtype.newbyteorder("=")
        black, white = self.get("range", (2,), max_magnitude=2 * LARGEST_SCALE).tolist()
        scale = IntensityScale(dtype, black, white)
        if dtype.itemsize > 8 or black > white or scale.span < SMALLEST_SCALE**2:
            raise SvdimgError("damaged archive: its range of values is impossible")
        return scale

    def get(
        self,
        name: str,
        shape: tuple[int | None, ...],
        kinds: str = "f",
        max_magnitude: float = _MAX_MAGNITUDE,
    ) -> Array:
        """Return the array `name`, if it has `shape` (None is any length) and a dtype of `kinds`.

        Floats must also be below `max_magnitude`, and are returned in single or double precision.
        """
        array = self.arrays.get(name)
        if array is None:
            raise SvdimgError(f"not a model or gallery of svdimg's, or damaged: it has no {name}")
        if array.dtype.kind not in kinds or not _has_shape(array, shape):
            raise SvdimgError(f"damaged archive: {name} has the wrong shape or type")
        if array.dtype.kind == "f":
            if not -max_magnitude < float(array.min()) <= float(array.max()) < max_magnitude:
                raise SvdimgError(f"damaged archive: {name} holds impossible values")
            return array.astype(np.float32 if array.itemsize <= 4 else np.float64, copy=False)
        if array.dtype.kind == "U":
            # numpy stores any 32-bit number as a character, but Python's strings cannot hold them
            # all.
            code_points = np.frombuffer(array.tobytes(), f"{array.dtype.byteorder}u4")
            if code_points.max() > sys.maxunicode:
                raise SvdimgError(f"damaged archive: {name} is not text")
        return array


def _read_member(zip_file: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    """Read one `.npy` member, unless its header claims another length than it has."""
    with zip_file.open(member) as file:
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        # numpy would allocate whatever the header claims.
        claimed_bytes = math.prod(shape) * dtype.itemsize
        if claimed_bytes != member.file_size - file.tell() or not dtype.itemsize:
            raise ValueError(f"{member.filename} has the wrong length")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)


def _read_arrays(stream: IO[bytes]) -> dict[str, Array]:
    """Read every array of an `.npz` file, unless they would take far more memory than it does."""
    max_bytes = _MAX_INFLATION * stream_size(stream)
    try:
        with zipfile.ZipFile(stream) as zip_file:
            members = zip_file.infolist()
            if sum(member.file_size for member in members) > max_bytes:
                raise ValueError("it claims more data than it can hold")
            return {
                member.filename.removesuffix(".npy"): _read_member(zip_file, member)
                for member in members
            }
    except Exception as error:  # zipfile, zlib and numpy's header parser each have their own types
        if is_own_fault(error):
            raise
        one_line = " ".join(str(error).split())
        raise SvdimgError(f"damaged archive: {one_line[:_MAX_QUOTED_ERROR]}") from error


def wrong_file_error(kind: str, path: str | None = None) -> SvdimgError:
    """Return the error for a file that is no "model" or "gallery", which says how to make one."""
    command = "face enroll" if kind == "gallery" else "eigenfaces"
    return SvdimgError(f"not a {kind}, or a damaged one; svdimg {command} makes one", path)


def read_archive(stream: IO[bytes], kind: str | None = None) -> Archive:
    """Read a model or a gallery, and refuse it unless it is of this `kind`, if one is given."""
    if not starts_with(stream, ZIP_MAGIC):
        raise wrong_file_error(kind or "model")
    archive = Archive(_read_arrays(stream))
    if {"U", "S", "Vt"} <= archive.arrays.keys():
        raise SvdimgError("it holds the factors of an image, for numpy.load, and is no model")
    if archive.version < 1:
        raise SvdimgError("damaged archive: its version is below 1")
    if archive.version > VERSION:
        raise SvdimgError(
            f"format version {archive.version} needs a newer svdimg; this reads {VERSION}"
        )
    if kind and archive.kind != kind:
        raise SvdimgError(
            f"a {kind} is needed here, and this is a {archive.kind[:_MAX_QUOTED_KIND]}"
        )
    return archive
