"""How often held-out faces are named correctly. Nothing is fitted on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg.errors import SvdimgError
from svdimg.faces.recognise.enrolling import FOLDS, Matching, TrainingSet, enrolled, lessons_from
from svdimg.faces.recognise.gallery import Match, working_faces
from svdimg.faces.recognise.views import describe, plain_views
from svdimg.faces.scale import Scale


@dataclass(frozen=True)
class Evaluation:
    """How often faces that nothing was fitted on were named correctly.

    Attributes
    ----------
    accuracy : float
        The share of the `tested` faces whose nearest person, of all the `people`, is the right one.
    named, unknown, misnamed : float
        The shares of what `identify` says of them, with its threshold.
    untested : int
        Faces of people with no other face to learn from.
    strangers_named : float or None
        In a test set, the share of those that `identify` takes for somebody.
    by_rank : dict
        The accuracy with each number of components that was asked for.
    confusions : tuple
        Each mistake as (true person, nearest person, count), commonest first.
    correct : dict
        For each person, how many faces were no mistake.
    """

    accuracy: float
    tested: int
    people: int
    untested: int
    named: float = field(repr=False)
    unknown: float = field(repr=False)
    misnamed: float = field(repr=False)
    strangers_named: float | None = field(repr=False)
    by_rank: dict[int, float] = field(repr=False)
    confusions: tuple[tuple[str, str, int], ...] = field(repr=False)
    correct: dict[str, int] = field(repr=False)
    notices: tuple[str, ...] = field(default=(), repr=False)

    @property
    def matrix(self) -> Array:
        """Counts by true person (rows) and nearest person, in the order of `correct`."""
        numbers = {name: number for number, name in enumerate(self.correct)}
        counts = np.diag(np.array(list(self.correct.values()), np.int32))
        for true, nearest, count in self.confusions:
            counts[numbers[true], numbers[nearest]] = count
        return counts


@dataclass(frozen=True)
class _Answer:
    person: str
    match: Match
    best_by_rank: Sequence[str]


@dataclass(frozen=True)
class Trial:
    method: Matching
    ranks: Sequence[int]
    reframe: bool = False  # the test faces were cut out of photos, and the others were not

    def answers(
        self, lessons: TrainingSet, test: Array, truth: Sequence[str], plain: Sequence[Array] = ()
    ) -> tuple[list[_Answer], int]:
        """One for each of `test`, and how many components there were to choose from."""
        gallery = enrolled(lessons, self.method.rank)
        test = gallery.reframed(test) if self.reframe else test
        descriptions = describe(test, gallery.aligner, plain=plain)
        matches = gallery.match_described(test, descriptions, gallery.threshold, ranked=1)
        matchers = lessons.matchers(self.ranks)
        bests, most = np.empty((len(self.ranks), len(test)), object), 0
        for row, matcher in zip(bests, matchers, strict=True):
            row[:] = np.array(gallery.people, object)[matcher.scores(descriptions).argmax(axis=1)]
            most = max(most, matcher.rank)
        return [_Answer(*each) for each in zip(truth, matches, bests.T.tolist(), strict=True)], most

    def summary(
        self, results: Sequence[tuple[list[_Answer], int]], names: Sequence[str], offered: int
    ) -> Evaluation:
        people, most = dict.fromkeys(names, 0), max(most for _, most in results)
        answers = [answer for answers, _ in results for answer in answers]
        strangers = [a.match.person is not None for a in answers if a.person not in people]
        answers = [answer for answer in answers if answer.person in people]
        pairs, count = Counter((a.person, str(a.match.best)) for a in answers), len(answers)
        correct = {name: pairs[name, name] for name in people}
        named = sum(answer.match.person == answer.person for answer in answers)
        unknown = sum(answer.match.person is None for answer in answers)
        by_rank = {
            min(rank, most): sum(a.best_by_rank[index] == a.person for a in answers) / count
            for index, rank in enumerate(self.ranks)
        }
        return Evaluation(
            accuracy=sum(correct.values()) / count,
            tested=count,
            people=len(people),
            untested=offered - count,
            named=named / count,
            unknown=unknown / count,
            misnamed=(count - named - unknown) / count,
            strangers_named=float(np.mean(strangers)) if strangers else None,
            by_rank=by_rank,
            confusions=tuple((*pair, n) for pair, n in pairs.most_common() if pair[0] != pair[1]),
            correct=correct,
        )


def cross_validate(faces: Rows, names: Sequence[str], trial: Trial, seed: int) -> Evaluation:
    """Each person's faces are shuffled and dealt into five folds."""
    small, labels = working_faces(faces, Scale.of(faces)), np.array(names, object)
    rng, folds, dealt = np.random.default_rng(seed), np.full(len(labels), -1), 0
    for person in dict.fromkeys(labels):
        if len(own := np.flatnonzero(labels == person)) > 1:
            folds[rng.permutation(own)] = (dealt + np.arange(len(own))) % FOLDS
            dealt += len(own)
    if not dealt:
        raise SvdimgError(
            "nobody has two images, so none can be held out; keep a folder for each person"
        )

    features, results = trial.method.features, []
    plain = plain_views(small, mirrored=True) if features == "gradients" else []
    for fold in range(min(FOLDS, dealt)):
        held = folds == fold
        known, asked = [view[~held] for view in plain], [view[held] for view in plain]
        lessons = lessons_from(small[~held], labels[~held].tolist(), features, known)
        results.append(trial.answers(lessons, small[held], labels[held].tolist(), asked))
    return trial.summary(results, names, len(labels))


def evaluate_on(
    faces: Rows, names: Sequence[str], test: Rows, test_names: Sequence[str], trial: Trial
) -> Evaluation:
    if set(names).isdisjoint(test_names):
        raise SvdimgError("nobody in the test set is in the training set; the names must match")
    scale = Scale.of(faces)
    lessons = lessons_from(working_faces(faces, scale), names, trial.method.features)
    answers = trial.answers(lessons, working_faces(test, scale), test_names)
    return trial.summary([answers], names, len(test_names))
