"""Turns a sheet's plots into plain lines and texts, for a painter that knows no axes."""

from dataclasses import replace

import numpy as np

from svdimg.plot.sheets.marks import GRAY, POINTS_AN_INCH, Alignment, Line, Pen, Text, widest
from svdimg.plot.sheets.plot import Plot
from svdimg.plot.sheets.sheet import Sheet

_FRAME, _GRID = Pen(width=0.8), Pen(GRAY, 0.8, opacity=0.15)
_TICK = 3.5 / POINTS_AN_INCH
_TO_LABEL, _TO_TITLE = 7, 18  # in points


def _frame(plot: Plot) -> tuple[list[Line], list[Text]]:
    (left, top, width, height), size = plot.box, plot.label_size
    right, bottom = left + width, top + height
    lines = [Line(np.array([(left, top), (left, bottom), (right, bottom)]), _FRAME)]
    texts = []
    is_upright = plot.has_upright_labels
    align: Alignment = "right" if is_upright else "center"
    for x, label in zip(left + width * plot.x.shares(plot.x.ticks), plot.x.labels, strict=True):
        lines.append(Line(np.array([(x, bottom), (x, bottom + _TICK)]), _FRAME))
        if plot.has_grid:
            lines.append(Line(np.array([(x, top), (x, bottom)]), _GRID))
        down = _TO_LABEL if is_upright else _TO_LABEL + size / 2
        text = Text((x, bottom), label, size, align=align, is_upright=is_upright, nudge=(0, -down))
        texts.append(text)
    for y, label in zip(bottom - height * plot.y.shares(plot.y.ticks), plot.y.labels, strict=True):
        lines.append(Line(np.array([(left - _TICK, y), (left, y)]), _FRAME))
        if plot.has_grid:
            lines.append(Line(np.array([(left, y), (right, y)]), _GRID))
        texts.append(Text((left, y), label, size, align="right", nudge=(-_TO_LABEL, 0)))
    down = _TO_TITLE + (POINTS_AN_INCH * widest(plot.x.labels, size) if is_upright else size)
    back = _TO_TITLE + POINTS_AN_INCH * widest(plot.y.labels, size)
    texts.append(Text((left + width / 2, bottom), plot.x.title, nudge=(0, -down)))
    texts.append(Text((left, top + height / 2), plot.y.title, is_upright=True, nudge=(-back, 0)))
    return lines, texts


def flattened(sheet: Sheet) -> Sheet:
    lines, texts = list[Line](), list[Text]()
    for plot in sheet.plots:
        frame, labels = _frame(plot)
        lines += frame + [replace(line, points=plot.on_sheet(line.points)) for line in plot.lines]
        texts += labels + [replace(t, place=tuple(plot.on_sheet(t.place))) for t in plot.texts]
    return replace(sheet, plots=[], lines=lines + sheet.lines, texts=texts + sheet.texts)
