"""Eigenfaces: fitting a model, and making faces from it."""

import os
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Detect
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import count_text, psnr_text, share_text
from svdimg.errors import SvdimgError
from svdimg.faces.dataset.load import DEFAULT_DETECT, FacesLike, Size, reading_of, taking_faces
from svdimg.faces.detect.crops import FaceCrop, shots_in
from svdimg.faces.detect.framing import MIN_LIKENESS, Box
from svdimg.faces.model import FaceSpace, fit_eigenfaces
from svdimg.image.dtypes import stored_as
from svdimg.image.metadata import Metadata
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_path
from svdimg.io.formats.capabilities import natural_extension
from svdimg.io.results import PictureResult, notebook_png
from svdimg.linalg.pca import mean_of
from svdimg.linalg.rule_keywords import ONE_RULE, RankOptions, rank_notices, rank_rule
from svdimg.linalg.rules import Rank, RankRule

DEFAULT_RULE = Rank(250)
# A face may lie this many times as far from face space as those that were left out of training.
FURTHEST_FACE = 3
DEFAULT_STEPS, SMOOTH_STEPS, MAX_STEPS = 7, 25, 120


@dataclass(frozen=True, eq=False, repr=False)
class Reconstruction(PictureResult):
    """The `pixels` of a face rebuilt from `rank` eigenfaces.

    Attributes
    ----------
    face : ndarray
        What was rebuilt: the input, cut out and aligned as the model's own faces were.
    scores : ndarray (rank)
        Its coordinates in face space.
    distance, left_out_distance : float
        How far from face space it lies, and how far faces typically do that were not trained on.
    is_face : bool
        Whether it is near enough, and has the edges of the model's faces.
    box : Box or None
        Left, top, width and height, if the face was cut out of a larger picture.
    """

    face: Array
    scores: Array
    rank: int
    psnr: float
    distance: float
    _shot: FaceCrop
    _model: "FaceModel"

    @property
    def box(self) -> Box | None:
        return self._shot.box

    @property
    def left_out_distance(self) -> float:
        return float(self._model.left_out_distances[self.rank - 1])

    @property
    def is_near(self) -> bool:
        return self.distance <= FURTHEST_FACE * self.left_out_distance

    @property
    def is_face(self) -> bool:
        if self._shot.is_faceless or not self.is_near:
            return False
        # Distance alone would pass anything smooth, such as a wall.
        return self.box is not None or self._model.framer.likeness(self.face) >= MIN_LIKENESS

    def _details(self) -> str:
        return f": rank {self.rank}, {psnr_text(self.psnr)}, {'a' if self.is_face else 'no'} face"


@dataclass(frozen=True, eq=False, repr=False)
class Morph(PictureResult):
    """The `pixels` (steps, H, W) of the faces on a straight line, and their `scores`."""

    scores: Array
    rank: int

    def _details(self) -> str:
        return f": {len(self.scores)} steps, rank {self.rank}"


