"""Reads faces as people keep them into gray arrays of one size."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.errors import SvdimgError
from svdimg.faces.model import on_byte_scale
from svdimg.files.folders import Listing
from svdimg.files.image_header import NotAnImageError
from svdimg.files.image_reader import decode_image
from svdimg.files.probes import has_image_extension
from svdimg.files.resize import fitted, shrunk, size_of
from svdimg.files.source import open_source
from svdimg.parallel import map_threads
from svdimg.pixels.colour import over_white
from svdimg.units import count_text

LONGEST_SIDE = 512
_MOST_NAMED = 5


@dataclass(frozen=True, eq=False)
class FaceFolder:
    faces: Array  # (N, H, W), on the 0-255 scale
    paths: list[str]
    skipped: list[str]
    notices: list[str]


def _gray_face(path: str, side: int) -> Array:
    with open_source(path) as stream:
        picture = decode_image(stream, gray=True, metadata="none", enough=2 * side)
    return on_byte_scale(over_white(picture.pixels))


def read_face(path: str, size: tuple[int, int]) -> Array:
    """One face, fitted to `size` (width, height)."""
    return fitted(_gray_face(path, max(*size, LONGEST_SIDE)), size)


def _try_face(path: str, size: tuple[int, int] | None) -> tuple[Array, bool] | SvdimgError:
    """The face and whether it had to be shrunk, or why it cannot be read."""
    try:
        if size:
            return read_face(path, size), False
        face = _gray_face(path, LONGEST_SIDE)
        return shrunk(face, LONGEST_SIDE), max(face.shape) > LONGEST_SIDE
    except SvdimgError as error:
        return error


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def read_faces(listing: Listing, size: tuple[int, int] | None = None) -> FaceFolder:
    """At `size`, or else at the commonest size, with no side above `LONGEST_SIDE`."""
    batches = [listing.files[part] for part in spans(len(listing.files), 64)]
    results = map_threads(lambda paths: [_try_face(p, size) for p in paths], batches, "reading")
    faces: dict[str, Array] = {}
    skipped, notices, large = list(listing.skipped), [], 0
    for path, result in zip(listing.files, (r for batch in results for r in batch), strict=True):
        if isinstance(result, SvdimgError):
            skipped.append(path)
            if not isinstance(result, NotAnImageError) or has_image_extension(path):
                notices.append(f"skipped {result}")
        else:
            faces[path], large = result[0], large + result[1]
    if not faces:
        why = f" ({notices[0]})" if notices else ""
        raise SvdimgError(f"no images found{why}; a folder of at least two faces is needed")
    if skipped:
        notices.append(f"skipped {count_text(len(skipped), 'file')} in all; --json lists them")
    sizes = Counter(map(size_of, faces.values()))
    width, height = common = max(sizes, key=lambda size: (sizes[size], size))
    if large:
        notices.append(
            f"scaled {count_text(large, 'image')} down to at most {LONGEST_SIDE} pixels a side; "
            "--resize WxH sets the size"
        )
    if odd := [path for path, face in faces.items() if size_of(face) != common]:
        notices.append(f"fitted to the commonest size, {width}x{height}: {_some(odd)}")
    stack = np.stack([fitted(face, common) for face in faces.values()])
    return FaceFolder(stack, list(faces), skipped, notices)
