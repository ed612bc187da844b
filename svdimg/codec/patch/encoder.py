"""Encodes a picture in the patch layout, to a quality, a PSNR or a size.

The picture is transformed once, by `analysis`. What is left to choose is the quantisation step. A
quality gives it directly, and for a PSNR or a size `rate_control` searches for it, which usually
takes one or two runs of `quantise`. High effort first runs a few rounds of `feedback`.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Effort
from svdimg.codec.container import Container, container_for
from svdimg.codec.patch.analysis import Analysis, analyse
from svdimg.codec.patch.decoder import reconstruct
from svdimg.codec.patch.deep_colour import interpret_deep_colour
from svdimg.codec.patch.feedback import feed_back_error
from svdimg.codec.patch.payload import MAX_STEP, MIN_STEP, write_payload
from svdimg.codec.patch.pilot import psnr_model_error
from svdimg.codec.patch.quality import step_for_quality
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.rate_control import PSNR_WINDOW, StepSearch, log_size_window, solve_for_step
from svdimg.codec.patch.rate_distortion import RateDistortionModel
from svdimg.codec.patch.style import FLAT, PERCEPTUAL, Style
from svdimg.codec.targets import MaxSize, OutOfReachError, PatchTarget, Psnr, Quality
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture

# In pixel values. The error then practically never reaches the half that would change a pixel.
LOSSLESS_STEP = 0.15
# Through a curve, finer steps would mostly code the rounding errors of float32.
MIN_CURVED_STEP = 0.02
FEEDBACK_ROUNDS = 3


class QuantisedPatches:
    """A picture's `levels` and `payload` at one step. It is decoded only if that is asked for."""

    def __init__(self, container: Container, analysis: Analysis, step: float) -> None:
        """Quantise and entropy code `analysis`, by `step` as the file will hold it, in float32."""
        self._container = container
        self._parameters = analysis.parameters(float(np.float32(step)))
        self.levels, tile_streams = quantise(analysis, self._parameters.step)
        self.payload = write_payload(self._parameters, tile_streams)

    @cached_property
    def planes(self) -> Array:
        """Return the colour values (H, W, C) that the levels decode to."""
        return reconstruct(self._parameters, self.levels, self._container.header)

    def decode(self) -> Picture:
        """Return the picture that the file decodes to, without reading the payload back."""
        return self._container.assemble_picture(self.planes)


