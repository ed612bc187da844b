"""Naming faces: a gallery of known people, and how often it is right."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np

from svdimg._shared.arrays import Rows, sample_of
from svdimg._shared.choices import Features, check_choice
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.threads import map_threads
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.folder import stacked
from svdimg.faces.dataset.load import (
    FaceFolder,
    FaceLoadOptions,
    FacesLike,
    ReadingOptions,
    gray_stack,
    reading_of,
    taking_faces,
)
from svdimg.faces.detect.crops import FaceCrop, shots_in
from svdimg.faces.features import edge_maps
from svdimg.faces.recognise import enrolling
from svdimg.faces.recognise.enrolling import Matching
from svdimg.faces.recognise.evaluate import Evaluation as Evaluation
from svdimg.faces.recognise.evaluate import Trial, cross_validate, evaluate_on
from svdimg.faces.recognise.gallery import Enrolment, working_faces
from svdimg.faces.recognise.gallery import Match as Match
from svdimg.faces.scale import Scale
from svdimg.inputs import ImageLike, is_bare_array, is_path
from svdimg.io.source import identities
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Rank
from svdimg.listing import list_folder, listings_apart

DEFAULT_FEATURES: Features = "gradients"
DEFAULT_RANK = 300


@dataclass(frozen=True, eq=False, repr=False)
class Gallery(Enrolment):
    """Known `people`, and the `threshold` below which a face is a stranger's."""

    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        faces = f"{count_text(len(self.matcher.owners), 'face')} of {len(self.people)} people"
        return f"<Gallery: {faces}, threshold {self.threshold:.3f}>"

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
        least = self.threshold if min_score is None else min_score
        pictures = enumerate(self._shots_of(faces, all_faces))
        shots = [(index, shot) for index, own in pictures for shot in own]
        if not shots:
            raise SvdimgError("no images found", os.fspath(faces) if is_path(faces) else None)
        were_cut = np.array([shot.box is not None for _, shot in shots])
        matches = self.match(stacked([shot.face for _, shot in shots]), were_cut, least)
        nobody = Match(None, None, 0.0, ())
        return [
            replace(nobody if shot.is_faceless else match, box=shot.box, image=index)
            for (index, shot), match in zip(shots, matches, strict=True)
        ]

    def _shots_of(self, faces: Any, every: bool) -> list[list[FaceCrop]]:
        is_folder = is_path(faces) and os.path.isdir(faces)

        def shots(image: ImageLike) -> list[FaceCrop]:
            try:
                return shots_in(image, self.framer, every=every)
            except SvdimgError:
                if is_folder:  # what `read_faces` skips
                    return []
                raise

        if isinstance(faces, FaceFolder):
            if faces.detected == self.detected and faces.size == self.size:
                return [[FaceCrop(face)] for face in faces.faces[:]]
            faces = faces.paths
        elif is_folder:
            faces = list_folder(os.fspath(faces), recursive=True).files
        elif not isinstance(faces, list | tuple) or (faces and np.ndim(faces[0]) == 1):
            shape = np.shape(faces) if is_bare_array(faces) else ()
            is_stack = len(shape) > 3 or (
                len(shape) == 3 and (shape[2] > 4 or shape[1:] == self.size[::-1])
            )
            faces = gray_stack(faces) if is_stack else [faces]
        return [own for own in map_threads(shots, faces, "reading") if own]


def _names(found: FaceFolder[Rows], people: Sequence[str] | None) -> tuple[list[str], list[str]]:
    """The person of each face, and any doubts about what a folder's layout says."""
    if people is not None:
        if len(people) == len(found.faces):
            return [*map(str, people)], []
        if len(people) != (count := len(found.faces) + len(found.faceless)):
            raise SvdimgError(f"there are {count} faces but {len(people)} names")
        return [str(name) for i, name in enumerate(people) if i not in found.faceless], []
    if not found.paths:
        raise SvdimgError("these faces come from no folder, so `people` must name them")
    names, doubts = found.people_and_doubts()
    if len(set(names)) == len(names):
        doubts.append("each image is a person of its own; for several of one, use a folder each")
    return names, doubts


def _matching(features: Features, rank: int | None) -> Matching:
    check_choice("features", features, Features)
    return Matching(features, Rank(DEFAULT_RANK if rank is None else rank).count)


