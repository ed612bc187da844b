"""Chooses the score below which a face is taken for a stranger's.

A gallery holds no strangers, so its own people play them: each is left out, and scored against the
rest. Few people are a small sample, so the estimate is drawn towards a value that is usual.
"""

import math

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.recognise.classifier import Regression
from svdimg.faces.recognise.matcher import Eigenspace
from svdimg.faces.recognise.training import TrainingSet

# The share of strangers that each estimate lets pass.
STRANGER_SHARE = 0.04
USUAL_WEIGHT = 3  # The usual threshold weighs as much as so many people who were left out.
USUAL_SHARE = 0.3  # of what an enrolled face scores
# The cohort's faces are averages, so real strangers score this many times more, by people enrolled.
COHORT_MARGINS = {2: 1.6, 6: 1.48, 12: 1.38, 30: 1.27, 100: 1.12}

# The textbook method's usual share, by people enrolled.
TEXTBOOK_SHARES = {2: 0.75, 4: 0.62, 10: 0.45, 30: 0.31}
# Someone filed under two names is no stranger, and without a cap would raise it for everyone.
MAX_TIMES_USUAL = 1.4


def _interpolate(table: dict[int, float], person_count: int) -> float:
    """Return the value of `table` for a number of people, which may lie between its keys."""
    return float(np.interp(person_count, list(table), list(table.values())))


def _towards_usual(estimate: float, usual: float, person_count: int) -> float:
    """Return the weighted mean of an `estimate` from so many people and the `usual` threshold."""
    return float(np.average([estimate, usual], weights=[person_count, USUAL_WEIGHT]))


def _from_tails(scores: Array) -> float:
    """Return the threshold from the `scores` (N, people) of strangers, which have a mean of 0.

    The best score of each face would be too few to find a quantile in. So a logistic distribution
    is fitted to all of them, by their mean size, which a few outliers hardly move.
    """
    scale = np.nanmean(np.abs(scores)) / (2 * math.log(2))
    # A stranger has one chance of passing for each person.
    return float(scale * math.log(scores.shape[1] / STRANGER_SHARE))


def _classifier_threshold(regression: Regression, rank: int, self_score: float) -> float:
    """Return the threshold of the default method."""
    of_people, of_cohort = regression.stranger_scores(rank)
    person_count = of_people.shape[1]
    threshold = _towards_usual(_from_tails(of_people), USUAL_SHARE * self_score, person_count)
    if not len(of_cohort):
        return threshold
    # A group may have only one person of a kind, whom none of the others is like. The cohort has
    # all kinds, but it says little about faces from another sort of picture, so the higher counts.
    return max(threshold, _from_tails(of_cohort) * _interpolate(COHORT_MARGINS, person_count))


def _textbook_threshold(
    space: Eigenspace, rank: int, self_score: float, person_count: int
) -> float:
    """Return the threshold of the textbook method."""
    usual = _interpolate(TEXTBOOK_SHARES, person_count) * self_score
    scores = space.stranger_scores(rank)
    if not len(scores):
        return usual
    quantile = float(np.quantile(scores, 1 - STRANGER_SHARE))
    return _towards_usual(min(quantile, MAX_TIMES_USUAL * usual), usual, person_count)


def choose_threshold(training: TrainingSet, rank: int, self_score: float) -> float:
    """Return the threshold of the gallery of `rank` components that is fitted from `training`.

    `self_score` is the median score of its own faces.
    """
    if isinstance(training.space, Regression):
        return _classifier_threshold(training.space, rank, self_score)
    return _textbook_threshold(training.space, rank, self_score, len(training.people))
