"""Measures how often held-out faces are named correctly. Nothing is fitted on them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array, Rows, sample_of
from svdimg._shared.choices import DEFAULT_DETECT, Detect, Features, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.load import FacesLike, open_faces
from svdimg.faces.dataset.options import FaceLoadOptions, Size
from svdimg.faces.features import edge_features, make_thumbnails
from svdimg.faces.recognise.descriptors import edges_of
from svdimg.faces.recognise.enroll import DEFAULT_FEATURES, fit_gallery, gallery_rank
from svdimg.faces.recognise.gallery import Gallery, Match
from svdimg.faces.recognise.training import (
    DescribedFaces,
    TrainingSet,
    check_people_count,
    describe_faces,
    make_training_set,
)
from svdimg.faces.scale import IntensityScale
from svdimg.inputs import is_path
from svdimg.io.source import file_identities
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank
from svdimg.listing import listings_apart

NamedFaces: TypeAlias = tuple[FacesLike, Sequence[str]]

FOLDS = 5
# Describing faces is most of the work, so the folds of a group share one describer, which is learnt
# from the faces outside the group.
FOLD_GROUPS = ((0, 1), (2, 3, 4))
_NEVER_HELD_OUT = -1  # in place of a fold, for a person's only face
_FRAME_SAMPLE_SIZE = 50  # the training faces from which their frame is estimated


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
        """Return the counts by true person (rows) and nearest person, in the order of `correct`."""
        index_of = {name: index for index, name in enumerate(self.correct)}
        counts = np.diag(np.array(list(self.correct.values()), np.int32))
        for true, nearest, count in self.confusions:
            counts[index_of[true], index_of[nearest]] = count
        return counts


class _Method(NamedTuple):
    """The recogniser to measure: that of `enroll`, and the further `ranks` to try, sorted."""

    features: Features
    rank: int
    ranks: Sequence[int]

    @property
    def max_rank(self) -> int:
        """Return the most components that are needed."""
        return max([self.rank, *self.ranks])


class _Prediction(NamedTuple):
    """What a gallery made of one test face."""

    truth: str
    match: Match
    nearest_by_rank: Sequence[str]  # the nearest person at each of the further ranks
    reached_rank: int  # the most components that there were for those ranks


def _predict(
    gallery: Gallery,
    training: TrainingSet,
    ranks: Sequence[int],
    faces: DescribedFaces,
    truths: Sequence[str],
) -> list[_Prediction]:
    """Match test `faces` with `gallery`, and with a matcher of `training` at each of `ranks`.

    `truths` are their people.
    """
    matches = gallery.match_descriptors(faces.edges, faces.descriptors, gallery.threshold, top=1)
    people = np.array(gallery.people, object)
    nearest = np.empty((len(truths), len(ranks)), object)
    reached_rank = 0
    for column, rank in enumerate(ranks):
        matcher = training.space.fit(rank)
        nearest[:, column] = people[matcher.scores(faces.descriptors).argmax(axis=1)]
        reached_rank = max(reached_rank, matcher.rank)
    return [
        _Prediction(truth, match, nearest_by_rank, reached_rank)
        for truth, match, nearest_by_rank in zip(truths, matches, nearest.tolist(), strict=True)
    ]


def _summarise(
    predictions: list[_Prediction], names: Sequence[str], ranks: Sequence[int], face_count: int
) -> Evaluation:
    """Count the `predictions`, which are for some of `face_count` faces, as an evaluation.

    `names` are the people of the training faces, and anyone else is a stranger. `ranks` are those
    of each prediction's `nearest_by_rank`. A match's `best` is the nearest person, and its `person`
    is the same, or None if the score is below the threshold.
    """
    people = dict.fromkeys(names)
    known = [each for each in predictions if each.truth in people]
    strangers = [each for each in predictions if each.truth not in people]
    tested = len(known)

    outcomes = Counter((each.truth, str(each.match.best)) for each in known)
    correct = {name: outcomes[name, name] for name in people}
    confusions = tuple(
        (truth, nearest, count)
        for (truth, nearest), count in outcomes.most_common()
        if truth != nearest
    )
    named = sum(each.match.person == each.truth for each in known)
    unknown = sum(each.match.person is None for each in known)
    strangers_named = sum(each.match.person is not None for each in strangers)

    reached_rank = max(each.reached_rank for each in predictions)
    by_rank = {}
    for column, rank in enumerate(ranks):
        right = sum(each.nearest_by_rank[column] == each.truth for each in known)
        # A rank beyond the components that there were is listed as the one that was really used.
        by_rank[min(rank, reached_rank)] = right / tested
    return Evaluation(
        accuracy=sum(correct.values()) / tested,
        tested=tested,
        people=len(people),
        untested=face_count - tested,
        named=named / tested,
        unknown=unknown / tested,
        misnamed=(tested - named - unknown) / tested,
        strangers_named=strangers_named / len(strangers) if strangers else None,
        by_rank=by_rank,
        confusions=confusions,
        correct=correct,
    )


def _assign_folds(names: Array, seed: int) -> Array:
    """Return a fold for each face: each person's faces are shuffled, and dealt round the folds."""
    rng = np.random.default_rng(seed)
    folds = np.full(len(names), _NEVER_HELD_OUT)
    dealt = 0
    for person in dict.fromkeys(names):
        own = np.flatnonzero(names == person)
        if len(own) > 1:  # a person's only face is needed for training
            folds[rng.permutation(own)] = (dealt + np.arange(len(own))) % FOLDS
            dealt += len(own)
    if not dealt:
        raise SvdimgError(
            "nobody has two images, so none can be held out; keep a folder for each person"
        )
    return folds


