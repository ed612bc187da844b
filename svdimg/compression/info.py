"""Says what a `.svd` file, a model or a gallery holds."""

from __future__ import annotations

import os
from typing import IO, Any

from svdimg.codec.container import Container
from svdimg.codec.header import MAGIC
from svdimg.codec.original import read_original
from svdimg.codec.svd_file import (
    decode_svd,
    is_stack,
    metadata_of,
    read_stack_index,
    read_svd,
    stored_rank,
)
from svdimg.errors import SvdimgError
from svdimg.faces.files.archive import ZIP_MAGIC, Archive, read_archive
from svdimg.faces.files.gallery_file import decode_gallery
from svdimg.faces.files.model_file import decode_model
from svdimg.faces.files.sniff import may_be_model
from svdimg.faces.files.store import model_path
from svdimg.image.bare_arrays import in_array_order
from svdimg.image.stacks import frame_count
from svdimg.inputs import AnyPath
from svdimg.io.folders import list_folder
from svdimg.io.source import open_source, starts_with, stream_size
from svdimg.sniffing import sniff_svd


def _describe_frames(container: Container, payload: bytes, stream: IO[bytes]) -> dict[str, Any]:
    """Check all of the stack in `stream`, and return its number of frames, its axes and shape."""
    if container.header.layout == "stack":
        reader = read_stack_index(container, payload, stream)
        reader.check_whole_file()
        template = reader.template
    else:
        # The stack is an embedded image file, such as a TIFF, which only decoding can check.
        template, _ = decode_svd(container, payload)
    shape = in_array_order(template.pixels, template).shape
    return {"frames": frame_count(template), "axes": template.axes, "shape": list(shape)}


def _describe_svd(stream: IO[bytes]) -> dict[str, Any]:
    """Check the `.svd` file in `stream`, and return the facts that `info` reports of it."""
    container, payload = read_svd(stream)
    frames = _describe_frames(container, payload, stream) if is_stack(container, payload) else {}
    header = container.header
    is_original = header.layout == "original"
    return {
        "kind": "svd",
        "version": header.version,
        "width": header.width,
        "height": header.height,
        **frames,
        "channels": header.channels,
        "bit_depth": 8 * header.dtype.itemsize,
        "type": header.dtype.name,
        "layout": header.layout,
        "original_format": read_original(header, payload).file_type.name if is_original else None,
        "rank": stored_rank(container, payload),
        "metadata": metadata_of(container, payload).names,
    }


def _describe_model(archive: Archive) -> dict[str, Any]:
    """Check the face model in `archive`, and return the facts that `info` reports of it."""
    model = decode_model(archive)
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
    """Check the gallery in `archive`, and return the facts that `info` reports of it."""
    gallery = decode_gallery(archive)
    return {
        "kind": "gallery",
        "version": archive.version,
        "width": gallery.size[0],
        "height": gallery.size[1],
        "rank": gallery.matcher.rank,
        "faces": len(gallery.matcher.labels),
        "features": gallery.features,
        "detected": gallery.detected,
        "threshold": gallery.threshold,
        "people": len(gallery.people),
        "names": list(gallery.people),
    }


def _is_svdimg_file(path: str) -> bool:
    """Return whether a file is, or ought to be, a `.svd` file, a model or a gallery."""
    return path.lower().endswith(".svd") or may_be_model(path) or sniff_svd(path) is not None


def list_svdimg_files(folder: str, *, recursive: bool) -> tuple[list[str], list[str]]:
    """List a folder's `.svd` files, models and galleries, and the subfolders not looked into."""
    listing = list_folder(folder, lambda names: set(), recursive=recursive)
    files = [path for path in listing.files if _is_svdimg_file(path)]
    subfolders = [path for path in listing.skipped if os.path.isdir(path)]
    return files, subfolders


def info(path: AnyPath) -> dict[str, Any]:
    """Check a ``.svd`` file, a model or a gallery, and say what it holds.

    Parameters
    ----------
    path : path
        The file, or the folder that ``svdimg eigenfaces`` wrote.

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
        if starts_with(stream, ZIP_MAGIC):
            archive = read_archive(stream)
            describe = _describe_gallery if archive.kind == "gallery" else _describe_model
            return describe(archive) | size
        if path.lower().endswith(".npz") and not starts_with(stream, MAGIC):
            raise SvdimgError("not a model or a gallery, or damaged at its start")
        return _describe_svd(stream) | size
