"""Quantises rank-r factors as coarsely as the picture allows."""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.progress import report
from svdimg.codec import factors as whole
from svdimg.codec.container import container_for
from svdimg.codec.cosine import dct
from svdimg.codec.entropy import MAX_LEVEL
from svdimg.codec.header import Header
from svdimg.image.colour import colour_axes
from svdimg.image.dtypes import precision_for
from svdimg.image.metrics import squared_error, squared_error_at
from svdimg.image.picture import Picture
from svdimg.linalg.svd import Factors, Solution

# The promise is 0.25 dB below the exact picture or above 50 dB, and 40 dB from that picture.
ALLOWED_LOSS = 0.245
AMPLE_PSNR = 50.05
LIKENESS = 40.02
# Rounding up only from 0.62 makes more zeros, which saves more bits than its error costs.
ROUNDING = 0.38
# Rounding and clipping bend the error away from its estimate; one retry is nearly always enough.
MAX_TRIALS = 12
_RUN = 64


@dataclass(frozen=True, eq=False)
class _Spectra:
    """Cosine spectra of sigma u and of sigma v along the colour `axes`, as rows."""

    left: Array
    right: Array
    values: Array
    axes: Array
    finest_step: float  # at which the levels still fit the format
    coarsest_step: float


def _quantise(values: Array, step: float) -> Array:
    sizes = np.floor(np.abs(values) / step + ROUNDING)
    return np.copysign(sizes, values).astype(np.int32 if values.dtype == np.float32 else np.int64)


def _spectra(factors: Factors, header: Header) -> _Spectra:
    precision, planes, long = precision_for(header.dtype), header.planes, max(header.size)
    values = factors.singular_values / whole.value_unit(header)
    scales = values.astype(precision)[:, None]
    colours = (factors.right.astype(precision) * scales).reshape(factors.rank, long, planes)
    # The first term is mostly the mean colour, and costs few bits whatever the axes.
    detail = colours[1:] if factors.rank > 1 else colours
    axes = np.rint(colour_axes(detail.reshape(-1, planes)) * whole.AXIS_DIVISOR)
    along_axes = colours @ np.linalg.inv(axes / whole.AXIS_DIVISOR).astype(precision)
    left = dct(factors.left.T.astype(precision) * scales)
    right = dct(along_axes.swapaxes(1, 2)).reshape(factors.rank, planes * long)
    sizes = np.abs(np.hstack([left, right]))
    sizes[:1, whole.carried_places(header)] /= whole.CARRY_UNIT
    largest = float(sizes.max(initial=1))
    return _Spectra(left, right, values, axes.astype(int), 4 * largest / MAX_LEVEL, largest)


def _step_for(spectra: _Spectra, rank: int, total_error: float) -> float:
    """The step at which quantising adds `total_error` to the squares, judged on a sample."""
    stride = (spectra.left.size + spectra.right.size) // 50_000 | 1
    left, right = spectra.left.ravel()[::stride], spectra.right.ravel()[::stride]
    sample = np.abs(np.concatenate([left, right]))
    weights = np.full(len(sample), stride, sample.dtype)
    # The refit cancels the part of the left error that lies in the span of the left vectors.
    weights[: len(left)] *= 1 - rank / spectra.left.shape[1]
    fine, coarse = spectra.finest_step, spectra.coarsest_step
    for _ in range(14):
        step = math.sqrt(fine * coarse)
        error = weights @ (sample - _quantise(sample, step) * step) ** 2
        fine, coarse = (step, coarse) if error <= total_error else (fine, step)
    return float(np.float32(fine))


def _terms(spectra: _Spectra, step: float) -> whole.Terms:
    """Quantise the left vectors, then fit the right ones to what is left of them."""
    left_levels, precision = _quantise(spectra.left, step), spectra.left.dtype
    kept = whole.unit_rows(left_levels, precision).astype(np.float64)
    overlap = kept @ (spectra.left / spectra.values[:, None]).T
    # The ridge matters only for weak vectors, which may quantise to zero or to each other.
    ridge = np.minimum((0.1 * step / spectra.values) ** 2, 0.1)
    refit = np.linalg.solve(kept @ kept.T + np.diag(ridge), overlap).astype(precision)
    right_levels = _quantise(refit @ spectra.right, step)
    return whole.Terms(np.hstack([left_levels, right_levels]), step, spectra.axes)


def _allowances(exact_psnr: float, peak: float) -> tuple[float, float]:
    """The mean squared error that may be added, and that allowed from the exact picture."""
    worst = squared_error_at(min(exact_psnr - ALLOWED_LOSS, AMPLE_PSNR), peak)
    return worst - squared_error_at(exact_psnr, peak), squared_error_at(LIKENESS, peak)


def _budget(original: Picture, exact_psnr: float, header: Header) -> float:
    """The sum of the squared errors that quantising may add, in the step's unit."""
    # Above the ample PSNR there is room to spare, but using it would make a higher rank the
    # smaller and the worse file.
    allowances = _allowances(min(exact_psnr, AMPLE_PSNR + ALLOWED_LOSS), original.peak)
    return min(allowances) / whole.value_unit(header) ** 2 * original.planes.size


def estimate_bytes(
    original: Picture, solution: Solution, exact_psnr: float, header: Header
) -> float:
    """About what `encode_factors` would take, from a few of the terms."""
    if (rank := solution.rank) == 0:
        return 0
    stride = rank // 24 + 1
    some = np.arange(stride // 2, rank, stride)
    share, spectra = len(some) / rank, _spectra(solution.factors(some), header)
    step = _step_for(spectra, rank, share * _budget(original, exact_psnr, header))
    sizes = np.abs(_quantise(np.hstack([spectra.left, spectra.right]), step)).ravel()
    # The entropy of a geometric law with each run's mean, and a bit for each sign.
    means = np.add.reduceat(sizes, np.arange(0, len(sizes), _RUN), dtype=float) / _RUN + 1e-9
    bits = _RUN * np.sum(np.log2(1 + means) + means * np.log2(1 + 1 / means))
    return float(bits + np.count_nonzero(sizes)) / 8 / share


def encode_factors(
    original: Picture, factors: Factors, exact: Picture, exact_psnr: float
) -> tuple[bytes, Picture]:
    """Return the `.svd` file of `factors`, and the picture that it decodes to."""
    container = container_for(original, "whole")
    header = container.header
    report("quantising")
    exact_error = squared_error_at(exact_psnr, original.peak)
    room, distance = _allowances(exact_psnr, original.peak)
    spectra, budget = _spectra(factors, header), 0.96 * _budget(original, exact_psnr, header)
    for trial in range(MAX_TRIALS):
        terms = _terms(spectra, _step_for(spectra, factors.rank, budget))
        decoded = original.with_planes(whole.render(terms, header))
        used = max(
            (squared_error(original, decoded) - exact_error) / room,
            squared_error(exact, decoded) / distance,
        )
        if used <= 1:
            break
        budget *= 0.97**2**trial / used
    return container.pack(whole.write(terms, header)), decoded
