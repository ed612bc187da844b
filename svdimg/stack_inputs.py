"""Reads a stack of frames from a file, a folder, a list of images or an array.

A stack is one `Picture`, whose `axes` name the dimensions that come before its rows.
"""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any

import numpy as np

from svdimg._shared.choices import MetadataPolicy, check_choice
from svdimg._shared.progress import tracked
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.image.bare_arrays import as_array, frame_axis_count, from_array, with_axis_first
from svdimg.image.joining import joined, with_fewest_channels
from svdimg.image.picture import Picture, check_size
from svdimg.image.stacks import LazyStack
from svdimg.inputs import (
    ImageLike,
    Input,
    are_alike_arrays,
    file_behind,
    input_under_policy,
    is_bare_array,
    is_path,
    open_image,
    open_input,
    picture_in_memory,
    with_file,
)
from svdimg.io import file_types
from svdimg.io.faults import decoding
from svdimg.io.formats import heif
from svdimg.io.formats.npy import open_npy
from svdimg.io.formats.pillow_images import PillowImage, frames_of
from svdimg.io.formats.video import is_video, open_video
from svdimg.io.frame_order import in_numeric_order
from svdimg.io.metadata.policy import value_scale_alone
from svdimg.io.opened import Opened
from svdimg.io.read import decode_picture, decode_single_image, open_stack
from svdimg.io.results import ImageResult
from svdimg.io.source import open_source
from svdimg.listing import images_in

_AXIS_NEEDS_ARRAY = "`axis` is for a .npy file or an array; other stacks name their own axes"


def read_stack(source: ImageLike | Sequence[ImageLike], axis: int | None = None) -> Picture:
    """Return the frames of a file, a folder, a list of images or an array, as one picture.

    `axis` is that of the frames in an array. The picture does not share the memory of an array, so
    the caller may change theirs later.
    """
    if not is_path(source):
        picture = _stack_in_memory(source, axis)
        is_copy = isinstance(source, list | tuple)  # since its frames were joined
        return picture if is_copy else replace(picture, pixels=picture.pixels.copy())
    path = os.fspath(source)
    if not os.path.isdir(path):
        return _read_file(path, axis)
    picture, _ = _read_folder(path, axis)
    return picture


@contextmanager
def open_image_or_stack(
    source: ImageLike | Sequence[ImageLike],
    policy: MetadataPolicy,
    *,
    as_stack: bool,
    axis: int | None,
    takes_video: bool = False,
) -> Iterator[Input]:
    """Read one image or a stack, and yield it. Any failure inside the block names its file.

    With `as_stack` or an `axis`, what could be either is a stack. A long one is read in parts,
    inside the block. A video is refused, unless the caller `takes_video`.
    """
    check_choice("metadata", policy, MetadataPolicy)
    as_stack = as_stack or axis is not None
    # Read a Pillow image from its file, as Pillow would cut deep colour to 8 bits. An animation is
    # left alone unless a stack is asked for, since the image then stands for one frame.
    if isinstance(source, PillowImage) and (as_stack or not getattr(source, "is_animated", False)):
        source = file_behind(source)
    if is_path(source) and os.path.isdir(source):
        with errors_name_file(source):
            picture, byte_count = _read_folder(os.fspath(source), axis)
            found = _stack_input(LazyStack.of(picture), policy)
            yield replace(found, path=os.fspath(source), byte_count=byte_count)
    elif is_path(source):
        with open_source(os.fspath(source)) as stream:
            found = _read_image_or_stack(stream, policy, as_stack, axis, takes_video)
            yield with_file(found, stream, os.fspath(source))
    elif as_stack or _has_frames(source):
        yield _stack_input(LazyStack.of(_stack_in_memory(source, axis)), policy)
    else:
        with open_input(source, metadata=policy) as found:  # type: ignore[arg-type]
            yield found


def _stack_input(stack: LazyStack, policy: MetadataPolicy) -> Input:
    """Return an input of `stack` with only the metadata that `policy` allows."""
    found = input_under_policy(stack.template, policy)
    return replace(found, stack=replace(stack, template=found.picture))


