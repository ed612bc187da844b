"""A gallery of known people, which names a face or says that it is a stranger's."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array, Rows, spans
from svdimg._shared.choices import Features
from svdimg._shared.threads import map_blocks
from svdimg.faces.align import Aligner, warped
from svdimg.faces.detect.framing import Box, Framer
from svdimg.faces.features import edge_maps, to_working_size
from svdimg.faces.recognise.views import View, describe
from svdimg.faces.scale import BYTES, Scale

# The score is the best similarity less the mean of this many runners-up.
RUNNERS_UP = 5
# Against the typical enrolled face's likeness to the mean: no face at all, and surely a face.
LIKENESS_RAMP = (0.35, 0.6)
_NUDGES = np.array(
    [(1 + 0.08 * z, 0.1 * x + 0.08j * y) for z, x, y in itertools.product((-1, 0, 1), repeat=3)]
)


@dataclass(frozen=True)
class Match:
    """Who a face is.

    Attributes
    ----------
    person : str or None
        None for a stranger, and for a picture with no face.
    best : str or None
        The nearest person, whose `score` it is. None if no face was found.
    ranking : tuple
        Everyone's name and score, from the best down.
    box : Box or None
        Left, top, width and height, if the face was cut out of a larger picture.
    image : int
        Which of the pictures that were given the face is in, from 0.
    """

    person: str | None
    best: str | None
    score: float
    ranking: tuple[tuple[str, float], ...] = field(repr=False)
    box: Box | None = None
    image: int = field(default=0, repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Matcher:
    views: tuple[View, ...]
    owners: Array  # for each enrolled image, its person's number; sorted
    is_textbook: bool

    @property
    def rank(self) -> int:
        return max(len(view.components) for view in self.views)

    def similarities(self, descriptions: Sequence[Array]) -> Array:
        """(N, people): the best of each person's images, averaged over the views."""
        compare = View.nearness if self.is_textbook else View.cosines
        copies = len(self.views[0].points) // len(self.owners)
        starts = copies * np.flatnonzero(np.diff(self.owners, prepend=-1))
        similarity = np.zeros((len(descriptions[0]), len(starts)))
        for view, described in zip(self.views, descriptions, strict=True):
            for part in spans(len(described), 1024):
                similarity[part] += np.maximum.reduceat(
                    compare(view, described[part, 0]), starts, 1
                )
        return similarity / len(self.views)

    def scores(self, descriptions: Sequence[Array]) -> Array:
        """(N, people): each person's similarity, less the mean of the runners-up's."""
        similarity = self.similarities(descriptions)
        runners_up = np.sort(similarity, axis=1)[:, -1 - RUNNERS_UP : -1]
        scores: Array = similarity - runners_up.mean(axis=1, keepdims=True)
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
    detected: bool = False  # whether the faces were cut out of photos

    @property
    def features(self) -> Features:
        return "pixels" if self.matcher.is_textbook else "gradients"

    @cached_property
    def framer(self) -> Framer:
        return Framer(self.size, self.scale, self.face_pattern, self.detected)

    def reframed(self, small: Array) -> Array:
        """Faces that svdimg cut out, each moved to where it is most like an enrolled one.

        Crops that were made elsewhere follow the head's outline or a hand, and not the eyes.
        """
        if self.detected:
            return small
        result = np.empty_like(small)
        for index, face in enumerate(small):
            tries = warped(np.broadcast_to(face, (len(_NUDGES), *face.shape)), _NUDGES)
            likeness = self.matcher.similarities(describe(tries, self.aligner)).max(axis=1)
            result[index] = tries[likeness.argmax()]
        return result

    def match(self, faces: Rows, were_cut: Array, least: float) -> list[Match]:
        """For each of `faces` (N, H, W). A score below `least` is a stranger's."""
        small = working_faces(faces, self.scale)
        small[were_cut] = self.reframed(small[were_cut])
        return self.match_described(small, describe(small, self.aligner), least, len(self.people))

    def match_described(
        self, small: Array, descriptions: Sequence[Array], least: float, ranked: int
    ) -> list[Match]:
        maps = maps_of(small, descriptions, self.aligner)
        # What is not a face can still be much more like one person than like the rest.
        trust = np.interp(maps @ self.face_pattern, LIKENESS_RAMP, (1e-3, 1))
        matches = []
        for scores in self.matcher.scores(descriptions) * trust[:, None]:
            nearest = np.argsort(-scores)[:ranked]
            ranking = tuple((self.people[index], float(scores[index])) for index in nearest)
            best, score = ranking[0]
            matches.append(Match(best if score >= least else None, best, score, ranking))
        return matches


def working_faces(faces: Rows, scale: Scale) -> Array:
    def shrink(block: Array) -> Array:
        return to_working_size(scale.to_brightness(scale.adopt(block)))

    return map_blocks(shrink, faces, 2**20, "shrinking")


def maps_of(small: Array, descriptions: Sequence[Array], aligner: Aligner | None) -> Array:
    """The edge maps, which only textbook matching has not computed already."""
    return descriptions[0][:, 0] if aligner else map_blocks(edge_maps, small, 2**16, "describing")
