"""Draws a command's figure and encodes it as a PNG, PDF or SVG file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.threads import map_threads
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.io.metadata.resolution import INCH, density_of
from svdimg.io.write import encode_image

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A figure that has yet to be drawn. matplotlib reads its settings as each part is made, so the
# figure must be made, and not only saved, under the settings of `figure_files`.
DrawFigure: TypeAlias = "Callable[[], Figure]"

DEFAULT_FIGURE_FORMAT = "png"
DPI = 150
_SETTINGS = {
    "pdf.fonttype": 42,  # TrueType, since many journals refuse the default, Type 3
    "svg.hashsalt": "svdimg",  # in place of random ids
}
# With no date, the same figure is the same bytes.
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


def figure_file(draw: DrawFigure, extension: str) -> bytes:
    """Call `draw`, and return its figure as a png, pdf or svg file, as `figure_files` does."""
    [data] = figure_files({"figure": draw}, extension).values()
    return data


def figure_files(figures: Mapping[str, DrawFigure], extension: str) -> dict[str, bytes]:
    """Draw `figures`, and return their files by name: each one's key, and `extension`.

    The user's matplotlibrc does not change them. To that end this swaps settings of the whole
    process meanwhile, so no library function may call it.
    """
    import matplotlib

    settings: dict[Any, Any] = {**matplotlib.rcParamsDefault, **_SETTINGS}
    # `rc_context` does not restore the backend afterwards, so that is left as it is.
    del settings["backend"]
    with warnings.catch_warnings(), matplotlib.rc_context(settings):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if extension == "png":
            # matplotlib is not thread-safe, so only the encoding is done on threads.
            rendered = [_render(draw) for draw in figures.values()]
            contents = map_threads(_encode_png, rendered, "drawing")
        else:
            contents = [_encode_vector(draw, extension) for draw in figures.values()]
    return {f"{stem}.{extension}": data for stem, data in zip(figures, contents, strict=True)}


def _draw_unlisted(draw: DrawFigure) -> Figure:
    """Call `draw`, and take its figure off pyplot's list, so that `plt.show()` never shows it."""
    from svdimg.plot.display import close_figure

    figure = draw()
    close_figure(figure)
    return figure


def _render(draw: DrawFigure) -> Array:
    """Call `draw`, and return the RGB pixels of its figure."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure = _draw_unlisted(draw)
    figure.set_dpi(DPI)
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]


def _encode_png(pixels: Array) -> bytes:
    """Encode a figure's pixels with svdimg's PNG writer, which is faster than `savefig`."""
    metadata = Metadata(density=density_of((DPI, DPI), INCH))
    data, _ = encode_image(Picture(pixels, metadata), "png")
    return data


def _encode_vector(draw: DrawFigure, extension: str) -> bytes:
    """Call `draw`, and return its figure as a "pdf" or an "svg" file."""
    buffer = io.BytesIO()
    _draw_unlisted(draw).savefig(buffer, format=extension, dpi=DPI, metadata=_NO_DATE[extension])
    return buffer.getvalue()
