"""Makes figures that `plt.show()` and Jupyter show. This module imports matplotlib."""

from __future__ import annotations

import io
import sys
import threading
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_NOTEBOOK_DPI = 100


class NotebookFigure(Figure):
    """A matplotlib figure that Jupyter shows exactly once, with or without pyplot."""

    def _repr_png_(self) -> bytes:
        """Return the PNG that Jupyter shows where pyplot has not taught it to show figures."""
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=_NOTEBOOK_DPI)
        return buffer.getvalue()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """Keep pyplot from showing the figure again at the end of the cell, and add no format.

        Jupyter calls this whenever it is about to show the figure.
        """
        if self.canvas.manager is not None and "inline" in matplotlib.get_backend():
            close_figure(self)
        return {}


def open_figure(width: float, height: float) -> Figure:
    """Return an empty white figure of that size in inches, with no automatic layout.

    If the program has imported pyplot, the figure is one of pyplot's, so `plt.show()` shows it.
    Otherwise pyplot is left out: it would choose a GUI backend, and keep every figure in memory.
    It is also left out in any thread but the main one, since it is not thread-safe.
    """
    settings: dict[str, Any] = {"figsize": (width, height), "facecolor": "white", "layout": "none"}
    if "matplotlib.pyplot" in sys.modules and threading.current_thread() is threading.main_thread():
        from matplotlib import pyplot

        return pyplot.figure(FigureClass=NotebookFigure, **settings)
    return NotebookFigure(**settings)


def close_figure(figure: Figure) -> None:
    """Take `figure` off pyplot's list of open figures, if it is on it. It can still be saved."""
    if figure.canvas.manager is not None:
        from matplotlib import pyplot

        pyplot.close(figure)
