"""How often held-out faces are named correctly. Nothing is fitted on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from svdimg.arrays import Array, Rows
from svdimg.choices import Features
from svdimg.errors import SvdimgError
from svdimg.faces.gallery import FOLDS, enroll_working, working_faces
from svdimg.faces.scale import Scale
from svdimg.faces.views import describe


@dataclass(frozen=True)
class Evaluation:
    """`confusions` is (true person, person named, count), commonest first."""

    accuracy: float
    tested: int
    people: int
    untested: int  # faces of people with no other face to learn from
    confusions: tuple[tuple[str, str, int], ...] = field(repr=False)
    notices: tuple[str, ...] = field(default=(), repr=False)


def _named(train: Array, names: Sequence[str], test: Array, features: Features) -> list[str]:
    gallery = enroll_working(train, names, (0, 0), features, calibrate=False)
    scores = gallery.matcher.scores(describe(test, gallery.aligner))
    return [gallery.people[index] for index in scores.argmax(axis=1)]


def _summary(pairs: list[tuple[str, str]], people: int, offered: int) -> Evaluation:
    wrong = Counter(pair for pair in pairs if pair[0] != pair[1])
    confusions = tuple((*pair, count) for pair, count in wrong.most_common())
    accuracy = 1 - wrong.total() / len(pairs)
    return Evaluation(accuracy, len(pairs), people, offered - len(pairs), confusions)


def cross_validate(faces: Rows, names: Sequence[str], features: Features, seed: int) -> Evaluation:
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
    pairs: list[tuple[str, str]] = []
    for fold in range(min(FOLDS, dealt)):
        held = folds == fold
        named = _named(small[~held], labels[~held].tolist(), small[held], features)
        pairs += zip(labels[held], named, strict=True)
    return _summary(pairs, len(set(labels)), len(labels))


def evaluate_on(
    faces: Rows, names: Sequence[str], test: Rows, test_names: Sequence[str], features: Features
) -> Evaluation:
    people, labels, scale = set(names), np.array(test_names, object), Scale.of(faces)
    known = np.array([label in people for label in labels])
    if not known.any():
        raise SvdimgError("nobody in the test set is in the training set; the names must match")
    named = _named(working_faces(faces, scale), names, working_faces(test, scale)[known], features)
    return _summary(list(zip(labels[known], named, strict=True)), len(people), len(labels))
