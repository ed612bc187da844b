"""Whatever a user passes as a face, or as a set of faces, becomes gray arrays here."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import AnyPath, ImageLike, is_bare_array, is_path, picture_in_memory, taking
from svdimg.api.listing import list_folder
from svdimg.arrays import Array, Rows
from svdimg.errors import SvdimgError, blaming
from svdimg.io.folders import Listing
from svdimg.io.images import face_folder
from svdimg.io.images.face_folder import FaceFolder as FaceFolder
from svdimg.io.images.face_folder import Mapper, face_of, read_face, stacked
from svdimg.io.images.resize import fitted, size_of
from svdimg.parallel import imap_threads
from svdimg.pixels.bare_arrays import as_array
from svdimg.pixels.picture import Picture, check_size

Size: TypeAlias = tuple[int, int]
FacesLike: TypeAlias = AnyPath | FaceFolder[Any] | Sequence[ImageLike] | Array


def as_face(image: ImageLike, size: Size | None) -> Array:
    """A file or a Pillow image is fitted to `size`. A bare array must have it already."""
    if is_path(image) and size:
        return read_face(os.fspath(image), size)
    with taking(image) as found:
        face = face_of(found.picture)
    if size and is_bare_array(image) and size_of(face) != size:
        raise SvdimgError(f"the face has shape {face.shape}, not {size[::-1]}")
    return fitted(face, size) if size else face


def as_face_stack(faces: Any, size: Size | None) -> Array:
    """From a list of images, or an array (N, H, W[, C])."""
    if isinstance(faces, list | tuple) and not all(map(is_bare_array, faces)):
        first = as_face(faces[0], size)
        return stacked([first, *(as_face(face, size_of(first)) for face in faces[1:])])
    if (array := as_array(faces)).ndim not in (3, 4) or not len(array):
        raise SvdimgError(f"expected at least two faces, (N, H, W), not {array.shape}")
    if isinstance(faces, list | tuple) and len({getattr(f, "dtype", None) for f in faces}) > 1:
        return stacked([as_face(face, None) for face in faces])
    stack = picture_in_memory(faces if np.ma.is_masked(faces) else array, axes="I")
    if stack.channels == 1 and stack.missing is None:
        return stack.pixels
    return np.stack([face_of(Picture(pixels, stack.metadata)) for pixels in stack.pixels])


@contextmanager
def open_folder(
    listing: Listing, size: Size | None, mapper: Mapper = imap_threads
) -> Iterator[FaceFolder[Rows]]:
    """A large set stays in a temporary file while the block runs. `mapper` reads the files."""
    if size:
        check_size(*size)
    with blaming(listing.root), face_folder.open_faces(listing, size, mapper) as found:
        yield found


@contextmanager
def taking_faces(faces: FacesLike, size: Size | None) -> Iterator[FaceFolder[Rows]]:
    """Faces that come from no folder have no paths."""
    if is_path(faces):
        with open_folder(list_folder(os.fspath(faces), recursive=True), size) as found:
            yield found
        return
    if size:
        check_size(*size)
    if not isinstance(faces, FaceFolder):
        faces = FaceFolder(as_face_stack(faces, size), [], "", [], [])
    if size and size != faces.size:
        faces = replace(faces, faces=np.stack([fitted(face, size) for face in faces.faces[:]]))
    yield faces


@with_shared_parameters
def read_faces(folder: AnyPath, *, size: Size | None = None) -> FaceFolder[Array]:
    """Read the faces in a folder and its subfolders, gray and at one size.

    Parameters
    ----------
    folder : path
    {size}

    Returns
    -------
    FaceFolder
        With ``faces`` (N, H, W), and their ``people`` and ``paths``; and the ``skipped`` files.

    Examples
    --------
    >>> svdimg.read_faces("faces")
    <FaceFolder 'faces': 130 faces of 92x112>
    """
    with taking_faces(folder, size) as found:
        faces = np.require(found.faces[:], requirements="W")
        return FaceFolder(faces, found.paths, found.root, found.skipped, found.notices)
