"""The style that all figures share, and turning a figure into a file's bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from svdimg.units import printable

DPI = 150
INK, GRAY = "#1a1a1a", "#555555"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
# Used for the characters of a file name that DejaVu lacks, where one of them is installed.
_WIDE_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Hiragino Sans", "WenQuanYi Zen Hei")


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this, so that the user's matplotlibrc cannot change the result."""
    installed = {font.name for font in fontManager.ttflist}
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rc("font", size=12, family=["DejaVu Sans", *installed.intersection(_WIDE_FONTS)])
        matplotlib.rc("text", color=INK)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("svg", hashsalt="svdimg")
        yield


class NotebookFigure(Figure):
    """Jupyter shows it even where pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        return file_bytes(self, "png", dpi=100)


def shortened(text: str, room: int) -> str:
    """`text` on one line, with its middle left out if it has more than `room` characters."""
    text = printable(text)
    return text if len(text) <= room else f"{text[: room // 2]}…{text[-((room - 1) // 2) :]}"


def titled_figure(width: float, height: float, title: str) -> Figure:
    figure = NotebookFigure((width, height))
    _add_title(figure, title)
    return figure


def _add_title(figure: Figure, title: str) -> None:
    width, height = figure.get_size_inches()
    text = shortened(title, int(width * 9))
    figure.text(0.5, 1 - 0.3 / height, text, size=15, ha="center", va="center", parse_math=False)


def file_bytes(figure: Figure, extension: str, dpi: int = DPI) -> bytes:
    options: dict[str, Any] = {"pil_kwargs": {"compress_level": 2}} if extension == "png" else {}
    with house_style():
        figure.savefig(buffer := io.BytesIO(), format=extension, dpi=dpi, **options)
    return buffer.getvalue()
