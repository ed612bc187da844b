"""Searches for the quantisation step that gives a wanted PSNR or size, in few encodings.

The quantity that is measured, a PSNR or the logarithm of a size, falls as the step grows. Each
measurement takes an encoding, so a cheap model of the quantity proposes the first step. While all
trials lie on one side of the target, the model is shifted by the last miss and asked again. Once
the target is bracketed, the next step is interpolated between the nearest trials.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from svdimg.codec.bisection import bisect_step

# A search stops at most this far above a PSNR, in decibels, or this share below a size.
PSNR_WINDOW = 0.145
_SIZE_WINDOW = 0.029
MAX_TRIALS = 16
_MODEL_BISECTIONS = 15
# After this many trials the curve is evidently not straight, and halving is surer.
_MAX_INTERPOLATED_TRIALS = 4
_FRACTION_LIMITS = (0.03, 0.97)  # which keep an interpolated step off the ends of its bracket
_MAX_MISS = 10  # as the PSNR of a lossless trial is infinite


def log_size_window(max_bytes: float) -> tuple[float, float]:
    """Return the lowest and the highest logarithm of a size that fills `max_bytes` well enough."""
    high = math.log(math.floor(max_bytes) + 0.5)  # half a byte keeps rounding from deciding
    return high + math.log(1 - _SIZE_WINDOW), high


def solve_for_step(
    model: Callable[[float], float], target: float, min_step: float, max_step: float
) -> float:
    """Return the step at which `model` falls to `target`, or the limit that comes nearest."""
    fine, coarse = bisect_step(
        lambda step: model(step) > target, min_step, max_step, _MODEL_BISECTIONS
    )
    return fine if fine == min_step else coarse


@dataclass(frozen=True)
class StepSearch:
    """A search over steps. `model` cheaply estimates `measure`; only its shape must be right."""

    measure: Callable[[float], float]
    model: Callable[[float], float]
    min_step: float
    max_step: float
    min_bracket: float = 1.0005  # it gives up between two steps whose ratio is less

    def estimate_step(self, target: float) -> float:
        """Return a step for `target` that is the model's, corrected by one measurement."""
        step = self._modelled_step(target)
        return self._next_step({step: self.measure(step)}, step, target)

    def run(self, low: float, high: float) -> dict[float, float]:
        """Try steps until one measures from `low` to `high`, and return each step's measurement.

        It also stops if that window is out of reach, so the caller picks the best of the trials.
        """
        target = (low + high) / 2
        trials: dict[float, float] = {}
        step = self._modelled_step(target)
        while step not in trials and len(trials) < MAX_TRIALS:
            trials[step] = self.measure(step)
            if low <= trials[step] <= high:
                break
            step = self._next_step(trials, step, target)
        return trials

    def _modelled_step(self, target: float) -> float:
        """Return the step within the limits at which the model gives `target`."""
        return solve_for_step(self.model, target, self.min_step, self.max_step)

    def _next_step(self, trials: dict[float, float], last_step: float, target: float) -> float:
        """Return the step to try after `trials`, or one already tried if no other could help.

        `trials` maps each step tried to its measurement, which falls as the step grows.
        """
        too_fine = [step for step, value in trials.items() if value > target]
        too_coarse = [step for step, value in trials.items() if value < target]
        if not too_fine or not too_coarse:
            return self._extrapolate(last_step, trials[last_step] - target, len(trials))
        fine = max(too_fine)
        coarse = min(too_coarse)
        if coarse < self.min_bracket * fine:  # the measure jumps over the window here
            return last_step
        span = trials[fine] - trials[coarse]
        fraction = 0.5
        if math.isfinite(span) and len(trials) <= _MAX_INTERPOLATED_TRIALS:
            min_fraction, max_fraction = _FRACTION_LIMITS
            fraction = min(max((trials[fine] - target) / span, min_fraction), max_fraction)
        return fine * math.pow(coarse / fine, fraction)

    def _extrapolate(self, last_step: float, miss: float, trial_count: int) -> float:
        """Return the step at which the model makes up for measuring `miss` above the target."""
        step = self._modelled_step(self.model(last_step) - min(miss, _MAX_MISS))
        # From the third miss on one side, each moves twice as far, to get off a plateau.
        min_ratio = 1.05 ** (2**trial_count / 4) if trial_count > 2 else 1
        step = max(step, last_step * min_ratio) if miss > 0 else min(step, last_step / min_ratio)
        return min(max(step, self.min_step), self.max_step)
