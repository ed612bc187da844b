"""A view compares faces by one description of them, in that description's principal components."""

from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner, warped
from svdimg.faces.features import brighten_shadows, contrast_pixels, orientation_maps
from svdimg.lowrank.rules import Rank
from svdimg.lowrank.subspace import Subspace, principal_components
from svdimg.parallel import map_threads

# Added to each person's own scatter, as a share of its mean, before that is evened out.
RIDGE = 0.15
_BLOCK = 24


def describe(small: Array, aligner: Aligner | None, *, mirrored: bool = False) -> list[Array]:
    """For each view, (N, copies, length): each face's description, then its mirror image's.

    Without an aligner there is one view, of the pixels, and no mirror image.
    """
    if aligner is None:
        return [small.reshape(len(small), 1, -1)]

    def describe_block(part: slice) -> list[Array]:
        plain = brighten_shadows(small[part])
        aligned = warped(plain, aligner.warps(small[part]))
        # Alignment can go wrong under hard lighting, so two of the views do without.
        views = ((orientation_maps, plain), (orientation_maps, aligned), (contrast_pixels, plain))
        directions = (1, -1) if mirrored else (1,)
        return [np.stack([of(faces[..., ::way]) for way in directions], 1) for of, faces in views]

    blocks = map_threads(describe_block, spans(len(small), _BLOCK), "describing")
    return [np.concatenate(view) for view in zip(*blocks, strict=True)]


def description_lengths(shape: tuple[int, ...]) -> tuple[int, int]:
    """Of the orientation maps and of the pixels, for faces of the working `shape`."""
    blank = np.zeros((1, *shape), np.float32)
    return orientation_maps(blank).size, blank.size


@dataclass(frozen=True, eq=False)
class View:
    mean: Array  # (length)
    components: Array  # (k, length), orthonormal
    gains: Array  # (k): below 1 along what varies within a person
    points: Array  # (enrolled descriptions, k), after the gains

    def cosines(self, descriptions: Array) -> Array:
        centred = descriptions - self.mean
        scores = centred @ self.components.T
        # What lies outside the components counts in a face's length, so that a stranger, who is
        # mostly outside, is like nobody. A small gallery depends on this.
        squares = np.sum(centred**2, axis=1) - scores**2 @ (1 - self.gains**2)
        lengths = np.outer(np.sqrt(np.abs(squares)), np.linalg.norm(self.points, axis=1))
        cosines: Array = scores * self.gains @ self.points.T / (lengths + 1e-12)
        return cosines

    def nearness(self, descriptions: Array) -> Array:
        """Minus the distance in face space, in units of the enrolled faces' spread."""
        scores, squares = (descriptions - self.mean) @ self.components.T, np.sum(self.points**2, 1)
        apart = np.sum(scores**2, axis=1, keepdims=True) + squares - 2 * scores @ self.points.T
        nearness: Array = -np.sqrt(np.maximum(apart, 0) / (2 * squares.mean() + 1e-12))
        return nearness


def space_of(descriptions: Array, rank: int) -> Subspace:
    """`descriptions` is (N, copies, length)."""
    space = principal_components(descriptions.reshape(-1, descriptions.shape[2]), Rank(rank))
    if space.factors.rank == 0:
        raise SvdimgError("all the faces are the same; at least two different people are needed")
    return space


def view_of(space: Subspace, rank: int, owners: Array, enrolled: Array, *, whiten: bool) -> View:
    """With the first `rank` components. `owners` (N) is sorted, and `enrolled` (N) is a mask."""
    components, points = space.components[:rank], space.scores[:, :rank]
    copies, gains = len(points) // len(owners), np.ones(len(components))
    if whiten:
        people = np.split(points, copies * (np.flatnonzero(np.diff(owners)) + 1))
        within = np.concatenate([person - person.mean(axis=0) for person in people])
        scatter, axes = np.linalg.eigh(within.T @ within)
        gains = 1 / np.sqrt(1 + np.abs(scatter) / (RIDGE * scatter.mean() + 1e-9))
        components, points = axes.T @ components, points @ axes * gains
    points = points[np.repeat(enrolled, copies)]
    return View(*(a.astype(np.float32) for a in (space.mean, components, gains, points)))
