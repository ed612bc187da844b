"""Accuracy against the number of components, and the confusion matrix."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from svdimg.faces.evaluate import Evaluation
from svdimg.figures.canvas import COLOURS, GRAY, house_style, shortened, titled_figure

MOST_PEOPLE, MOST_LABELLED = 50, 12


def draw_accuracy(evaluation: Evaluation) -> Figure:
    ranks, accuracies = zip(*evaluation.by_rank.items(), strict=True)
    title = f"Accuracy on {evaluation.tested:,} held-out faces of {evaluation.people:,} people"
    with house_style():
        figure = titled_figure(9, 6, title)
        axes = figure.add_axes((0.11, 0.11, 0.85, 0.78))
        axes.plot(ranks, accuracies, "o-", color=COLOURS[0], lw=2)
        axes.axhline(1 / evaluation.people, color=GRAY, ls=":", label="Chance")
        if ranks[-1] > 20 * ranks[0]:
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        # Labels keep a twelfth of the axis apart.
        places = axes.xaxis.get_transform().transform(np.array(ranks, float))
        labelled = [0]
        for index, place in enumerate(places):
            if place - places[labelled[-1]] > np.ptp(places) / MOST_LABELLED:
                labelled.append(index)
        axes.set_xticks([ranks[i] for i in labelled], [str(ranks[i]) for i in labelled])
        for index in labelled:
            point = ranks[index], accuracies[index]
            axes.annotate(f"{point[1]:.1%}", point, (-4, 9), textcoords="offset points").set(
                ha="center", size=10
            )
        axes.set(xlabel="Components", ylabel="Nearest person is right", ylim=(0, 1.08))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(color=GRAY, alpha=0.15)
        axes.legend(loc="center right", frameon=False)
    return figure


def draw_confusion(evaluation: Evaluation) -> Figure:
    """Of many people, those with the most mistakes."""
    counts, title = evaluation.matrix, f"Who was taken for whom: {evaluation.accuracy:.1%} right"
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_PEOPLE])
    if len(shown) < len(counts):
        title += f" (the {len(shown)} most confused)"
    shares = (counts[shown] / np.maximum(counts[shown].sum(axis=1, keepdims=True), 1))[:, shown]
    counts, people = counts[np.ix_(shown, shown)], [*evaluation.correct]
    names = [shortened(people[index], 18) for index in shown]
    side, margin = max(5, 0.21 * len(names)), 0.65 + 0.085 * max(map(len, names))
    width, height = margin + side + 0.3, margin + side + 0.65
    size = 11 if len(names) < 20 else 8.5
    with house_style():
        figure = titled_figure(width, height, title)
        axes = figure.add_axes((margin / width, margin / height, side / width, side / height))
        axes.imshow(np.sqrt(shares), "Blues", vmin=0, vmax=1, interpolation="nearest")
        for row, column in np.argwhere(counts).tolist():
            colour = "white" if shares[row, column] > 0.35 else "black"
            axes.text(column, row, str(counts[row, column]), color=colour, size=size).set(
                ha="center", va="center"
            )
        axes.set_xticks(range(len(names)), names, rotation=90, size=size, parse_math=False)
        axes.set_yticks(range(len(names)), names, size=size, parse_math=False)
        axes.set(xlabel="Nearest person", ylabel="True person")
    return figure
