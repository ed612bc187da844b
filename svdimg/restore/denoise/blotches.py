"""A camera's noise, which its demosaicing, smoothing and JPEG spread over neighbouring pixels."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter

from svdimg._shared.arrays import Array
from svdimg.restore.denoise.blocks import LOW, MIDDLE, RING_SIZES, Blocks
from svdimg.restore.denoise.scales import Curve

QUIETEST = 0.25
# At the highest frequencies, where a picture has little, white noise falls by less than the first
# of these from ring 6 to ring 8, or is at least the second as strong in colour as in brightness.
WHITE_FALL, WHITE_COLOUR = 1.25, 0.6
# Pairs are for brightness and for colour. Against ring 2 of its plane: the most that is believed
# of ring 1, which is mostly picture, and the least of the others, which JPEG empties.
STEEPEST, FLOOR = (1.2, 2.0), (0.6, 0.4)
# The quietest blocks understate the noise, and blotches pass for picture more easily than grain.
STRENGTH = (1.15, 1.5)
# How far the level may follow brightness. A brightness that has only texture would take it further.
LEVEL_RANGE = (0.8, 1.2)
# Noise makes the quiet blocks alike, from place to place and from one to the next, and texture does
# not. Over these spreads of their log variance, noise becomes doubtful, and the change that pixels
# may undergo falls from the first of these to the second, on the 0-255 scale.
SPREAD_OF_PLACES, SPREAD_OF_NEIGHBOURS, MAX_CHANGE = (0.6, 0.95), (0.42, 0.56), (16, 1.5)
# JPEG's rounding is nothing in quiet blocks. Elsewhere it is best removed as noise of this many
# times the root of its step, and in colour's lowest rings of more.
ROUNDING, COLOUR_ROUNDING = 2.9, (1.7, 1.7, 1, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8)
# Texture has little colour, so the noise in colour is believed. Ring 2 in brightness is kept
# between these multiples of its ring 1.
BY_COLOUR = (0.75, 2)
_BINS, _MIN_IN_A_BIN, _MIN_BLOCKS = 8, 100, 36


@dataclass(frozen=True, eq=False)
class Blotches:
    measured: Array  # (planes, rings): the quiet blocks' standard deviation at each frequency
    brightness: Curve  # by what the noise is multiplied, at each brightness
    rounding: float = 0

    def _with_rounding(self, deviations: Array) -> Array:
        shapes = np.array([np.ones(len(RING_SIZES)), COLOUR_ROUNDING, COLOUR_ROUNDING])
        return np.asarray(np.hypot(deviations, self.rounding * shapes[: len(deviations)]))

    @property
    def level(self) -> float:
        """Its standard deviation in a pixel. JPEG's rounding is about a third of that assumed."""
        variance = np.mean(self.measured**2 @ RING_SIZES) / RING_SIZES.sum()
        return float(np.sqrt(variance + (self.rounding / 3) ** 2))

    @property
    def assumed(self) -> Array:
        """(planes, rings): the deviations that the filter is to work with."""
        result = np.empty_like(self.measured)
        for plane, found in enumerate(self.measured):
            kind, typical = min(plane, 1), max(found[2], 0.1 * self.measured[0, 2], 1e-9)
            result[plane] = np.maximum(found, FLOOR[kind] * typical)
            result[plane, :2] = np.clip(found[1], typical, STEEPEST[kind] * typical)
            result[plane] *= STRENGTH[kind]
        return self._with_rounding(result)


def _loudness_nearby(logs: Array, usable: Array) -> Array:
    """The mean of each block's neighbours' `logs`. Choosing by that does not bias its own."""
    logs = logs * usable
    others = np.maximum(25 * uniform_filter(1.0 * usable, 5) - 1, 0.5)
    return np.asarray((25 * uniform_filter(logs, 5) - logs) / others)


def _is_white(measured: Array) -> bool:
    is_flat = measured[0, 6] <= WHITE_FALL * measured[0, 8]
    return bool(
        is_flat or (len(measured) > 1 and measured[1:, 8].min() >= WHITE_COLOUR * measured[0, 8])
    )


def _by_brightness(means: Array, loudness: Array) -> Curve:
    count = np.clip(len(means) // _MIN_IN_A_BIN, 1, _BINS)
    bins = np.array_split(np.argsort(means, kind="stable"), count)
    quiet = np.array([np.quantile(loudness[members], QUIETEST / 2) for members in bins])
    levels = np.exp((quiet - np.quantile(loudness, QUIETEST / 2)) / 2).clip(*LEVEL_RANGE)
    return [float(np.median(means[members])) for members in bins], levels


def _harmless_shares(noise: Blotches, planes: list[Blocks], most_change: float) -> Array:
    """For each plane, the share of `noise` whose Wiener filter changes it by at most that."""
    step = planes[0].means.size // 4000 | 1
    rings = np.array([blocks.rings.reshape(-1, len(RING_SIZES))[::step] for blocks in planes])
    levels = np.interp(planes[0].means.ravel()[::step], *noise.brightness)
    variances = (noise.assumed[:, None] * levels[:, None]) ** 2
    shares = np.ones((len(planes), 1))
    for _ in range(60):
        removed = rings * np.minimum(shares[..., None] ** 2 * variances / (rings + 1e-9), 1) ** 2
        changes = np.sqrt(np.mean(removed @ RING_SIZES, axis=1) / RING_SIZES.sum())
        shares[changes > most_change] *= 0.95
    return shares


def find_blotches(
    planes: list[Blocks], usable: Array, jpeg_step: float, unit: float
) -> Blotches | None:
    """None if the quietest `usable` blocks show white noise. `unit` is 1/255 of the range."""
    if usable.sum() < _MIN_BLOCKS:
        return None
    brightness = planes[0]
    logs = np.log(brightness.variance(slice(LOW.start, MIDDLE.stop)) + 1e-9)
    loudness = _loudness_nearby(logs, usable)[usable]
    quiet = loudness <= np.quantile(loudness, QUIETEST)
    measured = np.sqrt([np.median(blocks.rings[usable][quiet], axis=0) for blocks in planes])
    rounding = ROUNDING * (jpeg_step * len(planes) / 3) ** 0.5
    if _is_white(measured) and measured[0, -1] >= rounding:
        return None
    found = Blotches(measured, _by_brightness(brightness.means[usable], loudness))
    places = np.ptp(np.quantile(loudness, [0.03, QUIETEST]))
    neighbours = np.ptp(np.quantile((logs[usable] - loudness)[quiet], [0.16, 0.84])) / 2
    doubt = max(
        np.interp(places, SPREAD_OF_PLACES, (0, 1)),
        np.interp(neighbours, SPREAD_OF_NEIGHBOURS, (0, 1)),
    )
    shares = _harmless_shares(
        found, planes, unit * MAX_CHANGE[0] ** (1 - doubt) * MAX_CHANGE[1] ** doubt
    )
    if len(planes) > 1:
        by_colour = measured[1:, 1].min() / (measured[0, 2] + 1e-9)
        shares[0] = np.clip(shares[0], min(BY_COLOUR[0] * by_colour, 1), BY_COLOUR[1] * by_colour)
        shares[1:] = 1
    found = replace(found, measured=shares * measured)
    return replace(found, rounding=rounding)
