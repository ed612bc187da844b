"""The training set of a gallery: the descriptors of its faces, with their labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg._shared.choices import Features
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner, fit_aligner
from svdimg.faces.features import face_template
from svdimg.faces.recognise.augment import turn_heads
from svdimg.faces.recognise.descriptors import describe, edges_of
from svdimg.faces.recognise.matcher import Matcher, fit_descriptor_pca, fit_embedding

# If the median person has fewer images than this, some faces get synthetic views.
MIN_IMAGES_PER_PERSON = 3
MAX_AUGMENTED_FACES = 40
MAX_VIEWS_PER_FACE = 30
MAX_SYNTHETIC_VIEWS = 400


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What a gallery is fitted on. Synthetic views teach it what varies, and are not enrolled."""

    people: tuple[str, ...]
    aligner: Aligner | None  # None for the textbook method
    descriptors: Sequence[Array]  # see `descriptors.describe`
    labels: Array  # each face's index in `people`, sorted
    is_real: Array  # False for a synthetic view
    template: Array  # see `features.face_template`

    def subset(self, mask: Array) -> TrainingSet:
        """Return the set with only the faces that `mask` selects."""
        return replace(
            self,
            descriptors=[kind[mask] for kind in self.descriptors],
            labels=self.labels[mask],
            is_real=self.is_real[mask],
        )

    def fit_matchers(self, ranks: Sequence[int]) -> Iterator[Matcher]:
        """Yield a matcher for each of `ranks`, all from one PCA of each kind of descriptor."""
        if not ranks:
            return
        fit_pca = partial(fit_descriptor_pca, rank=max(ranks))
        pcas = map_threads(fit_pca, self.descriptors, "decomposing")
        if not all(len(pca.components) for pca in pcas):
            raise SvdimgError(
                "all the faces are the same; at least two different people are needed"
            )
        is_textbook = self.aligner is None
        for rank in ranks:
            embeddings = tuple(
                fit_embedding(pca, rank, self.labels, self.is_real, whiten=not is_textbook)
                for pca in pcas
            )
            yield Matcher(embeddings, self.labels[self.is_real], is_textbook)


def _fit_template(edges: Array) -> Array:
    """Return the mean of `edges` (N, length), scaled so a typical row's product with it is 1."""
    # Each face is compared with the others only; with itself it would flatter a small gallery.
    products_with_others = edges @ edges.sum(axis=0) - np.sum(edges**2, axis=1)
    typical_correlation = np.median(products_with_others) / (len(edges) - 1)
    return face_template(edges.mean(axis=0), typical_correlation)


def _add_synthetic_views(thumbnails: Array, labels: Array) -> tuple[Array, Array, Array]:
    """Follow an even sample of the faces with views of each as if its head had turned.

    Returns the longer thumbnails and labels, and a mask of the real faces among them.
    """
    augmented = evenly(len(thumbnails), MAX_AUGMENTED_FACES)
    repeats = np.ones(len(thumbnails), int)
    repeats[augmented] += min(MAX_SYNTHETIC_VIEWS // len(augmented), MAX_VIEWS_PER_FACE)
    sources = np.repeat(np.arange(len(thumbnails)), repeats)
    is_real = np.diff(sources, prepend=-1) > 0  # the first of each face's repeats
    repeated = thumbnails[sources]
    repeated[~is_real] = turn_heads(repeated[~is_real])
    return repeated, labels[sources], is_real


def make_training_set(
    thumbnails: Array, names: Sequence[str], features: Features, unaligned: Sequence[Array] = ()
) -> TrainingSet:
    """Compute the feature vectors of `thumbnails` (N, h, w) of `names`, and sort them by person.

    `unaligned` is the result of `describe_unaligned(thumbnails, mirrored=True)`, if it is at hand.
    """
    people = tuple(dict.fromkeys(names))
    if len(people) < 2:
        raise SvdimgError(
            "at least two people are needed: a folder for each, or names like ann_1.jpg, bob_1.jpg"
        )
    label_of = {name: label for label, name in enumerate(people)}
    labels = np.array([label_of[name] for name in names])
    order = np.argsort(labels, kind="stable")
    labels = labels[order]
    thumbnails = thumbnails[order]
    unaligned = [kind[order] for kind in unaligned]

    aligner = fit_aligner(thumbnails) if features == "gradients" else None
    is_real = np.ones(len(thumbnails), bool)
    # Whitening must see how a person's faces vary, which so few images do not show.
    if aligner and np.median(np.bincount(labels)) < MIN_IMAGES_PER_PERSON:
        thumbnails, labels, is_real = _add_synthetic_views(thumbnails, labels)
        unaligned = []  # they lack the new views
    descriptors = describe(thumbnails, aligner, mirrored=True, unaligned=unaligned)
    template = _fit_template(edges_of(thumbnails, descriptors, aligner)[is_real])
    return TrainingSet(people, aligner, descriptors, labels, is_real, template)
