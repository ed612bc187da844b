"""Reads probes, which are the pictures that are shown to a model or a gallery.

Unlike the pictures of a training set, each probe is judged by itself: it is cropped, or taken
whole, to match the faces that the model or the gallery was made from.
"""

import os
import warnings
from typing import Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.reader import picture_name
from svdimg.faces.dataset.stacking import is_stack, to_gray_stack
from svdimg.faces.detect.cropper import FaceCropper
from svdimg.faces.detect.crops import NO_FACE, FaceCrop
from svdimg.image.bare_arrays import as_array
from svdimg.inputs import ImageLike, is_bare_array, is_path
from svdimg.listing import list_folder
from svdimg.sniffing import has_image_extension


def _is_folder(faces: object) -> bool:
    """Say whether `faces` is the path of a folder."""
    return is_path(faces) and os.path.isdir(faces)


def _list_pictures(faces: Any, face_size: tuple[int, int]) -> Any:
    """Return a sequence of the pictures in `faces`: a folder, a list, a stack or one picture."""
    if isinstance(faces, FaceFolder):
        return faces.paths
    if _is_folder(faces):
        return list_folder(os.fspath(faces), recursive=True).files
    if isinstance(faces, list | tuple):
        holds_rows_of_one_picture = len(faces) > 0 and np.ndim(faces[0]) == 1
        return [faces] if holds_rows_of_one_picture else faces
    if is_bare_array(faces) and is_stack(np.shape(faces), face_size):
        return to_gray_stack(faces)
    return [faces]


def read_probes(
    faces: Any, cropper: FaceCropper, *, all_faces: bool = False
) -> list[tuple[str, list[FaceCrop]]]:
    """Return the name of each picture in `faces`, with its main face or with `all_faces` of it.

    `faces` is one picture, a list or a stack of them, a folder or a `FaceFolder`. A folder's file
    that cannot be read has no faces; any other picture has at least one crop.
    """
    if isinstance(faces, FaceFolder) and faces.is_cut_like(cropper):
        stack = faces.faces[:]
        return [(picture_name(face, index), [FaceCrop(face)]) for index, face in enumerate(stack)]
    skips_unreadable = _is_folder(faces)

    def crop(image: ImageLike) -> list[FaceCrop]:
        """Return the faces that are wanted of one picture."""
        try:
            return cropper.crop_all_faces(image) if all_faces else [cropper.crop_main_face(image)]
        except SvdimgError:
            if skips_unreadable:
                return []
            raise

    pictures = _list_pictures(faces, cropper.size)
    names = [picture_name(picture, index) for index, picture in enumerate(pictures)]
    return list(zip(names, map_threads(crop, pictures, "reading"), strict=True))


def as_cropped_stack(faces: Any, face_shape: tuple[int, ...]) -> Array | None:
    """Return `faces` as a gray stack (N, H, W), if they are numbers of `face_shape` (H, W).

    They may also be one face, or a row of pixels for each face. None means that they are pictures
    of another kind or size, in which the faces must first be found.
    """
    if isinstance(faces, list | tuple):
        is_numbers = len(faces) > 0 and is_bare_array(faces[0]) and np.ndim(faces[0]) < 2
    else:
        is_numbers = is_bare_array(faces) and not isinstance(faces, FaceFolder)
    if not is_numbers:
        return None
    # Converting a masked array would lose its mask, which marks the missing pixels.
    array = faces if isinstance(faces, np.ma.MaskedArray) else as_array(faces)
    height, width = face_shape
    if array.ndim > 2:
        return to_gray_stack(array) if array.shape[1:3] == face_shape else None
    if array.shape != face_shape and array.shape[1:] != (height * width,):
        raise SvdimgError(
            f"expected a row of {height * width} pixels for each face of {width}x{height}, "
            f"not an array {array.shape}; if that is one picture, put it in a list"
        )
    return to_gray_stack(array.reshape(-1, height, width))


def crop_main_faces(pictures: Any, cropper: FaceCropper) -> list[Array]:
    """Return the main face of each of `pictures`, and warn of whatever a notice would say.

    A picture with no face is an error, so that the faces stay in step with the caller's list. In a
    folder it is skipped, as `read_faces` skips it.
    """
    faces = []
    notices = []
    for name, crops in read_probes(pictures, cropper):
        if not crops:  # a folder's file that could not be read
            if has_image_extension(name):  # other kinds of file are passed over in silence
                notices.append(f"skipped {name}: it cannot be read")
        elif not crops[0].is_faceless:
            faces.append(crops[0].face)
            notices += [f"{name}: {notice}" for notice in crops[0].notices]
        elif _is_folder(pictures):
            notices.append(f"skipped {name}: {NO_FACE}")
        else:
            raise SvdimgError(NO_FACE, name)
    for notice in notices:
        warnings.warn(notice, stacklevel=3)
    if not faces:
        raise SvdimgError("no faces found", os.fspath(pictures) if is_path(pictures) else None)
    return faces
