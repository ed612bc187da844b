"""A view compares faces by one description of them, in that description's principal components."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.faces.align import Aligner, warped
from svdimg.faces.features import brighten_shadows, contrast_pixels, orientation_maps
from svdimg.linalg.pca import principal_components
from svdimg.linalg.rules import Rank
from svdimg.linalg.svd import decompose

# Added to each person's own scatter, as a share of its mean, before that is evened out.
RIDGE = 0.15
_BLOCK = 24


def _described(
    faces: Array, describers: Sequence[Callable[[Array], Array]], mirrored: bool
) -> list[Array]:
    directions = (1, -1) if mirrored else (1,)
    return [np.stack([of(faces[..., ::way]) for way in directions], 1) for of in describers]


def _in_blocks(describe_block: Callable[[Array], list[Array]], small: Array) -> list[Array]:
    parts = [small[part] for part in spans(len(small), _BLOCK)]
    blocks = map_threads(describe_block, parts, "describing")
    return [np.concatenate(view) for view in zip(*blocks, strict=True)]


def plain_views(small: Array, *, mirrored: bool) -> list[Array]:
    """The two that need no aligner, which can go wrong under hard lighting."""
    describers = orientation_maps, contrast_pixels
    return _in_blocks(lambda b: _described(brighten_shadows(b), describers, mirrored), small)


def describe(
    small: Array, aligner: Aligner | None, *, mirrored: bool = False, plain: Sequence[Array] = ()
) -> list[Array]:
    """For each view, (N, copies, length): each face's description, then its mirror image's.

    Without an aligner there is one view, of the pixels, and no mirror image.
    """
    if aligner is None:
        return [small.reshape(len(small), 1, -1)]

    def aligned_view(block: Array) -> list[Array]:
        aligned = warped(brighten_shadows(block), aligner.warps(block))
        return _described(aligned, [orientation_maps], mirrored)

    maps, pixels = plain or plain_views(small, mirrored=mirrored)
    return [maps, *_in_blocks(aligned_view, small), pixels]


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


@dataclass(frozen=True, eq=False)
class Space:
    mean: Array
    components: Array  # (k, length), by falling variance
    scores: Array  # (N * copies, k)


def _space_of(descriptions: Array, rank: int) -> Space:
    even = principal_components(descriptions.mean(axis=1), Rank(rank))
    if descriptions.shape[1] == 1:
        return Space(even.mean, even.components, even.scores)
    # Mirroring only reorders a description, so its even and odd parts are orthogonal, and two SVDs
    # of half the size give the whole.
    odd = decompose((descriptions[:, 0] - descriptions[:, 1]) / 2, Rank(rank))
    sizes = np.concatenate([even.factors.singular_values, odd.singular_values])
    order, odd_scores = np.argsort(-sizes, kind="stable")[:rank], odd.left * odd.singular_values
    scores = np.stack([np.hstack([even.scores, way * odd_scores]) for way in (1, -1)], axis=1)
    components = np.vstack([even.components, odd.right])[order]
    return Space(even.mean, components, scores[..., order].reshape(2 * len(scores), len(order)))


def spaces_of(descriptions: Sequence[Array], rank: int) -> list[Space]:
    """The principal components of each view's descriptions (N, copies, length)."""
    spaces = map_threads(lambda view: _space_of(view, rank), descriptions, "decomposing")
    if not all(len(space.components) for space in spaces):
        raise SvdimgError("all the faces are the same; at least two different people are needed")
    return spaces


def view_of(space: Space, rank: int, owners: Array, enrolled: Array, *, whiten: bool) -> View:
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
