"""Reads a stack of frames from a file, a folder, a list of images or an array.

A stack is one `Picture`, whose `axes` name the dimensions that come before its rows.
"""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svdimg._shared.progress import tracked
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.image.joining import joined
from svdimg.image.picture import Picture, check_size
from svdimg.inputs import (
    ImageLike,
    are_alike_arrays,
    is_path,
    open_image,
    open_input,
    picture_in_memory,
)
from svdimg.io.formats import heif
from svdimg.io.formats.pillow_images import PillowImage, frames_of
from svdimg.io.formats.video import read_video, video_demuxer
from svdimg.io.metadata.policy import value_scale_alone
from svdimg.io.read import decode_picture
from svdimg.io.source import open_source
from svdimg.listing import images_in
from svdimg.restore.stack.ordering import in_numeric_order


def read_stack(source: ImageLike | Sequence[ImageLike]) -> Picture:
    """Return the frames of a file, a folder, a list of images or an array, as one picture.

    The picture does not share the memory of an array, so the caller may change theirs later.
    """
    if is_path(source):
        path = os.fspath(source)
        return _read_folder(path) if os.path.isdir(path) else _read_file(path)
    if isinstance(source, PillowImage):
        source = frames_of(source)
    if isinstance(source, list | tuple) and not are_alike_arrays(source):
        return _read_images(source)
    picture = picture_in_memory(source, axes="I")  # type: ignore[arg-type]
    if isinstance(source, list | tuple):  # joining its arrays has copied them
        return picture
    return replace(picture, pixels=picture.pixels.copy())


def _read_file(path: str) -> Picture:
    """Read all the frames of one file, which may be a video."""
    with open_source(path) as stream:
        demuxer = video_demuxer(stream)
        if demuxer:
            return joined([read_video(stream, demuxer)])
        opened = heif.open_burst(stream) or open_image(stream)
        picture = decode_picture(opened)
    # Joining makes gray of equal channels. That suits 8-bit images, but in arrays and in deeper
    # stacks the shape is part of the data.
    if opened.axes and (opened.is_array or picture.dtype != np.uint8):
        return picture
    return joined([picture])


def _read_folder(folder: str) -> Picture:
    """Read a folder's images in numeric order, with a notice for each file that is skipped."""
    paths, skipped = images_in(folder)
    if not paths:
        raise SvdimgError("no frames found; give a multi-page TIFF, a video or a folder of images")
    picture = _read_file(paths[0]) if len(paths) == 1 else _read_files(in_numeric_order(paths))
    return picture.noting(*(f"skipped {name}" for name in skipped))


def _read_files(paths: Sequence[str]) -> Picture:
    """Read one frame from each of `paths`, and join them."""
    frames: list[Picture] = []
    for path in tracked(paths, "reading", len(paths)):
        with open_source(path) as stream:
            opened = open_image(stream)
            if opened.axes:
                raise SvdimgError("it is a stack itself, among single frames; move it away")
            check_size(opened.width, opened.height, len(paths))
            frames.append(decode_picture(opened))
        with errors_name_file(path):
            _check_matches_first(frames[-1], frames[0], number=len(frames))
    return joined(frames)


def _read_images(images: Sequence[ImageLike]) -> Picture:
    """Join `images`, each of which is a path, an array or a picture of one frame."""
    frames: list[Picture] = []
    for image in images:
        with open_input(image) as source:
            frames.append(source.picture)
            _check_matches_first(frames[-1], frames[0], number=len(frames))
    return joined(frames)


def _check_matches_first(frame: Picture, first: Picture, number: int) -> None:
    """Refuse `frame`, by its `number`, if its size, type or scale of values is not the first's."""
    layout = f"{frame.width}x{frame.height} of {frame.dtype}"
    first_layout = f"{first.width}x{first.height} of {first.dtype}"
    if layout != first_layout:
        raise SvdimgError(f"frame {number} is {layout}, and the first {first_layout}")
    if frame.no_data != first.no_data:
        raise SvdimgError(f"frame {number} has another no-data value than the first")
    has_same_scale = value_scale_alone(frame.metadata) == value_scale_alone(first.metadata)
    if not has_same_scale or frame.white != first.white:
        raise SvdimgError(f"frame {number} has another scale of values than the first")
