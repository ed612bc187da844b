"""Encodes an image as patches, to a quality, a PSNR or a size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Effort
from svdimg.codec.container import Container
from svdimg.codec.header import Header
from svdimg.codec.patch import payload
from svdimg.codec.patch.analysis import Analysis, analyse
from svdimg.codec.patch.estimates import Estimates
from svdimg.codec.patch.feedback import feed_back
from svdimg.codec.patch.payload import COARSEST_STEP, FINEST_STEP, Parameters
from svdimg.codec.patch.pilot import psnr_offset
from svdimg.codec.patch.quality import step_for
from svdimg.codec.patch.quantise import quantise
from svdimg.codec.patch.render import render
from svdimg.codec.patch.search import Search
from svdimg.codec.patch.style import EYE, FLAT
from svdimg.codec.patch.transform import MEAN_LEVEL
from svdimg.codec.targets import MaxSize, OutOfReachError, PatchTarget, Psnr, Quality
from svdimg.image.metrics import psnr
from svdimg.image.picture import Picture

PSNR_WINDOW, SIZE_WINDOW = 0.145, 0.029
# In pixel values. The error then practically never reaches the half that would change a pixel.
LOSSLESS_STEP = 0.15
FEEDBACK_ROUNDS = 3


class Trial:
    """The encoding at one step. Its picture is decoded only if it is asked for."""

    def __init__(
        self, original: Picture, shell: Container, analysis: Analysis, step: float
    ) -> None:
        self._original, self._shell = original, shell
        self._parameters = Parameters(
            analysis.style, float(np.float32(step)), analysis.axes, analysis.mixes
        )
        self.levels, packed_tiles = quantise(analysis, self._parameters.step)
        self.payload = payload.write(self._parameters, packed_tiles)

    @cached_property
    def planes(self) -> Array:
        return render(self._parameters, self.levels, self._shell.header)

    def decode(self) -> Picture:
        return self._shell.around(self.planes)

    @cached_property
    def psnr(self) -> float:
        return psnr(self._original, self.decode())


@dataclass
class _Encoder:
    original: Picture
    shell: Container
    analysis: Analysis
    effort: Effort
    _last: tuple[float, Trial] | None = None

    @property
    def header(self) -> Header:
        return self.shell.header

    def at(self, step: float) -> Trial:
        if self._last is None or self._last[0] != step:
            self._last = None  # frees it before the next is made
            self._last = step, Trial(self.original, self.shell, self.analysis, step)
        return self._last[1]

    def polish(self, step: float) -> None:
        """With high effort, move the coefficients so as to offset what the decoder will do."""
        if self.effort == "high":
            for _ in range(FEEDBACK_ROUNDS):
                trial, self._last = self.at(step), None
                true = self.original.planes
                feed_back(self.analysis, self.header, true, trial.planes, trial.levels, step)

    @property
    def finest_step(self) -> float:
        if self.header.dtype.kind == "f":
            return FINEST_STEP
        return max(LOSSLESS_STEP / self.header.unit, FINEST_STEP)

    @property
    def brightest(self) -> float:
        """Of the patch means, so that a hot pixel does not count."""
        return float(self.analysis.fine[0, 0].max()) * MEAN_LEVEL

    def _search(
        self,
        measure: Callable[[Trial], float],
        model: Callable[[float], float],
        low: float,
        high: float,
    ) -> dict[float, float]:
        search = Search(lambda step: measure(self.at(step)), model, self.finest_step, COARSEST_STEP)
        if self.effort == "high":
            self.polish(search.refined_step((low + high) / 2))
        return search.run(low, high)

    def to_quality(self, quality: Quality) -> Trial:
        step = step_for(self.analysis, quality.level, self.brightest)
        step = max(step * self.original.peak / 255 / self.header.unit, self.finest_step)
        self.polish(step)
        return self.at(step)

    def to_psnr(self, target: Psnr) -> Trial:
        original, least = self.original, target.decibels - target.leeway
        most = target.decibels + (target.leeway or PSNR_WINDOW)
        model, offset = Estimates(self.analysis, self.header, original.peak).psnr, 0.0
        if target.leeway:  # only then can a sample spare the second trial
            near = Search(model, model, self.finest_step, COARSEST_STEP).modelled_step(most)
            offset = psnr_offset(original.planes, self.analysis, self.header, original.peak, near)
        tried = self._search(lambda t: t.psnr, lambda step: model(step) + offset, least, most)
        if max(tried.values()) < least:
            best = math.floor(max(tried.values()) * 100) / 100
            raise OutOfReachError(f"{least:g} dB cannot be reached; the most is `psnr={best}`")
        return self.at(max(step for step, value in tried.items() if value >= least))

    def to_size(self, most: int) -> Trial:
        overhead = len(self.shell.pack(b""))
        estimates = Estimates(self.analysis, self.header, self.original.peak)
        # Half a byte keeps the logarithms' rounding from deciding.
        high = math.log(math.floor(most) + 0.5)
        tried = self._search(
            lambda trial: math.log(overhead + len(trial.payload)),
            lambda step: math.log(overhead + estimates.payload_bytes(step)),
            high + math.log(1 - SIZE_WINDOW),
            high,
        )
        if min(tried.values()) > high:
            least = round(math.exp(min(tried.values())))
            raise OutOfReachError(
                f"it does not fit in {most} bytes; the least is `max_size={least}`"
            )
        return self.at(min(step for step, value in tried.items() if value <= high))


def encode_patches(
    original: Picture, shell: Container, target: PatchTarget, effort: Effort
) -> Trial:
    # XYB takes the values for sRGB, which HDR and deep data are far from.
    is_photo = original.dtype == np.uint8 and not original.metadata.signal
    style = EYE if is_photo and not isinstance(target, Psnr) else FLAT
    encoder = _Encoder(original, shell, analyse(original.planes, shell.header, style), effort)
    match target:
        case Psnr():
            return encoder.to_psnr(target)
        case MaxSize():
            return encoder.to_size(target.byte_count)
    return encoder.to_quality(target)
