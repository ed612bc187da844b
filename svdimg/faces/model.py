"""The eigenface model: a mean face and the leading principal components of a set of faces."""

import math
from dataclasses import dataclass, field

import numpy as np

from svdimg.arrays import Array, Rows, spans
from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner, even_sample, fit_aligner
from svdimg.faces.features import shrunk
from svdimg.lowrank.rules import Rank, RankRule, Spectrum, rank_to_keep
from svdimg.lowrank.subspace import principal_components
from svdimg.lowrank.svd import as_matrix
from svdimg.pixels.metrics import psnr
from svdimg.progress import tracked

DEFAULT_RULE = Rank(250)


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A face rebuilt from `rank` eigenfaces. `distance` is its distance from face space."""

    face: Array = field(repr=False)  # what was rebuilt: the input, aligned if the model aligns
    pixels: Array = field(repr=False)
    scores: Array = field(repr=False)
    rank: int
    psnr: float
    distance: float


@dataclass(frozen=True, eq=False)
class FaceModel:
    """`mean` (H, W) and orthonormal `eigenfaces` (r, H, W), on the 0-255 scale."""

    mean: Array = field(repr=False)
    eigenfaces: Array = field(repr=False)
    spectrum: Spectrum = field(repr=False)
    scores: Array = field(repr=False)  # of the training faces, (N, r)
    aligner: Aligner | None = field(default=None, repr=False)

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
        return self.spectrum.share(self.rank, 2)

    def rank_for(self, rule: RankRule) -> int:
        return min(rank_to_keep(rule, self.spectrum), self.rank)

    def reconstruct(self, face: Array, rank: int | None = None) -> Reconstruction:
        """Project a gray `face` of the model's size onto the first `rank` eigenfaces."""
        face = as_matrix(on_byte_scale(face))
        if face.shape != self.mean.shape:
            raise SvdimgError(f"the face has shape {face.shape}, the model {self.mean.shape}")
        if self.aligner:
            face = self.aligner.align(face[None])[0]
        rank = self.rank if rank is None else self.rank_for(Rank(rank))
        basis = self.eigenfaces[:rank].reshape(rank, -1)
        scores = basis @ (face - self.mean).ravel().astype(basis.dtype)
        rebuilt = self.mean + (scores @ basis).reshape(face.shape)
        pixels = to_bytes(rebuilt)
        distance = float(np.linalg.norm(face - rebuilt))
        return Reconstruction(face, pixels, scores, rank, psnr(to_bytes(face), pixels), distance)


def on_byte_scale(faces: Array) -> Array:
    faces = np.asarray(faces)
    return faces / np.float32(257) if faces.dtype == np.uint16 else faces


def to_bytes(face: Array) -> Array:
    rounded: Array = np.rint(face).clip(0, 255).astype(np.uint8)
    return rounded


def as_faces(faces: Array) -> Array:
    """Checks a stack (N, H, W) of uint8, uint16 or 0-255 floats, and puts it on that scale."""
    stack = on_byte_scale(faces)
    if stack.ndim != 3 or not len(stack):
        raise SvdimgError(f"expected at least two gray faces, (N, H, W), not {stack.shape}")
    return as_matrix(stack.reshape(len(stack), -1)).reshape(stack.shape)


def _align_in_place(faces: Rows) -> Aligner:
    aligner = fit_aligner(shrunk(even_sample(faces)))
    parts = spans(len(faces), 2**23 // math.prod(faces.shape[1:]))
    for part in tracked(parts, "aligning", len(parts)):
        faces[part] = aligner.align(faces[part])
    return aligner


def fit_eigenfaces(faces: Rows, rule: RankRule | None = None, *, align: bool = False) -> FaceModel:
    """`faces` is (N, H, W) on the 0-255 scale. With `align` they are changed in place."""
    count, *shape = faces.shape
    if count < 2:
        raise SvdimgError(f"eigenfaces need at least two different faces; found {count}")
    aligner = _align_in_place(faces) if align else None
    space = principal_components(faces.reshape(count, math.prod(shape)), rule or DEFAULT_RULE)
    if space.factors.rank == 0:
        raise SvdimgError("all the faces are the same; eigenfaces need at least two that differ")
    mean, eigenfaces = space.mean.reshape(shape), space.components.reshape(-1, *shape)
    return FaceModel(mean, eigenfaces, space.factors.spectrum, space.scores, aligner)
