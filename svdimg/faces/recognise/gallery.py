"""A gallery of known people, which names a face or says that it is a stranger's."""

from __future__ import annotations

import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array, Rows
from svdimg._shared.choices import Features
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.load import FacesLike
from svdimg.faces.dataset.probes import read_probes
from svdimg.faces.dataset.stacking import stack_faces
from svdimg.faces.detect.cropper import FaceCropper
from svdimg.faces.detect.crops import NO_FACE, Box, FaceCrop
from svdimg.faces.features import make_thumbnails, to_working_size
from svdimg.faces.recognise.classifier import Classifier
from svdimg.faces.recognise.descriptors import Describer, PixelDescriber, edges_of
from svdimg.faces.recognise.matcher import Matcher
from svdimg.faces.scale import IntensityScale
from svdimg.faces.similarity import Similarity, warp_images
from svdimg.inputs import ImageLike, is_path

# Scores are weighted by the picture's likeness to a face. The weight rises linearly from the
# likeness of what is no face at all to that of what surely is one.
LIKENESS_RAMP = (0.35, 0.6)
# A classifier is less easily fooled, and so need not mark down a face that is unlike the rest.
CLASSIFIER_LIKENESS_RAMP = (0.25, 0.45)
_WEIGHT_RAMP = (1e-3, 1)
# `Gallery._reframe` tries every combination of a step either way, or none, in scale, x and y.
_STEPS = np.array(list(itertools.product((-1, 0, 1), repeat=3)))
_REFRAMINGS = Similarity(
    scale=1 + 0.08 * _STEPS[:, 0], translation=0.1 * _STEPS[:, 1] + 0.08j * _STEPS[:, 2]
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
    notices : tuple of str
        The notes that ``svdimg face identify`` prints about that picture.
    """

    person: str | None
    best: str | None
    score: float
    ranking: tuple[tuple[str, float], ...] = field(repr=False)
    box: Box | None = None
    image: int = field(default=0, repr=False, compare=False)
    notices: tuple[str, ...] = field(default=(), repr=False, compare=False)


_NO_MATCH = Match(person=None, best=None, score=0.0, ranking=(), notices=(NO_FACE,))


@dataclass(frozen=True, eq=False, repr=False)
class Gallery:
    """Known people, and what is needed to recognise them.

    Attributes
    ----------
    people : tuple of str
        Each person's name, once.
    threshold : float
        A face that scores less is a stranger's.
    """

    people: tuple[str, ...]
    size: tuple[int, int]  # the width and height of the enrolled faces
    threshold: float
    matcher: Classifier | Matcher
    describer: Describer
    template: Array  # see `features.face_template`
    scale: IntensityScale
    detected: bool  # whether the enrolled faces were cut out of photos
    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        """Return the numbers of faces and of people, and the threshold."""
        faces = f"{count_text(len(self.matcher.labels), 'face')} of {len(self.people)} people"
        return f"<Gallery: {faces}, threshold {self.threshold:.3f}>"

    @property
    def features(self) -> Features:
        """Return the `features` with which the gallery was enrolled."""
        return "pixels" if isinstance(self.describer, PixelDescriber) else "gradients"

    @cached_property
    def cropper(self) -> FaceCropper:
        """Return the cropper that cuts new faces as the enrolled ones are cut."""
        return FaceCropper(self.size, self.scale, self.template, self.detected)

    def identify(
        self,
        faces: ImageLike | FacesLike,
        min_score: float | None = None,
        *,
        all_faces: bool = False,
    ) -> list[Match]:
        """Name the person in each picture, or nobody. In an uncropped one the face is found.

        Parameters
        ----------
        faces : one picture or several
            A path, a Pillow image or an array, a list of those, a folder, or an array (N, H, W).
        min_score : float, optional
            Use this threshold, not the gallery's own.
        all_faces : bool
            Give a match for every face in a picture, from left to right, not for the main one.

        Returns
        -------
        list of Match
            With ``person``, which is None for a stranger, ``best``, ``score``, ``ranking`` and
            ``box``. A picture with no face has one too.

        Examples
        --------
        >>> svdimg.enroll("faces").identify("faces/s6/3.png")[0].person
        's6'
        """
        probes = read_probes(faces, self.cropper, all_faces=all_faces)
        crops_by_picture = [crops for _, crops in probes if crops]
        if not crops_by_picture:
            raise SvdimgError("no images found", os.fspath(faces) if is_path(faces) else None)
        crops = list(itertools.chain.from_iterable(crops_by_picture))
        picture_numbers = [number for number, own in enumerate(crops_by_picture) for _ in own]
        matches = self._match(crops, self.threshold if min_score is None else min_score)
        results = []
        for number, crop, match in zip(picture_numbers, crops, matches, strict=True):
            result = _NO_MATCH if crop.is_faceless else match
            notices = (*crop.notices, *result.notices)
            results.append(replace(result, box=crop.box, image=number, notices=notices))
        return results

    def _match(self, crops: Sequence[FaceCrop], min_score: float) -> list[Match]:
        """Match faces that `cropper` has cut; below `min_score` they are strangers."""
        edges, descriptors = self.describe_probes(
            stack_faces([crop.face for crop in crops]),
            cut_out=[index for index, crop in enumerate(crops) if crop.box is not None],
            coverages={
                index: crop.coverage
                for index, crop in enumerate(crops)
                if crop.coverage is not None
            },
        )
        return self.match_descriptors(edges, descriptors, min_score, top=len(self.people))

    def describe_probes(
        self, faces: Rows, cut_out: Sequence[int], coverages: Mapping[int, Array]
    ) -> tuple[Array, list[Array]]:
        """Return the edge features and the descriptors of `faces` (N, H, W) from `cropper`.

        `cut_out` are the indices of those that it did not take whole. `coverages` has, by index,
        the `FaceCrop.coverage` of those among them that it widened.
        """
        thumbnails = make_thumbnails(faces, self.scale)
        # The gallery's faces were cropped by someone else, so svdimg's crops are framed otherwise.
        if not self.detected:
            from_photos = [index for index in cut_out if index not in coverages]
            thumbnails[from_photos] = self._reframe(thumbnails[from_photos])
        descriptors = self.describer.describe(thumbnails)
        edges = edges_of(thumbnails, descriptors).copy()  # since the descriptors may change below
        for index, coverage in coverages.items():
            self._ignore_unseen([kind[index] for kind in descriptors], coverage)
        return edges, descriptors

    def _ignore_unseen(self, descriptors: Sequence[Array], coverage: Array) -> None:
        """Make one face's `descriptors` average wherever its picture had ended, in place.

        `coverage` (H, W) is the mask of what the picture had. That part must speak for the whole,
        so its difference from the average is scaled up.
        """
        shares = self.describer.coverage(to_working_size(coverage[np.newaxis]))
        ends = np.cumsum([len(kind) for kind in descriptors])
        means = np.split(self.matcher.mean, ends[:-1])
        for kind, mean, [share] in zip(descriptors, means, shares, strict=True):
            weights = share**2  # what lies across the picture's edge says little
            kind[:] = mean + (kind - mean) * weights / weights.mean()

    def _reframe(self, thumbnails: Array) -> Array:
        """Move and scale each of `thumbnails` a little, to where it is most like an enrolled face.

        This is for faces that svdimg cut out, against a gallery that was cropped elsewhere: such
        crops follow the head's outline or a hand, and not the eyes. A classifier needs no such
        help, and the best of many tries would only let more strangers pass.
        """
        if isinstance(self.matcher, Classifier):
            return thumbnails
        reframed = np.empty_like(thumbnails)
        for index, thumbnail in enumerate(thumbnails):
            repeated = np.broadcast_to(thumbnail, (len(_REFRAMINGS), *thumbnail.shape))
            candidates = warp_images(repeated, _REFRAMINGS)
            similarities = self.matcher.similarities(self.describer.describe(candidates))
            reframed[index] = candidates[similarities.max(axis=1).argmax()]
        return reframed

    def match_descriptors(
        self, edges: Array, descriptors: Sequence[Array], min_score: float, top: int
    ) -> list[Match]:
        """Match faces by their `edges` and `descriptors`, and rank the `top` people for each.

        The descriptors are the faces' feature vectors, an array (N, length) of each kind. A face
        whose best score is below `min_score` is a stranger's.
        """
        # A likeness is about 1 for a typical face, and lower for other things.
        likenesses = edges @ self.template
        # What is not a face can still be much more like one person than like the rest.
        ramp = CLASSIFIER_LIKENESS_RAMP if isinstance(self.matcher, Classifier) else LIKENESS_RAMP
        weights = np.interp(likenesses, ramp, _WEIGHT_RAMP)
        matches = []
        for scores in self.matcher.scores(descriptors) * weights[:, np.newaxis]:
            nearest = np.argsort(-scores)[:top]
            ranking = tuple((self.people[label], float(scores[label])) for label in nearest)
            best, score = ranking[0]
            person = best if score >= min_score else None
            matches.append(Match(person, best, score, ranking))
        return matches
