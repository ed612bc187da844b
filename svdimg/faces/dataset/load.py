"""Whatever a user passes as a set of faces becomes gray arrays of one size here."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.choices import Detect, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.threads import imap_threads, map_threads
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.faces.dataset import folder as face_folder
from svdimg.faces.dataset.files import FaceLoadOptions as FaceLoadOptions
from svdimg.faces.dataset.files import NoFaceError, face_of, read_photo
from svdimg.faces.dataset.folder import FaceFolder as FaceFolder
from svdimg.faces.dataset.folder import Mapper, no_faces_error, stacked
from svdimg.faces.detect.photo import Photo
from svdimg.image.bare_arrays import as_array
from svdimg.image.picture import Picture, check_size
from svdimg.image.resize import fitted, size_of
from svdimg.inputs import (
    AnyPath,
    ImageLike,
    are_alike_arrays,
    is_bare_array,
    is_path,
    open_input,
    picture_in_memory,
)
from svdimg.io.folders import Listing
from svdimg.linalg.rule_keywords import refuse_unknown
from svdimg.listing import list_folder

Size: TypeAlias = tuple[int, int]
FacesLike: TypeAlias = AnyPath | Listing | FaceFolder[Any] | Sequence[ImageLike] | Array

DEFAULT_DETECT: Detect = "auto"


class ReadingOptions(TypedDict, total=False):
    """The keywords that say how a set of pictures becomes faces."""

    size: Size | None
    detect: Detect
    person_level: int | None


def reading_of(**options: Unpack[ReadingOptions]) -> FaceLoadOptions:
    refuse_unknown(options, ReadingOptions)
    reading = FaceLoadOptions(
        options.get("size"), options.get("detect", DEFAULT_DETECT), options.get("person_level")
    )
    check_choice("detect", reading.detect, Detect)
    if reading.size:
        check_size(*reading.size)
    if reading.person_level is not None and reading.person_level < 1:
        raise SvdimgError(f"`person_level` must be 1 or more, not {reading.person_level}")
    return reading


def as_photo(image: ImageLike, size: Size | None, *, to_crop: bool) -> Photo:
    if is_path(image):
        return read_photo(os.fspath(image), size, to_crop=to_crop)
    with open_input(image) as found:
        return Photo(face_of(found.picture))


def gray_stack(faces: Any) -> Array:
    """From bare arrays of one shape, or one array (N, H, W[, C])."""
    if (array := as_array(faces)).ndim not in (3, 4) or not len(array):
        raise SvdimgError(f"expected at least two faces, (N, H, W), not {array.shape}")
    if isinstance(faces, list | tuple) and not are_alike_arrays(faces):
        return stacked([as_photo(face, None, to_crop=False).pixels for face in faces])
    stack = picture_in_memory(faces if np.ma.is_masked(faces) else array, axes="I")
    if stack.channels == 1 and stack.missing is None:
        return stack.pixels
    return np.stack([face_of(Picture(pixels, stack.metadata)) for pixels in stack.pixels])


def _cropped(
    images: Sequence[Any], read: Callable[[Any], Photo], reading: FaceLoadOptions
) -> FaceFolder[Rows]:
    def crop(image: Any) -> Array | None:
        try:
            return reading.crop(read(image))
        except NoFaceError:
            return None

    crops = dict(enumerate(map_threads(crop, images, "finding faces")))
    found = {index: face for index, face in crops.items() if face is not None}
    if not found:
        raise no_faces_error()
    missed = tuple(index for index in crops if index not in found)
    names = [images[i] if is_path(images[i]) else f"picture {i + 1}" for i in missed]
    notices = [f"skipped {name}: no face was found" for name in names]
    return FaceFolder(stacked([*found.values()]), [], "", [], notices, True, faceless=missed)


def _whole(images: Sequence[Any], size: Size | None) -> Array:
    faces: list[Array] = []
    for image in images:
        face = as_photo(image, size, to_crop=False).pixels
        size = size or size_of(face)
        if is_bare_array(image) and size_of(face) != size:
            raise SvdimgError(f"face {len(faces) + 1} has shape {face.shape}, not {size[::-1]}")
        faces.append(fitted(face, size))
    return stacked(faces)


def _in_memory(images: Any, reading: FaceLoadOptions) -> FaceFolder[Rows]:
    is_mixed = isinstance(images, list | tuple) and (
        not all(map(is_bare_array, images)) or len({getattr(i, "shape", ()) for i in images}) > 1
    )
    images = images if is_mixed else gray_stack(images)

    def read(image: Any) -> Photo:
        return as_photo(image, reading.size, to_crop=True) if is_mixed else Photo(image)

    if reading.needs_cropping(images, read):
        return _cropped(images, read, reading)
    return FaceFolder(_whole(images, reading.size) if is_mixed else images, [], "", [], [])


def _read_again(folder: FaceFolder[Any], reading: FaceLoadOptions) -> FaceFolder[Rows]:
    if reading.detect == "always" and not folder.detected:
        raise SvdimgError("these faces were read whole; give `detect=always` to read_faces")
    return replace(folder, person_level=reading.person_level or folder.person_level)


@contextmanager
def open_folder(
    listing: Listing, reading: FaceLoadOptions, mapper: Mapper = imap_threads
) -> Iterator[FaceFolder[Rows]]:
    """A large set stays in a temporary file while the block runs. `mapper` reads the files."""
    with errors_name_file(listing.root), face_folder.open_faces(listing, reading, mapper) as found:
        yield found


@contextmanager
def taking_faces(faces: FacesLike, reading: FaceLoadOptions) -> Iterator[FaceFolder[Rows]]:
    """Faces that come from no folder have no paths."""
    if is_path(faces):
        faces = list_folder(os.fspath(faces), recursive=True)
    if isinstance(faces, Listing):
        with open_folder(faces, reading) as found:
            yield found
        return
    found = (
        _read_again(faces, reading) if isinstance(faces, FaceFolder) else _in_memory(faces, reading)
    )
    if (size := reading.size) and size != found.size:
        found = replace(found, faces=np.stack([fitted(face, size) for face in found.faces[:]]))
    yield found


@with_shared_parameters
def read_faces(folder: AnyPath, **reading: Unpack[ReadingOptions]) -> FaceFolder[Array]:
    """Read the faces in a folder and its subfolders, gray and at one size.

    Parameters
    ----------
    folder : path
    {reading}

    Returns
    -------
    FaceFolder
        With ``faces`` (N, H, W), and their ``people`` and ``paths``; whether they were
        ``detected`` in photos; and the ``skipped`` files.

    Examples
    --------
    >>> svdimg.read_faces("faces")
    <FaceFolder 'faces': 130 faces of 92x112>
    """
    with taking_faces(folder, reading_of(**reading)) as found:
        in_memory: FaceFolder[Any] = replace(found, faces=np.require(found.faces[:], None, "W"))
    return in_memory
