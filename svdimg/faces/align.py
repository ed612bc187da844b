"""Aligns faces to each other by shift, turn and scale, with no detector.

A point is a complex number, measured from the centre in half-sizes. A warp is a pair (a, b): the
aligned face at z is the face at az + b. Warps are found by inverse-compositional Gauss-Newton steps
towards the mean face, from coarse to fine (Baker and Matthews, 2004).
"""

import math
from dataclasses import dataclass

import numpy as np

from svdimg.arrays import Array, Rows
from svdimg.faces.features import brighten_shadows, dark_features, to_working_size, working_shape
from svdimg.parallel import map_blocks
from svdimg.pixels.filters import blurred, sampled

BLURS = (3.0, 1.8, 1.1)
SPACING = 2  # of the points that are compared
STEPS = 5
# The comparison fades out at this share of the half-size, so that the background counts little.
WINDOW = 0.65
# A weak pull to no warp at all, which holds a face that matches nothing.
PULL = 0.01
FURTHEST = 0.4
MOST_FITTED = 400
_BLOCK_PIXELS = 2**16


def _points(shape: tuple[int, ...], spacing: int = 1) -> Array:
    down, along = (np.arange(side // spacing) - (side // spacing - 1) / 2 for side in shape)
    points: Array = (along + 1j * down[:, None]) * (spacing / _half_size(shape))
    return points.astype(np.complex64)


def _half_size(shape: tuple[int, ...]) -> float:
    return math.sqrt(math.prod(shape)) / 2


def warped(faces: Array, warps: Array, spacing: int = 1) -> Array:
    shape = faces.shape[1:]
    turns, shifts = (warps.T * _half_size(shape)).astype(np.complex64)[..., None, None]
    at = turns * _points(shape, spacing) + shifts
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
        return len(BLURS), _points(working_shape(face_shape), SPACING).size, 4

    def warps(self, small: Array) -> Array:
        """Complex (N, 2), for faces at the working size."""
        contrast, warps = _start(small)
        for blur, solver in zip(BLURS, self.solvers, strict=True):
            smooth = blurred(contrast, blur)
            for _ in range(STEPS):
                warps = _stepped(warps, warped(smooth, warps, SPACING), solver)
        return warps

    def align(self, faces: Array) -> Array:
        """The aligned faces, in the type that they came in."""

        def align_block(block: Array) -> Array:
            moved = warped(block, self.warps(to_working_size(block)))
            return (moved if block.dtype.kind == "f" else np.rint(moved)).astype(block.dtype)

        return map_blocks(align_block, faces, _BLOCK_PIXELS, "aligning")


def even_sample(faces: Rows) -> Array:
    """As many of `faces` as an aligner is fitted on."""
    chosen = np.linspace(0, len(faces) - 1, min(len(faces), MOST_FITTED)).astype(int).tolist()
    return np.concatenate([faces[index : index + 1] for index in chosen])


def fit_aligner(small: Array) -> Aligner:
    """Aligns faces at the working size jointly, with their mean warp held at none."""
    (contrast, warps), solvers = _start(even_sample(small)), []
    points = _points(contrast.shape[1:], SPACING)
    for blur in BLURS:
        smooth = blurred(contrast, blur)
        for _ in range(STEPS):
            seen = warped(smooth, warps, SPACING)
            solver = _solver(seen, points)
            warps = _stepped(warps, seen, solver)
            warps = _from_change(warps - warps.mean(axis=0))
        solvers.append(solver)
    return Aligner(np.array(solvers))