def _read_image_or_stack(
    stream: IO[bytes], policy: MetadataPolicy, as_stack: bool, axis: int | None, takes_video: bool
) -> Input:
    """Read the image or the stack in `stream`. Only `as_stack` takes all the images of a HEIC."""
    if is_video(stream):
        if not takes_video:
            raise SvdimgError("it is a video, which its own codec compresses better")
        as_stack = True
    opened = _open_frames(stream, axis) if as_stack else open_image(stream)
    if opened.frames > 1 or (as_stack and opened.axes):
        return _stack_input(open_stack(opened), policy)
    return input_under_policy(decode_single_image(opened, "all"), policy)


def _has_frames(source: ImageLike | Sequence[ImageLike]) -> bool:
    """Return whether `source`, which is in memory, can only be a stack and not one image."""
    if isinstance(source, PillowImage):
        return False
    if isinstance(source, Picture | ImageResult):
        picture = source if isinstance(source, Picture) else source.picture
        return math.prod(picture.lengths) > 1
    # A list with paths or pictures in it cannot be the rows of one image.
    if isinstance(source, list | tuple) and not all(map(is_bare_array, source)):
        return True
    return frame_axis_count(as_array(source).shape) > 0  # type: ignore[arg-type]


def _stack_in_memory(source: ImageLike | Sequence[ImageLike], axis: int | None) -> Picture:
    """Return the stack of anything but a path. It may share the memory of an array."""
    if isinstance(source, PillowImage):
        source = frames_of(source)
    is_list_of_images = isinstance(source, list | tuple) and not are_alike_arrays(source)
    if not is_list_of_images and not isinstance(source, Picture | ImageResult):
        return _stack_of_array(source, axis)
    if axis is not None:
        raise SvdimgError(_AXIS_NEEDS_ARRAY)
    if isinstance(source, list | tuple):
        return _read_images(source)
    picture = picture_in_memory(source)  # type: ignore[arg-type]
    return picture if picture.axes else replace(picture, pixels=picture.pixels[None], axes="I")


def _stack_of_array(values: Any, axis: int | None) -> Picture:
    """Return an array or a list of arrays as a stack, with the frames along `axis`."""
    array = values if isinstance(values, np.ndarray) else as_array(values)
    if axis is not None:
        _, axis = with_axis_first(array.shape, axis)
        array = np.moveaxis(array, axis, 0)
    leading_count = frame_axis_count(array.shape)
    picture = from_array(array, "Q" * leading_count if leading_count > 1 else "I")
    return replace(picture, array_axis=axis or 0)


def _open_frames(stream: IO[bytes], axis: int | None) -> Opened:
    """Open any file as a stack. Unlike `open_image`, it takes a video and all of a HEIC."""
    if axis is not None:
        if file_types.sniff(stream) is not file_types.NPY:
            raise SvdimgError(_AXIS_NEEDS_ARRAY)
        with decoding():
            return open_npy(stream, axis)
    if is_video(stream):
        return open_video(stream)
    return heif.open_burst(stream) or open_image(stream)


def _read_file(path: str, axis: int | None) -> Picture:
    """Read all the frames of one file, which may be a video."""
    with open_source(path) as stream:
        opened = _open_frames(stream, axis)
        picture = decode_picture(opened)
    if not picture.axes:
        return joined([picture])
    # In an array or a stack of more than 8 bits, even equal channels are part of the data.
    if opened.is_array or picture.dtype != np.uint8:
        return picture
    return with_fewest_channels(picture)


def _read_folder(folder: str, axis: int | None) -> tuple[Picture, int]:
    """Read a folder's images in numeric order, and return them with the bytes of their files.

    There is a notice for each file that is skipped.
    """
    if axis is not None:
        raise SvdimgError(_AXIS_NEEDS_ARRAY)
    paths, skipped = images_in(folder)
    if not paths:
        raise SvdimgError("no frames found; give a multi-page TIFF, a video or a folder of images")
    if len(paths) == 1:  # which may be a stack itself
        picture = replace(_read_file(paths[0], None), extras=())
    else:
        picture = _read_files(in_numeric_order(paths))
    byte_count = sum(map(os.path.getsize, paths))
    return picture.noting(*(f"skipped {name}" for name in skipped)), byte_count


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
    """Join `images`, which are paths, arrays or pictures of one frame, with all their metadata."""
    frames: list[Picture] = []
    for image in images:
        with open_input(image) as source:
            frames.append(source.as_read)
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
