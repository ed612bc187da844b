"""Figures of how well faces are recognised: accuracy against rank, and the confusion matrix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError
from svdimg.faces.recognise.evaluate import Evaluation
from svdimg.plot.layout import AxesT, Rect, figure_or_axes, label_axis, single_axes
from svdimg.plot.style import (
    BLUE,
    GRAY,
    SMALL_SIZE,
    max_text_width,
    plain_text,
    shorten,
    text_style,
)

if TYPE_CHECKING:
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

# In inches.
_ACCURACY_SIZE = (9, 5.4)
_ACCURACY_RECT = Rect(left=1, bottom=0.66, width=7.65, height=4.68)
# Ranks that span a greater ratio get a log axis.
_MAX_LINEAR_RATIO = 20
# Labelled ranks keep this share of the axis apart.
_MIN_LABEL_SPACING = 1 / 12

MAX_PEOPLE = 50  # in a confusion matrix
_MAX_LABEL_LENGTH = 18
_MIN_CROWDED = 20  # with this many people, the letters are smaller
_MATRIX_TEXT_SIZE = 11
_CROWDED_TEXT_SIZE = 8.5
_MIN_DARK_SHARE = 0.35  # a cell with a greater share is dark, and its count is written in white
# In inches.
_MIN_MATRIX_SIDE = 5
_MIN_CELL_SIDE = 0.21
_AXIS_LABEL_ROOM = 0.6
_RIGHT_MARGIN = 0.3


@with_shared_parameters
def plot_accuracy(
    evaluation: Evaluation, *, title: str | None = None, ax: AxesT | None = None
) -> Figure | AxesT:
    """Plot accuracy against the number of components, as ``svdimg face evaluate -o`` does.

    Parameters
    ----------
    evaluation : Evaluation
        From `evaluate` with ``ranks``.
    {title}
    {ax}

    Returns
    -------
    matplotlib.figure.Figure
        Or `ax`, if it was given.

    Examples
    --------
    >>> result = svdimg.evaluate("faces", features="pixels", ranks=[1, 5, 20])
    >>> svdimg.plot_accuracy(result).savefig("accuracy.png")
    """
    accuracies = evaluation.by_rank
    if not accuracies:
        raise SvdimgError("there is no curve to draw; give `ranks` to evaluate")
    if title is None:
        title = f"Accuracy on {evaluation.tested:,} unseen faces of {evaluation.people:,} people"
    axes = single_axes(ax, title, _ACCURACY_SIZE, _ACCURACY_RECT)
    ranks = list(accuracies)
    axes.plot(ranks, list(accuracies.values()), color=BLUE, linewidth=2, marker="o")

    is_log = ranks[-1] > _MAX_LINEAR_RATIO * ranks[0]
    labelled_ranks = _spaced_ranks(ranks, np.log(ranks) if is_log else np.array(ranks))
    for rank in labelled_ranks:
        point = (rank, accuracies[rank])
        style = {"textcoords": "offset points", "ha": "center", **text_style(SMALL_SIZE)}
        axes.annotate(f"{accuracies[rank]:.1%}", point, (-4, 9), **style)

    chance = 1 / evaluation.people
    axes.axhline(chance, color=GRAY, linestyle=":", linewidth=1.5)
    style = {"textcoords": "offset points", "ha": "right", **text_style(SMALL_SIZE, GRAY)}
    axes.annotate("Chance", (1, chance), (0, 5), xycoords=("axes fraction", "data"), **style)

    axes.set_xscale("log" if is_log else "linear")
    axes.minorticks_off()
    axes.set_xticks(labelled_ranks)
    axes.xaxis.set_major_formatter("{x:.0f}")
    label_axis(axes.xaxis, "Components")
    axes.set_ylim(0, 1.08)  # with room for a label above 100%
    axes.yaxis.set_major_formatter("{x:.0%}")
    label_axis(axes.yaxis, "Nearest person is right")
    axes.grid(True)
    return figure_or_axes(axes, ax)


def _spaced_ranks(ranks: Sequence[int], positions: Array) -> list[int]:
    """Return those of the rising `ranks` whose `positions` on the axis leave room for labels."""
    min_spacing = _MIN_LABEL_SPACING * np.ptp(positions)
    spaced = [ranks[0]]
    last_position = positions[0]
    for rank, position in zip(ranks, positions, strict=True):
        if position - last_position > min_spacing:
            spaced.append(rank)
            last_position = position
    return spaced


@with_shared_parameters
def plot_confusion(
    evaluation: Evaluation, *, title: str | None = None, ax: AxesT | None = None
) -> Figure | AxesT:
    """Draw the confusion matrix, as ``svdimg face evaluate -o`` does.

    Of more than 50 people, it shows those with the most mistakes.

    Parameters
    ----------
    evaluation : Evaluation
    {title}
    {ax}

    Returns
    -------
    matplotlib.figure.Figure
        Or `ax`, if it was given.

    Examples
    --------
    >>> svdimg.plot_confusion(svdimg.evaluate("faces", features="pixels")).savefig("people.png")
    """
    from matplotlib.colors import PowerNorm

    matrix = evaluation.matrix
    # Rows are true people and columns nearest ones. A mistake counts for both of its people.
    mistakes = matrix.sum(axis=0) + matrix.sum(axis=1) - 2 * matrix.diagonal()
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:MAX_PEOPLE])
    counts = matrix[np.ix_(shown, shown)]
    shares = counts / np.maximum(matrix[shown].sum(axis=1, keepdims=True), 1)
    people = list(evaluation.correct)
    names = [shorten(people[index], _MAX_LABEL_LENGTH) for index in shown]
    if title is None:
        title = f"Who was taken for whom: {evaluation.accuracy:.1%} right"
        if len(shown) < len(matrix):
            title += f" (the {len(shown)} most confused)"

    text_size = _MATRIX_TEXT_SIZE if len(names) < _MIN_CROWDED else _CROWDED_TEXT_SIZE
    side = max(_MIN_MATRIX_SIDE, _MIN_CELL_SIDE * len(names))
    margin = _AXIS_LABEL_ROOM + max_text_width(names, text_size)
    size = (margin + side + _RIGHT_MARGIN, margin + side)
    axes = single_axes(ax, title, size, Rect(margin, margin, side, side))

    square_root = PowerNorm(0.5, vmin=0, vmax=1)  # so that even a single mistake has a colour
    axes.imshow(shares, "Blues", square_root, origin="upper", interpolation="nearest")
    for row, column in np.argwhere(counts).tolist():
        style = text_style(text_size, "white" if shares[row, column] > _MIN_DARK_SHARE else "black")
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", **style)
    axes.tick_params(labelsize=text_size)
    axes.tick_params("x", labelrotation=90)
    axes.grid(False)
    _name_ticks(axes.xaxis, names)
    _name_ticks(axes.yaxis, names)
    label_axis(axes.xaxis, "Nearest person")
    label_axis(axes.yaxis, "True person")
    return figure_or_axes(axes, ax)


def _name_ticks(axis: Axis, names: Sequence[str]) -> None:
    """Put ticks at 0, 1, 2 and so on along `axis`, and label them with `names` as plain text."""
    from matplotlib.ticker import FixedFormatter

    # Given labels, `set_ticks` swaps the warning filters, which is not safe in threads.
    axis.set_ticks(range(len(names)))
    axis.set_major_formatter(FixedFormatter(names))
    for tick in axis.get_major_ticks():
        tick.label1.set(**plain_text())
