"""Searches a photo for faces, and returns their poses.

The search goes from large faces to small ones, an octave at a time: upright, then tilted, then on
their side or upside down. One network proposes poses, and another corrects and judges them.
Non-maximum suppression leaves one detection for each face, which is then verified with more care.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg.faces.detect.network import WINDOW_FRAME, load_network
from svdimg.faces.detect.photo import Photo
from svdimg.faces.detect.propose import propose_faces
from svdimg.faces.detect.refine import correct_pose, settle_pose
from svdimg.faces.similarity import Similarity

# The log-odds that a detection must exceed:
MIN_LOG_ODDS_TO_PROPOSE = 0.0
MIN_LOG_ODDS_TO_VERIFY = -1.0
MIN_LOG_ODDS_TO_ACCEPT = 4.0
MIN_LOG_ODDS_TO_STOP = 7.0  # and search no further for the main face
# A picture that may be all face is tried at a few poses, not at thousands, so less will do.
MIN_LOG_ODDS_OF_CLOSE_UP = 3.0

SIZES_PER_OCTAVE = 3
MAX_FACE_SHARE = 1.2  # of the photo's shorter side
MIN_FACE_SIDE = 24  # in pixels


class SearchPass(NamedTuple):
    """The smallest face to seek, as a share of the photo's longer side, and the tilts to try."""

    min_share: float
    degrees: tuple[int, ...]


# The proposer takes a tilt of about 20 degrees, so it is also run at these, for larger faces only.
TILTS = (-28, 28)
QUARTER_TURNS = (90, 180, 270)
MAIN_FACE_PASSES = (
    SearchPass(1 / 20, (0,)),
    SearchPass(1 / 12, TILTS),
    SearchPass(1 / 12, QUARTER_TURNS),
)
ALL_FACES_PASSES = (SearchPass(1 / 40, (0,)), SearchPass(1 / 20, TILTS))
ALL_TURNED_FACES_PASSES = (SearchPass(1 / 30, QUARTER_TURNS),)

# Where the face is in a picture that holds the head, the face alone, and less than the face.
_CLOSE_UP_POSES = Similarity(scale=[0.8, 1.05, 1.35, 1.7], translation=[0.1j, 0, -0.2j, -0.2j])
# Verifying corrects the pose this many times, and then averages over these changes of it, each of
# which is the logarithm of a scale, a rotation, and a translation in x and in y.
_VERIFYING_STEPS = 2
_VERIFYING_JITTER = np.array(
    [[0, 0, 0, 0], [0.07, 0.06, 0.03, 0.03], [-0.07, -0.06, 0.03, -0.03], [0, 0, -0.04, 0]]
)
_MIN_OTHER_FACE_SHARE = 0.25  # of the main face's side, to count as left out
_BATCH_SIZE = 64


@dataclass(frozen=True, eq=False)
class Detection:
    """A possible face: its pose, and the log-odds that it is one."""

    pose: Similarity
    log_odds: float

    @property
    def half_size(self) -> float:
        """Return half the side of the face's square, in pixels."""
        return float(self.pose.scale)

    def overlaps(self, other: "Detection") -> bool:
        """Say whether the centre of either detection lies within the other."""
        distance = abs(self.pose.translation - other.pose.translation)
        return bool(distance < max(self.half_size, other.half_size))


def _windows(photo: Photo, poses: Similarity) -> Array:
    """Return what the judge looks at, (N, side, side), for faces at N `poses`."""
    side = load_network("judge").window_side
    return photo.patches(poses @ WINDOW_FRAME, (side, side))


def _judge(photo: Photo, poses: Similarity) -> tuple[Similarity, Array]:
    """Return `poses` as the judge corrects them, and the log-odds of a face at each."""
    log_odds, corrections = load_network("judge")(_windows(photo, poses))
    return correct_pose(poses, corrections[:, 0, 0]), log_odds[:, 0, 0]


def _verify(photo: Photo, pose: Similarity) -> Detection:
    """Correct one `pose` further, and judge it on jittered and mirrored windows.

    A false face is often one lucky window, and then does not survive this.
    """
    poses = pose[np.newaxis]
    for _ in range(_VERIFYING_STEPS):
        poses, _ = _judge(photo, poses)
    windows = _windows(photo, correct_pose(poses[0], _VERIFYING_JITTER))
    log_odds, _ = load_network("judge")(np.vstack([windows, windows[..., ::-1]]))
    return Detection(poses[0], float(log_odds.mean()))


