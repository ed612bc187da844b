"""Models and galleries as files, and what any of svdimg's files holds."""

import os
from typing import Any

from svdimg.api.faces import FaceModel
from svdimg.api.inputs import AnyPath
from svdimg.api.listing import MODEL_FILE, probe_svd
from svdimg.api.recognition import Gallery
from svdimg.codec.container import Shell
from svdimg.codec.decompress import stored_rank
from svdimg.codec.header import MAGIC
from svdimg.errors import SvdimgError
from svdimg.io.folders import list_folder
from svdimg.io.images.original_layout import read_original
from svdimg.io.images.svd_file import metadata_of, read_svd
from svdimg.io.models.archive import ZIP_MAGIC, Archive, not_a, read_archive
from svdimg.io.models.gallery_file import encode_gallery, gallery_from
from svdimg.io.models.model_file import encode_model, model_from
from svdimg.io.models.sniff import may_be_model
from svdimg.io.output import write_files
from svdimg.io.source import open_source, starts_with, stream_size


def model_path(path: AnyPath) -> str:
    """Return the path of a model's file, for which the folder that holds it may stand."""
    if not os.path.isdir(path):
        return os.fspath(path)
    if not holds_model(path):
        cause = f"is a folder with no {MODEL_FILE} in it; svdimg eigenfaces makes one"
        raise SvdimgError(cause, os.fspath(path))
    return os.path.join(path, MODEL_FILE)


def model_file(model: FaceModel | Gallery) -> bytes:
    return encode_gallery(model) if isinstance(model, Gallery) else encode_model(model)


def save_model(path: AnyPath, model: FaceModel | Gallery) -> None:
    """Write or replace the ``.npz`` of an eigenface model or of a gallery, for the commands too.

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
    write_files({os.fspath(path): model_file(model)}, force=True)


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
        return FaceModel(**vars(model_from(read_archive(stream, "model"))))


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
        raise not_a("gallery", os.fspath(path))
    with open_source(os.fspath(path)) as stream:
        return Gallery(**vars(gallery_from(read_archive(stream, "gallery"))))


def _describe_svd(shell: Shell, payload: bytes) -> dict[str, Any]:
    header = shell.header
    is_original = header.layout == "original"
    return {
        "kind": "svd",
        "version": header.version,
        "width": header.width,
        "height": header.height,
        "channels": header.channels,
        "bit_depth": 8 * header.dtype.itemsize,
        "type": header.dtype.name,
        "layout": header.layout,
        "original_format": read_original(header, payload).kind.name if is_original else None,
        "rank": stored_rank(shell, payload),
        "metadata": metadata_of(shell, payload).names,
    }


def _describe_model(archive: Archive) -> dict[str, Any]:
    model = model_from(archive)
    return {
        "kind": "model",
        "version": archive.version,
        "width": model.size[0],
        "height": model.size[1],
        "type": model.scale.dtype.name,
        "rank": model.rank,
        "faces": len(model.scores),
        "variance": model.variance,
        "aligned": model.aligner is not None,
        "detected": model.detected,
    }


def _describe_gallery(archive: Archive) -> dict[str, Any]:
    gallery = gallery_from(archive)
    return {
        "kind": "gallery",
        "version": archive.version,
        "width": gallery.size[0],
        "height": gallery.size[1],
        "rank": gallery.matcher.rank,
        "faces": len(gallery.matcher.owners),
        "features": gallery.features,
        "detected": gallery.detected,
        "threshold": gallery.threshold,
        "people": len(gallery.people),
        "names": list(gallery.people),
    }


def holds_model(folder: AnyPath) -> bool:
    """Say whether a folder has a model in it, as the output of `svdimg eigenfaces` does."""
    return os.path.exists(os.path.join(folder, MODEL_FILE))


def _is_stored(path: str) -> bool:
    """Say whether a file is, or ought to be, a `.svd` file, a model or a gallery."""
    return path.lower().endswith(".svd") or may_be_model(path) or probe_svd(path) is not None


def stored_in(folder: str, *, recursive: bool) -> tuple[list[str], list[str]]:
    """List a folder's `.svd` files, models and galleries, and the subfolders not looked into."""
    listing = list_folder(folder, lambda names: set(), recursive=recursive)
    return list(filter(_is_stored, listing.files)), list(filter(os.path.isdir, listing.skipped))


def info(path: AnyPath) -> dict[str, Any]:
    """Check a ``.svd`` file, a model or a gallery, and say what it holds.

    Parameters
    ----------
    path : path

    Returns
    -------
    dict
        What ``svdimg info --json`` prints.

    Examples
    --------
    >>> svdimg.save_model("model.npz", svdimg.eigenfaces("faces", rank=9))
    >>> svdimg.info("model.npz")["faces"]
    130
    """
    path = model_path(path)
    with open_source(path) as stream:
        size = {"bytes": stream_size(stream)}
        if not starts_with(stream, ZIP_MAGIC):
            if path.lower().endswith(".npz") and not starts_with(stream, MAGIC):
                raise SvdimgError("not a model or a gallery, or damaged at its start")
            return _describe_svd(*read_svd(stream)) | size
        archive = read_archive(stream)
        describe = _describe_gallery if archive.kind == "gallery" else _describe_model
        return describe(archive) | size
