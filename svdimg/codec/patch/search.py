"""Finds the step at which a measure, which falls as the step grows, lands in a window."""

import math
from collections.abc import Callable
from dataclasses import dataclass

MAX_TRIALS = 16


@dataclass(frozen=True)
class Search:
    """`model` is a cheap estimate of `measure`. Only its shape has to be right."""

    measure: Callable[[float], float]
    model: Callable[[float], float]
    finest: float
    coarsest: float

    def modelled_step(self, value: float) -> float:
        fine, coarse = self.finest, self.coarsest
        for _ in range(15):
            step = math.sqrt(fine * coarse)
            fine, coarse = (step, coarse) if self.model(step) > value else (fine, step)
        return fine if fine == self.finest else coarse

    def refined_step(self, value: float) -> float:
        """A better guess than the model's, for the price of one measurement."""
        step = self.modelled_step(value)
        return self._next({step: self.measure(step)}, step, value)

    def run(self, low: float, high: float) -> dict[float, float]:
        """The measure at each step tried. It stops in the window, or where that is out of reach."""
        aim = (low + high) / 2
        tried: dict[float, float] = {}
        step = self.modelled_step(aim)
        while step not in tried and len(tried) < MAX_TRIALS:
            tried[step] = value = self.measure(step)
            if low <= value <= high:
                break
            step = self._next(tried, step, aim)
        return tried

    def _next(self, tried: dict[float, float], last: float, aim: float) -> float:
        fine = max((step for step, value in tried.items() if value > aim), default=None)
        coarse = min((step for step, value in tried.items() if value < aim), default=None)
        if fine and coarse:
            span = tried[fine] - tried[coarse]
            share = (tried[fine] - aim) / span if math.isfinite(span) else 0.5
            # After a few misses the curve is not straight, and halving is surer.
            share = min(max(share, 0.03), 0.97) if len(tried) < 5 else 0.5
            return last if coarse < 1.0005 * fine else fine * math.pow(coarse / fine, share)
        miss = min(tried[last] - aim, 10)
        # Each further miss on the same side reaches further, to get off a plateau.
        reach = 1.05 ** (2 ** len(tried) / 4) if len(tried) > 2 else 1
        step = self.modelled_step(self.model(last) - miss)
        step = max(step, last * reach) if miss > 0 else min(step, last / reach)
        return min(max(step, self.finest), self.coarsest)
