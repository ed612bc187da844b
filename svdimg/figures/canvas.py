"""The style that all figures share, and turning a figure into a file's bytes."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from svdimg.units import printable

DPI = 150
INK, GRAY = "#1a1a1a", "#555555"
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7")
# Used for the characters of a file name that DejaVu lacks, where one of them is installed.
_WIDE_FONTS = ("Noto Sans CJK JP", "Microsoft YaHei", "Hiragino Sans", "WenQuanYi Zen Hei")
# With no date, the same figure is the same bytes.
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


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
    text = shortened(title, int(figure.get_figwidth() * 9))
    below_top = figure.transFigure + ScaledTranslation(0, -0.3, figure.dpi_scale_trans)
    figure.text(
        0.5, 1, text, size=15, ha="center", va="center", parse_math=False, transform=below_top
    )


def add_key(
    figure: Figure, place: tuple[float, float], label: str, size: float = 12, **style: Any
) -> None:
    """A legend's entry, at a `place` in inches. matplotlib's own legends are slow to lay out."""
    (x, y), inches = place, figure.dpi_scale_trans
    reach = [0.0] if style.get("ls") == "" else [-0.3, 0.1]
    figure.add_artist(Line2D([x + r for r in reach], [y] * len(reach), transform=inches, **style))
    figure.text(x + 0.17, y, label, size=size, va="center", parse_math=False, transform=inches)


def file_bytes(figure: Figure, extension: str, dpi: int = DPI) -> bytes:
    with house_style():
        figure.savefig(buffer := io.BytesIO(), format=extension, dpi=dpi, **_SAVING[extension])
    return buffer.getvalue()
