"""Builds a gallery: fits its matcher, and calibrates the threshold that refuses strangers.

Strangers are simulated by leaving some of the people out, and scoring their faces against a matcher
of the rest. The self-score is the median score of the enrolled faces against the whole gallery.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.choices import Detect, Features, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.load import FacesLike, open_faces
from svdimg.faces.dataset.options import DEFAULT_DETECT, FaceLoadOptions, Size
from svdimg.faces.features import make_thumbnails
from svdimg.faces.recognise.gallery import Gallery
from svdimg.faces.recognise.matcher import Matcher
from svdimg.faces.recognise.training import TrainingSet, make_training_set
from svdimg.faces.scale import IntensityScale
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank

DEFAULT_FEATURES: Features = "gradients"
DEFAULT_RANK = 300

PEOPLE_FOLDS = 5
# This share of the strangers' faces falls below the threshold.
STRANGER_QUANTILE = 0.96
ENOUGH_STRANGER_FACES = 300  # after which further folds would change little
# With fewer people, too few strangers can be made by leaving some out. The threshold is then this
# share of the self-score, which varies little between face sets.
MIN_PEOPLE_TO_CALIBRATE = 10
MAX_SHARE_OF_SELF_SCORE = 0.31
_MIN_SELF_SCORE = 0.01
# With one or two images of each person, the strangers' quantile is mostly chance. It is averaged
# with a prior share of the self-score, by the number of people, which weighs as so many faces.
PRIOR_PEOPLE = (2, 4, 10, 30)
PRIOR_SHARES = (0.335, 0.28, 0.255, 0.195)
PRIOR_WEIGHT = 100


def _count_stranger_folds(labels: Array) -> int:
    """Return how many folds of people to leave out in turn, given the faces' sorted `labels`.

    The labels number the people from 0, and a person's fold is that number modulo `PEOPLE_FOLDS`.
    Those left out play strangers, so the count is the least that gives enough of them, and 0 for a
    gallery with too few people to spare any.
    """
    person_count = labels[-1] + 1
    if person_count < MIN_PEOPLE_TO_CALIBRATE:
        return 0
    for fold_count in range(1, PEOPLE_FOLDS):
        strangers = labels[labels % PEOPLE_FOLDS < fold_count]
        has_enough_people = len(np.unique(strangers)) >= MIN_PEOPLE_TO_CALIBRATE
        if has_enough_people and len(strangers) >= ENOUGH_STRANGER_FACES:
            return fold_count
    return PEOPLE_FOLDS


def _choose_threshold(self_score: float, stranger_scores: Array, training: TrainingSet) -> float:
    """Return the score below which a gallery of `training` takes a face for a stranger's.

    `self_score` is the median score of its own faces. `stranger_scores` are the best scores of
    people who were left out of it, and may be empty.
    """
    self_score = max(self_score, _MIN_SELF_SCORE)
    # Someone filed under two names is no stranger, and without a cap would raise it for everyone.
    threshold = MAX_SHARE_OF_SELF_SCORE * self_score
    if len(stranger_scores):
        threshold = min(float(np.quantile(stranger_scores, STRANGER_QUANTILE)), threshold)
    if training.is_real.all():  # people have several images each, or the method is the textbook's
        return threshold
    # With so few images the quantile is mostly chance, so a typical value is averaged in.
    prior = np.interp(len(training.people), PRIOR_PEOPLE, PRIOR_SHARES) * self_score
    return float(np.average([threshold, prior], weights=[len(stranger_scores), PRIOR_WEIGHT]))


def _best_scores(matcher: Matcher, training: TrainingSet, mask: Array) -> Array:
    """Return the best score that `matcher` gives each face of `training` that `mask` selects."""
    # Each kind of descriptor is (N, copies, length), and a second copy is of the mirror image.
    unmirrored = [kind[mask, :1] for kind in training.descriptors]
    return np.asarray(matcher.scores(unmirrored).max(axis=1))


def fit_gallery(
    training: TrainingSet, rank: int, face_set: FaceFolder[Rows], scale: IntensityScale
) -> Gallery:
    """Fit a gallery of up to `rank` components on `training`, which was made from `face_set`.

    Its threshold comes from the scores of strangers, who are simulated by leaving out folds of the
    people. `scale` has the faces' type, black and white.
    """

    def fit_and_score(fold: int | None) -> tuple[Matcher, Array]:
        """Fit without the people of `fold`, and score them; for None, fit on all and score all."""
        if fold is None:
            [matcher] = training.fit_matchers([rank])
            return matcher, _best_scores(matcher, training, training.is_real)
        is_stranger = training.labels % PEOPLE_FOLDS == fold
        [matcher] = training.subset(~is_stranger).fit_matchers([rank])
        return matcher, _best_scores(matcher, training, training.is_real & is_stranger)

    # The whole gallery is fitted side by side with the folds.
    folds = [None, *range(_count_stranger_folds(training.labels[training.is_real]))]
    whole, *without_folds = map_threads(fit_and_score, folds, "calibrating")
    matcher, enrolled_scores = whole
    fold_scores = [scores for _, scores in without_folds]
    self_score = float(np.median(enrolled_scores))
    # Even an enrolled face is no more like its own person than like others. That is the images'
    # fault only if all their components were kept; otherwise a low `rank` may be to blame.
    if self_score < _MIN_SELF_SCORE and matcher.rank < rank:
        raise SvdimgError("the people cannot be told apart: the same images are under each name")
    stranger_scores = np.concatenate(fold_scores) if fold_scores else np.empty(0)
    return Gallery(
        people=training.people,
        size=face_set.size,
        threshold=_choose_threshold(self_score, stranger_scores, training),
        matcher=matcher,
        aligner=training.aligner,
        template=training.template,
        scale=scale,
        detected=face_set.detected,
    )


def gallery_rank(rank: int | None) -> Rank:
    """Return the `rank` of `enroll` or `evaluate` as a checked rule, or the default for None."""
    return Rank(DEFAULT_RANK if rank is None else rank)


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
    rule = gallery_rank(rank)
    with open_faces(faces, FaceLoadOptions(size, detect, person_level)) as face_set:
        names, name_notices = face_set.name_faces(people)
        scale = IntensityScale.from_faces(face_set.faces)
        training = make_training_set(make_thumbnails(face_set.faces, scale), names, features)
        gallery = fit_gallery(training, rule.count, face_set, scale)
    notices = [*face_set.notices, *name_notices]
    if rank is not None:
        notices += rank_notices(rule, gallery.matcher.rank)
    return replace(gallery, notices=tuple(notices))
