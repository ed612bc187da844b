"""Accuracy against the number of components, and the confusion matrix."""

import numpy as np

from svdimg.faces.recognise.evaluate import Evaluation
from svdimg.plot.sheets.marks import COLOURS, DOTTED, GRAY, Pen, Raster, Text, shortened, widest
from svdimg.plot.sheets.plot import Axis, Plot, limits, share_axis
from svdimg.plot.sheets.sheet import Sheet

MAX_PEOPLE, MAX_LABELLED = 50, 12
_NONE, _ALL = np.array([247, 251, 255]), np.array([8, 48, 107])  # the colours of those shares


def draw_accuracy(evaluation: Evaluation) -> Sheet:
    ranks = [*evaluation.by_rank]
    is_log = ranks[-1] > 20 * ranks[0]
    places = np.log(ranks) if is_log else np.array(ranks)
    low, high = np.exp(limits(places)) if is_log else limits(places)
    # Labels keep a twelfth of the axis apart.
    ticks, last = ranks[:1], places[0]
    for rank, place in zip(ranks, places, strict=True):
        if place - last > np.ptp(places) / MAX_LABELLED:
            ticks, last = [*ticks, rank], place
    x = Axis(low, high, ticks, [*map(str, ticks)], "Components", is_log)
    plot = Plot((1, 0.66, 7.65, 4.68), x, share_axis(1.08, "Nearest person is right"), True)
    plot.draw(ranks, [*evaluation.by_rank.values()], Pen(COLOURS[0], 2, marker="o"))
    plot.rule_across(chance := 1 / evaluation.people, Pen(GRAY, dashes=DOTTED))
    plot.texts.append(Text((high, chance), "Chance", 11, GRAY, "right", nudge=(0, 9)))
    for rank in ticks:
        accuracy = evaluation.by_rank[rank]
        plot.texts.append(Text((rank, accuracy), f"{accuracy:.1%}", 10, nudge=(-4, 13)))
    title = f"Accuracy on {evaluation.tested:,} held-out faces of {evaluation.people:,} people"
    sheet = Sheet.titled(9, 6, title)
    sheet.plots.append(plot)
    return sheet


def draw_confusion(evaluation: Evaluation) -> Sheet:
    """Of many people, those with the most mistakes."""
    counts, title = evaluation.matrix, f"Who was taken for whom: {evaluation.accuracy:.1%} right"
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:MAX_PEOPLE])
    if len(shown) < len(counts):
        title += f" (the {len(shown)} most confused)"
    shares = (counts[shown] / np.maximum(counts[shown].sum(axis=1, keepdims=True), 1))[:, shown]
    counts, people = counts[np.ix_(shown, shown)], [*evaluation.correct]
    names = [shortened(people[index], 18) for index in shown]
    size = 11 if len(names) < 20 else 8.5
    side, margin = max(5, 0.21 * len(names)), 0.6 + widest(names, size)
    sheet = Sheet.titled(margin + side + 0.3, margin + side + 0.65, title)
    box = (margin, 0.65, side, side)
    colours = _NONE + np.sqrt(shares)[..., None] * (_ALL - _NONE)
    sheet.rasters.append(Raster(colours.round().astype(np.uint8), box))
    x = Axis(-0.5, len(names) - 0.5, range(len(names)), names, "Nearest person")
    y = Axis(x.high, x.low, x.ticks, names, "True person")
    sheet.plots.append(plot := Plot(box, x, y, label_size=size, has_upright_labels=True))
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.25 else "black"
        plot.texts.append(Text((column, row), str(counts[row, column]), size, colour))
    return sheet
