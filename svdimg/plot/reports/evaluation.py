"""The files of `face evaluate`."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from svdimg._shared.choices import Features
from svdimg.faces.recognise.evaluate import Evaluation
from svdimg.plot.evaluation import plot_accuracy, plot_confusion
from svdimg.plot.saving import DrawFigure, figure_files
from svdimg.tables.csv.writer import encode_table

# The ranks at which a report measures accuracy, where none are given.
_REPORT_RANKS = (1, 2, 5, 10, 20, 50, 100, 200)
# A fold of the cross-validation trains on four fifths of the faces, so it reaches this share.
_MAX_RANK_SHARE = 0.7


def report_ranks(people: Sequence[str], features: Features | None) -> list[int]:
    """Return the default ranks of a report on faces that are of these `people`, one name each."""
    if features == "pixels":
        return [rank for rank in _REPORT_RANKS if rank < _MAX_RANK_SHARE * len(people)]
    # The default features have a component for each person, but one.
    highest = min(len(set(people)) - 1, _REPORT_RANKS[-1])
    return [*(rank for rank in _REPORT_RANKS if rank < highest), max(highest, 1)]


def report_files(
    evaluation: Evaluation, extension: str, title: str | None = None
) -> dict[str, bytes]:
    """Return the accuracy and the confusion matrix, each as a figure and as CSV, by file name."""
    figures: dict[str, DrawFigure] = {
        "accuracy": partial(plot_accuracy, evaluation, title=title),
        "confusion": partial(plot_confusion, evaluation, title=title),
    }
    ranks = [str(rank) for rank in evaluation.by_rank]
    accuracies = np.array([[accuracy] for accuracy in evaluation.by_rank.values()])
    people = list(evaluation.correct)
    return figure_files(figures, extension) | {
        "accuracy.csv": encode_table(["rank", "accuracy"], accuracies, ranks),
        "confusion.csv": encode_table(["person", *people], evaluation.matrix, people),
    }
