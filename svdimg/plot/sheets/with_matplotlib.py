"""Paints a sheet as a matplotlib figure, which can be changed further and saved as SVG or PDF."""

import io
import warnings
from functools import cache
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FixedFormatter, NullLocator

from svdimg.plot.sheets.marks import DPI, GRAY, INK, Line, Text
from svdimg.plot.sheets.plot import Plot
from svdimg.plot.sheets.sheet import Sheet

# Used for the characters of a file name that DejaVu lacks, where one of them is installed.
_WIDE_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Hiragino Sans", "WenQuanYi Zen Hei")
# With no date, the same figure is the same bytes.
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
_MAX_VECTOR_POINTS = 2000


def _font(size: float = 12, colour: str = INK) -> dict[str, Any]:
    """Return the keywords that every text gets, since rcParams are the host program's."""
    return {
        "size": size,
        "color": colour,
        "family": _font_families(),
        "parse_math": False,
        "usetex": False,
    }


@cache
def _font_families() -> list[str]:
    """List DejaVu Sans and those of the wide fonts that are installed."""
    installed = {font.name for font in fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed)]


class NotebookFigure(Figure):
    """Jupyter shows it even where pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        """Return the PNG that Jupyter shows."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=100)
        return buffer.getvalue()


def _line_style(line: Line) -> dict[str, Any]:
    pen = line.pen
    return {
        "color": pen.colour,
        "alpha": pen.opacity,
        "linewidth": pen.width,
        "linestyle": (0, pen.dashes) if pen.dashes else "-" if pen.width else "",
        "solid_capstyle": "butt",
        "marker": pen.marker,
        "markersize": pen.marker_size,
        "markevery": slice(line.marked),
        "markerfacecolor": "none" if pen.is_hollow else pen.colour,
        "markeredgewidth": 1.5 if pen.is_hollow else 0,
        "rasterized": not pen.width and len(line.points) > _MAX_VECTOR_POINTS,
    }


def _text_style(text: Text) -> dict[str, Any]:
    """Return matplotlib's keywords for a text."""
    return _font(text.size, text.colour) | {
        "ha": text.align,
        "va": "center",
        "weight": "bold" if text.is_bold else "normal",
        "rotation": 90 if text.is_upright else 0,
        "rotation_mode": "anchor",
        "path_effects": [withStroke(linewidth=2, foreground="white")] if text.has_halo else [],
    }


def _add_plot(figure: Figure, plot: Plot) -> None:
    """Add axes to the figure, with the plot's lines, texts and ticks."""
    (width, height), (left, top, wide, tall) = figure.get_size_inches(), plot.box
    axes = figure.add_axes((left / width, 1 - (top + tall) / height, wide / width, tall / height))
    axes.set(
        xscale="log" if plot.x.is_log else "linear", yscale="log" if plot.y.is_log else "linear"
    )
    for line in plot.lines:
        axes.plot(*line.points.T, **_line_style(line))
    for text in plot.texts:
        axes.annotate(
            text.words, text.place, text.nudge, textcoords="offset points", **_text_style(text)
        )
    for own, axis in ((axes.xaxis, plot.x), (axes.yaxis, plot.y)):
        # Given labels, `set_ticks` swaps the warning filters, which is not safe in threads.
        own.set_ticks(axis.ticks)
        own.set_major_formatter(FixedFormatter(axis.labels))
        for tick in own.get_major_ticks():
            tick.label1.set(**_font(plot.label_size, "black"))
        own.set_minor_locator(NullLocator())
        own.set_label_text(axis.title, **_font(colour="black"))
    axes.set(xlim=(plot.x.low, plot.x.high), ylim=(plot.y.low, plot.y.high), facecolor="none")
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_color("black")
    axes.tick_params(color="black")
    axes.tick_params("x", labelrotation=90 if plot.has_upright_labels else 0)
    if plot.has_grid:
        axes.grid(color=GRAY, alpha=0.15)


def _add_rasters(figure: Figure, sheet: Sheet) -> None:
    """Add the sheet's pictures to the figure."""
    # One set of axes in inches is many times faster than one for each picture.
    axes = figure.add_axes((0, 0, 1, 1))
    for raster in sheet.rasters:
        left, top, width, height = raster.box
        extent = (left, left + width, top + height, top)
        axes.imshow(
            raster.pixels, "gray", vmin=0, vmax=255, extent=extent, aspect="auto", origin="upper"
        )
    axes.set(xlim=(0, sheet.width), ylim=(sheet.height, 0))
    axes.set_axis_off()


def as_figure(sheet: Sheet) -> Figure:
    """Paint the sheet as a new figure, and leave matplotlib's settings alone."""

    def in_shares(inches: Any) -> Any:
        return np.divide(inches, (sheet.width, -sheet.height)) + np.array([0, 1])

    figure = NotebookFigure((sheet.width, sheet.height), facecolor="white")
    figure.set_layout_engine("none")
    if sheet.rasters:
        _add_rasters(figure, sheet)
    for plot in sheet.plots:
        _add_plot(figure, plot)
    for line in sheet.lines:
        x, y = in_shares(line.points).T
        figure.add_artist(Line2D(x, y, **_line_style(line)))
    for text in sheet.texts:
        x, y = in_shares(text.place)
        figure.text(x, y, text.words, **_text_style(text))
    return figure


def file_bytes(sheet: Sheet, extension: str) -> bytes:
    """Paint the sheet as a command's file, which the user's matplotlibrc cannot change.

    This swaps settings of the whole process meanwhile, so no library function may call it.
    """
    buffer = io.BytesIO()
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rc("svg", hashsalt="svdimg")
        as_figure(sheet).savefig(buffer, format=extension, dpi=DPI, **_SAVING[extension])
    return buffer.getvalue()
