"""A stack of frames as its mean frame plus a few principal components."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.image.colour import distinct_planes
from svdimg.image.dtypes import precision_for, store, stored_as
from svdimg.image.metadata import COLOUR_FIELDS
from svdimg.image.picture import Picture
from svdimg.linalg.pca import Subspace, principal_components
from svdimg.linalg.rules import NothingKeptError, Rank, RankRule, Spectrum, Threshold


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


@dataclass(frozen=True)
class MeanAlone:
    """The rule that keeps no component."""


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Frame t is `mean` plus the sum of `scores[t, k] * modes[k]`."""

    frames: Picture
    mean: Array
    modes: Array
    scores: Array
    spectrum: Spectrum


def _subspace(samples: Array, rule: RankRule | MeanAlone) -> Subspace:
    if not isinstance(rule, MeanAlone):
        with suppress(NothingKeptError):  # a still scene, of which the mean is the best picture
            return principal_components(samples, rule)
    space = principal_components(samples, Rank(1))
    return Subspace(space.mean, space.factors.terms(slice(0)))


def _rebuilt(space: Subspace, dtype: np.dtype) -> Array:
    precision, scores = precision_for(dtype), space.scores.astype(precision_for(dtype))
    result = np.empty((len(scores), len(space.mean)), dtype)

    def rebuild(columns: slice) -> None:
        values = scores @ space.components[:, columns].astype(precision, copy=False)
        values += space.mean[columns].astype(precision)
        store(result[:, columns], values)

    map_threads(rebuild, spans(len(space.mean), 2**20 // len(scores)), "rebuilding")
    return result


def low_rank_stack(film: Picture, rule: RankRule | MeanAlone | None, robust: bool) -> Decomposition:
    """With no `rule` it keeps what stands above the noise or, if `robust`, the changing light."""
    axis = sample_axis(film.axes)
    if not film.axes or film.pixels.shape[axis] < 2:
        raise SvdimgError("it has one frame, and a stack needs two; svdimg denoise works on one")
    samples = _samples(film, axis)
    shape, rows = samples.shape, samples.reshape(len(samples), -1)
    if robust:
        from svdimg.restore.stack.robust import without_outliers

        rows, rank = without_outliers(rows)
        rule = rule or (Rank(rank) if rank else MeanAlone())
    space = _subspace(rows, rule or Threshold())
    planes = np.moveaxis(_rebuilt(space, rows.dtype).reshape(shape), 0, axis).reshape(
        -1, *shape[-2:]
    )
    frame = shape[1:-1] if shape[-1] == 1 else shape[1:]
    mean, modes = space.mean.reshape(frame), space.components.reshape(-1, *frame)
    return Decomposition(
        film.with_planes(planes), mean, modes, space.scores, space.factors.spectrum
    )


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
    metadata = film.metadata.without(*COLOUR_FIELDS, "value_scale", "no_data")
    return replace(film, pixels=removed.reshape(shape), metadata=metadata)
