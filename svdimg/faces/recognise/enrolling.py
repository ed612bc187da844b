"""Builds a gallery: learns what tells its people apart, and how much a stranger scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array, Rows, evenly
from svdimg._shared.choices import Features
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner, fit_aligner
from svdimg.faces.recognise.gallery import Enrolment, Matcher, maps_of, working_faces
from svdimg.faces.recognise.turning import turned_heads
from svdimg.faces.recognise.views import describe, spaces_of, view_of
from svdimg.faces.scale import Scale

FOLDS = 5
# This share of strangers falls below the threshold.
STRANGERS_REFUSED = 0.96
ENOUGH_STRANGERS = 300  # images, after which further folds would change little
# With fewer people, too few strangers can be made by leaving some out. The threshold is then a
# share of what an enrolled image itself scores, which varies little between face sets.
MIN_TO_CALIBRATE = 10
SHARE_OF_OWN_SCORE = 0.31
_MIN_OWN_SCORE = 0.01
# Where most people have fewer images than this, some images get further, made-up views.
FEW_IMAGES, MAX_TURNED, TURNED_IN_ALL, MAX_TURNS = 3, 40, 400, 30
# The quantile of so few strangers is mostly chance. It is averaged with the share that is usual
# for the number of people, which counts for this many images.
USUAL_SHARES, USUAL_WEIGHT = {2: 0.335, 4: 0.28, 10: 0.255, 30: 0.195}, 100


@dataclass(frozen=True)
class Matching:
    features: Features
    rank: int


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What a gallery learns from. Made-up views teach it what varies, and are not enrolled."""

    people: tuple[str, ...]
    aligner: Aligner | None
    descriptions: Sequence[Array]
    owners: Array  # sorted
    is_real: Array
    face_pattern: Array

    def among(self, chosen: Array) -> "TrainingSet":
        return replace(
            self,
            descriptions=[view[chosen] for view in self.descriptions],
            owners=self.owners[chosen],
            is_real=self.is_real[chosen],
        )

    def matchers(self, ranks: Sequence[int]) -> Iterator[Matcher]:
        spaces = spaces_of(self.descriptions, max(ranks)) if ranks else []
        is_textbook = self.aligner is None
        for rank in ranks:
            views = (
                view_of(space, rank, self.owners, self.is_real, whiten=not is_textbook)
                for space in spaces
            )
            yield Matcher(tuple(views), self.owners[self.is_real], is_textbook)


def _face_pattern(maps: Array) -> Array:
    # Each face is compared with the others only; with itself it would flatter a small gallery.
    typical = np.median(maps @ maps.sum(axis=0) - np.sum(maps**2, axis=1)) / (len(maps) - 1)
    pattern: Array = maps.mean(axis=0) / max(typical, 0.05)
    return pattern


def lessons_from(
    small: Array, names: Sequence[str], features: Features, plain: Sequence[Array] = ()
) -> TrainingSet:
    """`small` is the faces at the working size, and `plain` their `plain_views`, if known."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(map(str, names)))}
    if len(numbers) < 2:
        raise SvdimgError(
            "at least two people are needed: a folder for each, or names like ann_1.jpg, bob_1.jpg"
        )
    owners = np.array([numbers[str(name)] for name in names])
    order = np.argsort(owners, kind="stable")
    small, owners, plain = small[order], owners[order], [view[order] for view in plain]
    aligner = fit_aligner(small) if features == "gradients" else None
    is_real = np.ones(len(small), bool)
    if aligner and np.median(np.bincount(owners)) < FEW_IMAGES:
        copies = np.ones(len(small), int)
        copies[evenly(len(small), MAX_TURNED)] += min(
            TURNED_IN_ALL // min(len(small), MAX_TURNED), MAX_TURNS
        )
        sources = np.repeat(np.arange(len(small)), copies)
        small, owners, is_real = small[sources], owners[sources], np.diff(sources, prepend=-1) > 0
        small[~is_real], plain = turned_heads(small[~is_real]), []
    descriptions = describe(small, aligner, mirrored=True, plain=plain)
    pattern = _face_pattern(maps_of(small, descriptions, aligner)[is_real])
    return TrainingSet(tuple(numbers), aligner, descriptions, owners, is_real, pattern)


def _folds_to_leave_out(owners: Array) -> range:
    if owners[-1] + 1 < MIN_TO_CALIBRATE:
        return range(0)
    for count in range(1, FOLDS):
        tried = owners[owners % FOLDS < count]
        if len(tried) >= ENOUGH_STRANGERS and len(np.unique(tried)) >= MIN_TO_CALIBRATE:
            return range(count)
    return range(FOLDS)


def _threshold(own_score: float, strangers: Sequence[Array], lessons: TrainingSet) -> float:
    own_score = max(own_score, _MIN_OWN_SCORE)
    most, scores = SHARE_OF_OWN_SCORE * own_score, np.concatenate([[], *strangers])
    # Someone filed under two names is no stranger, and would push the threshold up for everyone.
    found = min(float(np.quantile(scores, STRANGERS_REFUSED)), most) if strangers else most
    if lessons.is_real.all():
        return found
    usual = np.interp(len(lessons.people), [*USUAL_SHARES], [*USUAL_SHARES.values()]) * own_score
    return float(np.average([found, usual], weights=[len(scores), USUAL_WEIGHT]))


def enrolled(lessons: TrainingSet, rank: int) -> Enrolment:
    """A gallery for faces at the working size."""

    def without(fold: int | None) -> tuple[Matcher | None, Array]:
        """The best scores of a fold's people as strangers, or with none of everyone as known."""
        out = lessons.owners % FOLDS == fold
        [matcher] = (lessons if fold is None else lessons.among(~out)).matchers([rank])
        asked = lessons.is_real if fold is None else lessons.is_real & out
        scores = matcher.scores([view[asked, :1] for view in lessons.descriptions]).max(axis=1)
        return matcher if fold is None else None, scores

    folds = [None, *_folds_to_leave_out(lessons.owners[lessons.is_real])]
    (matcher, own), *others = map_threads(without, folds, "calibrating")
    assert matcher
    if (own_score := float(np.median(own))) < _MIN_OWN_SCORE and matcher.rank < rank:
        raise SvdimgError("the people cannot be told apart: the same images are under each name")
    threshold = _threshold(own_score, [scores for _, scores in others], lessons)
    return Enrolment(
        lessons.people, (0, 0), threshold, matcher, lessons.aligner, lessons.face_pattern
    )


def enroll(faces: Rows, names: Sequence[str], method: Matching) -> Enrolment:
    scale = Scale.of(faces)
    lessons = lessons_from(working_faces(faces, scale), names, method.features)
    size = faces.shape[2], faces.shape[1]
    return replace(enrolled(lessons, method.rank), size=size, scale=scale)
