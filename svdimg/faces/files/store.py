"""Saves and loads models and galleries."""

from __future__ import annotations

import os

from svdimg.errors import SvdimgError
from svdimg.faces.files.archive import read_archive, wrong_file_error
from svdimg.faces.files.gallery_file import decode_gallery, encode_gallery
from svdimg.faces.files.model_file import decode_model, encode_model
from svdimg.faces.model import FaceModel
from svdimg.faces.recognise.gallery import Gallery
from svdimg.inputs import AnyPath
from svdimg.io.safe_writer import write_files
from svdimg.io.source import open_source
from svdimg.listing import MODEL_FILE


def model_path(path: AnyPath) -> str:
    """Return the path of a model's file, for which the folder that holds it may stand."""
    if not os.path.isdir(path):
        return os.fspath(path)
    if not holds_model(path):
        cause = f"is a folder with no {MODEL_FILE} in it; svdimg eigenfaces makes one"
        raise SvdimgError(cause, os.fspath(path))
    return os.path.join(path, MODEL_FILE)


def save_model(path: AnyPath, model: FaceModel | Gallery) -> None:
    """Write or replace the ``.npz`` of an eigenface model or a gallery, which the commands read.

    Parameters
    ----------
    path : path
    model : FaceModel or Gallery

    Returns
    -------
    None

    Examples
    --------
    >>> svdimg.save_model("people.npz", svdimg.enroll("faces", features="pixels"))
    """
    data = encode_gallery(model) if isinstance(model, Gallery) else encode_model(model)
    write_files({os.fspath(path): data}, force=True)


def load_model(path: AnyPath) -> FaceModel:
    """Read an eigenface model.

    Parameters
    ----------
    path : path
        A ``model.npz``, or the folder that ``svdimg eigenfaces`` wrote.

    Returns
    -------
    FaceModel

    Examples
    --------
    >>> svdimg.save_model("model.npz", svdimg.eigenfaces("faces", rank=9))
    >>> svdimg.load_model("model.npz").rank
    9
    """
    with open_source(model_path(path)) as stream:
        return decode_model(read_archive(stream, "model"))


def load_gallery(path: AnyPath) -> Gallery:
    """Read a gallery.

    Parameters
    ----------
    path : path
        What `save_model` or ``svdimg face enroll`` wrote.

    Returns
    -------
    Gallery

    Examples
    --------
    >>> svdimg.save_model("people.npz", svdimg.enroll("faces", features="pixels"))
    >>> len(svdimg.load_gallery("people.npz").people)
    13
    """
    if os.path.isdir(path):
        raise wrong_file_error("gallery", os.fspath(path))
    with open_source(os.fspath(path)) as stream:
        return decode_gallery(read_archive(stream, "gallery"))


def holds_model(folder: AnyPath) -> bool:
    """Say whether a folder has a model in it, as the output of `svdimg eigenfaces` does."""
    return os.path.exists(os.path.join(folder, MODEL_FILE))
