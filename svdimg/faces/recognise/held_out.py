"""Names faces that nothing was fitted on: by cross-validation, or those of a test set."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.choices import Features
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.features import make_thumbnails
from svdimg.faces.recognise.enroll import fit_gallery, train_on_all
from svdimg.faces.recognise.gallery import Gallery, Match
from svdimg.faces.recognise.training import TrainingSet, describe_faces, make_training_set
from svdimg.faces.scale import IntensityScale

FOLDS = 5
# Describing faces is most of the work, so the folds of a group share one describer, which is learnt
# from the faces outside the group.
FOLD_GROUPS = ((0, 1), (2, 3, 4))
_NEVER_HELD_OUT = -1  # in place of a fold, for a person's only face


class Method(NamedTuple):
    """The recogniser to measure: that of `enroll`, and the further `ranks` to try, sorted."""

    features: Features
    rank: int
    ranks: Sequence[int]

    @property
    def max_rank(self) -> int:
        """Return the most components that are needed."""
        return max([self.rank, *self.ranks])


class Prediction(NamedTuple):
    """What a gallery made of one test face."""

    truth: str
    match: Match
    nearest_by_rank: Sequence[str]  # the nearest person at each of the further ranks
    reached_rank: int  # the most components that there were for those ranks


def _predict(
    gallery: Gallery,
    training: TrainingSet,
    ranks: Sequence[int],
    edges: Array,
    descriptors: Sequence[Array],
    truths: Sequence[str],
) -> list[Prediction]:
    """Match test faces with `gallery`, and with a matcher of `training` at each of `ranks`.

    The faces are given by their `edges` and `descriptors`, and `truths` are their people.
    """
    matches = gallery.match_descriptors(edges, descriptors, gallery.threshold, top=1)
    people = np.array(gallery.people, object)
    nearest = np.empty((len(truths), len(ranks)), object)
    reached_rank = 0
    for column, rank in enumerate(ranks):
        matcher = training.space.fit(rank)
        nearest[:, column] = people[matcher.scores(descriptors).argmax(axis=1)]
        reached_rank = max(reached_rank, matcher.rank)
    return [
        Prediction(truth, match, nearest_by_rank, reached_rank)
        for truth, match, nearest_by_rank in zip(truths, matches, nearest.tolist(), strict=True)
    ]


def _assign_folds(names: Sequence[str], seed: int) -> Array:
    """Return a fold for each face: each person's faces are shuffled, and dealt round the folds."""
    faces_by_person = defaultdict[str, list[int]](list)
    for index, name in enumerate(names):
        faces_by_person[name].append(index)
    rng = np.random.default_rng(seed)
    folds = np.full(len(names), _NEVER_HELD_OUT)
    dealt = 0
    for own in faces_by_person.values():
        if len(own) > 1:  # a person's only face is needed for training
            folds[rng.permutation(own)] = (dealt + np.arange(len(own))) % FOLDS
            dealt += len(own)
    if not dealt:
        raise SvdimgError(
            "nobody has two images, so none can be held out; keep a folder for each person"
        )
    return folds


def cross_validate(
    face_set: FaceFolder[Rows], names: Sequence[str], method: Method, seed: int
) -> list[Prediction]:
    """Test each fold of the faces, whose people are `names`, on a gallery of the other folds."""
    scale = IntensityScale.from_faces(face_set.faces)
    thumbnails = make_thumbnails(face_set.faces, scale)
    name_array = np.array(names, object)
    folds = _assign_folds(names, seed)

    predictions = []
    for group in FOLD_GROUPS:
        tested_folds = [fold for fold in group if fold in folds]
        if not tested_folds:
            continue
        faces = describe_faces(thumbnails, method.features, thumbnails[~np.isin(folds, group)])
        for fold in tested_folds:
            is_test = folds == fold
            enrolled_names = name_array[~is_test].tolist()
            training = make_training_set(faces.subset(~is_test), enrolled_names, method.max_rank)
            gallery = fit_gallery(training, method.rank, face_set, scale)
            truths = name_array[is_test].tolist()
            test = faces.subset(is_test)
            predictions += _predict(
                gallery, training, method.ranks, test.edges, test.descriptors, truths
            )
    return predictions


def predict_test_set(
    train: FaceFolder[Rows],
    names: Sequence[str],
    test: FaceFolder[Rows],
    truths: Sequence[str],
    method: Method,
) -> list[Prediction]:
    """Match `test`, whose people are `truths`, with a gallery of `train` and its `names`."""
    gallery, training = train_on_all(train, names, method.features, method.rank, method.max_rank)
    edges, descriptors = gallery.describe_probes(test.faces, test.cut_out, test.coverages)
    return _predict(gallery, training, method.ranks, edges, descriptors, truths)
