"""Measures how often held-out faces are named correctly. Nothing is fitted on them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.choices import DEFAULT_DETECT, Detect, Features, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.load import FacesLike, open_faces
from svdimg.faces.dataset.options import FaceLoadOptions, Size
from svdimg.faces.detect.cropper import FaceCropper
from svdimg.faces.recognise.enroll import DEFAULT_FEATURES, gallery_rank
from svdimg.faces.recognise.held_out import Method, Prediction, cross_validate, predict_test_set
from svdimg.faces.recognise.training import check_people_count
from svdimg.inputs import is_path
from svdimg.io.source import file_identities
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank
from svdimg.listing import listings_apart

NamedFaces: TypeAlias = tuple[FacesLike, Sequence[str]]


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


def _summarise(
    predictions: list[Prediction], names: Sequence[str], ranks: Sequence[int], face_count: int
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


def options_for_test_set(train: FaceFolder[Rows], options: FaceLoadOptions) -> FaceLoadOptions:
    """Return `options`, changed so that pictures are cut as a gallery of `train` cuts probes."""
    cropper = FaceCropper.fit(train.faces, detected=train.detected)
    return replace(options, size=train.size, probe_cropper=cropper)


def _count_faceless_as_unknown(result: Evaluation, faceless_count: int) -> Evaluation:
    """Add known people's pictures with no face to the unknown ones, as `identify` would."""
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
    method: Method,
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
        predictions = predict_test_set(train, names, test_set, truths, method)
    result = _summarise(predictions, names, method.ranks, len(truths))
    faceless_people = test_set.name_faceless(test_people)
    faceless_count = len(test_set.faceless)
    if faceless_people is not None:  # a stranger's picture counts in none of these shares
        faceless_count = sum(person in result.correct for person in faceless_people)
    result = _count_faceless_as_unknown(result, faceless_count)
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
    method = Method(features, gallery_rank(rank, features).count, further_ranks)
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
            predictions = cross_validate(face_set, names, method, seed)
            result = _summarise(predictions, names, method.ranks, len(names))
        else:
            result = _evaluate_on_test_set(face_set, names, test, options, method)
    notices = [*face_set.notices, *name_notices, *result.notices]
    if result.untested:
        notices.append(f"left out {count_text(result.untested, 'image')} with none to learn from")
    if further_ranks:
        notices += rank_notices(Rank(further_ranks[-1]), max(result.by_rank))
    return replace(result, notices=tuple(notices))
