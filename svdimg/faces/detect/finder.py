"""Searches a photo for faces, and returns their poses.

The search goes from large faces to small ones, an octave at a time, first upright and then tilted.
The cascade proposes poses, and each is refined and scored. Non-maximum suppression leaves one
detection for each face, which is then verified with more care.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import spans
from svdimg.faces.detect.cascade import WINDOW_SIDE, propose_faces
from svdimg.faces.detect.photo import Photo
from svdimg.faces.detect.refine import (
    PATCH_SHAPE,
    correct_pose,
    face_log_odds,
    finder_weights,
    refine_pose,
)
from svdimg.faces.similarity import Similarity

# The log-odds that a detection must exceed:
MIN_LOG_ODDS_TO_KEEP = -3.0  # as support for others
MIN_LOG_ODDS_TO_VERIFY = 1.5
MIN_LOG_ODDS_TO_ACCEPT = 3.0
MIN_LOG_ODDS_TO_STOP = 4.5  # and search no further for the main face
# False faces come singly, so other detections at the same pose each add to the log-odds.
LOG_ODDS_PER_NEIGHBOUR = 1.3
MAX_NEIGHBOURS = 3
_SAME_POSE_TOLERANCE = 0.15  # as a share of the half-size

SIZES_PER_OCTAVE = 4
MAX_FACE_SHARE = 1.2  # of the photo's shorter side
# The cascade takes a tilt of about 15 degrees, so it is also run at these, for larger faces only.
TILTS = (-25, 25)
# The passes of a search: the smallest face, as a share of the photo's longer side, and the tilts.
MAIN_FACE_PASSES = ((1 / 20, (0,)), (1 / 12, TILTS))
ALL_FACES_PASSES = ((1 / 40, (0,)), (1 / 20, TILTS))

# Where the face is in a picture that holds the head, and in one that holds less than the face.
_CLOSE_UP_POSES = Similarity(scale=[0.84, 1.2], translation=[0.1j, 0])
# Verifying repeats the last, finest regressors, and averages over these corrections of the pose.
_VERIFYING_STEPS = [-2, -1, -1]
_VERIFYING_JITTER = np.array([[0, 0, 0, 0], [0.05, 0, 0, 0.03], [-0.05, 0, 0, -0.03]])
_BATCH_SIZE = 64


@dataclass(frozen=True, eq=False)
class Detection:
    """A possible face: its pose, and the evidence for it."""

    pose: Similarity
    classifier_log_odds: float
    neighbour_log_odds: float = 0

    @property
    def log_odds(self) -> float:
        """Return the log-odds of a face, from the classifier and the neighbours together."""
        return self.classifier_log_odds + self.neighbour_log_odds

    @property
    def half_size(self) -> float:
        """Return half the side of the face's square, in pixels."""
        return float(self.pose.scale)

    def overlaps(self, other: "Detection") -> bool:
        """Say whether the centre of either detection lies within the other."""
        distance = abs(self.pose.translation - other.pose.translation)
        return bool(distance < max(self.half_size, other.half_size))

    def has_pose_of(self, other: "Detection") -> bool:
        """Say whether `other` has nearly the same size, tilt and centre."""
        tolerance = _SAME_POSE_TOLERANCE * self.half_size
        if abs(self.pose.translation - other.pose.translation) >= tolerance:
            return False
        # `linear` is the complex half-size * exp(i * tilt), so this compares both at once.
        return bool(abs(self.pose.linear - other.pose.linear) < tolerance)


def _score_proposals(photo: Photo, proposals: Similarity) -> list[Detection]:
    """Refine and classify proposed poses, and return those that might be faces."""
    detections = []
    for batch in spans(len(proposals), _BATCH_SIZE):
        poses = refine_pose(photo, proposals[batch], finder_weights()["steps"])
        log_odds = face_log_odds(photo.patches(poses, PATCH_SHAPE))
        for index in np.flatnonzero(log_odds > MIN_LOG_ODDS_TO_KEEP):
            detections.append(Detection(poses[index], float(log_odds[index])))
    return detections


