"""Video, through the `video` extra."""

from typing import IO, Any

import numpy as np

from svdimg.errors import SvdimgError
from svdimg.io.images.heif import is_heif
from svdimg.io.images.opened import decoding
from svdimg.pixels.metadata import Metadata, as_json
from svdimg.pixels.picture import Picture, check_size
from svdimg.progress import report

# The boxes with which an MP4 or a QuickTime file starts.
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_NO_VIDEO_BRANDS = (b"avif", b"avis", b"crx ")


def video_demuxer(stream: IO[bytes]) -> str | None:
    """FFmpeg's name for the file's container. Left to guess, it would follow a playlist's links."""
    start = stream.read(32)
    stream.seek(0)
    if start[:4] == b"RIFF" and start[8:12] == b"AVI ":
        return "avi"
    is_picture = is_heif(start) or any(brand in start for brand in _NO_VIDEO_BRANDS)
    return "mov" if start[4:8] in _FIRST_BOXES and not is_picture else None


def _pixel_format(frame: Any) -> str:
    is_deep = max(component.bits for component in frame.format.components) > 8
    if frame.format.name.startswith("gray"):
        return "gray16le" if is_deep else "gray"
    return "rgb48le" if is_deep else "rgb24"


def _decoded(container: Any) -> Picture:
    if not container.streams.video:
        raise SvdimgError("it holds no video, or is cut off")
    video = container.streams.video[0]
    if video.codec_context is None:
        raise SvdimgError("its video is in a codec that PyAV does not know")
    check_size(video.width, video.height, max(video.frames, 1))
    values, count = bytearray(), 0
    for count, frame in enumerate(container.decode(video), 1):
        if count == 1:
            form = {"width": frame.width, "height": frame.height, "format": _pixel_format(frame)}
        check_size(form["width"], form["height"], count)
        # Phones store their frames as the sensor lies, with the turn that sets them upright.
        pixels = np.rot90(frame.to_ndarray(**form), round(frame.rotation / 90))
        values += pixels.tobytes()
        report("reading", count, max(video.frames, count))
    if not count:
        raise SvdimgError("its video has no frames that can be read")
    interval = {"imagej": {"finterval": float(1 / rate)}} if (rate := video.average_rate) else {}
    frames = np.frombuffer(values, pixels.dtype).reshape(count, *pixels.shape)
    film = Picture(frames, Metadata(calibration=as_json(interval)), "T")
    if count < video.frames:
        return film.noting(f"only {count} of its {video.frames} frames could be read")
    return film


def read_video(stream: IO[bytes], demuxer: str) -> Picture:
    try:
        import av
    except ImportError:
        raise SvdimgError(
            "reading video needs the video extra: run pip install '.[video]' in svdimg's folder"
        ) from None
    # It gets the open file, and no protocol by which to open another.
    options = {"protocol_whitelist": "none"}
    with decoding():
        try:
            with av.open(stream, "r", demuxer, options, metadata_errors="ignore") as container:
                return _decoded(container)
        except av.FFmpegError as error:
            raise SvdimgError(f"damaged video: {str(error.strerror).lower()}") from error
