"""Finds the faces in a photo: `cascade` proposes squares; `fitting` settles and judges them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.faces.detect.cascade import WINDOW, candidates
from svdimg.faces.detect.fitting import SEEN, moved, settled, sureness, tables
from svdimg.faces.detect.photo import Photo, composed

# In log-odds: worth keeping in mind, worth a second look, a face, and so surely one that the
# search can stop.
POSSIBLE, PROMISING, LIKELY, CERTAIN = -3.0, 1.5, 3.0, 4.5
# For each of up to three further squares that settle in the same place. False faces come singly.
AGREEMENT = 1.3
SIZES_PER_OCTAVE = 4
# The smallest face that is looked for, as a share of the photo's longer side.
SMALLEST_MAIN, SMALLEST_IN_GROUP = 1 / 20, 1 / 40
# The cascade takes a tilt of about 15 degrees, so it is also run at these, for larger faces only.
TILTS, SMALLEST_TILTED = (-25, 25), 1 / 12
# Where the face is in a picture that holds the head, and in one that holds less than the face.
_CLOSE_UPS = np.array([[0.84, 0.1j], [1.2, 0]])
_SECOND_LOOKS = np.array([[0, 0, 0, 0], [0.05, 0, 0, 0.03], [-0.05, 0, 0, -0.03]])
_MAX_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class Detection:
    square: Array  # the pose of the square from forehead to chin
    own_odds: float
    backing: float = 0  # what other sightings in the same place add

    @property
    def odds(self) -> float:
        return self.own_odds + self.backing

    @property
    def half_side(self) -> float:
        return float(abs(self.square[0]))

    def overlaps(self, other: "Detection") -> bool:
        return bool(abs(self.square[1] - other.square[1]) < max(self.half_side, other.half_side))

    def agrees_with(self, other: "Detection") -> bool:
        return bool(np.abs(self.square - other.square).max() < 0.15 * self.half_side)


def _judged(photo: Photo, proposed: Array) -> Iterator[Detection]:
    for part in spans(len(proposed), _MAX_AT_ONCE):
        squares = settled(photo, proposed[part], tables()["steps"])
        for square, odds in zip(squares, sureness(photo.views(squares, SEEN)), strict=True):
            if odds > POSSIBLE:
                yield Detection(square, float(odds))


def _close_ups(photo: Photo) -> list[Detection]:
    """The cascade misses a face that reaches the picture's edges."""
    return list(_judged(photo, composed(photo.whole, _CLOSE_UPS)))


def _searches(photo: Photo, smallest: float, tilts: tuple[int, ...]) -> Iterator[list[Detection]]:
    """For each octave of sizes, from the largest down."""
    largest, least = 1.2 * min(photo.shape), max(smallest * max(photo.shape), WINDOW)
    sides = 2 ** np.arange(np.log2(largest), np.log2(least), -1 / SIZES_PER_OCTAVE)
    for part in spans(len(sides), SIZES_PER_OCTAVE):
        proposed = [candidates(photo, side, tilt) for side in sides[part] for tilt in tilts]
        yield list(_judged(photo, np.vstack(proposed)))


def _faces_among(sightings: list[Detection]) -> list[Detection]:
    """One for each face, the surest first."""
    backed = []
    for sighting in sightings:
        others = sum(map(sighting.agrees_with, sightings)) - 1
        backed.append(replace(sighting, backing=AGREEMENT * min(others, 3)))
    faces: list[Detection] = []
    for sighting in sorted(backed, key=lambda sighting: -sighting.odds):
        if sighting.odds > PROMISING and not any(map(sighting.overlaps, faces)):
            faces.append(sighting)
    return faces


def _second_look(photo: Photo, face: Detection) -> Detection:
    """Settled further, and judged from several views. A false face is often one lucky view."""
    [square] = settled(photo, face.square[np.newaxis], tables()["steps"][[-2, -1, -1]])
    views = photo.views(moved(square, _SECOND_LOOKS), SEEN)
    odds = sureness(np.vstack([views, views[..., ::-1]])).mean()
    return Detection(square, float(odds), face.backing)


def _confirmed(photo: Photo, sightings: list[Detection]) -> list[Detection]:
    faces = (_second_look(photo, face) for face in _faces_among(sightings))
    return [face for face in faces if face.odds > LIKELY]


def close_up(photo: Photo) -> Array | None:
    """The square of a face that plainly takes up the picture. Quick, with no cascade."""
    faces = _faces_among(_close_ups(photo))
    return faces[0].square if faces else None


def main_face(photo: Photo) -> Array | None:
    """The square of the largest face that is certain, or else of the surest one."""
    sightings = _close_ups(photo)
    for smallest, tilts in ((SMALLEST_MAIN, (0,)), (SMALLEST_TILTED, TILTS)):
        for found in _searches(photo, smallest, tilts):
            sightings += found
            if certain := [face for face in _confirmed(photo, sightings) if face.odds > CERTAIN]:
                return max(certain, key=lambda face: face.half_side).square
    faces = _confirmed(photo, sightings)
    return max(faces, key=lambda face: face.odds).square if faces else None


def every_face(photo: Photo) -> list[Array]:
    """Their squares, from left to right."""
    sightings = _close_ups(photo)
    for smallest, tilts in ((SMALLEST_IN_GROUP, (0,)), (SMALLEST_MAIN, TILTS)):
        for found in _searches(photo, smallest, tilts):
            sightings += found
    squares = [face.square for face in _confirmed(photo, sightings)]
    return sorted(squares, key=lambda square: square[1].real)