@dataclass(frozen=True, eq=False, repr=False)
class FaceModel(FaceSpace):
    """A mean face and the leading principal components of a set of faces.

    Attributes
    ----------
    mean : ndarray (H, W)
        In the faces' own units.
    eigenfaces : ndarray (r, H, W)
        Orthonormal.
    singular_values : ndarray (r)
    scores : ndarray (N, r)
        The coordinates of the training faces.
    variance : float
        The share that the eigenfaces explain.
    people : tuple of str, or None
        The person of each training face. None if the faces came from no folder, if the folder's
        layout does not say who is who, or if the model was read from a file.
    """

    notices: tuple[str, ...] = ()
    unaligned_mean: Array | None = None
    people: tuple[str, ...] | None = None

    def __repr__(self) -> str:
        faces = f"{count_text(len(self.scores), 'face')} of {self.size[0]}x{self.size[1]}"
        return (
            f"<FaceModel: {faces}, rank {self.rank}, {share_text(self.variance)} of the variance>"
        )

    def _repr_png_(self) -> bytes:
        return notebook_png(self.as_picture(self.mean))

    @property
    def extension(self) -> str:
        """Of a format that holds its faces."""
        return natural_extension(self.scale.dtype, Metadata())

    def as_picture(self, values: Array) -> Picture:
        """In the type of the model's own faces."""
        return Picture(stored_as(self.scale.dtype, values.astype(np.float64)))

    @with_shared_parameters
    def reconstruct(
        self, face: ImageLike, first: int | None = None, **rule: Unpack[RankOptions]
    ) -> Reconstruction:
        """Project a face onto the first eigenfaces, by default all, and rebuild it.

        Parameters
        ----------
        face : path, Pillow image or array
            A cropped face or a photo, in the model's units. 8 bits, 16 bits and floats up to 1
            are converted to each other.
        first : int, optional
            The same as `rank`.
        {rule}

        Returns
        -------
        Reconstruction
            With ``pixels`` in the model's type, ``scores``, ``psnr``, ``distance`` and ``is_face``.

        Examples
        --------
        >>> model = svdimg.eigenfaces("faces", rank=30)
        >>> model.reconstruct("faces/s5/1.png", 10).scores.shape
        (10,)
        """
        if first is not None:
            if rank_rule(**rule):
                raise SvdimgError(ONE_RULE)
            rule["rank"] = first
        chosen = rank_rule(**rule) or Rank(self.rank)
        return rebuilt(self, shots_in(face, self.framer)[0], chosen)

    @with_shared_parameters
    def morph(
        self,
        first: ImageLike,
        second: ImageLike,
        steps: int | None = None,
        **rule: Unpack[RankOptions],
    ) -> Morph:
        """The faces on the straight line between two, in face space.

        Parameters
        ----------
        first, second : path, Pillow image or array
            Cropped faces or photos.
        steps : int, optional
            How many faces, with both ends. By default 7.
        {rule}

        Returns
        -------
        Morph
            With ``pixels`` (steps, H, W) in the model's type, and ``scores``.

        Examples
        --------
        >>> svdimg.eigenfaces("faces").morph("faces/s5/1.png", "faces/s6/1.png", 5).pixels.shape
        (5, 112, 92)
        """
        if not 2 <= (count := DEFAULT_STEPS if steps is None else steps) <= MAX_STEPS:
            raise SvdimgError(f"`steps` must be from 2 to {MAX_STEPS}, not {steps}")
        start, end = (self.reconstruct(face, **rule) for face in (first, second))
        notices = [*end.notices]
        for face, result, name in ((first, start, "the first"), (second, end, "the second")):
            if not result.is_face:
                notices.append(f"{os.fspath(face) if is_path(face) else name} is not a face")
        scores = np.linspace(start.scores, end.scores, count)
        frames = Picture(self.as_picture(self.face_at(scores)).pixels, axes="T")
        return Morph(frames, tuple(notices), scores, end.rank)


def _rank_notices(model: FaceModel, rule: RankRule, kept: int) -> tuple[str, ...]:
    is_cut = model.spectrum.remainder or model.rank < model.spectrum.rank
    if not (isinstance(rule, Rank) and rule.count > kept and is_cut):
        return rank_notices(rule, kept)
    cap = ", the default cap" if kept == DEFAULT_RULE.count else ""
    return (
        f"rank {rule.count} is more than the model's {kept}{cap}; "
        f"run eigenfaces with `rank={rule.count}` to keep more",
    )


def rebuilt(model: FaceModel, shot: FaceCrop, rule: RankRule) -> Reconstruction:
    prepared, kept = model.prepare(shot.face), model.rank_for(rule)
    scores, values = model.project(prepared, kept)
    picture, distance = model.as_picture(values), float(np.linalg.norm(prepared - values))
    if distance < 1e-9 * np.linalg.norm(prepared):  # rounding
        distance = 0.0
    decibels, notices = psnr(model.as_picture(prepared), picture), _rank_notices(model, rule, kept)
    return Reconstruction(picture, notices, prepared, scores, kept, decibels, distance, shot, model)


@with_shared_parameters
def eigenfaces(
    faces: FacesLike,
    *,
    align: bool = False,
    size: Size | None = None,
    detect: Detect = DEFAULT_DETECT,
    **rule: Unpack[RankOptions],
) -> FaceModel:
    """The eigenfaces of a set of faces; with no rule, every one up to 250.

    Parameters
    ----------
    {faces}
    align : bool
        Shift, turn and scale the faces to match each other first, unless they do already.
    {cropping}
    {rule}

    Returns
    -------
    FaceModel
        With ``mean``, ``eigenfaces``, ``singular_values``, ``scores`` and ``reconstruct``.

    Examples
    --------
    >>> svdimg.eigenfaces("faces", rank=20).eigenfaces.shape
    (20, 112, 92)
    """
    chosen = rank_rule(**rule)
    with taking_faces(faces, reading_of(size=size, detect=detect)) as found:
        stack, before = found.faces, mean_of(found.faces) if align else None
        if align and isinstance(stack, np.ndarray):  # which is the caller's own
            stack = stack.copy()
        space = fit_eigenfaces(stack, chosen or DEFAULT_RULE, align=align)
    notices = [*found.notices, *rank_notices(chosen, space.rank)]
    if align and not space.aligner:
        before = None
        notices.append("the faces are aligned already, and were left as they are")
    space = replace(space, detected=found.detected)
    try:
        people = tuple(found.people) if found.paths else None
    except SvdimgError:  # Eigenfaces need no names, so an unclear layout is no fault here.
        people = None
    return FaceModel(**vars(space), notices=tuple(notices), unaligned_mean=before, people=people)
