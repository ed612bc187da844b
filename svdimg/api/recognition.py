"""Naming faces: a gallery of known people, and how often it is right."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.face_sets import FaceFolder, FacesLike, Size, as_face, as_face_stack, taking_faces
from svdimg.api.inputs import ImageLike, is_bare_array, is_path
from svdimg.arrays import Rows
from svdimg.choices import Features, check_choice
from svdimg.errors import SvdimgError
from svdimg.faces import gallery
from svdimg.faces.evaluate import Evaluation as Evaluation
from svdimg.faces.evaluate import cross_validate, evaluate_on
from svdimg.faces.gallery import Enrolment
from svdimg.faces.gallery import Match as Match
from svdimg.io.source import identities
from svdimg.units import count_text

DEFAULT_FEATURES: Features = "gradients"


@dataclass(frozen=True, eq=False, repr=False)
class Gallery(Enrolment):
    """Known `people`, and the `threshold` below which a face is a stranger's."""

    notices: tuple[str, ...] = ()

    def __repr__(self) -> str:
        faces = f"{count_text(len(self.matcher.owners), 'face')} of {len(self.people)} people"
        return f"<Gallery: {faces}, threshold {self.threshold:.3f}>"

    def identify(self, faces: ImageLike | FacesLike, min_score: float | None = None) -> list[Match]:
        """Name the person in each face, or nobody.

        Parameters
        ----------
        faces : one face or several
            A path or a Pillow image, a list of those, a folder, or an array (H, W), (H, W, C) or
            (N, H, W) of the gallery's size.
        min_score : float, optional
            Use this threshold, not the gallery's own.

        Returns
        -------
        list of Match
            With ``person``, which is None for a stranger, ``best``, ``score`` and ``ranking``.

        Examples
        --------
        >>> svdimg.enroll("faces").identify("faces/s6/3.png")[0].person
        's6'
        """
        least = self.threshold if min_score is None else min_score
        return self.match(self._stack_of(faces), least)

    def _stack_of(self, faces: Any) -> Rows:
        if isinstance(faces, FaceFolder) or (is_path(faces) and os.path.isdir(faces)):
            with taking_faces(faces, self.size) as found:
                return found.faces[:]
        is_list_of_files = isinstance(faces, list | tuple) and not all(map(is_bare_array, faces))
        shape = np.shape(faces) if is_bare_array(faces) and not is_list_of_files else ()
        if is_list_of_files or shape[1:3] == self.size[::-1]:
            return as_face_stack(faces, self.size)
        if len(shape) > 2 and shape[:2] != self.size[::-1]:
            raise SvdimgError(f"the faces have shape {shape[1:]}, not {self.size[::-1]}")
        return as_face(faces, self.size)[np.newaxis]


def _names(found: FaceFolder[Rows], people: Sequence[str] | None) -> list[str]:
    if people is None and not found.paths:
        raise SvdimgError("these faces come from no folder, so `people` must name them")
    names = found.people if people is None else [str(name) for name in people]
    if len(names) != len(found.faces):
        raise SvdimgError(f"there are {len(found.faces)} faces but {len(names)} names")
    return names


def _doubts(found: FaceFolder[Rows]) -> list[str]:
    """About the people that the folder's layout gives."""
    names = found.people
    places = set(zip(names, map(os.path.dirname, found.paths), strict=True))
    homes = sorted(Counter(name for name, _ in places).items())
    doubts = [f"{count} folders count as one person, {name}" for name, count in homes if count > 1]
    if len(set(names)) == len(names):
        doubts.append("each image is a person of its own; for several of one, use a folder each")
    return doubts


@with_shared_parameters
def enroll(
    faces: FacesLike,
    people: Sequence[str] | None = None,
    *,
    features: Features = DEFAULT_FEATURES,
    size: Size | None = None,
) -> Gallery:
    """Build a gallery of known people. It is not for access control.

    Parameters
    ----------
    {faces}
    people : sequence of str, optional
        Whose each face is. By default the name of its folder or, in a flat folder, of its file.
    {features}
    {size}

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
    with taking_faces(faces, size) as found:
        enrolled = gallery.enroll(found.faces, _names(found, people), features)
    notices = found.notices + (_doubts(found) if people is None else [])
    return Gallery(**vars(enrolled), notices=tuple(notices))


def _tested_on(
    train: FaceFolder[Rows], names: list[str], test: Any, features: Features
) -> Evaluation:
    faces, people = test if isinstance(test, tuple) else (test, None)
    with taking_faces(faces, train.size) as found:
        if identities(train.paths) & identities(found.paths):
            raise SvdimgError("it shares files with the training folder", found.root)
        result = evaluate_on(train.faces, names, found.faces, _names(found, people), features)
    return replace(result, notices=tuple(found.notices))


@with_shared_parameters
def evaluate(
    faces: FacesLike,
    people: Sequence[str] | None = None,
    test: FacesLike | tuple[FacesLike, Sequence[str]] | None = None,
    *,
    features: Features = DEFAULT_FEATURES,
    seed: int = 0,
    size: Size | None = None,
) -> Evaluation:
    """Measure how often faces that nothing was fitted on are named correctly.

    Parameters
    ----------
    {faces}
    people : sequence of str, optional
        Whose each face is, as for `enroll`.
    test : folder, result of `read_faces`, or (faces, people), optional
        Test on these. Without them, five folds of `faces` take turns.
    {features}
    seed : int
        Chooses the folds.
    {size}

    Returns
    -------
    Evaluation
        With ``accuracy``, ``tested``, ``untested`` and ``confusions``.

    Examples
    --------
    >>> svdimg.evaluate("faces", features="pixels").accuracy > 0.9
    True
    """
    check_choice("features", features, Features)
    if seed < 0:
        raise SvdimgError(f"`seed` must be 0 or more, not {seed}")
    with taking_faces(faces, size) as found:
        names = _names(found, people)
        if test is None:
            result = cross_validate(found.faces, names, features, seed)
        else:
            result = _tested_on(found, names, test, features)
    notices = [*found.notices, *result.notices]
    if result.untested:
        notices.append(f"left out {count_text(result.untested, 'image')} with none to learn from")
    return replace(result, notices=tuple(notices))
