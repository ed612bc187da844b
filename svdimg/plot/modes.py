"""Draws a stack's modes, and writes them as files."""

from typing import TYPE_CHECKING

from svdimg._shared.units import share_text
from svdimg.image.dtypes import precision_for, stored_as
from svdimg.image.layers import about_gray, reach_of
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.image.resize import PREVIEW_SIDE, limited, preview
from svdimg.io.write import encode_image
from svdimg.plot.painting import as_figure, figure_file
from svdimg.plot.sheets.modes import draw_modes
from svdimg.plot.sheets.panel import Panel
from svdimg.plot.sheets.sheet import Sheet
from svdimg.plot.spectrum import Marked, spectrum_table
from svdimg.restore.stack.frames import for_one_frame
from svdimg.restore.stack.stack import (
    MAX_MODES_DRAWN,
    LowRankStack,
    _bands_first,
    _flattened,
    _frame_axes,
)
from svdimg.tables.csv.writer import encode_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _modes_sheet(result: LowRankStack) -> Sheet:
    """Lay out the mean and the first modes beside their time courses."""
    mean = _flattened(result, result.mean)
    values = stored_as(result.original.dtype, mean[..., 0] if mean.shape[2] == 1 else mean)
    shown = Picture(values, Metadata().with_inversion(result.original.metadata.is_inverted))
    panels, shares = [Panel(preview(shown), "Mean")], result.spectrum.own_variances
    for number, mode in enumerate(result.modes[:MAX_MODES_DRAWN], 1):
        values = _flattened(result, mode)
        pixels = limited(about_gray(values, reach_of(values, 0.999)), PREVIEW_SIDE)
        panels.append(Panel(pixels, f"Mode {number}", [share_text(shares[number - 1])]))
    return draw_modes(panels, result.scores, result.spectrum)


def plot_modes(result: LowRankStack) -> "Figure":
    """Draw a stack's mean and first modes beside their time courses, as ``--components`` does.

    Parameters
    ----------
    result : LowRankStack
        From `stack`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_modes(svdimg.stack("faces/s5", rank=3)).savefig("modes.png")
    """
    return as_figure(_modes_sheet(result))


def component_files(result: LowRankStack) -> dict[str, bytes]:
    """By the names in `COMPONENT_FILES`. A TIFF cannot be empty, so rank 0 has no modes.tif."""
    axes, metadata = _frame_axes(result), for_one_frame(result.original.metadata)
    precision = precision_for(result.original.dtype)
    mean = Picture(_bands_first(result, result.mean).astype(precision), metadata, axes)
    modes = Picture(
        _bands_first(result, result.modes).astype(precision),
        metadata.without("value_scale"),
        ("T" if axes else "I") + axes,
    )
    names = [f"mode{number + 1}" for number in range(result.rank)]
    numbers = [str(number) for number in range(1, len(result.scores) + 1)]
    files = {
        "mean.tif": encode_image(mean, "tif")[0],
        "scores.csv": encode_table(["frame", *names], result.scores, numbers),
        "singular_values.csv": spectrum_table([Marked("", result.spectrum, None)]),
        "modes.png": figure_file(_modes_sheet(result), "png"),
    }
    return files | ({"modes.tif": encode_image(modes, "tif")[0]} if result.rank else {})
