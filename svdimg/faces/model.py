"""The eigenface model: a mean face and the leading principal components of a set of faces."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array, Rows, sample_of, spans
from svdimg._shared.progress import tracked
from svdimg.errors import SvdimgError
from svdimg.faces.align import MAX_FITTED, Aligner, fit_aligner
from svdimg.faces.detect.framing import Framer
from svdimg.faces.features import edge_maps, to_working_size
from svdimg.faces.left_out import left_out_distances
from svdimg.faces.scale import Scale
from svdimg.image.dtypes import stored_as
from svdimg.linalg.pca import principal_components
from svdimg.linalg.rules import VARIANCE, RankRule, Spectrum, rank_to_keep


@dataclass(frozen=True, eq=False, repr=False)
class FaceSpace:
    """`mean` (H, W), in the faces' own units, and orthonormal `eigenfaces` (r, H, W)."""

    mean: Array
    eigenfaces: Array
    spectrum: Spectrum
    scores: Array  # of the training faces, (N, r)
    aligner: Aligner | None
    scale: Scale
    detected: bool = False  # whether the faces were cut out of photos

    @property
    def rank(self) -> int:
        return len(self.eigenfaces)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.mean.shape[1], self.mean.shape[0]

    @property
    def singular_values(self) -> Array:
        return self.spectrum.singular_values[: self.rank]

    @property
    def variance(self) -> float:
        """The share of the faces' variance that the eigenfaces explain."""
        return self.spectrum.share(self.rank, VARIANCE)

    def rank_for(self, rule: RankRule) -> int:
        return min(rank_to_keep(rule, self.spectrum), self.rank)

    @cached_property
    def framer(self) -> Framer:
        faces = self.face_at(np.vstack([np.zeros(self.rank), sample_of(self.scores, 32)]))
        maps = edge_maps(to_working_size(self.scale.to_brightness(faces)))
        typical = max(float(np.median(maps[1:] @ maps[0])), 0.05)
        return Framer(self.size, self.scale, maps[0] / typical, self.detected)

    @cached_property
    def left_out_distances(self) -> Array:
        """(r): how far a face that was left out of training typically lies, at each rank."""
        return np.asarray(np.median(left_out_distances(self.scores, self.spectrum), axis=0))

    def face_at(self, scores: Array) -> Array:
        """The faces (..., H, W) that have these `scores` (..., k) on the first eigenfaces."""
        basis = self.eigenfaces[: scores.shape[-1]]
        return np.asarray(self.mean + np.tensordot(scores.astype(basis.dtype), basis, 1))

    def prepare(self, face: Array) -> Array:
        """`face` in the model's units, and aligned if the model's own faces were."""
        faces = self.scale.adopt(face[None])
        return np.asarray((_aligned(faces, self.aligner, self.scale) if self.aligner else faces)[0])

    def project(self, face: Array, rank: int) -> tuple[Array, Array]:
        """The scores of a prepared `face` on the first eigenfaces, and the face that they make."""
        basis = self.eigenfaces[:rank].reshape(rank, -1)
        scores = basis @ (face - self.mean).ravel().astype(basis.dtype)
        return scores, self.face_at(scores)


def _aligned(faces: Array, aligner: Aligner, scale: Scale) -> Array:
    moved = scale.from_brightness(aligner.align(scale.to_brightness(faces)))
    return moved if moved.dtype == faces.dtype else stored_as(faces.dtype, moved)


def _align_in_place(faces: Rows, scale: Scale) -> Aligner | None:
    sample = to_working_size(scale.to_brightness(sample_of(faces, MAX_FITTED)))
    if not (aligner := fit_aligner(sample)).helps(sample):
        return None
    parts = spans(len(faces), 2**23 // math.prod(faces.shape[1:]))
    for part in tracked(parts, "aligning", len(parts)):
        faces[part] = _aligned(faces[part], aligner, scale)
    return aligner


def fit_eigenfaces(faces: Rows, rule: RankRule, *, align: bool) -> FaceSpace:
    """`faces` is (N, H, W). With `align` they are changed in place, if that helps."""
    count, *shape = faces.shape
    if count < 2:
        raise SvdimgError(f"eigenfaces need at least two different faces; found {count}")
    scale = Scale.of(faces)
    aligner = _align_in_place(faces, scale) if align else None
    space = principal_components(faces.reshape(count, math.prod(shape)), rule)
    if space.factors.rank == 0:
        raise SvdimgError("all the faces are the same; eigenfaces need at least two that differ")
    mean, eigenfaces = space.mean.reshape(shape), space.components.reshape(-1, *shape)
    return FaceSpace(mean, eigenfaces, space.factors.spectrum, space.scores, aligner, scale)
