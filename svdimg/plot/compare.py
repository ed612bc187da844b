"""Compares svdimg with JPEG and WebP at the same file size."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.progress import tracked
from svdimg._shared.units import bytes_text, psnr_text
from svdimg.compression.compress import compress
from svdimg.compression.result import Compressed
from svdimg.image.metadata import Metadata
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture
from svdimg.image.resize import preview
from svdimg.inputs import ImageLike, open_input
from svdimg.io.convert import convert_for_format
from svdimg.io.formats.capabilities import JPEG
from svdimg.io.formats.pillow import read_back, save_with_pillow
from svdimg.plot.grid import Panel, draw_grid
from svdimg.plot.style import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_QUALITY = 40  # low enough for the formats' artefacts to be seen
# The keywords of `compress` that are targets, but no rank rules.
PATCH_TARGETS = ("quality", "psnr", "max_size")
# The other formats, with Pillow's options for each.
_OTHER_FORMATS = {"JPEG": {"optimize": True}, "WebP": {}}
_MAX_PILLOW_QUALITY = 100

# The magnified crop is this share of the picture's sides, but at most this many pixels long.
_CROP_SHARE = 1 / 5
_MAX_CROP_SIDE = 200
_CROP_POSITIONS = 9  # that are tried along each side

Crop: TypeAlias = tuple[slice, slice]  # rows and columns


class SizeAndPsnr(NamedTuple):
    """The size in bytes of one format's file, and the PSNR of its picture in decibels."""

    byte_count: int
    psnr: float


@dataclass(frozen=True, eq=False)
class Comparison:
    """The pictures and the numbers of an image in three formats, ready to be drawn.

    Attributes
    ----------
    name : str
        The image's.
    pictures, crops : list of Panel
        The original and each format's picture: whole, and the part with the most detail.
    formats : dict
        The size and the PSNR of each format, by its name.
    notices : tuple of str
    """

    name: str
    pictures: list[Panel]
    crops: list[Panel]
    formats: dict[str, SizeAndPsnr]
    notices: tuple[str, ...]

    def draw(self, title: str | None = None) -> Figure:
        """Draw the whole pictures in a row, each above its magnified crop."""
        if title is None:
            title = f"{shorten(self.name)} at the same size in three formats"
        return draw_grid(self.pictures + self.crops, title, columns=len(self.pictures))


@with_shared_parameters
def plot_comparison(
    image: ImageLike,
    *,
    quality: float | None = None,
    psnr: float | None = None,
    max_size: int | None = None,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    gray: bool = False,
    title: str | None = None,
) -> Figure:
    """Draw svdimg, JPEG and WebP at the same bytes, as ``svdimg montage --compare`` does.

    Parameters
    ----------
    {image}
    quality, psnr : float, optional
        The targets of `compress`. Give one target or one rank rule; the default is quality 40.
    max_size : int, optional
        The target in bytes.
    {rule}
    {gray}
    {title}

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_comparison("photo.jpg", max_size=10_000).savefig("formats.png")
    """
    target = {
        "quality": quality,
        "psnr": psnr,
        "max_size": max_size,
        "rank": rank,
        "energy": energy,
        "variance": variance,
        "threshold": threshold,
        "noise": noise,
    }
    return compare_formats(image, target, gray).draw(title)


