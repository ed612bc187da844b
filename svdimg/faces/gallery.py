"""A gallery of known people, which names a face or says that it is a stranger's."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from svdimg.arrays import Array, Rows, spans
from svdimg.choices import Features
from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner, fit_aligner
from svdimg.faces.features import brighten_shadows, orientation_maps, to_working_size
from svdimg.faces.scale import BYTES, Scale
from svdimg.faces.views import View, describe, fit_view
from svdimg.parallel import map_blocks
from svdimg.progress import tracked

# The score is the best similarity less the mean of this many runners-up.
RUNNERS_UP = 5
FOLDS = 5
# This share of strangers falls below the threshold.
STRANGERS_REFUSED = 0.96
ENOUGH_STRANGERS = 300  # images, after which further folds would change little
# With fewer people, too few strangers can be made by leaving some out. The threshold is then a
# share of what an enrolled image itself scores, which varies little between face sets.
FEWEST_TO_CALIBRATE = 10
SHARE_OF_OWN_SCORE = 0.31
# Against the typical enrolled face's likeness to the mean: no face at all, and surely a face.
LIKENESS_RAMP = (0.35, 0.6)


@dataclass(frozen=True)
class Match:
    """`person` is None for a stranger. `ranking` has everyone's score, from the `best` down."""

    person: str | None
    best: str
    score: float
    ranking: tuple[tuple[str, float], ...] = field(repr=False)


@dataclass(frozen=True, eq=False)
class Matcher:
    views: tuple[View, ...]
    owners: Array  # for each enrolled image, its person's number; sorted
    is_textbook: bool

    @classmethod
    def fit(cls, descriptions: Sequence[Array], owners: Array, *, is_textbook: bool) -> "Matcher":
        views = (fit_view(view, owners, whiten=not is_textbook) for view in descriptions)
        return cls(tuple(views), owners, is_textbook)

    def scores(self, descriptions: Sequence[Array]) -> Array:
        """(N, people): each person's best similarity, less the mean of the runners-up's."""
        compare = View.nearness if self.is_textbook else View.cosines
        copies = len(self.views[0].points) // len(self.owners)
        starts = copies * np.flatnonzero(np.diff(self.owners, prepend=-1))
        similarity = np.zeros((len(descriptions[0]), len(starts)))
        for view, described in zip(self.views, descriptions, strict=True):
            for part in spans(len(described), 1024):
                similarity[part] += np.maximum.reduceat(
                    compare(view, described[part, 0]), starts, 1
                )
        runners_up = np.sort(similarity, axis=1)[:, -1 - RUNNERS_UP : -1]
        scores: Array = (similarity - runners_up.mean(axis=1, keepdims=True)) / len(self.views)
        return scores


@dataclass(frozen=True, eq=False, repr=False)
class Enrolment:
    people: tuple[str, ...]
    size: tuple[int, int]  # width and height of the faces
    threshold: float
    matcher: Matcher
    aligner: Aligner | None
    face_pattern: Array  # its product with a typical face's maps is 1
    scale: Scale = BYTES

    @property
    def features(self) -> Features:
        return "pixels" if self.matcher.is_textbook else "gradients"

    def match(self, faces: Rows, least: float) -> list[Match]:
        """For each of `faces` (N, H, W). A score below `least` is a stranger's."""
        small = working_faces(faces, self.scale)
        descriptions = describe(small, self.aligner)
        maps = _maps(small, descriptions, self.aligner)
        # What is not a face can still be much more like one person than like the rest.
        trust = np.interp(maps @ self.face_pattern, LIKENESS_RAMP, (1e-3, 1))
        matches = []
        for scores in self.matcher.scores(descriptions) * trust[:, None]:
            ranking = tuple((self.people[i], float(scores[i])) for i in np.argsort(-scores))
            best, score = ranking[0]
            matches.append(Match(best if score >= least else None, best, score, ranking))
        return matches


def working_faces(faces: Rows, scale: Scale) -> Array:
    def shrink(block: Array) -> Array:
        return to_working_size(scale.to_brightness(scale.adopt(block)))

    return map_blocks(shrink, faces, 2**20, "shrinking")


def _maps(small: Array, descriptions: Sequence[Array], aligner: Aligner | None) -> Array:
    """The orientation maps, which only textbook matching has not computed already."""
    if aligner:
        return descriptions[0][:, 0]
    return map_blocks(
        lambda block: orientation_maps(brighten_shadows(block)), small, 2**16, "describing"
    )


def _threshold(matcher: Matcher, descriptions: Sequence[Array]) -> float:
    owners = matcher.owners
    own_score = float(np.median(matcher.scores(descriptions).max(axis=1)))
    if own_score < 0.01:
        raise SvdimgError("the people cannot be told apart: the same images are under each name")
    if owners[-1] + 1 < FEWEST_TO_CALIBRATE:
        return SHARE_OF_OWN_SCORE * own_score
    strangers = []
    for fold in tracked(range(FOLDS), "calibrating", FOLDS):
        out = owners % FOLDS == fold
        known = [view[~out] for view in descriptions]
        others = Matcher.fit(known, owners[~out], is_textbook=matcher.is_textbook)
        strangers.append(others.scores([view[out] for view in descriptions]).max(axis=1))
        tried = owners[owners % FOLDS <= fold]
        if len(tried) >= ENOUGH_STRANGERS and len(np.unique(tried)) >= FEWEST_TO_CALIBRATE:
            break
    # Someone filed under two names is no stranger, and would push the threshold up for everyone.
    calibrated = float(np.quantile(np.concatenate(strangers), STRANGERS_REFUSED))
    return min(calibrated, SHARE_OF_OWN_SCORE * own_score)


def enroll_working(
    small: Array,
    names: Sequence[str],
    size: tuple[int, int],
    features: Features,
    *,
    calibrate: bool,
) -> Enrolment:
    """`small` is the faces at the working size."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(map(str, names)))}
    if len(numbers) < 2:
        raise SvdimgError(
            "at least two people are needed: a folder for each, or names like ann_1.jpg, bob_1.jpg"
        )
    owners = np.array([numbers[str(name)] for name in names])
    small, owners = small[np.argsort(owners, kind="stable")], np.sort(owners)
    aligner = fit_aligner(small) if features == "gradients" else None
    descriptions = describe(small, aligner, mirrored=True)
    matcher = Matcher.fit(descriptions, owners, is_textbook=aligner is None)
    maps = _maps(small, descriptions, aligner)
    # Each face is compared with the others only; with itself it would flatter a small gallery.
    typical = np.median(maps @ maps.sum(axis=0) - np.sum(maps**2, axis=1)) / (len(maps) - 1)
    gallery = Enrolment(
        tuple(numbers), size, 0, matcher, aligner, maps.mean(axis=0) / max(typical, 0.05)
    )
    return replace(gallery, threshold=_threshold(matcher, descriptions)) if calibrate else gallery


def enroll(faces: Rows, names: Sequence[str], features: Features) -> Enrolment:
    scale, size = Scale.of(faces), (faces.shape[2], faces.shape[1])
    found = enroll_working(working_faces(faces, scale), names, size, features, calibrate=True)
    return replace(found, scale=scale)
