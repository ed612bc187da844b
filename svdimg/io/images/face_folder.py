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
from svdimg.faces.model import on_byte_scale
from svdimg.faces.people import person_of
from svdimg.io.disk_rows import DiskRows
from svdimg.io.folders import Listing
from svdimg.io.images.header import NotAnImageError
from svdimg.io.images.probes import has_image_extension
from svdimg.io.images.reader import decode_image
from svdimg.io.images.resize import fitted, limited
from svdimg.io.source import open_source
from svdimg.parallel import imap_threads
from svdimg.pixels.colour import over_white
from svdimg.units import count_text

LONGEST_SIDE = 512
BYTES_IN_MEMORY = 2**27
_MOST_NAMED = 5

Faces = TypeVar("Faces", bound=Rows)
# Like `map`, with the name of the stage for the progress bar.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any], str], Iterable[Any]]
_Form: TypeAlias = tuple[tuple[int, ...], np.dtype]


@dataclass(frozen=True, eq=False)
class FaceFolder(Generic[Faces]):
    faces: Faces  # (N, H, W), on the 0-255 scale
    paths: list[str]
    root: str
    skipped: list[str]
    notices: list[str]

    @property
    def people(self) -> list[str]:
        return [person_of(path, self.root) for path in self.paths]


def _gray_face(path: str, side: int) -> Array:
    with open_source(path) as stream:
        picture = decode_image(stream, gray=True, metadata="none", enough=2 * side)
    return on_byte_scale(over_white(picture.pixels))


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
            if not isinstance(result, NotAnImageError) or has_image_extension(path):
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
            "--resize WxH sets the size"
        )
    return forms, skipped, notices


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


@contextmanager
def open_faces(
    listing: Listing, size: tuple[int, int] | None = None, mapper: Mapper = imap_threads
) -> Iterator[FaceFolder[Rows]]:
    """At `size`, or else at the commonest size. A large set stays in a temporary file."""
    with (
        SpooledTemporaryFile(BYTES_IN_MEMORY) as raw,
        SpooledTemporaryFile(BYTES_IN_MEMORY) as even,
    ):
        forms, skipped, notices = _spool(listing, size, mapper, raw)
        shapes = Counter(shape for shape, _ in forms.values())
        height, width = common = max(shapes, key=lambda shape: (shapes[shape], shape))
        if odd := [path for path, (shape, _) in forms.items() if shape != common]:
            notices.append(f"fitted to the commonest size, {width}x{height}: {_some(odd)}")
        dtypes = {dtype for _, dtype in forms.values()}
        is_mixed = bool(odd) or len(dtypes) > 1
        faces = DiskRows(even if is_mixed else raw, (len(forms), *common), np.result_type(*dtypes))
        raw.seek(0)
        for index, (shape, dtype) in enumerate(forms.values() if is_mixed else ()):
            face = np.frombuffer(raw.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
            faces[index : index + 1] = fitted(face, (width, height))
        is_small = math.prod(faces.shape) * faces.dtype.itemsize <= BYTES_IN_MEMORY
        kept: Rows = faces[:].copy() if is_small else faces
        for file in (raw, even) if is_small else ():
            file.close()
        yield FaceFolder(kept, list(forms), listing.root, skipped, notices)