def compare_formats(image: ImageLike, target: Mapping[str, Any], gray: bool) -> Comparison:
    """Compress `image` to `target`, and encode it as a JPEG and a WebP of about the same size.

    `target` holds keywords of `compress`. If it sets none, the target is the default quality.
    """
    if all(value is None or value is False for value in target.values()):
        target = {"quality": DEFAULT_QUALITY}
    is_rank_rule = not any(target.get(name) for name in PATCH_TARGETS)
    with open_input(image, gray) as source:
        # For a fair comparison, all three formats get only what JPEG can hold, and no metadata.
        # `converted.picture` has JPEG's 8 bits. svdimg gets `converted.true`, in the input's units.
        converted = convert_for_format(source.picture, JPEG)
        if converted.window and converted.window.diffuse_white:
            # Of HDR, JPEG holds only the tone-mapped picture.
            converted = convert_for_format(converted.picture, JPEG)
        no_metadata = Metadata(no_data=converted.true.metadata.no_data)
        original = replace(converted.true, metadata=no_metadata)
        # For a target, "auto" might embed an exact copy, and so not show svdimg's own coding.
        compressed = compress(original, layout="auto" if is_rank_rule else "patch", **target)
        results = {"svdimg": (len(compressed.data), compressed.picture)}
        for name in tracked(_OTHER_FORMATS, "comparing", len(_OTHER_FORMATS)):
            data = _encode_near_size(converted.picture.pixels, name, len(compressed.data))
            decoded = read_back(data, is_colour=converted.picture.pixels.ndim == 3)
            planes = np.atleast_3d(converted.in_true_units(decoded).pixels)
            results[name] = (len(data), original.with_planes(planes))

    crop = _most_detailed_crop(converted.picture.pixels)
    size = f"{original.width}x{original.height}"
    pictures = [Panel(preview(original), "Original", [size], _outline(crop, original))]
    crops = [_crop_panel(original, crop, original)]
    captions = {"svdimg": _method_caption(compressed)}
    formats = {}
    for name, (byte_count, picture) in results.items():
        formats[name] = SizeAndPsnr(byte_count, psnr(original, picture))
        heading, *notes = captions.get(name, [name])
        details = [f"{bytes_text(byte_count)}, {psnr_text(formats[name].psnr)}", *notes]
        pictures.append(Panel(preview(picture, original), heading, details))
        crops.append(_crop_panel(picture, crop, original))
    return Comparison(source.name, pictures, crops, formats, original.notices)


def _method_caption(compressed: Compressed) -> list[str]:
    """Return the heading of svdimg's panel, which names its method, and any note to go below."""
    if compressed.layout == "whole":
        return [f"svdimg: SVD of rank {compressed.rank}"]
    method = "8x8 patches" if compressed.layout == "patch" else "exact copy"
    return [f"svdimg: {method}", "not a truncated SVD"]


def _encode_near_size(pixels: Array, format_name: str, byte_count: int) -> bytes:
    """Encode 8-bit `pixels` as "JPEG" or "WebP", in as near to `byte_count` bytes as it gets."""

    @cache
    def encode(quality: int) -> bytes:
        """Return the file at one of Pillow's qualities."""
        options = {"quality": quality, **_OTHER_FORMATS[format_name]}
        return save_with_pillow(pixels, format_name, options)

    qualities = range(_MAX_PILLOW_QUALITY)
    # This is the lowest quality from 1 to 100 whose file is no smaller than asked, or else 100.
    above = bisect_left(qualities, byte_count, lo=1, key=lambda quality: len(encode(quality)))
    return min(encode(above - 1), encode(above), key=lambda data: abs(len(data) - byte_count))


def _most_detailed_crop(pixels: Array) -> Crop:
    """Return the small window, of the picture's own shape, that has the strongest edges."""
    height, width = pixels.shape[:2]
    share = min(_CROP_SHARE, _MAX_CROP_SIDE / max(height, width))
    crop_height = max(round(height * share), 1)
    crop_width = max(round(width * share), 1)
    crops = [
        (slice(top, top + crop_height), slice(left, left + crop_width))
        for top in np.linspace(0, height - crop_height, _CROP_POSITIONS).astype(int).tolist()
        for left in np.linspace(0, width - crop_width, _CROP_POSITIONS).astype(int).tolist()
    ]

    def total_variation(crop: Crop) -> float:
        """Return the sum of the absolute differences between neighbouring pixels in `crop`."""
        part = pixels[crop].astype(np.float32)
        return float(sum(np.abs(np.diff(part, axis=axis)).sum() for axis in (0, 1)))

    return max(crops, key=total_variation)


def _outline(crop: Crop, picture: Picture) -> tuple[float, float, float, float]:
    """Return the left, top, width and height of `crop`, as shares of the sides of `picture`."""
    rows, columns = crop
    return (
        columns.start / picture.width,
        rows.start / picture.height,
        (columns.stop - columns.start) / picture.width,
        (rows.stop - rows.start) / picture.height,
    )


def _crop_panel(picture: Picture, crop: Crop, original: Picture) -> Panel:
    """Return a panel of the part `crop` of `picture`, with the black and white of `original`."""
    return Panel(preview(replace(picture, pixels=picture.pixels[crop]), original))
