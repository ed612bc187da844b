"""Reads a stack of frames from one file, or from many."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from svdimg._shared.progress import tracked
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.image.joining import joined
from svdimg.image.metadata import COLOUR_FIELDS, Metadata, as_json
from svdimg.image.picture import Picture, check_size
from svdimg.inputs import open_image
from svdimg.io.formats import heif
from svdimg.io.formats.video import read_video, video_demuxer
from svdimg.io.metadata.policy import value_scale_alone
from svdimg.io.read import load
from svdimg.io.source import open_source

# A number with at most one point in it. More make a date or a version.
_DECIMAL = re.compile(r"(?<![\d.])\d+\.(\d+)(?!\.?\d)")
_NUMBER = re.compile(r"(-?)((?<![\d.])\d+\.\d+(?!\.?\d)|\d+)")
_WHOLE_NUMBER = re.compile(r"(-?)(\d+)")
_OF_TIME = ("finterval", "fps", "tunit", "Labels", "TimeIncrement", "TimeIncrementUnit")


def in_numeric_order(paths: Sequence[str]) -> list[str]:
    """By the numbers in the names, with their signs and fractions: -2, -0.5, 0, 0.25, 10."""
    stems = [re.sub(r"\.[^\d.]\w*$", "", PurePath(path).name).casefold() for path in paths]
    fractions = {digits for stem in stems for digits in _DECIMAL.findall(stem)}
    # Nobody writes 0.9 and then 0.10, so there the point parts two counters, unless 0.05 is too.
    are_counters = "10" in fractions and any(len(digits) == 1 for digits in fractions)
    are_counters &= not any(len(digits) > 1 and digits[0] == "0" for digits in fractions)
    number = _WHOLE_NUMBER if are_counters else _NUMBER
    unsigned = {stem[: m.start()] for stem in stems for m in number.finditer(stem) if not m[1]}

    def key(stem: str) -> list[tuple[str, float]]:
        parts, at = [], 0
        for found in number.finditer(stem):
            before = stem[: found.start()]
            # After a word or a digit a dash is a hyphen, unless other names go without it there.
            is_sign = before[-1:] in ("", "_", "=", "(") or (
                before in unsigned and not before[-1].isdigit()
            )
            is_negative = bool(found[1]) and is_sign
            text = stem[at : found.start()] + ("" if is_negative else found[1])
            value = float(found[2]) if "." in found[2] else int(found[2])
            parts.append((text, -value if is_negative else value))
            at = found.end()
        return [*parts, (stem[at:], -np.inf)]

    return [path for _, path in sorted(zip(map(key, stems), paths, strict=True))]


def check_like_first(frames: Sequence[Picture]) -> None:
    """Refuse the last of `frames` if its size, type or scale of values is not the first's."""
    first, last = (f"{f.width}x{f.height} of {f.dtype}" for f in (frames[0], frames[-1]))
    if first != last:
        raise SvdimgError(f"frame {len(frames)} is {last}, and the first {first}")
    if frames[0].no_data != frames[-1].no_data:
        raise SvdimgError(f"frame {len(frames)} has another no-data value than the first")
    ends = frames[0], frames[-1]
    if len({(value_scale_alone(frame.metadata), frame.white) for frame in ends}) > 1:
        raise SvdimgError(f"frame {len(frames)} has another scale of values than the first")


def for_one_frame(metadata: Metadata) -> Metadata:
    """What still holds of something that has a stack's grid, and neither its times nor its look."""
    calibration = metadata.parsed("calibration")
    for convention in ("imagej", "ome"):
        for key in _OF_TIME:
            calibration.get(convention, {}).pop(key, None)
    kept = metadata.without(*COLOUR_FIELDS, "no_data")
    return replace(kept, calibration=as_json(calibration))


def read_film(path: str) -> Picture:
    """Read one file of frames, which may be a video."""
    with open_source(path) as stream:
        if demuxer := video_demuxer(stream):
            return joined([read_video(stream, demuxer)])
        opened = heif.open_burst(stream) or open_image(stream)
        film = load(opened)
    # Only an 8-bit picture's equal channels are gray. Elsewhere the shape is part of the data.
    return film if opened.axes and (opened.is_array or film.dtype != np.uint8) else joined([film])


def read_frames(paths: Sequence[str]) -> Picture:
    if len(paths) == 1:
        return read_film(paths[0])
    if not paths:
        raise SvdimgError("no frames found; give a multi-page TIFF, a video or a folder of images")
    frames: list[Picture] = []
    for path in tracked(paths, "reading", len(paths)):
        with open_source(path) as stream:
            opened = open_image(stream)
            if opened.axes:
                raise SvdimgError("it is a stack itself, among single frames; move it away")
            check_size(opened.width, opened.height, len(paths))
            frames.append(load(opened))
        with errors_name_file(path):
            check_like_first(frames)
    return joined(frames)