def _cross_validate(
    face_set: FaceFolder[Rows], names: Sequence[str], method: _Method, seed: int
) -> Evaluation:
    """Test each fold of the faces, whose people are `names`, on a gallery of the other folds."""
    scale = IntensityScale.from_faces(face_set.faces)
    thumbnails = make_thumbnails(face_set.faces, scale)
    name_array = np.array(names, object)
    folds = _assign_folds(name_array, seed)

    predictions = []
    for group in FOLD_GROUPS:
        tested_folds = [fold for fold in group if fold in folds]
        if not tested_folds:
            continue
        faces = describe_faces(thumbnails, method.features, thumbnails[~np.isin(folds, group)])
        for fold in tested_folds:
            is_test = folds == fold
            enrolled_names = name_array[~is_test].tolist()
            training = make_training_set(faces.subset(~is_test), enrolled_names, method.max_rank)
            gallery = fit_gallery(training, method.rank, face_set, scale)
            truths = name_array[is_test].tolist()
            predictions += _predict(gallery, training, method.ranks, faces.subset(is_test), truths)
    return _summarise(predictions, names, method.ranks, len(names))


def options_for_test_set(train: FaceFolder[Rows], options: FaceLoadOptions) -> FaceLoadOptions:
    """Return `options`, changed so that a test set's faces are cut as those of `train` are."""
    if train.detected:
        return replace(options, size=train.size, detect="always")
    # The training faces were cropped elsewhere. Their mean edges show how they are framed.
    sample = sample_of(train.faces, _FRAME_SAMPLE_SIZE)
    edges = edge_features(make_thumbnails(sample, IntensityScale.from_faces(sample)))
    return replace(options, size=train.size, mean_edges=edges.mean(axis=0))


def _count_faceless_as_unknown(result: Evaluation, faceless_count: int) -> Evaluation:
    """Add the pictures in which no face was found to the unknown ones, as `identify` would."""
    share_found = result.tested / (result.tested + faceless_count)
    return replace(
        result,
        named=result.named * share_found,
        misnamed=result.misnamed * share_found,
        unknown=result.unknown * share_found + (1 - share_found),
    )


