"""Fits an eigenface model: principal component analysis of a set of faces."""

from __future__ import annotations

import math

import numpy as np

from svdimg._shared.arrays import Rows
from svdimg._shared.choices import DEFAULT_DETECT, Detect
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import count_text
from svdimg.errors import SvdimgError
from svdimg.faces.align import align_in_place
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.load import FacesLike, open_faces
from svdimg.faces.dataset.options import FaceLoadOptions, Size
from svdimg.faces.model import DEFAULT_MAX_RANK, FaceModel
from svdimg.faces.scale import IntensityScale
from svdimg.linalg.pca import mean_of, principal_components
from svdimg.linalg.rule_keywords import rank_notices, rank_rule
from svdimg.linalg.rules import Rank, RankRule


def _people_if_known(face_set: FaceFolder[Rows]) -> tuple[str, ...] | None:
    """Return the person of each face, or None if no folder's layout says who is who."""
    try:
        return tuple(face_set.people) if face_set.paths else None
    except SvdimgError:  # Eigenfaces need no names, so an unclear layout is no fault here.
        return None


def _fit_model(face_set: FaceFolder[Rows], rule: RankRule | None, *, align: bool) -> FaceModel:
    """Fit a model of the rank that `rule` chooses. Aligning changes faces that are on disk."""
    faces = face_set.faces
    count, *face_shape = faces.shape
    if count < 2:
        cure = "; `all_faces` takes the others in the photo" if face_set.left_out else ""
        raise SvdimgError(f"eigenfaces need at least two different faces; found {count}{cure}")
    scale = IntensityScale.from_faces(faces)

    aligner = None
    unaligned_mean = None
    if align:
        unaligned_mean = mean_of(faces)
        if isinstance(faces, np.ndarray):  # it may be the caller's array, which must not change
            faces = faces.copy()
        aligner = align_in_place(faces, scale)

    rows = faces.reshape(count, math.prod(face_shape))
    pca = principal_components(rows, rule or Rank(DEFAULT_MAX_RANK))
    if pca.factors.rank == 0:
        raise SvdimgError("all the faces are the same; eigenfaces need at least two that differ")
    notices = [*face_set.notices, *rank_notices(rule, pca.factors.rank)]
    if face_set.left_out:
        others = count_text(face_set.left_out, "other face")
        notices.append(f"took each photo's main face, and not {others}; `all_faces` takes them")
    if align and aligner is None:
        notices.append("the faces are aligned already, and were left as they are")
    return FaceModel(
        mean=pca.mean.reshape(face_shape),
        eigenfaces=pca.components.reshape(-1, *face_shape),
        spectrum=pca.factors.spectrum,
        scores=pca.scores,
        aligner=aligner,
        scale=scale,
        detected=face_set.detected,
        notices=tuple(notices),
        unaligned_mean=unaligned_mean if aligner else None,
        people=_people_if_known(face_set),
    )


@with_shared_parameters
def eigenfaces(
    faces: FacesLike,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    align: bool = False,
    size: Size | None = None,
    detect: Detect = DEFAULT_DETECT,
    all_faces: bool = False,
) -> FaceModel:
    """Find the eigenfaces of a set of faces; with no rank rule, every one up to 250.

    Parameters
    ----------
    {faces}
    {rule}
    align : bool
        Shift, turn and scale the faces to match each other first, unless they do already.
    {cropping}
    {all_faces}

    Returns
    -------
    FaceModel
        With ``mean``, ``eigenfaces``, ``singular_values`` and ``scores``, and the methods
        ``transform``, ``inverse_transform``, ``reconstruct`` and ``morph``.

    Examples
    --------
    >>> svdimg.eigenfaces("faces", rank=20).eigenfaces.shape
    (20, 112, 92)
    """
    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    options = FaceLoadOptions(size, detect, all_faces=all_faces, counts_left_out=True)
    with open_faces(faces, options) as face_set:
        return _fit_model(face_set, rule, align=align)
