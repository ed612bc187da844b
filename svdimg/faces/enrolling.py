"""Builds a gallery: learns what tells its people apart, and how much a stranger scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svdimg.arrays import Array, Rows, evenly
from svdimg.choices import Features
from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner, fit_aligner
from svdimg.faces.gallery import Enrolment, Matcher, maps_of, working_faces
from svdimg.faces.scale import Scale
from svdimg.faces.turning import turned_heads
from svdimg.faces.views import describe, space_of, view_of
from svdimg.progress import tracked

FOLDS = 5
# This share of strangers falls below the threshold.
STRANGERS_REFUSED = 0.96
ENOUGH_STRANGERS = 300  # images, after which further folds would change little
# With fewer people, too few strangers can be made by leaving some out. The threshold is then a
# share of what an enrolled image itself scores, which varies little between face sets.
FEWEST_TO_CALIBRATE = 10
SHARE_OF_OWN_SCORE = 0.31
_LEAST_OWN_SCORE = 0.01
# Where most people have fewer images than this, some images each get further, made-up views.
FEW_IMAGES, MOST_TURNED, TURNS = 3, 40, 10


@dataclass(frozen=True)
class Method:
    features: Features
    rank: int


@dataclass(frozen=True, eq=False)
class Lessons:
    """What a gallery learns from. Made-up views teach it what varies, and are not enrolled."""

    people: tuple[str, ...]
    aligner: Aligner | None
    descriptions: Sequence[Array]
    owners: Array  # sorted
    is_real: Array
    face_pattern: Array

    def among(self, chosen: Array) -> "Lessons":
        return replace(
            self,
            descriptions=[view[chosen] for view in self.descriptions],
            owners=self.owners[chosen],
            is_real=self.is_real[chosen],
        )

    def matchers(self, ranks: Sequence[int]) -> Iterator[Matcher]:
        spaces = [space_of(view, max(ranks)) for view in self.descriptions] if ranks else []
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


def lessons_from(small: Array, names: Sequence[str], features: Features) -> Lessons:
    """`small` is the faces at the working size."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(map(str, names)))}
    if len(numbers) < 2:
        raise SvdimgError(
            "at least two people are needed: a folder for each, or names like ann_1.jpg, bob_1.jpg"
        )
    owners = np.array([numbers[str(name)] for name in names])
    small, owners = small[np.argsort(owners, kind="stable")], np.sort(owners)
    aligner = fit_aligner(small) if features == "gradients" else None
    is_real = np.ones(len(small), bool)
    if aligner and np.median(np.bincount(owners)) < FEW_IMAGES:
        copies = np.ones(len(small), int)
        copies[evenly(len(small), MOST_TURNED)] += TURNS
        sources = np.repeat(np.arange(len(small)), copies)
        small, owners, is_real = small[sources], owners[sources], np.diff(sources, prepend=-1) > 0
        small[~is_real] = turned_heads(small[~is_real])
    descriptions = describe(small, aligner, mirrored=True)
    pattern = _face_pattern(maps_of(small, descriptions, aligner)[is_real])
    return Lessons(tuple(numbers), aligner, descriptions, owners, is_real, pattern)


def _best_scores(matcher: Matcher, lessons: Lessons, chosen: Array) -> Array:
    scores = matcher.scores([view[chosen, :1] for view in lessons.descriptions])
    return np.asarray(scores.max(axis=1))


def _threshold(matcher: Matcher, lessons: Lessons, rank: int) -> float:
    own_score = float(np.median(_best_scores(matcher, lessons, lessons.is_real)))
    if own_score < _LEAST_OWN_SCORE:
        cause = "`rank` is too low" if matcher.rank == rank else "each name has the same images"
        raise SvdimgError(f"the people cannot be told apart: {cause}")
    if len(lessons.people) < FEWEST_TO_CALIBRATE:
        return SHARE_OF_OWN_SCORE * own_score
    strangers = []
    for fold in tracked(range(FOLDS), "calibrating", FOLDS):
        out = lessons.owners % FOLDS == fold
        [others] = lessons.among(~out).matchers([rank])
        strangers.append(_best_scores(others, lessons, out & lessons.is_real))
        tried = matcher.owners[matcher.owners % FOLDS <= fold]
        if len(tried) >= ENOUGH_STRANGERS and len(np.unique(tried)) >= FEWEST_TO_CALIBRATE:
            break
    # Someone filed under two names is no stranger, and would push the threshold up for everyone.
    calibrated = float(np.quantile(np.concatenate(strangers), STRANGERS_REFUSED))
    return min(calibrated, SHARE_OF_OWN_SCORE * own_score)


def enrolled(lessons: Lessons, rank: int) -> Enrolment:
    """A gallery for faces at the working size."""
    [matcher] = lessons.matchers([rank])
    threshold = _threshold(matcher, lessons, rank)
    return Enrolment(
        lessons.people, (0, 0), threshold, matcher, lessons.aligner, lessons.face_pattern
    )


def enroll(faces: Rows, names: Sequence[str], method: Method) -> Enrolment:
    scale = Scale.of(faces)
    lessons = lessons_from(working_faces(faces, scale), names, method.features)
    size = faces.shape[2], faces.shape[1]
    return replace(enrolled(lessons, method.rank), size=size, scale=scale)