def _detect_close_ups(photo: Photo) -> list[Detection]:
    """Look for a face that reaches the picture's edges, which the cascade would miss."""
    return _score_proposals(photo, photo.full_pose @ _CLOSE_UP_POSES)


def _search_octaves(
    photo: Photo, passes: Sequence[tuple[float, tuple[int, ...]]]
) -> Iterator[list[Detection]]:
    """Yield the detections in each octave of sizes of each pass, from the largest faces down.

    A pass is the side of its smallest face, as a share of the photo's longer side, and the tilts to
    try, in degrees. An octave is a halving of the side.
    """
    max_side = MAX_FACE_SHARE * min(photo.shape)
    for min_share, tilts in passes:
        min_side = max(min_share * max(photo.shape), WINDOW_SIDE)
        sides = 2 ** np.arange(np.log2(max_side), np.log2(min_side), -1 / SIZES_PER_OCTAVE)
        for octave in spans(len(sides), SIZES_PER_OCTAVE):
            proposals = [
                propose_faces(photo, side, tilt) for side in sides[octave] for tilt in tilts
            ]
            yield _score_proposals(photo, Similarity.concatenate(proposals))


def _suppress_non_maxima(detections: list[Detection]) -> list[Detection]:
    """Return the best detection of each face, with its neighbours' support, likeliest first."""
    supported = []
    for detection in detections:
        neighbours = [
            other for other in detections if other is not detection and detection.has_pose_of(other)
        ]
        # False faces come singly, so each other detection at the same pose is evidence of a face.
        support = LOG_ODDS_PER_NEIGHBOUR * min(len(neighbours), MAX_NEIGHBOURS)
        supported.append(replace(detection, neighbour_log_odds=support))

    faces: list[Detection] = []
    for detection in sorted(supported, key=lambda each: -each.log_odds):
        is_new_face = not any(detection.overlaps(face) for face in faces)
        if is_new_face and detection.log_odds > MIN_LOG_ODDS_TO_VERIFY:
            faces.append(detection)
    return faces


def _verified_faces(photo: Photo, detections: list[Detection]) -> list[Detection]:
    """Return one detection for each face that passes a closer look.

    Its pose is refined further, and it is classified again on jittered and mirrored patches, since
    a false face is often one lucky patch.
    """
    regressors = finder_weights()["steps"][_VERIFYING_STEPS]
    faces = []
    for detection in _suppress_non_maxima(detections):
        [pose] = refine_pose(photo, detection.pose[np.newaxis], regressors)
        patches = photo.patches(correct_pose(pose, _VERIFYING_JITTER), PATCH_SHAPE)
        log_odds = face_log_odds(np.vstack([patches, patches[..., ::-1]])).mean()
        face = Detection(pose, float(log_odds), detection.neighbour_log_odds)
        if face.log_odds > MIN_LOG_ODDS_TO_ACCEPT:
            faces.append(face)
    return faces


def find_close_up(photo: Photo) -> Similarity | None:
    """Return the pose of a face that plainly fills the picture, if any, without the cascade.

    The cascade is the sliding-window search, which is slow and misses a face that large.
    """
    faces = _suppress_non_maxima(_detect_close_ups(photo))
    return faces[0].pose if faces else None


def find_main_face(photo: Photo) -> Similarity | None:
    """Return the pose of the largest face that is certain, else of the likeliest, else None."""
    detections = _detect_close_ups(photo)
    for octave_detections in _search_octaves(photo, MAIN_FACE_PASSES):
        detections += octave_detections
        faces = _verified_faces(photo, detections)
        certain_faces = [face for face in faces if face.log_odds > MIN_LOG_ODDS_TO_STOP]
        if certain_faces:
            return max(certain_faces, key=lambda face: face.half_size).pose
    faces = _verified_faces(photo, detections)
    return max(faces, key=lambda face: face.log_odds).pose if faces else None


def find_all_faces(photo: Photo) -> list[Similarity]:
    """Return the pose of every face, from left to right."""
    detections = _detect_close_ups(photo)
    for octave_detections in _search_octaves(photo, ALL_FACES_PASSES):
        detections += octave_detections
    poses = [face.pose for face in _verified_faces(photo, detections)]
    return sorted(poses, key=lambda pose: float(pose.translation.real))