class _Encoder:
    """One picture's coefficients, and the ways to choose a quantisation step for them."""

    def __init__(
        self, picture: Picture, container: Container, style: Style, effort: Effort
    ) -> None:
        """Transform `picture` in the given `style`."""
        self._picture = picture
        self._container = container
        self._header = container.header
        self._effort = effort
        self._analysis = analyse(picture.planes, container.header, style)
        self._latest: dict[float, QuantisedPatches] = {}  # by step; it never holds more than one

    @property
    def _min_step(self) -> float:
        """Return the finest step worth trying, which for integers is one that loses nothing."""
        if self._analysis.style.curve:
            return MIN_CURVED_STEP
        if self._header.dtype.kind == "f":
            return MIN_STEP
        return max(LOSSLESS_STEP / self._header.unit, MIN_STEP)

    def _quantised(self, step: float) -> QuantisedPatches:
        """Return the picture quantised by `step`, which is free if that was also the last step."""
        if step not in self._latest:
            self._latest.clear()  # frees it before the next is made
            self._latest[step] = QuantisedPatches(self._container, self._analysis, step)
        return self._latest[step]

    def _run_feedback(self, step: float) -> None:
        """Move the coefficients so as to offset the error that decoding at `step` leaves."""
        original = self._picture.planes
        for _ in range(FEEDBACK_ROUNDS):
            trial = self._quantised(step)
            self._latest.clear()  # since the coefficients are about to change
            feed_back_error(
                self._analysis, self._header, original, trial.planes, trial.levels, step
            )

    def _search(
        self,
        measure: Callable[[float], float],
        model: Callable[[float], float],
        low: float,
        high: float,
    ) -> dict[float, float]:
        """Search for a step whose `measure` is from `low` to `high`, and return all the trials.

        `model` is a cheap estimate of `measure`. The result maps each step tried to its measure.
        """
        search = StepSearch(measure, model, self._min_step, MAX_STEP)
        if self._effort == "high":
            self._run_feedback(search.estimate_step((low + high) / 2))
        return search.run(low, high)

    def encode_to_quality(self, target: Quality) -> QuantisedPatches:
        """Quantise by the step that the quality stands for."""
        step = step_for_quality(self._analysis, target.level)
        if not self._analysis.style.is_perceptual:
            # That step is for a range in use of 255, and the header's range may be wider.
            step *= self._picture.peak / 255 / self._header.unit
        step = max(step, self._min_step)
        if self._effort == "high":
            self._run_feedback(step)
        return self._quantised(step)

    def encode_to_psnr(self, target: Psnr) -> QuantisedPatches:
        """Quantise by the coarsest step tried that reaches the PSNR, or raise `OutOfReachError`."""
        picture = self._picture
        low = target.decibels - target.leeway
        high = target.decibels + (target.leeway or PSNR_WINDOW)
        model = RateDistortionModel(self._analysis, self._header, picture.peak)
        offset = 0.0
        # A leeway doubles the window. The model can then hit it at the first trial, once it has
        # been calibrated by coding a few blocks.
        if target.leeway:
            guess = solve_for_step(model.psnr, high, self._min_step, MAX_STEP)
            offset = psnr_model_error(
                picture.planes, self._analysis, self._header, picture.peak, guess
            )
        trials = self._search(
            measure=lambda step: psnr(picture, self._quantised(step).decode()),
            model=lambda step: model.psnr(step) + offset,
            low=low,
            high=high,
        )
        if max(trials.values()) < low:
            best = math.floor(max(trials.values()) * 100) / 100
            raise OutOfReachError(f"{low:g} dB cannot be reached; the most is `psnr={best}`")
        return self._quantised(max(step for step, value in trials.items() if value >= low))

    def encode_to_size(self, target: MaxSize) -> QuantisedPatches:
        """Quantise by the finest step tried whose file fits, or raise `OutOfReachError`."""
        overhead = len(self._container.pack(b""))
        model = RateDistortionModel(self._analysis, self._header, self._picture.peak)
        low, high = log_size_window(target.byte_count)
        trials = self._search(
            measure=lambda step: math.log(overhead + len(self._quantised(step).payload)),
            model=lambda step: math.log(overhead + model.payload_bytes(step)),
            low=low,
            high=high,
        )
        if min(trials.values()) > high:
            smallest = round(math.exp(min(trials.values())))
            raise OutOfReachError(
                f"it does not fit in {target.byte_count} bytes; the least is `max_size={smallest}`"
            )
        return self._quantised(min(step for step, value in trials.items() if value <= high))


def choose_style(picture: Picture, target: PatchTarget) -> tuple[Style, Container]:
    """Return the style in which to code `picture` to `target`, and a container that suits it."""
    if isinstance(target, Psnr):
        return FLAT, container_for(picture, "patch")
    if picture.dtype == np.uint8 and not picture.metadata.signal:
        return PERCEPTUAL, container_for(picture, "patch")
    deep_colour = interpret_deep_colour(picture)
    if deep_colour is None:
        return FLAT, container_for(picture, "patch")
    container = container_for(picture, "patch", value_range=deep_colour.value_range)
    return replace(PERCEPTUAL, curve=deep_colour.curve(container.header)), container


def encode_patches(
    picture: Picture, container: Container, style: Style, target: PatchTarget, effort: Effort
) -> QuantisedPatches:
    """Encode the colour planes of `picture` so that they meet `target` inside `container`."""
    encoder = _Encoder(picture, container, style, effort)
    if isinstance(target, Psnr):
        return encoder.encode_to_psnr(target)
    if isinstance(target, MaxSize):
        return encoder.encode_to_size(target)
    return encoder.encode_to_quality(target)
