"""Reads the files of a folder, or a list of pictures, into faces of one size and type.

A set may be too large for memory, and its commonest size and type are known only at its end. So
each face is first appended as it is to a spool, which is a temporary file that stays in memory
while it is small. Faces that differ are then copied to a second spool, fitted and converted.
"""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array, Rows, spans
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.cutting import Cutter, PictureFaces
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.options import FaceLoadOptions
from svdimg.faces.dataset.stacking import common_type, to_bit_depth
from svdimg.faces.detect.crops import NO_FACE
from svdimg.faces.detect.photo import MAX_FACE_SIDE
from svdimg.image.dtypes import is_display_type
from svdimg.image.resize import fitted
from svdimg.inputs import ImageLike, is_bare_array, is_path
from svdimg.io.disk_rows import DiskRows, errors_name_temporary_folder
from svdimg.io.faults import NotAnImageError, UnreadFormatError
from svdimg.io.folders import Listing
from svdimg.sniffing import has_image_extension

BYTES_IN_MEMORY = 2**27
# Pictures go to the workers in batches: enough to share them evenly, and small enough for memory.
_MIN_BATCHES = 16
_MAX_BATCH_SIZE = 256
_MAX_NAMES_IN_NOTICE = 5

# A parallel `map` that keeps the order. Its third argument names the stage, for the progress bar.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any], str], Iterable[Any]]


@dataclass
class _SpoolIndex:
    """What a spool holds: the name, shape and type of each face, and what was left out."""

    names: list[str] = field(default_factory=list)
    shapes: list[tuple[int, ...]] = field(default_factory=list)
    dtypes: list[np.dtype] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    faceless: dict[int, str] = field(default_factory=dict)
    cut_out: list[int] = field(default_factory=list)
    coverages: dict[int, Array] = field(default_factory=dict)
    left_out: int = 0
    notices: list[str] = field(default_factory=list)

    def append(self, spool: IO[bytes], name: str, picture: PictureFaces) -> None:
        """Write the faces of the picture called `name` to `spool`, and record them."""
        for face in picture.faces:
            if picture.were_cut_out:
                self.cut_out.append(len(self.names))
            if picture.coverage is not None:
                self.coverages[len(self.names)] = picture.coverage
            spool.write(face.tobytes())
            self.names.append(name)
            self.shapes.append(face.shape)
            self.dtypes.append(face.dtype)
        self.left_out += picture.left_out


def picture_name(image: ImageLike, index: int) -> str:
    """Return what messages call the picture at `index` of a list: its path, or its number."""
    return os.fspath(image) if is_path(image) else f"picture {index + 1}"


def list_some(names: list[str]) -> str:
    """Join the first few of `names`, and say how many more there are."""
    text = ", ".join(names[:_MAX_NAMES_IN_NOTICE])
    remaining = len(names) - _MAX_NAMES_IN_NOTICE
    return f"{text} and {remaining} more" if remaining > 0 else text


def _read_batch(images: Sequence[ImageLike], cutter: Cutter) -> list[PictureFaces | SvdimgError]:
    """Return, for each of `images`, its faces or the error of reading it."""
    results: list[PictureFaces | SvdimgError] = []
    for image in images:
        try:
            results.append(cutter.read(image))
        except SvdimgError as error:
            # The copy has no traceback, whose frames would keep the picture in memory.
            results.append(type(error)(error.cause, error.path))
    return results


def _is_other_kind_of_file(path: str, error: SvdimgError) -> bool:
    """Say whether a file that could not be read is no image, by its name and its content alike."""
    if isinstance(error, UnreadFormatError):  # an image, in a format that svdimg does not read
        return False
    return isinstance(error, NotAnImageError) and not has_image_extension(path)


def _fill_spool(
    spool: IO[bytes],
    names: Sequence[str],
    results: Iterable[PictureFaces | SvdimgError],
    listing: Listing | None,
) -> _SpoolIndex:
    """Append each face among `results` to `spool`, and return the index of what it then holds.

    There is a result for each of `names`: its faces, if any, or the error of reading it.
    A file of a folder's `listing` is skipped if it cannot be read. With no listing that is an
    error, since the user chose each picture.
    """
    index = _SpoolIndex(skipped=list(listing.skipped) if listing else [])
    names_by_notice = defaultdict[str, list[str]](list)
    shrunk_count = 0
    for name, result in zip(names, results, strict=True):
        if isinstance(result, PictureFaces) and result.faces:
            index.append(spool, name, result)
            shrunk_count += result.was_shrunk
            for notice in result.notices:
                names_by_notice[notice].append(name)
            continue
        if listing:
            index.skipped.append(name)
        if isinstance(result, PictureFaces):
            # This is its place among the pictures that could be read, with a face or without.
            index.faceless[len(index.names) + len(index.faceless)] = name
            index.notices.append(f"skipped {name}: {NO_FACE}")
        elif not listing:
            raise result
        elif not _is_other_kind_of_file(name, result):
            index.notices.append(f"skipped {name}: {result.cause}")

    _refuse_empty(index)
    if index.skipped:
        files = count_text(len(index.skipped), "file")
        index.notices.append(f"skipped {files} in all: {list_some(index.skipped)}")
    for notice, its_names in names_by_notice.items():
        index.notices.append(f"{list_some(its_names)}: {notice}")
    if shrunk_count:
        index.notices.append(
            f"scaled {count_text(shrunk_count, 'image')} down to at most {MAX_FACE_SIDE} pixels "
            "a side; `size` sets another"
        )
    return index


def _insist_on_faces(result: PictureFaces | SvdimgError, name: str) -> PictureFaces:
    """Return the faces of a photo that is a whole set, which therefore cannot be skipped."""
    if isinstance(result, SvdimgError):
        raise result
    if not result.faces:
        raise SvdimgError(NO_FACE, name)
    return result


