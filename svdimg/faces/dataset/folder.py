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

from svdimg._shared.arrays import Array, Rows, spans
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.files import LONGEST_SIDE, FaceLoadOptions, NoFaceError, read_photo
from svdimg.faces.dataset.people import people_of
from svdimg.faces.scale import Scale
from svdimg.image.dtypes import full_value, is_display_type, stored_as
from svdimg.image.resize import fitted, limited
from svdimg.io.disk_rows import DiskRows, blaming_temporary_folder
from svdimg.io.folders import Listing
from svdimg.io.opened import NotAnImageError, UnreadFormatError
from svdimg.listing import has_image_extension

BYTES_IN_MEMORY = 2**27
_MAX_NAMED = 5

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
    detected: bool = False  # whether they were cut out of photos
    person_level: int | None = None
    faceless: tuple[int, ...] = ()  # the indices of pictures that were given, and have no face

    def __repr__(self) -> str:
        count, height, width = self.faces.shape
        return f"<FaceFolder {self.root!r}: {count_text(count, 'face')} of {width}x{height}>"

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.faces.shape[2], self.faces.shape[1]

    @property
    def people(self) -> list[str]:
        return self.people_and_doubts()[0]

    def people_and_doubts(self) -> tuple[list[str], list[str]]:
        return people_of(self.paths, self.root, self.person_level)


def no_faces_error() -> SvdimgError:
    return SvdimgError("no face was found in any image; `detect=never` takes them whole")


def _read_face(path: str, reading: FaceLoadOptions, crop: bool) -> tuple[Array, bool]:
    """The face, and whether it had to be shrunk."""
    photo = read_photo(path, reading.size, to_crop=crop)
    if crop:
        return reading.crop(photo), False
    if reading.size:
        return fitted(photo.pixels, reading.size), False
    return limited(photo.pixels, LONGEST_SIDE), max(photo.shape) > LONGEST_SIDE


def _try_faces(paths: Sequence[str], reading: FaceLoadOptions, crop: bool) -> list[Any]:
    """For each path, what `_read_face` gives, or why it cannot. Bytes pickle faster than arrays."""
    results: list[tuple[bytes, _Form, bool] | SvdimgError] = []
    for path in paths:
        try:
            face, is_large = _read_face(path, reading, crop)
            results.append((face.tobytes(), (face.shape, face.dtype), is_large))
        except SvdimgError as error:
            results.append(type(error)(error.cause, path))  # without its frames
    return results


def _spool(
    listing: Listing, reading: FaceLoadOptions, crop: bool, mapper: Mapper, file: IO[bytes]
) -> tuple[dict[str, _Form], list[str], list[str], list[int]]:
    """Write each face to `file`. Returns their forms, skipped files, notices and the faceless."""
    count = len(listing.files)
    batches = [listing.files[part] for part in spans(count, min(count // 16, 256))]
    read = partial(_try_faces, reading=reading, crop=crop)
    results = (
        r for batch in mapper(read, batches, "finding faces" if crop else "reading") for r in batch
    )
    forms: dict[str, _Form] = {}
    skipped, notices, large = list(listing.skipped), [], 0
    faceless: list[int] = []
    for path, result in zip(listing.files, results, strict=True):
        if isinstance(result, SvdimgError):
            skipped.append(path)
            if isinstance(result, NoFaceError):
                faceless.append(len(forms) + len(faceless))
            is_other_file = isinstance(result, NotAnImageError) and not has_image_extension(path)
            if not is_other_file or isinstance(result, UnreadFormatError):
                notices.append(f"skipped {result}")
        else:
            values, forms[path], is_large = result
            file.write(values)
            large += is_large
    if faceless and not forms:
        raise no_faces_error()
    if not forms:
        why = f" ({notices[0]})" if notices else ""
        raise SvdimgError(f"no images found{why}; a folder of at least two faces is needed")
    if skipped:
        notices.append(f"skipped {count_text(len(skipped), 'file')} in all: {_some(skipped)}")
    if large:
        notices.append(
            f"scaled {count_text(large, 'image')} down to at most {LONGEST_SIDE} pixels a side; "
            "`size` sets another"
        )
    return forms, skipped, notices, faceless


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more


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
    listing: Listing, reading: FaceLoadOptions, mapper: Mapper
) -> Iterator[FaceFolder[Rows]]:
    """At the size asked for, or else at the commonest. A large set stays in a temporary file."""
    images = [path for path in listing.files if has_image_extension(path)] or listing.files
    crop = reading.needs_cropping(images, partial(read_photo, size=None, to_crop=True))
    with (
        blaming_temporary_folder(),
        SpooledTemporaryFile(BYTES_IN_MEMORY) as raw,
        SpooledTemporaryFile(BYTES_IN_MEMORY) as alike,
    ):
        forms, skipped, notices, faceless = _spool(listing, reading, crop, mapper, raw)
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
        yield FaceFolder(
            faces,
            list(forms),
            listing.root,
            skipped,
            notices,
            crop,
            reading.person_level,
            tuple(faceless),
        )
