"""Finds the principal components of a stack, with each frame as one sample."""

import math
from contextlib import suppress

import numpy as np

from svdimg._shared.arrays import Array, evenly, spans
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.image.colour import distinct_planes
from svdimg.image.display import with_type
from svdimg.image.dtypes import precision_for, rounding_loses_light, store, stored_as
from svdimg.image.picture import Picture
from svdimg.image.stacks import sample_axis
from svdimg.linalg.pca import Subspace, principal_components
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import MeanOnly, NothingKeptError, Rank, RankRule, Spectrum, Threshold
from svdimg.restore.stack.result import LowRankStack, frames_have_bands_last
from svdimg.restore.stack.weighting import components_above_noise

_VALUES_AT_ONCE = 2**20  # bounds the temporaries
_SAMPLED_VALUES = 2**18
FEW_COUNTS_NOTICE = "its counts are so few that rounding would lose light, so they became floats"


def decompose_stack(
    stack: Picture, rule: RankRule | MeanOnly | None, *, robust: bool
) -> LowRankStack:
    """Approximate `stack` by its mean frame and the principal components that `rule` keeps.

    With no rule, it keeps those above the noise. If `robust`, outliers are first replaced by the
    background, and with no rule it keeps as many components as the background has.
    """
    axis = sample_axis(stack.axes)
    samples = _samples(stack, axis)
    shape = samples.shape
    default_rule: RankRule | MeanOnly = Threshold()
    if robust:
        from svdimg.restore.stack.robust import replace_outliers  # it imports scipy

        matrix, background_rank = replace_outliers(samples.reshape(len(samples), -1))
        samples = matrix.reshape(shape)
        default_rule = Rank(background_rank) if background_rank else MeanOnly()
    subspace = _fit_subspace(samples, rule or default_rule)

    output = stack
    notices = stack.notices
    precision = precision_for(stack.dtype)
    # Counts of a fraction of a photon would round to 0, and so darken the frames.
    if stack.dtype.kind != "f" and _would_lose_light(subspace, math.prod(shape[1:-3])):
        output = with_type(stack, precision)
        notices += (FEW_COUNTS_NOTICE,)
    planes = _as_planes(_reconstruct(subspace, output.dtype, precision), shape, axis)
    is_gray = shape[-1] == 1
    frame_shape = shape[1:-1] if is_gray else shape[1:]
    mean = subspace.mean.reshape(frame_shape)
    modes = subspace.components.reshape(-1, *frame_shape)
    if frames_have_bands_last(stack):
        mean = np.moveaxis(mean, -3, -1)
        modes = np.moveaxis(modes, -3, -1)
    if isinstance(rule, Rank):
        notices += rank_notices(rule, len(modes))
    return LowRankStack(
        output.with_planes(planes),
        notices,
        mean=mean,
        modes=modes,
        scores=subspace.scores,
        spectrum=subspace.factors.spectrum,
        original=stack,
    )


def low_rank_planes(stack: Picture, rule: RankRule) -> tuple[Array, int, Spectrum]:
    """Return the unrounded planes of what `decompose_stack` keeps, their rank and the spectrum.

    That is the mean frame and the components that `rule` keeps. The planes are floats in the
    stack's units, (images x H, W, 1 or 3), with the images one below another.
    """
    axis = sample_axis(stack.axes)
    samples = _samples(stack, axis)
    subspace = _fit_subspace(samples, rule)
    matrix = _reconstruct(subspace, precision_for(samples.dtype), precision_for(samples.dtype))
    planes = _as_planes(matrix, samples.shape, axis)
    return planes, len(subspace.components), subspace.factors.spectrum


def _as_planes(matrix: Array, shape: tuple[int, ...], axis: int) -> Array:
    """Return `matrix` (N, values) as (images x H, W, C), with the images one below another.

    `shape` is (N, ..., H, W, C), the matrix unflattened. N goes back to the stack's `axis`.
    """
    return np.moveaxis(matrix.reshape(shape), 0, axis).reshape(-1, *shape[-2:])


def _samples(stack: Picture, axis: int) -> Array:
    """Return the colours of `stack` as (N, ..., H, W, C), where N runs along its `axis`.

    Missing and transparent values are imputed. C is 1 if all channels are equal.
    """
    if not stack.axes or stack.lengths[axis] < 2:
        raise SvdimgError("it has one frame, and a stack needs two; svdimg denoise works on one")
    shape = (*stack.lengths, stack.height, stack.width, -1)
    colours = np.moveaxis(stack.colour.reshape(shape), axis, 0)
    if stack.unseen is not None:
        colours = _impute_means(colours, np.moveaxis(stack.unseen.reshape(shape), axis, 0))
    planes = distinct_planes(colours.reshape(-1, *colours.shape[-2:]))
    return planes.reshape(*colours.shape[:-1], -1)


def _impute_means(samples: Array, missing: Array) -> Array:
    """Replace each `missing` value of `samples` (N, ...) by its pixel's mean in the others."""
    totals = samples.sum(axis=0, where=~missing, dtype=np.float64)
    means = totals / np.maximum(np.count_nonzero(~missing, axis=0), 1)
    return np.where(missing, stored_as(samples.dtype, means), samples)


def _fit_subspace(samples: Array, rule: RankRule | MeanOnly) -> Subspace:
    """Return the mean of `samples` (N, ...) and the components that `rule` keeps, if any."""
    matrix = samples.reshape(len(samples), -1)
    if not isinstance(rule, MeanOnly):
        with suppress(NothingKeptError):  # a still scene, of which the mean is the best picture
            if isinstance(rule, Threshold):
                return components_above_noise(samples, rule)
            return principal_components(matrix, rule)
    # The solver keeps at least one component, and is still needed for the spectrum.
    subspace = principal_components(matrix, Rank(1))
    return Subspace(subspace.mean, subspace.factors.terms(slice(0)))


def _would_lose_light(subspace: Subspace, depth: int) -> bool:
    """Return whether rounding would darken any of a frame's `depth` slices or channels."""
    columns = evenly(len(subspace.mean), max(_SAMPLED_VALUES // len(subspace.scores), depth))
    values = subspace.mean[columns] + subspace.scores @ subspace.components[:, columns]
    return any(map(rounding_loses_light, np.array_split(values, depth, axis=1)))


def _reconstruct(subspace: Subspace, dtype: np.dtype, precision: np.dtype) -> Array:
    """Return ``mean + scores @ components`` as (samples, values), computed in `precision`.

    The result is rounded to `dtype`.
    """
    scores = subspace.scores.astype(precision)
    result = np.empty((len(scores), len(subspace.mean)), dtype)

    def reconstruct_columns(columns: slice) -> None:
        """Fill in these columns of the result."""
        values = scores @ subspace.components[:, columns].astype(precision, copy=False)
        values += subspace.mean[columns].astype(precision)
        store(result[:, columns], values)

    column_spans = spans(len(subspace.mean), _VALUES_AT_ONCE // len(scores))
    map_threads(reconstruct_columns, column_spans, "rebuilding")
    return result
