"""Turns whatever a user passes as a set of faces into a `FaceFolder`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.choices import DEFAULT_DETECT, Detect
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.threads import imap_threads
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.faces.dataset.cutting import kind_of_set
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.options import FaceLoadOptions, Size
from svdimg.faces.dataset.reader import Mapper, read_pictures
from svdimg.faces.dataset.stacking import is_stack, to_gray_stack
from svdimg.image.resize import fitted
from svdimg.inputs import AnyPath, ImageLike, are_alike_arrays, is_bare_array, is_path
from svdimg.io.folders import Listing
from svdimg.listing import list_folder

FacesLike: TypeAlias = AnyPath | Listing | FaceFolder[Any] | Sequence[ImageLike] | Array


def _is_one_array(faces: Any) -> bool:
    """Say whether `faces` is an array, or a list of bare arrays of one shape and type."""
    if not isinstance(faces, list | tuple):
        return True
    shapes = {getattr(face, "shape", ()) for face in faces}
    return len(shapes) < 2 and are_alike_arrays(faces)


def _is_one_picture(faces: Any) -> bool:
    """Say whether `faces` is a Pillow image, a `Picture`, or the array of a single image."""
    if isinstance(faces, list | tuple):
        return False
    return not is_bare_array(faces) or not is_stack(np.shape(faces))


def list_pictures(path: str, all_faces: bool) -> Listing:
    """List the pictures of a folder's tree. With `all_faces`, `path` may be a single photo."""
    if not os.path.isfile(path):
        return list_folder(path, recursive=True)
    if not all_faces:
        raise SvdimgError("is not a folder; `all_faces` takes the faces of a single photo", path)
    return Listing(os.path.dirname(path), [path])


def _apply_options(face_set: FaceFolder[Any], options: FaceLoadOptions) -> FaceFolder[Rows]:
    """Return faces that are in memory already, with the size and the person level of `options`."""
    if options.detect == "always" and not face_set.detected:
        raise SvdimgError("these faces were read whole; give `detect=always` to read_faces")
    if options.all_faces and face_set.cut_out and not face_set.all_faces:
        raise SvdimgError("these faces are read already; give `all_faces` to read_faces")
    if options.person_level:
        face_set = replace(face_set, person_level=options.person_level)
    if options.size and options.size != face_set.size:
        resized = [fitted(face, options.size) for face in face_set.faces[:]]
        face_set = replace(face_set, faces=np.stack(resized))
    return face_set


@contextmanager
def open_faces(
    faces: FacesLike, options: FaceLoadOptions, mapper: Mapper = imap_threads
) -> Iterator[FaceFolder[Rows]]:
    """Yield `faces` as gray arrays of one size and type. An error in the block names their folder.

    A large set stays in a temporary file while the block runs. `mapper` shares out the reading.
    """
    if is_path(faces):
        faces = list_pictures(os.fspath(faces), options.all_faces)
    cropper = options.probe_cropper
    if isinstance(faces, FaceFolder) and cropper and not faces.is_cut_like(cropper):
        # These probes were read in another way than the gallery's faces, so they are read again.
        options = replace(options, person_level=options.person_level or faces.person_level)
        faces = Listing(faces.root, faces.paths) if faces.paths else faces.faces[:]
    if isinstance(faces, FaceFolder):
        yield _apply_options(faces, options)
        return
    if isinstance(faces, Listing):
        with errors_name_file(faces.root), read_pictures(faces, options, mapper) as face_set:
            yield face_set
        return

    pictures: Any = faces
    if options.all_faces and _is_one_picture(pictures):
        pictures = [pictures]
    if _is_one_array(pictures):
        pictures = to_gray_stack(pictures)
        if cropper is None:  # a cropper judges each probe by itself
            if kind_of_set(pictures, options) != "photo":
                yield _apply_options(FaceFolder(pictures), options)  # which copies nothing
                return
            # The pictures need cropping, which need not be decided a second time.
            options = replace(options, detect="always")
    with read_pictures(pictures, options, mapper) as face_set:
        yield face_set


@with_shared_parameters
def read_faces(
    folder: AnyPath,
    *,
    size: Size | None = None,
    detect: Detect = DEFAULT_DETECT,
    person_level: int | None = None,
    all_faces: bool = False,
) -> FaceFolder[Array]:
    """Read the faces in a folder and its subfolders, gray and at one size.

    Parameters
    ----------
    folder : path
    {reading}
    {all_faces}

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
    with open_faces(folder, FaceLoadOptions(size, detect, person_level, all_faces)) as face_set:
        writable = np.require(face_set.faces[:], requirements="W")
        in_memory: FaceFolder[Any] = replace(face_set, faces=writable)
    return in_memory
