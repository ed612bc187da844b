"""The eigenface model: a mean face and the leading principal components of a set of faces."""

from dataclasses import dataclass, field

import numpy as np

from svdimg.arrays import Array
from svdimg.errors import SvdimgError
from svdimg.lowrank.rules import Rank, RankRule, Spectrum, rank_to_keep
from svdimg.lowrank.subspace import principal_components
from svdimg.lowrank.svd import as_matrix
from svdimg.pixels.metrics import psnr

DEFAULT_RULE = Rank(250)


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A face rebuilt from `rank` eigenfaces. `distance` is its distance from face space."""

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
        rank = self.rank if rank is None else self.rank_for(Rank(rank))
        basis = self.eigenfaces[:rank].reshape(rank, -1)
        scores = basis @ (face - self.mean).ravel().astype(basis.dtype)
        rebuilt = self.mean + (scores @ basis).reshape(face.shape)
        pixels = to_bytes(rebuilt)
        distance = float(np.linalg.norm(face - rebuilt))
        return Reconstruction(pixels, scores, rank, psnr(to_bytes(face), pixels), distance)


def on_byte_scale(faces: Array) -> Array:
    faces = np.asarray(faces)
    return faces / np.float32(257) if faces.dtype == np.uint16 else faces


def to_bytes(face: Array) -> Array:
    rounded: Array = np.rint(face).clip(0, 255).astype(np.uint8)
    return rounded


def fit_eigenfaces(faces: Array, rule: RankRule | None = None) -> FaceModel:
    """`faces` is (N, H, W): uint8, uint16, or float on the 0-255 scale."""
    if faces.ndim != 3:
        raise SvdimgError(f"the faces must be gray and of one size, (N, H, W), not {faces.shape}")
    if len(faces) < 2:
        raise SvdimgError(f"eigenfaces need at least two different faces; found {len(faces)}")
    samples = as_matrix(on_byte_scale(faces).reshape(len(faces), -1))
    space = principal_components(samples, rule or DEFAULT_RULE)
    if space.factors.rank == 0:
        raise SvdimgError("all the faces are the same; eigenfaces need at least two that differ")
    assert space.factors.spectrum is not None
    shape = faces.shape[1:]
    eigenfaces = space.components.reshape(-1, *shape)
    return FaceModel(space.mean.reshape(shape), eigenfaces, space.factors.spectrum, space.scores)
