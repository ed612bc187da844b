"""Aligns faces to each other by shift, turn and scale, with no detector.

A point is a complex number, measured from the centre in half-sizes. A warp is a pair (a, b): the
aligned face at z is the face at az + b. Warps are found by inverse-compositional Gauss-Newton steps
towards the mean face, from coarse to fine (Baker and Matthews, 2004).
"""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, sample_of
from svdimg._shared.threads import map_blocks
from svdimg.faces.features import (
    brighten_shadows,
    contrast_pixels,
    dark_features,
    to_working_size,
    working_shape,
)
from svdimg.image.filters import blurred, sampled

BLURS = (3.0, 1.8, 1.1)
SPACING = 2  # of the points that are compared
STEPS = 5
# The comparison fades out at this share of the half-size, so that the background counts little.
WINDOW = 0.65
# A weak pull to no warp at all, which holds a face that matches nothing.
PULL = 0.01
FURTHEST = 0.4
MAX_FITTED = 400
# Aligning must cut the sum of the faces' singular values to this share, or it is not done.
WORTHWHILE, _MAX_COMPARED = 0.97, 200
_BLOCK_PIXELS = 2**16


def grid(shape: tuple[int, ...], spacing: int = 1) -> Array:
    down, along = (np.arange(side // spacing) - (side // spacing - 1) / 2 for side in shape)
    points: Array = (along + 1j * down[:, None]) * (spacing / half_size(shape))
    return points.astype(np.complex64)


def half_size(shape: tuple[int, ...]) -> float:
    return math.sqrt(math.prod(shape)) / 2


def warped(faces: Array, warps: Array, spacing: int = 1) -> Array:
    shape = faces.shape[1:]
    turns, shifts = (warps.T * half_size(shape)).astype(np.complex64)[..., None, None]
    at = turns * grid(shape, spacing) + shifts
    return sampled(faces, at.imag + (shape[0] - 1) / 2, at.real + (shape[1] - 1) / 2)


def _solver(seen: Array, points: Array) -> Array:
    """The matrix (points, 4) from a face like those `seen` to how far it is off their mean."""
    mean = seen.mean(axis=0)
    mean = (mean + mean[:, ::-1]) / 2
    down, along = np.gradient(mean, abs(points[0, 1] - points[0, 0]))
    moves = [((along - 1j * down) * move).real for move in (points, 1j * points, 1, 1j)]
    # The mean is fitted too, so that a face's contrast does not pass for a move.
    window = np.exp(-(np.abs(points).reshape(-1, 1) ** 2) / (2 * WINDOW**2))
    design = np.stack([*moves, mean], axis=2).reshape(-1, 5) * window
    solver: Array = (np.linalg.pinv(design)[:4].T * window).astype(np.float32)
    return solver


def _stepped(warps: Array, seen: Array, solver: Array) -> Array:
    off = np.ascontiguousarray(seen.reshape(len(seen), -1) @ solver, float).clip(-0.15, 0.15)
    off_turn, off_shift = off.view(complex).T
    turns = warps[:, 0] / (1 + off_turn)
    change = np.stack([turns - 1, warps[:, 1] - turns * off_shift], axis=1) * (1 - PULL)
    return _from_change(change)


def _from_change(change: Array) -> Array:
    warps: Array = change / np.maximum(np.abs(change) / FURTHEST, 1) + np.array([1, 0])
    return warps


def _start(small: Array) -> tuple[Array, Array]:
    return dark_features(brighten_shadows(small)), _from_change(np.zeros((len(small), 2), complex))


@dataclass(frozen=True, eq=False)
class Aligner:
    solvers: Array  # one for each of BLURS

    @staticmethod
    def shape_for(face_shape: tuple[int, ...]) -> tuple[int, ...]:
        return len(BLURS), grid(working_shape(face_shape), SPACING).size, 4

    def warps(self, small: Array) -> Array:
        """Complex (N, 2), for faces at the working size."""
        contrast, warps = _start(small)
        for blur, solver in zip(BLURS, self.solvers, strict=True):
            smooth = blurred(contrast, blur)
            for _ in range(STEPS):
                warps = _stepped(warps, warped(smooth, warps, SPACING), solver)
        return warps

    def helps(self, small: Array) -> bool:
        """Whether it lowers the faces' rank. Side light pulls faces askew that were aligned."""

        def spread(faces: Array) -> float:
            rows = contrast_pixels(brighten_shadows(blurred(faces, 0.7)))
            return float(np.linalg.svd(rows - rows.mean(axis=0), compute_uv=False).sum())

        sample = sample_of(small, _MAX_COMPARED)
        return spread(warped(sample, self.warps(sample))) < WORTHWHILE * spread(sample)

    def align(self, faces: Array) -> Array:
        """The aligned faces, in the type that they came in."""

        def align_block(block: Array) -> Array:
            moved = warped(block, self.warps(to_working_size(block)))
            return (moved if block.dtype.kind == "f" else np.rint(moved)).astype(block.dtype)

        return map_blocks(align_block, faces, _BLOCK_PIXELS, "aligning")


def fit_aligner(small: Array) -> Aligner:
    """Aligns faces at the working size jointly, with their mean warp held at none."""
    (contrast, warps), solvers = _start(sample_of(small, MAX_FITTED)), []
    points = grid(contrast.shape[1:], SPACING)
    for blur in BLURS:
        smooth = blurred(contrast, blur)
        for _ in range(STEPS):
            seen = warped(smooth, warps, SPACING)
            solver = _solver(seen, points)
            warps = _stepped(warps, seen, solver)
            warps = _from_change(warps - warps.mean(axis=0))
        solvers.append(solver)
    return Aligner(np.array(solvers))
