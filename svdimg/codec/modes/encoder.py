"""Encodes a group of frames in the modes layout, to an RMS error, a largest error or a size.

What has to be chosen is the quantisation step. A largest error gives it directly. For the other two
the patch layout's search finds it, usually in one to three trials.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Effort
from svdimg._shared.threads import map_threads
from svdimg.codec.container import Container, unpack
from svdimg.codec.cosine import dct
from svdimg.codec.modes.analysis import SampleSvd, sample_blocks
from svdimg.codec.modes.decoder import decode_group, mosaic_header, render
from svdimg.codec.modes.error_bound import tolerance_for
from svdimg.codec.modes.payload import (
    SideInfo,
    write_corrections,
    write_payload,
    write_side_info,
)
from svdimg.codec.modes.shape import GroupShape
from svdimg.codec.patch import payload as patch_payload
from svdimg.codec.patch.analysis import Analysis, analyse
from svdimg.codec.patch.decoder import reconstruct
from svdimg.codec.patch.quantise import quantise, quantise_on_trial
from svdimg.codec.patch.rate_control import PSNR_WINDOW, StepSearch, log_size_window, solve_for_step
from svdimg.codec.patch.rate_distortion import error_in_pixels
from svdimg.codec.patch.style import MODES
from svdimg.image.metrics import Errors, decibels, measure_errors
from svdimg.image.picture import Picture

# The post-filter depends on the step, so the modes are scaled to one at which it is on or off.
_FILTERED_STEP = 16
_UNFILTERED_STEP = 1.5
# A basis serves for steps within this factor of the one that it was chosen for.
_MAX_STEP_DRIFT = 1.25
_STEP_OVER_RMSE = 5  # a rough first guess
# A coarser step saves more in the modes than it costs in corrections, up to about this.
_STEP_OVER_TOLERANCE = 2.4
_MAX_MEAN_LEVEL = 2**30


@dataclass(frozen=True)
class EncodedGroup:
    """A `.svd` file of a group, and the errors of what it decodes to."""

    data: bytes
    errors: Errors
    # By how much the search measured more than its model foresaw: in decibels, or in log bytes.
    model_bias: float = 0


@dataclass(frozen=True, eq=False)
class _Fit:
    """A basis that was chosen for one `step`, and the transformed mosaic of its modes."""

    step: float
    side_info: SideInfo
    analysis: Analysis | None  # None if no mode is coded


@dataclass(frozen=True)
class _Trial:
    """The errors at one step, and a function that makes the file, and may be called once."""

    errors: Errors
    pack: Callable[[], bytes]


@dataclass(frozen=True)
class _Goal:
    """A window from `low` to `high` for a `measure` that falls as the step grows."""

    measure: Callable[[_Fit, float], float]
    model: Callable[[float], float]  # a cheap estimate of it
    low: float
    high: float
    may_exceed: bool  # whether a miss must be above the window, and not below it


def _parameters(fit: _Fit, analysis: Analysis, step: float) -> patch_payload.Parameters:
    """Return the patch coder's parameters for quantising the modes of `fit` by `step`.

    The mosaic holds the modes divided by `mode_unit`, so the step is divided by that too.
    """
    return analysis.parameters(_as_stored(step / fit.side_info.mode_unit))


def _quantise_modes(fit: _Fit, step: float) -> tuple[Array, Callable[[], bytes]]:
    """Return the modes as they decode at `step`, and a function that gives the mosaic's payload.

    The modes are (count, pixels of a frame). The mosaic is all of them laid out as one picture.
    """
    side_info = fit.side_info
    if fit.analysis is None:  # no mode is coded
        return np.zeros((0, side_info.shape.columns), np.float32), lambda: b""
    parameters = _parameters(fit, fit.analysis, step)
    levels, write_tiles = quantise_on_trial(fit.analysis, parameters.step)
    modes = side_info.mosaic.split(reconstruct(parameters, levels, mosaic_header(side_info)))
    return modes, lambda: patch_payload.write_payload(parameters, write_tiles())


def _mosaic_payload(fit: _Fit, step: float) -> bytes:
    """Return the payload of the mosaic at `step`, without decoding it."""
    if fit.analysis is None:  # no mode is coded
        return b""
    parameters = _parameters(fit, fit.analysis, step)
    _, tile_streams = quantise(fit.analysis, parameters.step)
    return patch_payload.write_payload(parameters, tile_streams)


def _as_stored(value: float) -> float:
    """Round `value` to the float32 that a file holds."""
    return float(np.float32(value))


class GroupEncoder:
    """One group's matrix, and the ways to choose a quantisation step for it."""

    def __init__(
        self,
        picture: Picture,
        container: Container,
        shape: GroupShape,
        planes: Array,
        effort: Effort,
        model_bias: float,
    ) -> None:
        """Prepare to code `planes` (H, W, C) in `container`. Errors are measured from `picture`.

        `model_bias` is that of the previous group, and corrects the first guess of the step.
        """
        self._model_bias = model_bias
        self._picture = picture
        self._container = container
        self._header = container.header
        self._shape = shape
        self._effort = effort
        self._matrix = shape.to_matrix(planes)
        self._sample = sample_blocks(self._matrix, shape, self._header)
        # The first mode is larger than the frames by up to the root of their number.
        self._min_step = patch_payload.MIN_STEP * math.sqrt(shape.rows)
        self._latest_fit: _Fit | None = None

    def _project(self, side_info: SideInfo) -> Array:
        """Return the modes (count, columns) of the matrix in the basis of `side_info`."""
        basis = side_info.reflections.basis(side_info.mode_count)
        projection = (basis.T / side_info.mode_unit).astype(np.float32)
        means = side_info.means
        modes = np.empty((side_info.mode_count, self._shape.columns), np.float32)

        def project_block(columns: slice) -> None:
            """Fill in one block of columns of the modes."""
            values = self._header.to_units(self._matrix[:, columns])
            values -= means
            modes[:, columns] = projection @ values

        map_threads(project_block, self._shape.column_blocks, "projecting")
        return modes

    def _fit(self, sample_svd: SampleSvd, step: float) -> _Fit:
        """Return a basis and its modes for `step`. The last ones are kept while they serve."""
        latest = self._latest_fit
        if latest and 1 / _MAX_STEP_DRIFT < step / latest.step < _MAX_STEP_DRIFT:
            return latest
        del latest  # which frees it before the next is made
        self._latest_fit = None

        choice = sample_svd.choose_basis(step, self._effort)
        mean_spectrum = dct(self._sample.means)
        # An error in a row's mean is repeated in each of its columns.
        mean_step = step / math.sqrt(self._shape.columns)
        mean_step = _as_stored(max(mean_step, np.abs(mean_spectrum).max() / _MAX_MEAN_LEVEL))
        mosaic_step = _FILTERED_STEP if choice.wants_filter else _UNFILTERED_STEP
        side_info = SideInfo(
            shape=self._shape,
            mean_step=mean_step,
            mean_levels=np.rint(mean_spectrum / mean_step).astype(np.int32),
            reflections=choice.reflections,
            mode_count=choice.mode_count,
            mode_unit=_as_stored(step / mosaic_step),
            correction_step=0,
        )
        analysis = None
        if choice.mode_count:
            mosaic = side_info.mosaic.assemble(self._project(side_info))
            analysis = analyse(mosaic, mosaic_header(side_info), MODES)
        self._latest_fit = _Fit(step, side_info, analysis)
        return self._latest_fit

    def _try(self, fit: _Fit, step: float, tolerance: float = 0) -> _Trial:
        """Quantise by `step`, and measure. With a `tolerance`, values beyond it are corrected."""
        # A correction moves a value by a multiple of this, to within half of it.
        side_info = replace(fit.side_info, correction_step=_as_stored(2 * tolerance))
        blocks = self._shape.column_blocks
        corrections = [b""] * len(blocks) if tolerance else []

        def correct(number: int, decoded: Array) -> Array:
            """Choose and write the corrections of one block, and return their levels.

            `decoded` (rows, columns) is that block of the matrix, on a scale of 0 to 255. The
            levels have its shape, and count multiples of the correction step.
            """
            errors = self._header.to_units(self._matrix[:, blocks[number]])
            errors -= decoded
            errors /= np.float32(side_info.correction_step)
            levels: Array = np.rint(errors, out=errors).astype(np.int32)
            corrections[number] = write_corrections(levels)
            return levels

        def pack() -> bytes:
            """Entropy code the levels, and return the file."""
            return self._pack(side_info, write_mosaic(), corrections)

        modes, write_mosaic = _quantise_modes(fit, step)
        planes = render(side_info, modes, self._header, correct)
        del modes
        return _Trial(measure_errors(self._picture, self._container.assemble_picture(planes)), pack)

    def _pack(self, side_info: SideInfo, mosaic: bytes, corrections: list[bytes]) -> bytes:
        """Return the file that holds these parts."""
        payload = write_payload(write_side_info(side_info), mosaic, corrections)
        return self._container.pack(payload)

    def _search(self, sample_svd: SampleSvd, goal: _Goal, max_step: float) -> None:
        """Try steps up to `max_step` until one measures within the goal's window.

        Many modes of noise may all become worth coding at one step, where the measure then jumps
        past the window. So once the bracket is narrow, the basis of the best trial is kept, under
        which the measure varies smoothly.
        """
        fit_steps = {}

        def measure_with_new_bases(step: float) -> float:
            """Measure `step` with a basis that suits it, and note what that was chosen for."""
            fit = self._fit(sample_svd, step)
            fit_steps[step] = fit.step
            return goal.measure(fit, step)

        search = StepSearch(
            measure_with_new_bases, goal.model, self._min_step, max_step, _MAX_STEP_DRIFT
        )
        trials = search.run(goal.low, goal.high)
        above = [step for step, value in trials.items() if value > goal.high]
        below = [step for step, value in trials.items() if value < goal.low]
        if not above or not below or len(above) + len(below) < len(trials):
            return  # it is out of reach, or it was met

        best = max(above) if goal.may_exceed else min(below)
        # Drop a basis that is merely near, or `_fit` would return it in place of the best one.
        if self._latest_fit and self._latest_fit.step != fit_steps[best]:
            self._latest_fit = None
        kept_fit = self._fit(sample_svd, fit_steps[best])
        offset = trials[best] - goal.model(best)
        StepSearch(
            measure=partial(goal.measure, kept_fit),
            model=lambda step: goal.model(step) + offset,
            min_step=self._min_step,
            max_step=max_step,
        ).run(goal.low, goal.high)

    def encode_to_max_error(self, bound: float) -> EncodedGroup | None:
        """Return a file in which no value is off by over `bound`, or None if floats cannot."""
        tolerance = tolerance_for(bound, self._container)
        if tolerance is None:
            return None
        step = max(_STEP_OVER_TOLERANCE * tolerance, self._min_step)
        fit = self._fit(SampleSvd(self._sample, step), step)
        trial = self._try(fit, step, tolerance)
        return EncodedGroup(trial.pack(), trial.errors) if trial.errors.largest <= bound else None

    def encode_to_rmse(
        self, limit: float, given_error: float = 0, max_step: float = math.inf
    ) -> EncodedGroup | None:
        """Return the smallest file tried whose RMS error is at most `limit`, or None if none is.

        `given_error` is the RMS by which the planes themselves differ from the picture. It and
        `max_step` are in the picture's units.
        """
        unit = self._header.unit
        max_step = min(max(max_step / unit, self._min_step), patch_payload.MAX_STEP)
        rough_step = min(max(_STEP_OVER_RMSE * limit / unit, self._min_step), max_step)
        sample_svd = SampleSvd(self._sample, rough_step)
        histogram = sample_svd.histogram()
        passed: list[EncodedGroup] = []

        def model(step: float) -> float:
            """Estimate what `measure` returns."""
            mean_error = histogram.squared_error(step) / self._matrix.size
            mean_error = error_in_pixels(mean_error, self._header) + given_error**2
            return decibels(mean_error, limit) + self._model_bias

        def measure(fit: _Fit, step: float) -> float:
            """Encode at `step`, and return by how many decibels the error is below the limit."""
            trial = self._try(fit, step)
            headroom = decibels(trial.errors.mse, limit)
            if trial.errors.rmse <= limit:
                # Only a trial that is close to the limit says how far off the model is there.
                bias = self._model_bias + headroom - model(step) if headroom < PSNR_WINDOW else 0
                passed.append(EncodedGroup(trial.pack(), trial.errors, bias))
            return headroom

        self._search(sample_svd, _Goal(measure, model, 0, PSNR_WINDOW, may_exceed=True), max_step)
        return min(passed, key=lambda encoded: len(encoded.data), default=None)

    def encode_to_size(self, max_bytes: float) -> EncodedGroup:
        """Return the largest file tried that fits `max_bytes`, or else the smallest."""
        overhead = len(self._container.pack(b""))
        low, high = log_size_window(max_bytes)
        histogram = SampleSvd(self._sample, patch_payload.MAX_STEP).histogram()
        steps_by_file: dict[bytes, float] = {}

        def model(step: float) -> float:
            """Estimate what `measure` returns."""
            return math.log(overhead + histogram.payload_bytes(step)) + self._model_bias

        def measure(fit: _Fit, step: float) -> float:
            """Encode at `step`, and return the logarithm of the file's size."""
            data = self._pack(fit.side_info, _mosaic_payload(fit, step), corrections=[])
            steps_by_file[data] = step
            return math.log(len(data))

        rough_step = solve_for_step(model, high, self._min_step, patch_payload.MAX_STEP)
        sample_svd = SampleSvd(self._sample, rough_step)
        goal = _Goal(measure, model, low, high, may_exceed=False)
        self._search(sample_svd, goal, patch_payload.MAX_STEP)
        self._latest_fit = None  # which frees it for the decoding
        fitting = [data for data in steps_by_file if len(data) <= max_bytes]
        data = max(fitting, key=len) if fitting else min(steps_by_file, key=len)
        errors = measure_errors(self._picture, decode_group(*unpack(data)))
        bias = self._model_bias + math.log(len(data)) - model(steps_by_file[data])
        return EncodedGroup(data, errors, bias)
