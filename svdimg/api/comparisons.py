"""svdimg beside other formats, at the same bytes."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from svdimg.api.compression import compress
from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import ImageLike, taking
from svdimg.api.painting import as_figure
from svdimg.api.rules import TargetOptions, refuse_unknown
from svdimg.figures.grid import draw_grid
from svdimg.figures.panel import Panel
from svdimg.figures.sheet import Sheet
from svdimg.io.images.formats import JPEG
from svdimg.io.images.holding import hold
from svdimg.io.images.resize import preview
from svdimg.io.images.rivals import RIVALS, rival_at
from svdimg.pixels.crops import busiest_crop
from svdimg.pixels.metadata import Metadata
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture
from svdimg.progress import tracked
from svdimg.units import bytes_text, psnr_text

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
    with taking(image, gray) as found:
        # All three get the look that JPEG can hold, and no metadata. svdimg gets the true values.
        held = hold(found.picture, JPEG)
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
