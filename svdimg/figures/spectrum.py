"""Singular values on a log axis and their cumulative share, with each rule's cut."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from svdimg.figures.canvas import (
    COLOURS,
    GRAY,
    INK,
    add_key,
    house_style,
    shortened,
    titled_figure,
)
from svdimg.lowrank.rules import ENERGY, VARIANCE, Spectrum
from svdimg.units import number_text

_DASHES, _MARKERS = ("--", "-.", ":", "-"), "osD^"
_MOST_DOTS = 40
# In inches.
_WIDTH, _PLOT_HEIGHT, _ROW, _CHARACTER = 12, 5.4, 0.3, 0.098

_Key = tuple[str, dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    spectrum: Spectrum
    cuts: Mapping[str, int]  # from a rule's label to the rank that it keeps
    level: float  # of the threshold, or 0


def _ticks(low: float, high: float) -> list[float]:
    if high < 4 * low:
        candidates = list(MaxNLocator(6).tick_values(low, high))
    else:
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        firsts = (1, 2, 5) if high < 1000 * low else (1,)
        candidates = [f * 10.0**p for p in powers[:: len(powers) // 10 + 1] for f in firsts]
    return [float(tick) for tick in candidates if low <= tick <= high]


def _log_axis(axes: Axes, curves: Sequence[Curve]) -> tuple[float, list[str]]:
    """Sets the axis up. Returns where zero is drawn, well below the rest, and the labels."""
    values = np.concatenate([curve.spectrum.singular_values for curve in curves])
    shown = [*values[values > 0], *(curve.level for curve in curves if curve.level)] or [1.0]
    low, high = min(shown) / 1.2, max(shown) * 1.2
    low = low if values.all() else min(low, high / 10)
    ticks, margin = _ticks(low, high), max(high / low, 10) ** 0.04
    # matplotlib's own powers of ten go through its maths typesetter, which is slow to start.
    labels, floor = [number_text(tick) for tick in ticks], low
    if not values.all():
        floor, ticks = low / max(margin**3, 3), ticks if values.any() else []
        ticks, labels = [floor, *ticks], ["0", *labels[: len(ticks)]]
    axes.set_yscale("log")
    axes.set_yticks(ticks, labels)
    axes.yaxis.set_minor_locator(NullLocator())
    axes.set_ylim(floor / margin, high * margin)
    return floor, labels


def _plot_curve(values: Axes, shares: Axes, curve: Curve, floor: float, style: Any) -> None:
    heights = np.maximum(curve.spectrum.singular_values, floor)
    ranks = np.arange(1, len(heights) + 1)
    # Where few values stand above the threshold, each is seen singly.
    above = int(np.sum(curve.spectrum.singular_values > curve.level))
    dotted = next((count for count in (len(ranks), above) if count <= _MOST_DOTS), 0)
    style = style | {"lw": 2, "marker": "o", "ms": 5, "markevery": slice(dotted), "zorder": 3}
    values.plot(ranks, heights, **style)
    if not curve.spectrum.remainder:  # the energy needs every value
        shares.plot(ranks, curve.spectrum.shares(ENERGY), **style)
    shares.plot(ranks, curve.spectrum.shares(VARIANCE), **style | {"alpha": 0.4})


def _mark_one(values: Axes, shares: Axes, curve: Curve) -> list[_Key]:
    keys: list[_Key] = []
    for (label, rank), colour, dashes in zip(curve.cuts.items(), COLOURS, _DASHES, strict=False):
        # Between the last value that is kept and the next, and behind them.
        for axes in (values, shares):
            axes.axvline(rank + 0.5, color=colour, ls=dashes, zorder=1)
        keys.append((f"{label} keeps {rank}", {"color": colour, "ls": dashes}))
    if curve.level:
        style: dict[str, Any] = {"color": COLOURS[2], "lw": 1}
        values.axhline(curve.level, zorder=1, **style)
        keys.append((f"threshold at {number_text(curve.level)}", style))
    return keys


def _mark_several(values: Axes, curves: Sequence[Curve], styles: Sequence[Any]) -> list[_Key]:
    """Lines for every cut would be a thicket, so each is a ring on its own curve."""
    keys: list[_Key] = []
    ring: dict[str, Any] = {"ls": "", "mfc": "none", "ms": 11, "mew": 1.5}
    for curve, style in zip(curves, styles, strict=True):
        keys.append((f"{shortened(curve.name, 24)}: rank {curve.spectrum.rank}", style | {"lw": 2}))
        for rank, marker in zip(curve.cuts.values(), _MARKERS, strict=False):
            kept = curve.spectrum.singular_values[:rank][-1:]
            values.plot([rank] * len(kept), kept, marker=marker, color=style["color"], **ring)
        if curve.level:
            values.axhline(curve.level, color=style["color"], lw=0.8, zorder=1)
    for label, marker in zip(curves[0].cuts, _MARKERS, strict=False):
        keys.append((f"last kept by {label}", ring | {"marker": marker, "color": GRAY}))
    if any(curve.level for curve in curves):
        keys.append(("the threshold's level", {"color": GRAY, "lw": 0.8}))
    return keys


def _add_keys(figure: Figure, keys: Sequence[_Key]) -> float:
    """Below the plots, where they hide nothing. The figure grows by the height that is returned."""
    pitch = 0.75 + _CHARACTER * max((len(label) for label, _ in keys), default=0)
    columns = max(min(len(keys), int((_WIDTH - 0.4) / pitch)), 1)
    room = _ROW * math.ceil(len(keys) / columns) + 0.1
    for index, (label, style) in enumerate(keys):
        row, column = divmod(index, columns)
        x = (_WIDTH - columns * pitch) / 2 + column * pitch + 0.3
        add_key(figure, (x, room - (row + 0.6) * _ROW), label, **style)
    return room


def draw_spectrum(curves: Sequence[Curve], title: str) -> Figure:
    styles = [
        {"color": COLOURS[index % len(COLOURS)], "ls": ("-", "--", ":")[index // len(COLOURS) % 3]}
        for index in range(len(curves))
    ]
    styles = styles if len(curves) > 1 else [{"color": INK}]
    with house_style():
        figure = titled_figure(_WIDTH, _PLOT_HEIGHT, title)
        values, shares = figure.subplots(1, 2, sharex=True)
        floor, labels = _log_axis(values, curves)
        for curve, style in zip(curves, styles, strict=True):
            _plot_curve(values, shares, curve, floor, style)
        keys = (
            _mark_several(values, curves, styles)
            if curves[1:]
            else _mark_one(values, shares, curves[0])
        )
        shade = styles[0]["color"] if len(curves) == 1 else INK
        if not curves[0].spectrum.remainder:
            keys.append(("energy: sum of the values", {"color": shade, "lw": 2}))
        keys.append(("variance: sum of squares", {"color": shade, "lw": 2, "alpha": 0.4}))
        room, count = _add_keys(figure, keys), max(len(c.spectrum.singular_values) for c in curves)
        figure.set_figheight(height := _PLOT_HEIGHT + room)
        left = 0.6 + 0.11 * max(map(len, labels), default=0)
        figure.subplots_adjust(left / _WIDTH, (room + 0.6) / height, 0.98, 1 - 0.7 / height, 0.22)
        values.set(
            xlabel="Index", ylabel="Singular value", xlim=(0.5 - count / 40, count * 1.025 + 0.6)
        )
        values.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
        shares.set(xlabel="Rank", ylabel="Cumulative share", ylim=(0, 1.03))
        shares.yaxis.set_major_formatter(PercentFormatter(1))
        for axes in (values, shares):
            axes.grid(color=GRAY, alpha=0.15)
    return figure
