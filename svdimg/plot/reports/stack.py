"""The files of ``stack --components``."""

from __future__ import annotations

from functools import partial

from svdimg.io.write import encode_image
from svdimg.plot.marked_spectrum import MarkedSpectrum, encode_spectra
from svdimg.plot.modes import plot_modes
from svdimg.plot.saving import figure_file
from svdimg.restore.stack.result import LowRankStack
from svdimg.tables.csv.writer import encode_table


def component_files(result: LowRankStack, title: str | None = None) -> dict[str, bytes]:
    """Return a stack's mean, modes, scores, singular values and figure, by their file names.

    A TIFF cannot be empty, so at rank 0 there is no modes.tif. `title` is the figure's.
    """
    header = ["frame", *(f"mode{index + 1}" for index in range(result.rank))]
    frame_numbers = [str(index + 1) for index in range(len(result.scores))]
    files = {
        "mean.tif": encode_image(result.mean_picture, "tif")[0],
        "scores.csv": encode_table(header, result.scores, frame_numbers),
        "singular_values.csv": encode_spectra([MarkedSpectrum("", result.spectrum)]),
        "modes.png": figure_file(partial(plot_modes, result, title=title), "png"),
    }
    if result.rank:
        files["modes.tif"] = encode_image(result.modes_picture, "tif")[0]
    return files
