"""Reads a stack of frames from a file or a folder, and writes one as a multi-page TIFF."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.io.images.header import decoding, open_image
from svdimg.io.images.profiles import fitting_profile
from svdimg.io.images.reader import deep_colour_notices, frame_pixels, frames_of, turn_upright
from svdimg.io.source import open_source
from svdimg.pixels.colour import distinct_planes, join_alpha, split_alpha
from svdimg.pixels.picture import Metadata, Picture, channel_count, check_size
from svdimg.progress import tracked

MOST_PIXELS = 2 * 10**9


def _in_stack_type(pixels: Array) -> Array:
    """uint8, uint16, or float32 for values that neither holds."""
    if pixels.dtype == np.uint8:
        return pixels
    fits = pixels.dtype.kind != "f" and 0 <= pixels.min() <= pixels.max() < 2**16
    return pixels.astype(np.uint16 if fits else np.float32, copy=False)


def _frames_in(path: str, files: int, notices: list[str]) -> Iterator[tuple[Array, bytes]]:
    """Each frame, and its colour profile."""
    with open_source(path) as stream:
        image = open_image(stream)
        with decoding():
            notices += deep_colour_notices(image)
            if files * getattr(image, "n_frames", 1) * image.width * image.height > MOST_PIXELS:
                raise SvdimgError(f"the stack is above the limit of {MOST_PIXELS // 10**6:,} MP")
            for index, frame in enumerate(frames_of(image)):
                if index and files > 1:
                    raise SvdimgError("it is a stack itself, among single frames; move it away")
                check_size(*frame.size)
                # An animation builds each frame on the last, which must not be turned.
                turn_upright(upright := frame if image.format == "TIFF" else frame.copy())
                yield _in_stack_type(frame_pixels(upright)), image.info.get("icc_profile") or b""


def _with_channels(frame: Array, colour: bool, alpha: bool) -> Array:
    values, opacity = split_alpha(frame)
    if colour and values.ndim == 2:
        values = np.dstack([values] * 3)
    elif not colour and values.ndim == 3:
        values = values[..., 0]
    if alpha and opacity is None:
        opacity = np.full(frame.shape[:2], 255, np.uint8)
    return join_alpha(values, opacity if alpha else None)


def read_frames(paths: Sequence[str]) -> Picture:
    """The frames of all `paths`, as pixels (N, H, W[, C])."""
    frames: list[Array] = []
    notices: list[str] = []
    profile = b""
    for path in tracked(paths, "reading", len(paths)):
        for frame, profile in _frames_in(path, len(paths), notices):  # noqa: B007
            frames.append(frame)
            forms = [f"{f.shape[1]}x{f.shape[0]} of {f.dtype}" for f in (frames[0], frame)]
            if forms[0] != forms[1]:
                raise SvdimgError(
                    f"frame {len(frames)} is {forms[1]}, and the first {forms[0]}", path
                )
    if not frames:
        raise SvdimgError(
            "no frames found; give a multi-page TIFF, an animation or a folder of images"
        )
    colour = any(distinct_planes(frame).shape[2] == 3 for frame in frames)
    alpha = any(channel_count(frame) in (2, 4) and frame[..., -1].min() < 255 for frame in frames)
    even = (_with_channels(frame, colour, alpha) for frame in frames)
    metadata = Metadata(profile=fitting_profile(profile, is_colour=colour))
    return Picture(np.stack(list(even)), metadata, tuple(dict.fromkeys(notices)))


def encode_frames(
    frames: Iterable[Array], shape: tuple[int, ...], dtype: np.dtype, profile: bytes = b""
) -> bytes:
    """Pillow cannot write signed or many pages well, so this is tifffile's work."""
    import tifffile

    channels, buffer = (*shape, 1)[3], io.BytesIO()
    options: dict[str, Any] = {
        "photometric": "rgb" if channels > 2 else "minisblack",
        "extrasamples": ["unassalpha"] if channels in (2, 4) else None,
        "planarconfig": "contig" if channels > 1 else None,
        "iccprofile": profile or None,
    }
    with tifffile.TiffWriter(buffer, bigtiff=math.prod(shape) * dtype.itemsize > 4e9) as writer:
        for frame in frames:
            writer.write(frame, contiguous=True, **options)
    return buffer.getvalue()
