"""Robust PCA: parts samples (N, p) into a low-rank background and sparse outliers.

Each column is regressed on a few time courses, with outliers weighed down. A course counts only if
many columns follow it, which tells changing light from an object that pauses.
"""

import numpy as np
from scipy.special import betaincinv

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.image.dtypes import span_of, stored_as
from svdimg.linalg.rules import Rank
from svdimg.linalg.svd import decompose

MAX_COURSES = 10
# This share of the columns must follow a course more closely than one in a hundred does by chance.
MIN_FOLLOWING, CHANCE = 0.25, 0.01
# Beyond this many standard deviations a value is an outlier.
FAR = 4
_SAMPLED_VALUES, _MIN_SAMPLED = 4 * 10**5, 500
_ABSOLUTE_ROUNDS, _WEIGHED_ROUNDS, _REFINING_ROUNDS = 4, 2, 2
_POOR_FIT, _PAUSES = 0.3, np.linspace(0.2, 0.8, 7)
_MEDIAN_TO_DEVIATION = 1.4826


def _medians(values: Array) -> Array:
    """Of the rows, as a column. It is the upper one of two middles, which needs one partition."""
    middle = values.shape[1] // 2
    return np.partition(values, middle, axis=1)[:, middle : middle + 1]


def _regressed(values: Array, design: Array, weights: Array) -> Array:
    """The coefficients (rows, k) of each row of `values` (rows, n) on `design` (k, n)."""
    count = len(design)
    pairs = (design[:, np.newaxis] * design).reshape(count * count, -1)
    normal = (weights @ pairs.T).reshape(-1, count, count).astype(np.float64)
    normal += np.eye(count) * (1e-6 * normal.trace(axis1=1, axis2=2)[:, None, None] + 1e-30)
    return np.linalg.solve(normal, ((weights * values) @ design.T)[..., None])[..., 0].astype(
        np.float32
    )


def _weights(errors: Array, noise: float) -> Array:
    """Tukey's, which are zero for outliers, on the scale of each row's own errors."""
    sizes = np.abs(errors)
    sizes /= FAR * np.maximum(_MEDIAN_TO_DEVIATION * _medians(sizes), noise)
    return np.asarray(np.maximum(1 - sizes * sizes, 0) ** 2)


def _least_absolute(
    histories: Array, courses: Array, noise: float, allowed: Array | float
) -> Array:
    """The errors of a fit that outliers move little, to the frames that are `allowed`."""
    errors = histories
    for _ in range(_ABSOLUTE_ROUNDS):
        weights = allowed / np.maximum(np.abs(errors), noise)
        errors = histories - _regressed(histories, courses, weights) @ courses
    return errors


def _misfit(errors: Array, noise: float) -> Array:
    """About the share of each row that is outliers."""
    return np.asarray(np.minimum(np.abs(errors) / (FAR * noise), 1).mean(axis=1))