def _suppress_non_maxima(detections: Sequence[Detection]) -> list[Detection]:
    """Return the best detection of each face, likeliest first."""
    faces: list[Detection] = []
    for detection in sorted(detections, key=lambda each: -each.log_odds):
        if not any(detection.overlaps(face) for face in faces):
            faces.append(detection)
    return faces


def _verified_faces(photo: Photo, proposals: Similarity) -> list[Detection]:
    """Return a detection of each face that is near one of the `proposals`."""
    candidates = []
    for batch in spans(len(proposals), _BATCH_SIZE):
        poses, log_odds = _judge(photo, proposals[batch])
        for index in np.flatnonzero(log_odds > MIN_LOG_ODDS_TO_VERIFY):
            candidates.append(Detection(poses[index], float(log_odds[index])))
    verified = [_verify(photo, each.pose) for each in _suppress_non_maxima(candidates)]
    return [face for face in verified if face.log_odds > MIN_LOG_ODDS_TO_ACCEPT]


def _search_octaves(photo: Photo, passes: Sequence[SearchPass]) -> Iterator[list[Detection]]:
    """Yield the faces in each octave of sizes of each pass, from the largest down.

    An octave is a halving of the side.
    """
    proposer = load_network("proposer")
    max_side = MAX_FACE_SHARE * min(photo.shape)
    for search in passes:
        min_side = max(search.min_share * max(photo.shape), MIN_FACE_SIDE)
        sides = 2 ** np.arange(np.log2(max_side), np.log2(min_side), -1 / SIZES_PER_OCTAVE)
        for octave in spans(len(sides), SIZES_PER_OCTAVE):
            proposals = [
                propose_faces(photo, proposer, side, degrees, MIN_LOG_ODDS_TO_PROPOSE)[0]
                for side in sides[octave]
                for degrees in search.degrees
            ]
            yield _verified_faces(photo, Similarity.concatenate(proposals))


def count_other_faces(photo: Photo, pose: Similarity) -> int:
    """Count the upright faces beside the one at `pose`, but for those that are far smaller."""
    main_face = Detection(pose, np.inf)
    upright = ALL_FACES_PASSES[0]
    min_share = _MIN_OTHER_FACE_SHARE * 2 * main_face.half_size / max(photo.shape)
    search = upright._replace(min_share=max(min_share, upright.min_share))
    others = [face for faces in _search_octaves(photo, [search]) for face in faces]
    return len(_suppress_non_maxima([main_face, *others])) - 1


class FaceFinder:
    """Finds the faces of one `photo`. Every search starts from the same test for a close-up."""

    def __init__(self, photo: Photo) -> None:
        """Keep `photo`, which is not searched until a face is asked for."""
        self.photo = photo

    @cached_property
    def _close_ups(self) -> list[Detection]:
        """Return the detection of a face that fills the picture or overflows it, if any."""
        poses, _ = _judge(self.photo, self.photo.full_pose @ _CLOSE_UP_POSES)
        poses, log_odds = _judge(self.photo, poses)
        face = _verify(self.photo, poses[log_odds.argmax()])
        return [face] if face.log_odds > MIN_LOG_ODDS_OF_CLOSE_UP else []

    @cached_property
    def close_up(self) -> Similarity | None:
        """Return the pose of a face that fills the picture, if any. This takes no search."""
        return settle_pose(self.photo, self._close_ups[0].pose) if self._close_ups else None

    def main_face(self) -> Similarity | None:
        """Return the pose of the largest face that is certain, else of the likeliest, else None."""
        faces = self._close_ups
        for octave_faces in _search_octaves(self.photo, MAIN_FACE_PASSES):
            faces = _suppress_non_maxima(faces + octave_faces)
            certain_faces = [face for face in faces if face.log_odds > MIN_LOG_ODDS_TO_STOP]
            if certain_faces:
                largest = max(certain_faces, key=lambda face: face.half_size)
                return settle_pose(self.photo, largest.pose)
        return settle_pose(self.photo, faces[0].pose) if faces else None

    def all_faces(self) -> list[Similarity]:
        """Return every face's pose, from left to right. With none upright, seek turned ones."""
        faces = list(self._close_ups)
        for passes in (ALL_FACES_PASSES, ALL_TURNED_FACES_PASSES):
            for octave_faces in _search_octaves(self.photo, passes):
                faces += octave_faces
            if faces:
                break
        poses = [settle_pose(self.photo, face.pose) for face in _suppress_non_maxima(faces)]
        return sorted(poses, key=lambda pose: float(pose.translation.real))