def _evaluate_on_test_set(
    train: FaceFolder[Rows],
    names: Sequence[str],
    test: Any,
    options: FaceLoadOptions,
    method: _Method,
) -> Evaluation:
    """Test `test`, as `evaluate` takes it, on a gallery of `train`, whose people are `names`."""
    # A pair (faces, people) is told from a tuple of two pictures by its flat list of names.
    has_names = isinstance(test, tuple) and len(test) == 2 and np.ndim(test[1]) == 1
    test_faces, test_people = test if has_names else (test, None)
    with open_faces(test_faces, options_for_test_set(train, options)) as test_set:
        if file_identities(train.paths) & file_identities(test_set.paths):
            raise SvdimgError("it shares files with the training folder", test_set.root)
        truths, _ = test_set.name_faces(test_people)
        if set(names).isdisjoint(truths):
            raise SvdimgError("nobody in the test set is in the training set; the names must match")
        scale = IntensityScale.from_faces(train.faces)
        enrolled = make_thumbnails(train.faces, scale)
        described = describe_faces(enrolled, method.features, fit_on=enrolled)
        training = make_training_set(described, names, method.max_rank)
        gallery = fit_gallery(training, method.rank, train, scale)
        thumbnails = make_thumbnails(test_set.faces, scale)
        # svdimg cut out these test faces but not the training faces, so their framing differs.
        if not train.detected:
            cut_out = list(test_set.cut_out)
            thumbnails[cut_out] = gallery.reframe(thumbnails[cut_out])
        descriptors = gallery.describer.describe(thumbnails)
        edges = edges_of(thumbnails, descriptors)
        faces = DescribedFaces(gallery.describer, thumbnails, descriptors, edges)
        predictions = _predict(gallery, training, method.ranks, faces, truths)
    result = _summarise(predictions, names, method.ranks, len(truths))
    result = _count_faceless_as_unknown(result, len(test_set.faceless))
    return replace(result, notices=tuple(test_set.notices))


@with_shared_parameters
def evaluate(
    faces: FacesLike,
    people: Sequence[str] | None = None,
    test: FacesLike | NamedFaces | None = None,
    *,
    features: Features = DEFAULT_FEATURES,
    rank: int | None = None,
    ranks: Sequence[int] = (),
    seed: int = 0,
    size: Size | None = None,
    detect: Detect = DEFAULT_DETECT,
    person_level: int | None = None,
) -> Evaluation:
    """Measure how often faces that nothing was fitted on are named correctly.

    Parameters
    ----------
    {faces}
    people : sequence of str, optional
        Whose each face is, as for `enroll`.
    test : folder, result of `read_faces`, or (faces, people), optional
        Test on these. Without them, five folds of `faces` take turns.
    {method}
    ranks : sequence of int, optional
        Also measure the accuracy with each of these numbers of components.
    seed : int
        Chooses the folds.
    {reading}

    Returns
    -------
    Evaluation
        With ``accuracy``, the share ``named`` by `identify`, ``by_rank`` and ``confusions``.

    Examples
    --------
    >>> result = svdimg.evaluate("faces", features="pixels", ranks=[1, 20])
    >>> result.by_rank[1] < 0.9 < result.by_rank[20]
    True
    """
    check_choice("features", features, Features)
    further_ranks = sorted({Rank(each).count for each in ranks})
    method = _Method(features, gallery_rank(rank, features).count, further_ranks)
    if seed < 0:
        raise SvdimgError(f"`seed` must be 0 or more, not {seed}")
    options = FaceLoadOptions(size, detect, person_level)
    if is_path(faces) and is_path(test):
        # One folder may lie inside the other, and its files must then count only once.
        faces, test = listings_apart(os.fspath(faces), os.fspath(test))

    with open_faces(faces, options) as face_set:
        names, name_notices = face_set.name_faces(people)
        check_people_count(names)
        if test is None:
            result = _cross_validate(face_set, names, method, seed)
        else:
            result = _evaluate_on_test_set(face_set, names, test, options, method)
    notices = [*face_set.notices, *name_notices, *result.notices]
    if result.untested:
        notices.append(f"left out {count_text(result.untested, 'image')} with none to learn from")
    if further_ranks:
        notices += rank_notices(Rank(further_ranks[-1]), max(result.by_rank))
    return replace(result, notices=tuple(notices))
