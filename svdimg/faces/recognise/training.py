"""The training set of a gallery: the principal components of its faces' descriptors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg._shared.choices import Features
from svdimg.errors import SvdimgError
from svdimg.faces.features import fit_template
from svdimg.faces.recognise.augment import turn_heads
from svdimg.faces.recognise.classifier import NOBODY, Regression
from svdimg.faces.recognise.cohort import cohort_faces
from svdimg.faces.recognise.descriptors import Describer, FilterDescriber, PixelDescriber, edges_of
from svdimg.faces.recognise.matcher import Eigenspace

# If the median person has fewer images than this, some faces get synthetic views.
MIN_IMAGES_PER_PERSON = 3
MAX_AUGMENTED_FACES = 40
MAX_VIEWS_PER_FACE = 30
MAX_SYNTHETIC_VIEWS = 400
_MIN_DIFFERENCE = 1e-3  # between thumbnails, which is more than rounding

SAME_IMAGES = "the people cannot be told apart: the same images are under each name"


@dataclass(frozen=True, eq=False)
class DescribedFaces:
    """Thumbnails (N, h, w), with their descriptors of each kind and their edge features."""

    describer: Describer
    thumbnails: Array
    descriptors: list[Array]
    edges: Array
    cohort: list[Array] | None = None  # the descriptors of made-up strangers, if they are used

    def subset(self, selection: Array) -> DescribedFaces:
        """Return the faces that a mask or an array of indices selects."""
        return replace(
            self,
            thumbnails=self.thumbnails[selection],
            descriptors=[kind[selection] for kind in self.descriptors],
            edges=self.edges[selection],
        )


def describe_faces(thumbnails: Array, features: Features, fit_on: Array) -> DescribedFaces:
    """Describe `thumbnails` (N, h, w) by `features`, which are learnt from those of `fit_on`."""
    describer = PixelDescriber() if features == "pixels" else FilterDescriber.fit(fit_on)
    cohort = None
    if isinstance(describer, FilterDescriber) and describer.usual_pose is not None:
        cohort = describer.describe(cohort_faces(describer.usual_pose, thumbnails.shape[1:]))
    descriptors = describer.describe(thumbnails)
    edges = edges_of(thumbnails, descriptors)
    return DescribedFaces(describer, thumbnails, descriptors, edges, cohort)


def check_people_count(names: Sequence[str]) -> None:
    """Refuse the faces of `names` if there is nobody to tell from anybody else."""
    if len(set(names)) < 2:
        raise SvdimgError(
            "at least two people are needed: a folder for each, or names like ann_1.jpg, bob_1.jpg"
        )


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What a gallery of any rank is fitted from."""

    people: tuple[str, ...]
    faces: DescribedFaces
    space: Regression | Eigenspace
    template: Array  # see `features.face_template`


def _prepare_regression(faces: DescribedFaces, labels: Array) -> Regression:
    """Decompose `faces`, whose people are `labels`, together with made-up ones."""
    parts = [faces.descriptors]
    all_labels = [labels]
    if faces.cohort:
        parts.append(faces.cohort)
        all_labels.append(np.full(len(faces.cohort[0]), NOBODY))
    # The regression must see how a person's faces vary, which so few images do not show.
    if np.median(np.bincount(labels)) < MIN_IMAGES_PER_PERSON:
        augmented = evenly(len(labels), MAX_AUGMENTED_FACES)
        views_per_face = min(MAX_SYNTHETIC_VIEWS // len(augmented), MAX_VIEWS_PER_FACE)
        sources = np.repeat(augmented, views_per_face)
        parts.append(faces.describer.describe(turn_heads(faces.thumbnails[sources])))
        all_labels.append(labels[sources])
    return Regression(parts, np.concatenate(all_labels))


def make_training_set(faces: DescribedFaces, names: Sequence[str], max_rank: int) -> TrainingSet:
    """Sort `faces` by the `names` of their people, and decompose them for up to `max_rank`."""
    people = tuple(dict.fromkeys(names))
    label_of = {name: label for label, name in enumerate(people)}
    labels = np.array([label_of[name] for name in names])
    if (np.diff(labels) < 0).any():  # a folder's faces seldom need this copy
        order = np.argsort(labels, kind="stable")
        labels = labels[order]
        faces = faces.subset(order)
    by_person = np.split(faces.thumbnails, np.flatnonzero(np.diff(labels)) + 1)
    if np.ptp([own.mean(axis=0) for own in by_person], axis=0).max() < _MIN_DIFFERENCE:
        raise SvdimgError(SAME_IMAGES)

    space: Regression | Eigenspace
    if isinstance(faces.describer, PixelDescriber):
        space = Eigenspace(faces.descriptors[0], labels, max_rank)
    else:
        space = _prepare_regression(faces, labels)
    return TrainingSet(people, faces, space, fit_template(faces.edges))
