"""Reads video, through the `video` extra."""

from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.progress import report
from svdimg._shared.threads import thread_count
from svdimg.errors import SvdimgError
from svdimg.image.hdr import signal_tag
from svdimg.image.joining import with_fewest_channels
from svdimg.image.metadata import Metadata, as_json
from svdimg.image.picture import Picture, check_size
from svdimg.io.file_types import AVI, MP4, FileType, sniff
from svdimg.io.opened import Opened

# FFmpeg's name for each container. Left to guess it, FFmpeg would follow a playlist's links.
_DEMUXERS: dict[FileType | None, str] = {AVI: "avi", MP4: "mov"}
# As ITU-T H.273 numbers them.
_HDR_TRANSFERS = (16, 18)  # PQ and HLG
_WIDE_PRIMARIES = (9, 11, 12)  # BT.2020, DCI-P3 and Display P3
# Before this major version, PyAV refuses a title that is not UTF-8 unless it is told otherwise.
_PYAV_READS_ANY_TEXT = 19


def is_video(stream: IO[bytes]) -> bool:
    """Return whether the file in `stream` starts as a video does."""
    return sniff(stream) in _DEMUXERS


def _pixel_format(frame: Any) -> str:
    """Return FFmpeg's name for the gray or RGB format that holds all of the frame's bits."""
    has_high_bit_depth = max(component.bits for component in frame.format.components) > 8
    if frame.format.name.startswith("gray"):
        return "gray16le" if has_high_bit_depth else "gray"
    return "rgb48le" if has_high_bit_depth else "rgb24"


def _display_matrix(frame: Any) -> Array:
    """Return the 2x2 matrix by which a player multiplies a pixel's (x, y), with y downwards."""
    try:
        stored = frame.side_data.get("DISPLAYMATRIX")
    except ValueError:
        # PyAV 17 lists no side data if one kind is new to it, but it still tells the angle.
        angle = np.radians(frame.rotation)
        return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    if stored is None:
        return np.eye(2)
    return np.frombuffer(stored, np.int32).reshape(3, 3)[:2, :2].astype(float)


def _apply_display_matrix(pixels: Array, matrix: Array) -> Array:
    """Rotate and mirror a frame as its display matrix says, to the nearest quarter turn."""
    if abs(matrix[0, 1]) > abs(matrix[0, 0]):
        pixels = pixels.swapaxes(0, 1)
        matrix = matrix[::-1]
    if matrix[0, 0] < 0:
        pixels = pixels[:, ::-1]
    if matrix[1, 1] < 0:
        pixels = pixels[::-1]
    return pixels


def _metadata(video: Any, frame: Any) -> Metadata:
    """Return the interval between the frames of `video`, and the HDR or colour tag of `frame`.

    Standard video gets no tag: it is close to sRGB, and a tag would have its values converted.
    """
    rate = video.average_rate
    interval = {"imagej": {"finterval": float(1 / rate)}} if rate else {}
    needs_tag = frame.color_trc in _HDR_TRANSFERS or frame.color_primaries in _WIDE_PRIMARIES
    signal = signal_tag(frame.color_primaries, frame.color_trc) if needs_tag else b""
    return Metadata(calibration=as_json(interval), signal=signal)


def _declared_frame_count(video: Any, demuxer: str) -> int:
    """Return how many frames of the stream `video` the file says that a player shows."""
    if demuxer == "avi":  # its index is at its end, and is lost if the file is cut off
        return int(video.frames)
    # A trimmed MP4 still holds the frames that its edit list hides, and `frames` counts them.
    return sum(not entry.is_discard for entry in video.index_entries)


def _whole_frames(container: Any, video: Any) -> Iterator[Any]:
    """Yield the frames of the stream `video`, without the one in which a file is cut off."""
    for packet in container.demux(video):
        if not packet.is_corrupt:
            yield from packet.decode()


def _frame_pixels(first: Any, others: Iterator[Any], expected: int) -> Array:
    """Return the `first` frame and the `others` as one array, upright and in its size and type.

    `expected` is the number of frames that the progress bar counts up to.
    """
    from av.video.reformatter import VideoReformatter

    # PyAV's shared one keeps its threads, for which a forked child would wait for ever.
    reformatter = VideoReformatter()
    pixel_format = _pixel_format(first)
    matrix = _display_matrix(first)
    values = bytearray()  # grows in place, where a list of frames would be copied once more
    for count, frame in enumerate(chain([first], others), 1):
        check_size(first.width, first.height, count)
        converted = reformatter.reformat(frame, first.width, first.height, pixel_format, threads=1)
        pixels = _apply_display_matrix(converted.to_ndarray(), matrix)
        values += pixels.tobytes()
        report("reading", count, max(expected, count))
    return np.frombuffer(values, pixels.dtype).reshape(-1, *pixels.shape)


def _decode_video(container: Any, demuxer: str) -> Picture:
    """Decode the container's first video, with a notice if some of its frames are lost."""
    if not container.streams.video:
        raise SvdimgError("it holds no video, or is cut off")
    video = container.streams.video[0]
    if video.codec_context is None:
        raise SvdimgError("its video is in a codec that PyAV does not know")
    expected = _declared_frame_count(video, demuxer)
    codec = video.codec_context
    check_size(codec.width, codec.height, max(expected, 1))
    codec.thread_count = thread_count()
    frames = _whole_frames(container, video)
    first = next(frames, None)
    if first is None:
        raise SvdimgError("its video has no frames that can be read")
    stack = Picture(_frame_pixels(first, frames, expected), _metadata(video, first), "T")
    count = len(stack.pixels)
    if count < expected:
        return stack.noting(f"only {count} of its {expected} frames could be read")
    return stack


def _read_video(stream: IO[bytes]) -> Picture:
    """Read a video as a stack of upright frames."""
    try:
        import av
    except ImportError:
        raise SvdimgError(
            "reading video needs the video extra: run pip install '.[video]' in svdimg's folder"
        ) from None
    demuxer = _DEMUXERS[sniff(stream)]
    # FFmpeg gets the open file, and no protocol by which to open another.
    keywords: dict[str, Any] = {"format": demuxer, "options": {"protocol_whitelist": "none"}}
    if int(av.__version__.partition(".")[0]) < _PYAV_READS_ANY_TEXT:
        keywords["metadata_errors"] = "ignore"
    try:
        with av.open(stream, "r", **keywords) as container:
            return _decode_video(container, demuxer)
    except av.FFmpegError as error:
        raise SvdimgError(f"damaged video: {str(error.strerror).lower()}") from error


def open_video(stream: IO[bytes]) -> Opened:
    """Return a video as an opened stack. It is decoded at once, as only that counts its frames."""
    stack = with_fewest_channels(_read_video(stream))
    return Opened(stack.width, stack.height, lambda: stack, stack.axes, stack.lengths)
