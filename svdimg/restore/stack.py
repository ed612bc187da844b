"""A stack of frames as its mean frame plus a few principal components."""

from dataclasses import dataclass, field

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.errors import SvdimgError
from svdimg.lowrank.rules import NothingKeptError, RankRule
from svdimg.lowrank.subspace import mean_of, principal_components
from svdimg.lowrank.svd import as_matrix
from svdimg.parallel import map_threads
from svdimg.pixels.colour import distinct_planes, like
from svdimg.pixels.picture import round_into


@dataclass(frozen=True, eq=False)
class LowRankStack:
    """`variance` is the share of the change between frames that the `rank` components hold."""

    frames: Array = field(repr=False)
    rank: int
    variance: float


def residual_type(dtype: np.dtype) -> np.dtype:
    """The narrowest type that holds a difference of two values of `dtype`."""
    return np.promote_types(dtype, np.int8)


def low_rank_stack(frames: Array, rule: RankRule) -> LowRankStack:
    """`frames` is (N, H, W) or (N, H, W, C): uint8, uint16 or float. Alpha is left as it is."""
    known_type = frames.dtype in (np.uint8, np.uint16) or frames.dtype.kind == "f"
    if frames.ndim not in (3, 4) or frames.shape[3:] > (4,) or not known_type or not frames.size:
        raise SvdimgError(f"expected frames (N, H, W[, C]), not {frames.dtype} {frames.shape}")
    if len(frames) < 2:
        raise SvdimgError("it has one frame, and a stack needs two; svdimg denoise works on one")
    strip = frames.reshape(-1, *frames.shape[2:])  # one tall image
    planes = distinct_planes(strip)
    samples = as_matrix(planes.reshape(len(frames), -1))
    try:
        space = principal_components(samples, rule)
        mean, scores, components = space.mean, space.scores, space.components
        variance = space.factors.variance
    except NothingKeptError:  # a still scene, of which the mean is the best picture
        mean, scores, components = mean_of(samples), np.zeros((len(frames), 0)), samples[:0]
        variance = 0
    precision = np.result_type(frames.dtype, np.float32)
    mean, scores, components = (a.astype(precision, copy=False) for a in (mean, scores, components))
    result = np.empty_like(samples)

    def rebuild(columns: slice) -> None:
        values = scores @ components[:, columns]
        values += mean[columns]
        if result.dtype.kind == "f":
            result[:, columns] = values
        else:
            round_into(result[:, columns], values)

    map_threads(rebuild, spans(len(mean), 2**20 // len(frames)), "rebuilding")
    rebuilt = like(strip, result.reshape(planes.shape)).reshape(frames.shape)
    return LowRankStack(rebuilt, len(components), variance)
