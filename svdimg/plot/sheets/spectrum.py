"""Singular values on a log axis and their cumulative share, with each rule's cut."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.units import number_text
from svdimg.linalg.rules import ENERGY, VARIANCE, Spectrum
from svdimg.plot.sheets import marks
from svdimg.plot.sheets.marks import COLOURS, GRAY, INK, Pen, shortened, widest
from svdimg.plot.sheets.plot import Axis, Plot, count_axis, round_numbers, share_axis
from svdimg.plot.sheets.sheet import Sheet

_CUT_DASHES = (marks.DASHED, marks.DASH_DOTTED, marks.DOTTED, marks.SOLID)
_CURVE_DASHES = (marks.SOLID, marks.DASHED, marks.DOTTED)
_CURVE_PENS = [Pen(colour, 2, dashes) for dashes in _CURVE_DASHES for colour in COLOURS]
_RINGS = [Pen(GRAY, 0, marker=marker, marker_size=12, is_hollow=True) for marker in "osD^"]
_MAX_DOTS, _FAINT = 40, 0.4
# In inches.
_WIDTH, _PLOT_HEIGHT, _ROW = 12, 5.4, 0.3
_TOP, _BOTTOM, _BETWEEN, _RIGHT = 0.7, 0.6, 1.1, 0.25

_Key = tuple[str, Pen]


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    spectrum: Spectrum
    cuts: Mapping[str, int]  # from a rule's label to the rank that it keeps
    level: float  # of the threshold, or 0


def _ticks(low: float, high: float) -> list[float]:
    if high < 10 * low:
        return round_numbers(low, high)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    firsts = (1, 2, 5) if high < 1000 * low else (1,)
    candidates = [f * 10.0**p for p in powers[:: len(powers) // 10 + 1] for f in firsts]
    return [tick for tick in candidates if low <= tick <= high]


def _log_axis(curves: Sequence[Curve]) -> tuple[Axis, float]:
    """The axis, and where on it zero is drawn, well below the rest."""
    values = np.concatenate([curve.spectrum.singular_values for curve in curves])
    shown = [*values[values > 0], *(curve.level for curve in curves if curve.level)] or [1.0]
    low, high = min(shown) / 1.2, max(shown) * 1.2
    low = low if values.all() else min(low, high / 10)
    ticks, margin = _ticks(low, high) if values.any() else [], max(high / low, 10) ** 0.04
    labels, floor = [number_text(tick) for tick in ticks], low
    if not values.all():
        floor = low / max(margin**3, 3)
        ticks, labels = [floor, *ticks], ["0", *labels]
    return Axis(floor / margin, high * margin, ticks, labels, "Singular value", is_log=True), floor


def _plot_curve(values: Plot, shares: Plot, curve: Curve, floor: float, pen: Pen) -> None:
    heights = np.maximum(curve.spectrum.singular_values, floor)
    ranks = np.arange(1, len(heights) + 1)
    # Where few values stand above the threshold, each is seen singly.
    above = int(np.sum(curve.spectrum.singular_values > curve.level))
    dotted = next((count for count in (len(ranks), above) if count <= _MAX_DOTS), 0)
    pen = replace(pen, marker="o", marker_size=5)
    values.draw(ranks, heights, pen, dotted)
    if not curve.spectrum.remainder:  # the energy needs every value
        shares.draw(ranks, curve.spectrum.shares(ENERGY), pen, dotted)
    shares.draw(ranks, curve.spectrum.shares(VARIANCE), replace(pen, opacity=_FAINT), dotted)


def _mark_one(values: Plot, shares: Plot, curve: Curve) -> list[_Key]:
    keys, ranks = list[_Key](), [*curve.cuts.values()]
    for index, (label, rank) in enumerate(curve.cuts.items()):
        pen = Pen(COLOURS[index], dashes=_CUT_DASHES[index])
        # Between the last value that is kept and the next. Equal cuts share the height.
        for plot in (values, shares):
            plot.rule_up(rank + 0.5, pen, ranks[:index].count(rank), ranks.count(rank))
        keys.append((f"{label} keeps {rank}", pen))
    if curve.level:
        values.rule_across(curve.level, pen := Pen(COLOURS[2], 1))
        keys.append((f"threshold at {number_text(curve.level)}", pen))
    return keys


def _mark_several(values: Plot, curves: Sequence[Curve]) -> list[_Key]:
    """Lines for every cut would be a thicket, so each is a ring on its own curve."""
    keys: list[_Key] = []
    for curve, pen in zip(curves, _CURVE_PENS, strict=False):
        keys.append((f"{shortened(curve.name, 24)}: rank {curve.spectrum.rank}", pen))
        for rank, ring in zip(curve.cuts.values(), _RINGS, strict=False):
            kept = curve.spectrum.singular_values[:rank][-1:]
            values.draw(rank, kept, replace(ring, colour=pen.colour))
        if curve.level:
            values.rule_across(curve.level, Pen(pen.colour, 0.8))
    for label, ring in zip(curves[0].cuts, _RINGS, strict=False):
        keys.append((f"last kept by {label}", ring))
    if any(curve.level for curve in curves):
        keys.append(("the threshold's level", Pen(GRAY, 0.8)))
    return keys


def _sheet_with(keys: Sequence[_Key], title: str) -> Sheet:
    """The keys are below the plots, where they hide nothing."""
    pitch = 0.75 + widest([label for label, _ in keys], 12)
    columns = max(min(len(keys), int((_WIDTH - 0.4) / pitch)), 1)
    sheet = Sheet.titled(_WIDTH, _PLOT_HEIGHT + _ROW * math.ceil(len(keys) / columns) + 0.1, title)
    for index, (label, pen) in enumerate(keys):
        row, column = divmod(index, columns)
        x = (_WIDTH - columns * pitch) / 2 + column * pitch + 0.3
        sheet.add_key((x, _PLOT_HEIGHT + (row + 0.6) * _ROW), label, pen)
    return sheet


def draw_spectrum(curves: Sequence[Curve], title: str) -> Sheet:
    heights, floor = _log_axis(curves)
    count = max(len(curve.spectrum.singular_values) for curve in curves)
    left, height = 0.65 + widest(heights.labels, 12), _PLOT_HEIGHT - _TOP - _BOTTOM
    width = (_WIDTH - left - _BETWEEN - _RIGHT) / 2
    values = Plot((left, _TOP, width, height), count_axis(count, "Index"), heights, has_grid=True)
    box = (left + width + _BETWEEN, _TOP, width, height)
    shares = Plot(
        box, count_axis(count, "Rank"), share_axis(1.03, "Cumulative share"), has_grid=True
    )
    plain, is_one = Pen(INK, 2), len(curves) == 1
    keys = _mark_one(values, shares, curves[0]) if is_one else _mark_several(values, curves)
    for curve, pen in zip(curves, [plain] if is_one else _CURVE_PENS, strict=False):
        _plot_curve(values, shares, curve, floor, pen)
    if not curves[0].spectrum.remainder:
        keys.append(("energy: sum of the values", plain))
    keys.append(("variance: sum of squares", replace(plain, opacity=_FAINT)))
    sheet = _sheet_with(keys, title)
    sheet.plots.extend([values, shares])
    return sheet
