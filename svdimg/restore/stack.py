"""A stack of frames as its mean frame plus a few principal components."""

from dataclasses import replace

import numpy as np

from svdimg.arrays import Array, spans
from svdimg.errors import SvdimgError
from svdimg.lowrank.rules import NothingKeptError, RankRule
from svdimg.lowrank.subspace import mean_of, principal_components
from svdimg.parallel import map_threads
from svdimg.pixels.colour import distinct_planes
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import precision_for, store, stored_as


def sample_axis(axes: str) -> int:
    """Time, or without it the first axis that is not the channels'."""
    if "T" in axes:
        return axes.index("T")
    return next((index for index, axis in enumerate(axes) if axis not in "CS"), 0)


def _with_gaps_filled(samples: Array, gaps: Array) -> Array:
    """Each by the mean of its own pixel in the frames where that is seen."""
    totals = samples.sum(axis=0, where=~gaps, dtype=np.float64)
    means = totals / np.maximum(np.count_nonzero(~gaps, axis=0), 1)
    return np.where(gaps, stored_as(samples.dtype, means), samples)


def _samples(film: Picture, axis: int) -> Array:
    """The colour, with the sample axis first and the distinct planes last."""

    def by_sample(strip: Array) -> Array:
        shape = (*film.pixels.shape[: len(film.axes)], film.height, film.width, -1)
        return np.moveaxis(strip.reshape(shape), axis, 0)

    colour = by_sample(film.colour)
    if film.unseen is not None:
        colour = _with_gaps_filled(colour, by_sample(film.unseen))
    planes = distinct_planes(colour.reshape(-1, *colour.shape[-2:]))
    return planes.reshape(*colour.shape[:-1], -1)


def _low_rank(samples: Array, rule: RankRule) -> tuple[Array, int, float]:
    try:
        space = principal_components(samples, rule)
        mean, scores, components = space.mean, space.scores, space.components
        variance = space.factors.variance
    except NothingKeptError:  # a still scene, of which the mean is the best picture
        mean, scores, components = mean_of(samples), np.zeros((len(samples), 0)), samples[:0]
        variance = 0
    precision, result = precision_for(samples.dtype), np.empty_like(samples)

    def rebuild(columns: slice) -> None:
        values = scores.astype(precision) @ components[:, columns].astype(precision, copy=False)
        values += mean[columns].astype(precision)
        store(result[:, columns], values)

    map_threads(rebuild, spans(len(mean), 2**20 // len(samples)), "rebuilding")
    return result, len(components), variance


def low_rank_stack(film: Picture, rule: RankRule) -> tuple[Picture, int, float]:
    """The frames, the rank, and the share of the change between frames that it holds."""
    axis = sample_axis(film.axes)
    if not film.axes or film.pixels.shape[axis] < 2:
        raise SvdimgError("it has one frame, and a stack needs two; svdimg denoise works on one")
    samples = _samples(film, axis)
    rebuilt, rank, variance = _low_rank(samples.reshape(len(samples), -1), rule)
    planes = np.moveaxis(rebuilt.reshape(samples.shape), 0, axis).reshape(-1, *samples.shape[-2:])
    return film.with_planes(planes), rank, variance


def residual_of(film: Picture, kept: Picture) -> Picture:
    """The colour of `film` less that of `kept`, in a type with signs. What is unseen is 0."""
    if film.dtype.kind == "f":
        signed = np.promote_types(film.dtype, np.float32)
    else:
        signed = np.dtype(f"i{min(2 * film.dtype.itemsize, 8)}")
    removed = np.zeros(film.colour.shape, signed)
    seen = True if film.unseen is None else ~film.unseen
    np.subtract(film.colour, kept.colour, out=removed, where=seen, dtype=signed, casting="unsafe")
    shape = (*film.pixels.shape[: len(film.axes)], film.height, *removed.shape[1:])
    metadata = film.metadata.without(
        "profile", "signal", "gamma", "primaries", "value_scale", "no_data"
    )
    return replace(film, pixels=removed.reshape(shape), metadata=metadata)
