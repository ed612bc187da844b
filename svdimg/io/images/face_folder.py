"""Reads faces as people keep them into gray arrays of one size."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Generic, TypeAlias, TypeVar

import numpy as np

from svdimg.arrays import Array, Rows, spans
from svdimg.errors import SvdimgError
from svdimg.faces.people import person_of
from svdimg.faces.scale import Scale
from svdimg.io.disk_rows import DiskRows
from svdimg.io.folders import Listing
from svdimg.io.images.any_file import decode_image
from svdimg.io.images.opened import NotAnImageError, UnreadFormatError
from svdimg.io.images.probes import has_image_extension
from svdimg.io.images.reader import in_gray
from svdimg.io.images.resize import fitted, limited
from svdimg.io.source import open_source
from svdimg.pixels.display import over_white
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import full_value, is_display_type, stored_as
from svdimg.units import count_text

LONGEST_SIDE = 512
BYTES_IN_MEMORY = 2**27
_MOST_NAMED = 5

Faces = TypeVar("Faces", bound=Rows)
# Like `map`, with the name of the stage for the progress bar.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any], str], Iterable[Any]]
_Form: TypeAlias = tuple[tuple[int, ...], np.dtype]


@dataclass(frozen=True, eq=False, repr=False)
class FaceFolder(Generic[Faces]):
    """The gray `faces` (N, H, W) below `root`, in their own type, their `paths` and `people`."""

    faces: Faces
    paths: list[str]
    root: str
    skipped: list[str]
    notices: list[str]

    def __repr__(self) -> str:
        count, height, width = self.faces.shape
        return f"<FaceFolder {self.root!r}: {count_text(count, 'face')} of {width}x{height}>"

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.faces.shape[2], self.faces.shape[1]

    @property
    def people(self) -> list[str]:
        return [person_of(path, self.root) for path in self.paths]


def face_of(picture: Picture) -> Array:
    """Gray and opaque, with a smooth guess at what is missing."""
    return over_white(in_gray(picture)).planes[..., 0]


def _gray_face(path: str, side: int) -> Array:
    with open_source(path) as stream:
        return face_of(decode_image(stream, "none", enough=2 * side))


def read_face(path: str, size: tuple[int, int]) -> Array:
    """One face, fitted to `size` (width, height)."""
    return fitted(_gray_face(path, max(*size, LONGEST_SIDE)), size)


def _try_faces(paths: Sequence[str], size: tuple[int, int] | None) -> list[Any]:
    """For each path, the face and whether it had to be shrunk, or why it cannot be read."""
    results: list[tuple[Array, bool] | SvdimgError] = []
    for path in paths:
        try:
            face = read_face(path, size) if size else _gray_face(path, LONGEST_SIDE)
            is_large = not size and max(face.shape) > LONGEST_SIDE
            results.append((limited(face, LONGEST_SIDE) if is_large else face, is_large))
        except SvdimgError as error:
            results.append(type(error)(error.cause, error.path))  # without its frames
    return results


def _spool(
    listing: Listing, size: tuple[int, int] | None, mapper: Mapper, file: IO[bytes]
) -> tuple[dict[str, _Form], list[str], list[str]]:
    """Write each face to `file` as it is. Returns their forms, the skipped files and notices."""
    count = len(listing.files)
    batches = [listing.files[part] for part in spans(count, min(count // 16, 256))]
    results = (
        r for batch in mapper(partial(_try_faces, size=size), batches, "reading") for r in batch
    )
    forms: dict[str, _Form] = {}
    skipped, notices, large = list(listing.skipped), [], 0
    for path, result in zip(listing.files, results, strict=True):
        if isinstance(result, SvdimgError):
            skipped.append(path)
            is_other_file = isinstance(result, NotAnImageError) and not has_image_extension(path)
            if not is_other_file or isinstance(result, UnreadFormatError):
                notices.append(f"skipped {result}")
        else:
            face, is_large = result
            file.write(face.tobytes())
            forms[path], large = (face.shape, face.dtype), large + is_large
    if not forms:
        why = f" ({notices[0]})" if notices else ""
        raise SvdimgError(f"no images found{why}; a folder of at least two faces is needed")
    if skipped:
        notices.append(f"skipped {count_text(len(skipped), 'file')} in all")
    if large:
        notices.append(
            f"scaled {count_text(large, 'image')} down to at most {LONGEST_SIDE} pixels a side; "
            "`size` sets another"
        )
    return forms, skipped, notices


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _common_type(forms: dict[str, _Form], notices: list[str]) -> np.dtype:
    counts = Counter(dtype for _, dtype in forms.values())
    common = max(counts, key=lambda dtype: (counts[dtype], dtype.itemsize))
    odd = [path for path, (_, dtype) in forms.items() if dtype != common]
    if odd and all(map(is_display_type, counts)):
        notices.append(f"scaled to the commonest depth, {8 * common.itemsize} bits: {_some(odd)}")
        return common
    if odd and np.dtype(np.uint8) in counts:
        cause = f"it holds {forms[odd[0]][1]} and most faces {common}, so their units may differ"
        raise SvdimgError(f"{cause}; save all in one type", odd[0])
    return np.result_type(*counts)


def _in_type(face: Array, dtype: np.dtype) -> Array:
    if face.dtype == dtype or not is_display_type(dtype):
        return face
    return stored_as(dtype, Scale(dtype, 0, full_value(dtype)).adopt(face))


def stacked(faces: Sequence[Array]) -> Array:
    """Faces of one size, in one type and on one scale, as a folder of them would be."""
    forms = {f"face {number}": (face.shape, face.dtype) for number, face in enumerate(faces, 1)}
    dtype = _common_type(forms, [])
    return np.stack([_in_type(face, dtype) for face in faces])


def _copy_alike(forms: dict[str, _Form], raw: IO[bytes], faces: DiskRows) -> None:
    """From `raw`, where each has its own size and type, to `faces`."""
    raw.seek(0)
    for index, (shape, dtype) in enumerate(forms.values()):
        face = np.frombuffer(raw.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
        face = _in_type(face, faces.dtype)
        faces[index : index + 1] = fitted(face, (faces.shape[2], faces.shape[1]))


@contextmanager
def open_faces(
    listing: Listing, size: tuple[int, int] | None, mapper: Mapper
) -> Iterator[FaceFolder[Rows]]:
    """At `size`, or else at the commonest size. A large set stays in a temporary file."""
    with (
        SpooledTemporaryFile(BYTES_IN_MEMORY) as raw,
        SpooledTemporaryFile(BYTES_IN_MEMORY) as alike,
    ):
        forms, skipped, notices = _spool(listing, size, mapper, raw)
        shapes = Counter(shape for shape, _ in forms.values())
        height, width = common = max(shapes, key=lambda shape: (shapes[shape], shape))
        if odd := [path for path, (shape, _) in forms.items() if shape != common]:
            notices.append(f"fitted to the commonest size, {width}x{height}: {_some(odd)}")
        is_mixed = len(set(forms.values())) > 1
        shape, dtype = (len(forms), *common), _common_type(forms, notices)
        on_disk = DiskRows(alike if is_mixed else raw, shape, dtype)
        if is_mixed:
            _copy_alike(forms, raw, on_disk)
        faces: Rows = on_disk
        if math.prod(shape) * dtype.itemsize <= BYTES_IN_MEMORY:
            faces = on_disk[:].copy()
            raw.close()
            alike.close()
        yield FaceFolder(faces, list(forms), listing.root, skipped, notices)
