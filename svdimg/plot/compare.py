"""svdimg beside other formats, at the same bytes."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Unpack

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.progress import tracked
from svdimg._shared.units import bytes_text, psnr_text
from svdimg.compression.compress import compress
from svdimg.compression.request import TargetOptions
from svdimg.image.metadata import Metadata
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture
from svdimg.image.resize import preview
from svdimg.inputs import ImageLike, open_input
from svdimg.io.convert import convert_for_format
from svdimg.io.formats.capabilities import JPEG
from svdimg.io.write import read_back, save_with_pillow
from svdimg.linalg.rule_keywords import refuse_unknown
from svdimg.plot.crops import busiest_crop
from svdimg.plot.painting import as_figure
from svdimg.plot.sheets.grid import draw_grid
from svdimg.plot.sheets.panel import Panel
from svdimg.plot.sheets.sheet import Sheet

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Low enough for the formats' faults to be seen.
COMPARED_QUALITY = 40


@dataclass(frozen=True, eq=False)
class Comparison:
    sheet: Sheet
    notices: tuple[str, ...]
    formats: dict[str, tuple[int, float]]  # the bytes and the PSNR of each


def comparison(
    image: ImageLike, *, gray: bool = False, **target: Unpack[TargetOptions]
) -> Comparison:
    refuse_unknown(target, TargetOptions)
    if all(value is None or value is False for value in target.values()):
        target = {"quality": COMPARED_QUALITY}
    with open_input(image, gray) as found:
        # All three get the look that JPEG can hold, and no metadata. svdimg gets the true values.
        held = convert_for_format(found.picture, JPEG)
        true = replace(held.true, metadata=Metadata(no_data=held.true.metadata.no_data))
        # Patches, even where an exact copy would be smaller, since the formats are to be compared.
        is_rule = not any(target.get(name) for name in ("quality", "psnr", "max_size"))
        ours = compress(true, layout="auto" if is_rule else "patch", **target)
        results = {"svdimg": (len(ours.data), ours.picture)}
        for name in tracked(RIVALS, "comparing", len(RIVALS)):
            size, colour = rival_at(held.picture.pixels, name, len(ours.data))
            results[name] = size, true.with_planes(np.atleast_3d(held.in_true_units(colour).pixels))
    rows, columns = window = busiest_crop(held.picture.pixels)
    box = np.array(
        [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start]
    )
    outline = tuple(box / ((true.width, true.height) * 2))

    def crop(picture: Picture) -> Panel:
        return Panel(preview(replace(picture, pixels=picture.pixels[window]), true))

    wholes = [Panel(preview(true), "Original", [f"{true.width}x{true.height}"], outline)]
    crops, formats = [crop(true)], {}
    for name, (size, picture) in results.items():
        formats[name] = size, (decibels := psnr(true, picture))
        label = f"{bytes_text(size)}, {psnr_text(decibels)}"
        wholes.append(Panel(preview(picture, true), name, [label]))
        crops.append(crop(picture))
    title = f"{found.name} at the same size in three formats"
    return Comparison(draw_grid(wholes + crops, title, len(wholes)), true.notices, formats)


@with_shared_parameters
def plot_comparison(
    image: ImageLike, *, gray: bool = False, **target: Unpack[TargetOptions]
) -> "Figure":
    """Draw svdimg, JPEG and WebP at the same bytes, as ``svdimg montage --compare`` does.

    Parameters
    ----------
    {image}
    {gray}
    **target
        One of the targets of `compress`. With none it is quality 40.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_comparison("photo.jpg", max_size=10_000).savefig("formats.png")
    """
    return as_figure(comparison(image, gray=gray, **target).sheet)


RIVALS = {"JPEG": {"optimize": True}, "WebP": {}}


def rival_at(image: Array, name: str, byte_count: int) -> tuple[int, Array]:
    """The size and pixels at the quality that comes nearest to `byte_count`."""

    @cache
    def encoded(quality: int) -> bytes:
        return save_with_pillow(image, name, {"quality": quality, **RIVALS[name]})

    above = bisect_left(range(100), byte_count, lo=1, key=lambda quality: len(encoded(quality)))
    data = min(encoded(above - 1), encoded(above), key=lambda each: abs(len(each) - byte_count))
    return len(data), read_back(data, is_colour=image.ndim == 3)