def _first_errors(histories: Array, courses: Array, noise: float) -> Array:
    """Of a start that is nearly right, as Tukey's weights need."""
    if len(courses) == 1:
        return histories
    errors = _least_absolute(histories, courses, noise, 1.0)
    misfit = _misfit(errors, noise)
    # A pause can pass for a change of light. So the worst fits are tried without each span of time.
    worst = np.argsort(-misfit)[: len(misfit) // 3 + 1]
    worst = worst[misfit[worst] > _POOR_FIT]
    times = np.linspace(0, 1, histories.shape[1], dtype=np.float32)
    for middle in _PAUSES if len(worst) else ():
        tried = _least_absolute(histories[worst], courses, noise, np.abs(times - middle) > 0.25)
        is_better = (score := _misfit(tried, noise)) < misfit[worst]
        errors[worst[is_better]], misfit[worst[is_better]] = tried[is_better], score[is_better]
    return errors


def _fitted(histories: Array, courses: Array, noise: float) -> tuple[Array, Array]:
    """The coefficients of `histories` (columns, N), which have a median of 0, and their weights."""
    errors = _first_errors(histories, courses, noise)
    for _ in range(_WEIGHED_ROUNDS):
        terms = _regressed(histories, courses, weights := _weights(errors, noise))
        errors = histories - terms @ courses
    return terms, weights


def _next_course(errors: Array, freedom: int) -> Array | None:
    """What most columns have in common, where each has one vote however large its errors."""
    votes = errors / (np.linalg.norm(errors, axis=1, keepdims=True) + 1e-30)
    if freedom < 2 or not votes.any():
        return None
    course = decompose(votes, Rank(1), care="fast").right[0]
    following = (votes @ course) ** 2 > betaincinv(0.5, (freedom - 1) / 2, 1 - CHANCE)
    return course if following.mean() >= MIN_FOLLOWING else None


def _time_courses(histories: Array, noise: float) -> Array:
    """(k, N), orthogonal and with a mean square of 1. The first is constant."""
    count = histories.shape[1]
    courses = np.ones((1, count), np.float32)
    while len(courses) <= MAX_COURSES:
        errors = histories - _fitted(histories, courses, noise)[0] @ courses
        # Errors below the rounding are no change, and those of outliers would outvote the light.
        limit = FAR * np.maximum(_MEDIAN_TO_DEVIATION * _medians(np.abs(errors).T).T, noise)
        errors = errors.clip(-limit, limit) * (np.abs(errors).max(axis=1, keepdims=True) > noise)
        errors -= errors @ courses.T @ courses / count
        if (course := _next_course(errors, count - len(courses))) is None:
            break
        courses = np.vstack([courses, course * count**0.5]).astype(np.float32)
        for _ in range(_REFINING_ROUNDS):
            terms = _fitted(histories, courses, noise)[0]
            by_frame = _weights((histories - terms @ courses).T, noise)
            courses[1:] = _regressed((histories - terms[:, :1]).T, terms[:, 1:].T, by_frame).T
            courses = np.linalg.qr(courses.T)[0].T * np.float32(count**0.5)
            courses[0] = 1
    return courses


def without_outliers(samples: Array) -> tuple[Array, int]:
    """`samples` with the background in place of each outlier, and the background's rank."""
    wanted = max(_SAMPLED_VALUES // len(samples), _MIN_SAMPLED)
    chosen = samples[:, np.random.default_rng(0).permutation(samples.shape[1])[:wanted]]
    unit = span_of(float(chosen.min()), float(chosen.max()), samples.dtype)

    def about_medians(columns: Array) -> tuple[Array, Array]:
        histories = np.ascontiguousarray(columns.T).astype(np.promote_types(columns.dtype, "f4"))
        medians = _medians(histories)
        return ((histories - medians) / unit).clip(-1e6, 1e6).astype(np.float32), medians

    histories = about_medians(chosen)[0]
    bend = float(np.quantile(np.abs(np.diff(histories, min(len(samples) - 1, 2))), 0.25)) / 0.8
    rounding = 1e-5 if samples.dtype.kind == "f" else 0.6 / unit
    # The bend from frame to frame is mostly noise, since light changes slowly.
    courses = _time_courses(histories, noise := max(bend, rounding))
    errors = histories - _fitted(histories, courses, noise)[0] @ courses
    noise = max(_MEDIAN_TO_DEVIATION * float(np.median(np.abs(errors))), rounding)
    result = np.empty_like(samples)

    def clean(columns: slice) -> None:
        histories, medians = about_medians(samples[:, columns])
        terms, weights = _fitted(histories, courses, noise)
        background = stored_as(
            samples.dtype, (terms @ courses).astype(medians.dtype) * unit + medians
        )
        result[:, columns] = np.where(weights.T > 0, samples[:, columns], background.T)

    map_threads(clean, spans(samples.shape[1], 2**17 // len(samples)), "finding outliers")
    return result, len(courses) - 1
