"""Builds a gallery: fits its matcher, and sets the threshold that refuses strangers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Rows, sample_of
from svdimg._shared.choices import DEFAULT_DETECT, Detect, Features, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.load import FacesLike, open_faces
from svdimg.faces.dataset.options import FaceLoadOptions, Size
from svdimg.faces.features import make_thumbnails
from svdimg.faces.recognise.classifier import MAX_BASIS_FACES
from svdimg.faces.recognise.gallery import Gallery
from svdimg.faces.recognise.threshold import choose_threshold
from svdimg.faces.recognise.training import (
    SAME_IMAGES,
    TrainingSet,
    check_people_count,
    describe_faces,
    make_training_set,
)
from svdimg.faces.scale import IntensityScale
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank

DEFAULT_FEATURES: Features = "gradients"
DEFAULT_RANKS = {"gradients": MAX_BASIS_FACES, "pixels": 300}
_MIN_SELF_SCORE = 0.01
_MAX_SELF_SCORED_FACES = 60


def train_on_all(
    face_set: FaceFolder[Rows], names: Sequence[str], features: Features, rank: int, max_rank: int
) -> tuple[Gallery, TrainingSet]:
    """Return a gallery of up to `rank` components of all the faces, whose people are `names`.

    Its training set is returned too, and serves for other galleries of up to `max_rank`.
    """
    scale = IntensityScale.from_faces(face_set.faces)
    thumbnails = make_thumbnails(face_set.faces, scale)
    described = describe_faces(thumbnails, features, fit_on=thumbnails)
    training = make_training_set(described, names, max_rank)
    return fit_gallery(training, rank, face_set, scale), training


def fit_gallery(
    training: TrainingSet, rank: int, face_set: FaceFolder[Rows], scale: IntensityScale
) -> Gallery:
    """Fit a gallery of up to `rank` components on `training`, which was made from `face_set`.

    `scale` has the faces' type, black and white.
    """
    matcher = training.space.fit(rank)
    sample = [sample_of(kind, _MAX_SELF_SCORED_FACES) for kind in training.faces.descriptors]
    self_score = float(np.median(matcher.scores(sample).max(axis=1)))
    # Even an enrolled face is no more like its own person than like others. That is the images'
    # fault only if all their components were kept; otherwise a low `rank` may be to blame.
    if self_score < _MIN_SELF_SCORE and matcher.rank < rank:
        raise SvdimgError(SAME_IMAGES)
    return Gallery(
        people=training.people,
        size=face_set.size,
        threshold=choose_threshold(training, rank, max(self_score, _MIN_SELF_SCORE)),
        matcher=matcher,
        describer=training.faces.describer,
        template=training.template,
        scale=scale,
        detected=face_set.detected,
    )


def gallery_rank(rank: int | None, features: Features) -> Rank:
    """Return the `rank` of `enroll` or `evaluate` as a checked rule, or the default for None."""
    return Rank(DEFAULT_RANKS[features] if rank is None else rank)


@with_shared_parameters
def enroll(
    faces: FacesLike,
    people: Sequence[str] | None = None,
    *,
    features: Features = DEFAULT_FEATURES,
    rank: int | None = None,
    size: Size | None = None,
    detect: Detect = DEFAULT_DETECT,
    person_level: int | None = None,
) -> Gallery:
    """Build a gallery of known people. It is not for access control.

    Parameters
    ----------
    {faces}
    people : sequence of str, optional
        Whose each face is. By default the name of its folder or, in a flat folder, of its file.
    {method}
    {reading}

    Returns
    -------
    Gallery
        With ``people``, ``threshold`` and ``identify``.

    Examples
    --------
    >>> svdimg.enroll("faces", features="pixels").people[:3]
    ('s5', 's6', 's10')
    """
    check_choice("features", features, Features)
    rule = gallery_rank(rank, features)
    with open_faces(faces, FaceLoadOptions(size, detect, person_level)) as face_set:
        names, name_notices = face_set.name_faces(people)
        check_people_count(names)
        gallery, _ = train_on_all(face_set, names, features, rule.count, max_rank=rule.count)
    notices = [*face_set.notices, *name_notices]
    if rank is not None:
        notices += rank_notices(rule, gallery.matcher.rank)
    return replace(gallery, notices=tuple(notices))
