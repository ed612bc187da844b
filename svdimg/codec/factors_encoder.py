"""Encodes the whole layout: quantises rank-r factors as coarsely as the picture allows.

Each singular vector is scaled by its singular value, so that one quantiser step suits all terms,
and is then transformed by the DCT. docs/format.md describes what is stored.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.progress import report
from svdimg.codec import factors as whole
from svdimg.codec.bisection import bisect_step
from svdimg.codec.cosine import dct
from svdimg.codec.entropy import MAX_LEVEL
from svdimg.codec.header import Header
from svdimg.image.colour import colour_axes
from svdimg.image.dtypes import precision_for
from svdimg.image.metrics import measure_errors, squared_error_at
from svdimg.image.picture import Picture
from svdimg.linalg.factors import Factors
from svdimg.linalg.svd import Solution

# The decoded picture is promised to be at most 0.25 dB worse than the exact rank-r picture, or
# else above 50 dB, and to have a PSNR of 40 dB against that picture. Each has a small margin here.
MAX_PSNR_LOSS = 0.245
SUFFICIENT_PSNR = 50.05
MIN_PSNR_TO_EXACT = 40.02
# Rounding up only from 0.62 makes more zeros, which saves more bits than its error costs.
ROUNDING_OFFSET = 0.38

# Rounding and clipping bend the error away from its estimate; one retry is nearly always enough.
MAX_ATTEMPTS = 12
# The first attempt aims at this share of the error budget. A retry backs off by this factor beyond
# what it overshot, and the factor is squared at each further retry.
_FIRST_BUDGET_SHARE = 0.96
_BACKOFF = 0.97

# The finest step keeps the levels this many times below the format's limit, for the refit to use.
_LEVEL_HEADROOM = 4
# The step is found by this many bisections, on a sample of about this many coefficients.
_STEP_BISECTIONS = 14
_SAMPLED_COEFFICIENTS = 50_000
# The ridge of a term in the refit is (_RIDGE_SCALE x step / sigma) squared, up to a limit.
_RIDGE_SCALE = 0.1
_MAX_RIDGE = 0.1

# The size is estimated from about this many terms, whose levels are modelled in runs of a length.
_SAMPLED_TERMS = 24
_RUN_LENGTH = 64
_MIN_RUN_MEAN = 1e-9  # keeps the entropy of a run of zeros finite


@dataclass(frozen=True, eq=False)
class _Coefficients:
    """The DCT coefficients of the factors, a term to a row, and the range of usable steps."""

    left: Array  # of sigma u: (r, short)
    right: Array  # of sigma v along each colour axis in turn: (r, planes x long)
    singular_values: Array  # in the unit that the step is counted in
    colour_axes: Array  # as integers, the way they are stored
    finest_step: float  # at which the levels still fit the format
    coarsest_step: float


def _quantise(values: Array, step: float) -> Array:
    """Return the integer levels of `values`, from a uniform quantiser with a dead zone at zero."""
    magnitudes = np.floor(np.abs(values) / step + ROUNDING_OFFSET)
    level_type = np.int32 if values.dtype == np.float32 else np.int64
    return np.copysign(magnitudes, values).astype(level_type)


def _transform(factors: Factors, header: Header) -> _Coefficients:
    """Scale the singular vectors, decorrelate the colours of the right ones, and take their DCT."""
    precision = precision_for(header.dtype)
    planes = header.planes
    long_side = max(header.size)
    singular_values = factors.singular_values / whole.value_unit(header)
    scales = singular_values.astype(precision)[:, None]

    colours = (factors.right.astype(precision) * scales).reshape(factors.rank, long_side, planes)
    # The first term is mostly the mean colour, and costs few bits whatever the axes.
    detail = colours[1:] if factors.rank > 1 else colours
    axes = np.rint(colour_axes(detail.reshape(-1, planes)) * whole.AXIS_DIVISOR)
    along_axes = colours @ np.linalg.inv(axes / whole.AXIS_DIVISOR).astype(precision)

    left = dct(factors.left.T.astype(precision) * scales)
    right = dct(along_axes.swapaxes(1, 2)).reshape(factors.rank, planes * long_side)
    magnitudes = np.abs(np.hstack([left, right]))
    # The format gives these levels more bits, so they need not hold the step up.
    magnitudes[:1, whole.carried_positions(header)] /= whole.CARRY_UNIT
    largest = float(magnitudes.max(initial=1))
    return _Coefficients(
        left=left,
        right=right,
        singular_values=singular_values,
        colour_axes=axes.astype(int),
        finest_step=_LEVEL_HEADROOM * largest / MAX_LEVEL,
        coarsest_step=largest,
    )


def _step_for_error(coefficients: _Coefficients, rank: int, total_error: float) -> float:
    """Find the coarsest step at which quantising adds at most `total_error` to the sum of squares.

    `rank` is that of the whole approximation, of which `coefficients` may hold only some terms.
    """
    count = coefficients.left.size + coefficients.right.size
    stride = count // _SAMPLED_COEFFICIENTS | 1  # odd, so as not to hit the same frequencies
    left = coefficients.left.ravel()[::stride]
    right = coefficients.right.ravel()[::stride]
    sample = np.abs(np.concatenate([left, right]))
    weights = np.full(len(sample), stride, sample.dtype)
    # The refit cancels the part of the left error that lies in the span of the left vectors.
    weights[: len(left)] *= 1 - rank / coefficients.left.shape[1]

    def is_fine_enough(step: float) -> bool:
        """Return whether the error at `step`, scaled up from the sample, is within the total."""
        return bool(weights @ (sample - _quantise(sample, step) * step) ** 2 <= total_error)

    fine, _ = bisect_step(
        is_fine_enough, coefficients.finest_step, coefficients.coarsest_step, _STEP_BISECTIONS
    )
    return float(np.float32(fine))  # as it is stored


def _quantise_terms(coefficients: _Coefficients, step: float) -> whole.Terms:
    """Quantise the left vectors, refit the right ones to them by least squares, quantise those.

    In `coefficients`, every vector is a row that has been multiplied by its singular value.
    """
    precision = coefficients.left.dtype
    sigmas = coefficients.singular_values
    left_levels = _quantise(coefficients.left, step)
    decoded_left = whole.unit_rows(left_levels, precision).astype(np.float64)
    overlap = decoded_left @ (coefficients.left / sigmas[:, None]).T
    # The ridge matters only for weak vectors, which may quantise to zero or to each other.
    ridge = np.minimum((_RIDGE_SCALE * step / sigmas) ** 2, _MAX_RIDGE)
    refit = np.linalg.solve(decoded_left @ decoded_left.T + np.diag(ridge), overlap)
    right_levels = _quantise(refit.astype(precision) @ coefficients.right, step)
    return whole.Terms(np.hstack([left_levels, right_levels]), step, coefficients.colour_axes)


def _error_limits(exact_psnr: float, peak: float) -> tuple[float, float]:
    """Return two limits on the mean squared error, for an exact picture of `exact_psnr` decibels.

    The first is what may be added to the error from the original. The second is the error that is
    allowed from the exact picture.
    """
    lowest_psnr = min(exact_psnr - MAX_PSNR_LOSS, SUFFICIENT_PSNR)
    max_added = squared_error_at(lowest_psnr, peak) - squared_error_at(exact_psnr, peak)
    return max_added, squared_error_at(MIN_PSNR_TO_EXACT, peak)


def _error_budget(original: Picture, exact_psnr: float, header: Header) -> float:
    """Return the sum of the squared errors that quantising may add, in the unit of the step."""
    # Above the sufficient PSNR there is room to spare, but using it would make a higher rank the
    # smaller and the worse file.
    limits = _error_limits(min(exact_psnr, SUFFICIENT_PSNR + MAX_PSNR_LOSS), original.peak)
    return min(limits) / whole.value_unit(header) ** 2 * original.planes.size


def _estimate_bits(levels: Array) -> float:
    """Estimate the bits that entropy coding takes for `levels`.

    The magnitudes of each run are taken to be geometrically distributed, and a sign costs a bit.
    """
    magnitudes = np.abs(levels).ravel()
    run_starts = np.arange(0, len(magnitudes), _RUN_LENGTH)
    means = np.add.reduceat(magnitudes, run_starts, dtype=float) / _RUN_LENGTH + _MIN_RUN_MEAN
    entropies = np.log2(1 + means) + means * np.log2(1 + 1 / means)
    return float(_RUN_LENGTH * np.sum(entropies) + np.count_nonzero(magnitudes))


def estimate_payload_bytes(
    original: Picture, solution: Solution, exact_psnr: float, header: Header
) -> float:
    """Estimate the size of the payload that `encode_factors` would write, from a few terms.

    `solution` is the SVD of `original`, and `exact_psnr` that of its rank-r picture.
    """
    rank = solution.rank
    if rank == 0:
        return 0
    stride = rank // _SAMPLED_TERMS + 1
    sampled_terms = np.arange(stride // 2, rank, stride)
    sampled_share = len(sampled_terms) / rank
    coefficients = _transform(solution.factors(sampled_terms), header)
    budget = sampled_share * _error_budget(original, exact_psnr, header)
    step = _step_for_error(coefficients, rank, budget)
    levels = _quantise(np.hstack([coefficients.left, coefficients.right]), step)
    return _estimate_bits(levels) / 8 / sampled_share


def encode_factors(
    original: Picture, factors: Factors, exact: Picture, exact_psnr: float
) -> tuple[bytes, Picture]:
    """Return the `.svd` file of `factors`, and the picture that it decodes to.

    `factors` are a truncated SVD of `original`. `exact` is their product as a picture, and
    `exact_psnr` its PSNR. The quantiser's step is refined until the file keeps close to both.
    """
    container = whole.container_of(original)
    header = container.header
    report("quantising")
    exact_error = squared_error_at(exact_psnr, original.peak)
    max_added_error, max_error_to_exact = _error_limits(exact_psnr, original.peak)
    coefficients = _transform(factors, header)
    budget = _FIRST_BUDGET_SHARE * _error_budget(original, exact_psnr, header)
    for attempt in range(MAX_ATTEMPTS):
        step = _step_for_error(coefficients, factors.rank, budget)
        terms = _quantise_terms(coefficients, step)
        decoded = original.with_planes(whole.render(terms, header))
        share_of_limit = max(
            (measure_errors(original, decoded).mse - exact_error) / max_added_error,
            measure_errors(exact, decoded).mse / max_error_to_exact,
        )
        if share_of_limit <= 1:
            break
        budget *= _BACKOFF ** (2**attempt) / share_of_limit
    return container.pack(whole.write(terms, header)), decoded
