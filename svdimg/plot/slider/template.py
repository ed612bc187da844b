"""Fills slider.html with an image's quantised factors, and with its style sheet and scripts."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.units import printable
from svdimg.linalg.factors import Factors
from svdimg.plot.slider.values import PageValues

# Eight bits put an error of about 1% on a term. So terms have sixteen until the RMS of the rest of
# the picture is this small, in gray levels, or until the factors would pass this many bytes.
_MAX_RMS_OF_8_BIT_TERMS = 6
_MAX_FACTOR_BYTES = 3_500_000
# In slider.html, {{data}} stands for the JSON, and any other {{name}} for the file of that name.
_PLACEHOLDER = re.compile(r"\{\{([\w.-]+)\}\}")


@dataclass(frozen=True)
class PageSettings:
    """The page's heading `name` and the `description` below it, and its first `rank` and `view`."""

    name: str
    description: str
    rank: int
    view: str


def encode_page(
    factors: Factors, values: PageValues, cuts: Mapping[str, int], settings: PageSettings
) -> bytes:
    """Return the HTML file for the full SVD `factors` of the matrix of `values`.

    `cuts` has the ranks to mark in the spectrum, by their labels. The page works in gray
    levels, each of which is `values.unit` of the picture's own units.
    """
    precise_count = _count_16_bit_terms(factors, values.unit)
    window = values.window
    data = {
        "name": printable(settings.name),
        "about": settings.description,
        "rank": settings.rank,
        "view": settings.view,
        "shape": values.planes.shape,
        "isBytes": values.planes.dtype == np.uint8,
        "isInverted": window.is_inverted,
        "unit": values.unit,
        "black": window.black / values.unit,
        "peak": values.peak / values.unit,
        "maxMagnitude": float(np.abs(values.planes - window.black).max()) / values.unit,
        "cuts": cuts,
        "values": (factors.singular_values / values.unit).tolist(),
        "count16Bit": precise_count,
        "left": _quantise(factors.left.T, precise_count),
        "right": _quantise(factors.right, precise_count),
    }
    # With no "<" in it, no name can end the script element that holds the JSON.
    data_json = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")

    def fill(placeholder: re.Match[str]) -> str:
        """Return the text that a placeholder of the template stands for."""
        name = placeholder[1]
        return data_json if name == "data" else _read_resource(name)

    return _PLACEHOLDER.sub(fill, _read_resource("slider.html")).encode()


def _read_resource(name: str) -> str:
    """Return the text of the file called `name` in this package."""
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _count_16_bit_terms(factors: Factors, unit: float) -> int:
    """Return how many of the leading terms are stored in 16 bits, and not in 8.

    `factors` is a full SVD, in which a gray level is `unit`. The last terms get 8 bits as long as
    together they are too weak for that to show, or if the page would otherwise be too large.
    """
    rows, columns = factors.spectrum.shape
    # The RMS per pixel, in gray levels, of the last term, of the last two, and so on.
    tail_rms = np.sqrt(np.cumsum((factors.singular_values[::-1] / unit) ** 2) / (rows * columns))
    wanted = int(np.sum(tail_rms > _MAX_RMS_OF_8_BIT_TERMS))
    # Each term takes a byte for each row and column, and as many again in 16 bits.
    affordable = _MAX_FACTOR_BYTES // (rows + columns) - factors.rank
    return min(wanted, affordable)


def _quantise(vectors: Array, precise_count: int) -> dict[str, object]:
    """Round the rows of `vectors` to 16-bit integers, or to 8-bit after the first `precise_count`.

    Returns the "steps" by which each row is to be multiplied, and the "bytes" in base 64. The
    "first" row is given exactly too, since its term may hold an offset far larger than the picture.
    """
    is_precise = np.arange(len(vectors)) < precise_count
    max_integers = np.where(is_precise, np.iinfo(np.int16).max, np.iinfo(np.int8).max)
    steps = np.abs(vectors).max(axis=1) / max_integers
    integers = np.rint(vectors / steps[:, np.newaxis])
    data = integers[:precise_count].astype("<i2").tobytes()
    data += integers[precise_count:].astype("i1").tobytes()
    return {
        "first": vectors[0].tolist(),
        "steps": steps.tolist(),
        "bytes": base64.b64encode(data).decode(),
    }
