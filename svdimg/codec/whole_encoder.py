"""Quantises rank-r factors as coarsely as the picture allows."""

import math

import numpy as np

from svdimg.arrays import Array
from svdimg.codec import whole
from svdimg.codec.container import Header
from svdimg.codec.cosine import dct
from svdimg.codec.entropy import MAX_LEVEL
from svdimg.codec.truncation import Truncation
from svdimg.lowrank.svd import Factors
from svdimg.pixels.colour import colour_axes, like
from svdimg.pixels.metrics import mean_squared_error, peak_of, squared_error_at
from svdimg.progress import report

# The promise is 0.25 dB below the exact picture or above 50 dB, and 40 dB from that picture.
ALLOWED_LOSS = 0.245
AMPLE_PSNR = 50.05
LIKENESS = 40.02
# Rounding up only from 0.62 makes more zeros, which saves more bits than its error costs.
ROUNDING = 0.38
# Rounding and clipping bend the error away from its estimate; one retry is nearly always enough.
MOST_TRIALS = 12
_RUN = 64


def _quantise(values: Array, step: float) -> Array:
    sizes = np.floor(np.abs(values) / np.float32(step) + np.float32(ROUNDING))
    return np.copysign(sizes, values).astype(np.int32)


def _spectra(factors: Factors, planes: int) -> tuple[Array, Array, Array]:
    """Cosine spectra of sigma u and of sigma v along the colour axes, as rows, and those axes."""
    values = factors.singular_values.astype(np.float32)[:, None]
    long = factors.right.shape[1] // planes
    right = (factors.right.astype(np.float32) * values).reshape(factors.rank, long, planes)
    # The first term is mostly the mean colour, and costs few bits whatever the axes.
    axes = np.rint(colour_axes(right[factors.rank > 1 :].reshape(-1, planes)) * whole.AXIS_UNIT)
    turned = right @ np.linalg.inv(axes / whole.AXIS_UNIT).astype(np.float32)
    spectra = dct(turned.swapaxes(1, 2)).reshape(factors.rank, planes * long)
    return dct(factors.left.T.astype(np.float32) * values), spectra, axes.astype(int)


def _step_for(left: Array, right: Array, rank: int, squared_error: float) -> float:
    """The step at which quantising adds `squared_error` in all, judged on a sample."""
    stride = (left.size + right.size) // 50_000 | 1
    sample = np.abs(np.concatenate([left.ravel()[::stride], right.ravel()[::stride]]))
    weights = np.full(len(sample), stride, np.float32)
    # The refit cancels the part of the left error that lies in the span of the left vectors.
    weights[: len(left.ravel()[::stride])] *= 1 - rank / left.shape[1]
    largest = float(max(np.abs(left).max(initial=1), np.abs(right).max(initial=1)))
    fine, coarse = 4 * largest / MAX_LEVEL, largest
    for _ in range(14):
        step = math.sqrt(fine * coarse)
        error = weights @ (sample - _quantise(sample, step) * np.float32(step)) ** 2
        fine, coarse = (step, coarse) if error <= squared_error else (fine, step)
    return float(np.float32(fine))


def _terms(factors: Factors, left: Array, right: Array, axes: Array, step: float) -> whole.Terms:
    """Quantise the left vectors, then fit the right ones to what is left of them."""
    left_levels = _quantise(left, step)
    kept = whole.unit_rows(left_levels).astype(np.float64)
    overlap = kept @ (left / factors.singular_values[:, None]).T
    # The ridge matters only for weak vectors, which may quantise to zero or to each other.
    ridge = np.clip((0.1 * step / factors.singular_values) ** 2, 1e-12, 0.1)
    refit = np.linalg.solve(kept @ kept.T + np.diag(ridge), overlap).astype(np.float32)
    return whole.Terms(np.hstack([left_levels, _quantise(refit @ right, step)]), step, axes)


def _allowances(exact_psnr: float, peak: int) -> tuple[float, float]:
    """The mean squared error that may be added, and that allowed from the exact picture."""
    worst = squared_error_at(min(exact_psnr - ALLOWED_LOSS, AMPLE_PSNR), peak)
    return worst - squared_error_at(exact_psnr, peak), squared_error_at(LIKENESS, peak)


def estimate_bytes(image: Array, exact: Truncation) -> float:
    """About what `encode_whole` would take, from a few of the terms."""
    if exact.rank == 0:
        return 0
    some = np.arange(exact.rank)[(stride := exact.rank // 24 + 1) // 2 :: stride]
    share, factors = len(some) / exact.rank, exact.factors
    left, right, _ = _spectra(factors.terms(some), factors.right.shape[1] // max(image.shape[:2]))
    budget = min(_allowances(exact.psnr, peak_of(image))) * left.shape[1] * right.shape[1]
    step = _step_for(left, right, exact.rank, budget * share)
    sizes = np.abs(_quantise(np.hstack([left, right]), step)).ravel()
    # The entropy of a geometric law with each run's mean, and a bit for each sign.
    means = np.add.reduceat(sizes, np.arange(0, len(sizes), _RUN), dtype=float) / _RUN + 1e-9
    bits = _RUN * np.sum((1 + means) * np.log2(1 + means) - means * np.log2(means))
    return float(bits + np.count_nonzero(sizes)) / 8 / share


def encode_whole(image: Array, exact: Truncation, header: Header) -> tuple[bytes, Array]:
    """The payload for `exact`'s factors, and the picture that it decodes to."""
    report("quantising")
    exact_error = squared_error_at(exact.psnr, peak_of(image))
    room, distance = _allowances(exact.psnr, peak_of(image))
    left, right, axes = _spectra(exact.factors, header.planes)
    budget = 0.96 * min(room, distance) * left.shape[1] * right.shape[1]
    for trial in range(MOST_TRIALS):
        terms = _terms(exact.factors, left, right, axes, _step_for(left, right, exact.rank, budget))
        decoded = like(image, whole.render(terms, header))
        used = max(
            (mean_squared_error(image, decoded) - exact_error) / room,
            mean_squared_error(exact.pixels, decoded) / distance,
        )
        if used <= 1:
            break
        budget *= 0.97**2**trial / used
    return whole.write(terms, header), decoded