def _refuse_empty(index: _SpoolIndex) -> None:
    """Raise an error that says why, if no face was read."""
    if index.names:
        return
    if index.faceless:
        raise SvdimgError("no face was found in any image; `detect=never` takes them whole")
    reason = f" ({index.notices[0]})" if index.notices else ""
    raise SvdimgError(f"no images found{reason}; a folder of at least two faces is needed")


def _refuse_odd_arrays(
    images: Sequence[ImageLike], shapes: list[tuple[int, ...]], face_shape: tuple[int, ...]
) -> None:
    """Raise an error if a bare array is not of `face_shape`, since that is likely a slip."""
    for number, (image, shape) in enumerate(zip(images, shapes, strict=True), 1):
        if shape != face_shape and is_bare_array(image):
            raise SvdimgError(f"face {number} has shape {shape}, not {face_shape}")


def _conversion_notices(
    index: _SpoolIndex, face_shape: tuple[int, ...], dtype: np.dtype
) -> list[str]:
    """Return notices that name the faces which must be fitted to `face_shape`, or rescaled."""
    faces = list(zip(index.names, index.shapes, index.dtypes, strict=True))
    odd_in_size = [name for name, shape, _ in faces if shape != face_shape]
    odd_in_type = [name for name, _, own_dtype in faces if own_dtype != dtype]
    notices = []
    if odd_in_size:
        height, width = face_shape
        notices.append(f"fitted to the commonest size, {width}x{height}: {list_some(odd_in_size)}")
    # Only 8 and 16 bits are rescaled to each other. Any other type keeps the values as they are.
    if odd_in_type and is_display_type(dtype):
        bits = 8 * dtype.itemsize
        notices.append(f"scaled to the commonest depth, {bits} bits: {list_some(odd_in_type)}")
    return notices


def _copy_converted(spool: IO[bytes], index: _SpoolIndex, faces: DiskRows) -> None:
    """Copy each face of `spool` into `faces` (N, H, W), at their size and in their type."""
    _, height, width = faces.shape
    spool.seek(0)
    for row, (shape, dtype) in enumerate(zip(index.shapes, index.dtypes, strict=True)):
        face = np.frombuffer(spool.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)
        faces[row : row + 1] = fitted(to_bit_depth(face, faces.dtype), (width, height))


def _commonest(shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
    """Return the shape that occurs most often, and of several such the tallest."""
    counts = Counter(shapes)
    return max(counts, key=lambda shape: (counts[shape], shape))


def _to_uniform_faces(spool: IO[bytes], second_spool: IO[bytes], index: _SpoolIndex) -> Rows:
    """Return the faces of `spool` as (N, H, W), and add to `index` notices of any conversion.

    Faces that differ in size or type are converted into `second_spool`. A set that fits in memory
    is returned as an array, and both spools are closed.
    """
    face_shape = _commonest(index.shapes)
    dtype = common_type(index.dtypes, index.names)
    index.notices += _conversion_notices(index, face_shape, dtype)
    shape = (len(index.names), *face_shape)
    if len(set(index.shapes)) == 1 and len(set(index.dtypes)) == 1:
        on_disk = DiskRows(spool, shape, dtype)
    else:
        on_disk = DiskRows(second_spool, shape, dtype)
        _copy_converted(spool, index, on_disk)
    if math.prod(shape) * dtype.itemsize > BYTES_IN_MEMORY:
        return on_disk
    in_memory = on_disk[:].copy()
    spool.close()
    second_spool.close()
    return in_memory


@contextmanager
def read_pictures(
    pictures: Listing | Sequence[ImageLike], options: FaceLoadOptions, mapper: Mapper
) -> Iterator[FaceFolder[Rows]]:
    """Yield the faces of a folder's listing, or of a list, at the size asked for or the commonest.

    `mapper` shares the reading among threads or processes. A large set stays in a temporary file,
    which lasts as long as the block.
    """
    images: Sequence[ImageLike]
    voters: Sequence[ImageLike]  # the pictures that decide whether the set needs cropping
    if isinstance(pictures, Listing):
        listing = pictures
        images = listing.files
        voters = [path for path in listing.files if has_image_extension(path)] or images
    else:
        listing = None
        images = pictures
        voters = pictures
    cutter = Cutter.for_set(voters, options)
    names = [picture_name(image, number) for number, image in enumerate(images)]
    batch_size = min(len(images) // _MIN_BATCHES, _MAX_BATCH_SIZE)
    batches = [images[batch] for batch in spans(len(images), batch_size)]
    read_batch = partial(_read_batch, cutter=cutter)

    with (
        errors_name_temporary_folder(),
        SpooledTemporaryFile(BYTES_IN_MEMORY) as spool,
        SpooledTemporaryFile(BYTES_IN_MEMORY) as second_spool,
    ):
        results = mapper(read_batch, batches, "finding faces" if cutter.cuts_all else "reading")
        read: Iterable[PictureFaces | SvdimgError] = chain.from_iterable(results)
        if options.all_faces and len(images) == 1:
            read = [_insist_on_faces(result, names[0]) for result in read]
        index = _fill_spool(spool, names, read, listing)
        if not listing and not index.cut_out:
            _refuse_odd_arrays(images, index.shapes, _commonest(index.shapes))
        yield FaceFolder(
            faces=_to_uniform_faces(spool, second_spool, index),
            paths=index.names if listing else [],
            root=listing.root if listing else "",
            skipped=index.skipped,
            notices=index.notices,
            detected=cutter.cuts_all,
            cut_out=tuple(index.cut_out),
            all_faces=options.all_faces,
            left_out=index.left_out,
            person_level=options.person_level,
            faceless=index.faceless,
            coverages=index.coverages,
        )