@with_shared_parameters
def enroll(
    faces: FacesLike,
    people: Sequence[str] | None = None,
    *,
    features: Features = DEFAULT_FEATURES,
    rank: int | None = None,
    **reading: Unpack[ReadingOptions],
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
    method = _matching(features, rank)
    with taking_faces(faces, reading_of(**reading)) as found:
        names, doubts = _names(found, people)
        enrolled = replace(enrolling.enroll(found.faces, names, method), detected=found.detected)
    too_high = rank_notices(Rank(rank) if rank else None, enrolled.matcher.rank)
    return Gallery(**vars(enrolled), notices=(*found.notices, *doubts, *too_high))


def reading_like(train: FaceFolder[Rows], reading: FaceLoadOptions) -> FaceLoadOptions:
    """For a test set, whose faces must be cut as those of `train` are."""
    if train.detected:
        return replace(reading, size=train.size, detect="always")
    sample = sample_of(train.faces, 50)
    pattern = edge_maps(working_faces(sample, Scale.of(sample))).mean(axis=0)
    return replace(reading, size=train.size, pattern=pattern)


def _tested_on(
    train: FaceFolder[Rows], names: list[str], test: Any, reading: FaceLoadOptions, trial: Trial
) -> Evaluation:
    is_named = isinstance(test, tuple) and len(test) == 2 and np.ndim(test[1]) == 1
    faces, people = test if is_named else (test, None)
    with taking_faces(faces, reading_like(train, reading)) as found:
        if identities(train.paths) & identities(found.paths):
            raise SvdimgError("it shares files with the training folder", found.root)
        trial = replace(trial, reframe=found.detected and not train.detected)
        result = evaluate_on(train.faces, names, found.faces, _names(found, people)[0], trial)
    # To `identify`, a picture in which it finds no face is unknown.
    seen = result.tested / (result.tested + len(found.faceless))
    named, misnamed = result.named * seen, result.misnamed * seen
    unknown = result.unknown * seen + (1 - seen)
    return replace(
        result, named=named, misnamed=misnamed, unknown=unknown, notices=tuple(found.notices)
    )


@with_shared_parameters
def evaluate(
    faces: FacesLike,
    people: Sequence[str] | None = None,
    test: FacesLike | tuple[FacesLike, Sequence[str]] | None = None,
    *,
    features: Features = DEFAULT_FEATURES,
    rank: int | None = None,
    ranks: Sequence[int] = (),
    seed: int = 0,
    **reading: Unpack[ReadingOptions],
) -> Evaluation:
    """Measure how often faces that nothing was fitted on are named correctly.

    Parameters
    ----------
    {faces}
    people : sequence of str, optional
        Whose each face is, as for `enroll`.
    test : folder, result of `read_faces`, or (faces, people), optional
        Test on these. Without them, five folds of `faces` take turns.
    {method}
    ranks : sequence of int, optional
        Also measure the accuracy with each of these numbers of components.
    seed : int
        Chooses the folds.
    {reading}

    Returns
    -------
    Evaluation
        With ``accuracy``, the share ``named`` by `identify`, ``by_rank`` and ``confusions``.

    Examples
    --------
    >>> result = svdimg.evaluate("faces", features="pixels", ranks=[1, 20])
    >>> result.by_rank[1] < 0.9 < result.by_rank[20]
    True
    """
    trial = Trial(_matching(features, rank), sorted({Rank(each).count for each in ranks}))
    if seed < 0:
        raise SvdimgError(f"`seed` must be 0 or more, not {seed}")
    if is_path(faces) and is_path(test):
        faces, test = listings_apart(os.fspath(faces), os.fspath(test))
    with taking_faces(faces, how := reading_of(**reading)) as found:
        names, doubts = _names(found, people)
        if test is None:
            result = cross_validate(found.faces, names, trial, seed)
        else:
            result = _tested_on(found, names, test, how, trial)
    notices = [*found.notices, *doubts, *result.notices]
    if result.untested:
        notices.append(f"left out {count_text(result.untested, 'image')} with none to learn from")
    if trial.ranks:
        notices += rank_notices(Rank(trial.ranks[-1]), max(result.by_rank))
    return replace(result, notices=tuple(notices))
