"""Measures a stack, to turn a PSNR, a quality or a rank rule into an error for each group."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array, evenly
from svdimg._shared.choices import Effort
from svdimg.codec.group import LowRank, Rmse
from svdimg.codec.patch.encoder import choose_style
from svdimg.codec.targets import (
    Quality,
)
from svdimg.compression.lossy import store_patches_in_style
from svdimg.compression.stack_groups import PlannedGroup, read_group
from svdimg.image.dtypes import rounding_loses_light, stored_as
from svdimg.image.metrics import errors_between
from svdimg.image.picture import Picture
from svdimg.image.stacks import LazyStack
from svdimg.linalg.rules import RankRule, Spectrum
from svdimg.restore.stack.decompose import low_rank_planes

_SAMPLED_IMAGES = 5
_SHADOW_SHARE = 0.25  # the darkest values of a picture in deep colour
_PEAK_SAMPLE_SIZE = 10**6


def peak_of(stack: LazyStack) -> float:
    """Return the width of the range in use. For a long stack that takes a pass over its file.

    That is the peak of the PSNR: 255 for uint8, and else from the 0.1% to the 99.9% quantile.
    """
    # The template then has the real pixels, or a type whose peak does not depend on them.
    if stack.is_in_memory or stack.template.dtype == np.uint8:
        return stack.template.peak
    rng = np.random.default_rng(0)
    samples = []
    for part in stack.parts("measuring"):
        values = part.colour.ravel() if part.unseen is None else part.colour[~part.unseen]
        if len(values):
            count = math.ceil(_PEAK_SAMPLE_SIZE * len(values) / stack.template.pixels.size)
            # The extremes stand in for the range of a stack that is nearly all one value.
            samples += [rng.choice(values, count), np.array([values.min(), values.max()])]
    if not samples:  # every value is missing or transparent
        return 1
    return Picture(np.concatenate(samples)[None]).peak


def _typical_image(stack: LazyStack) -> Picture:
    """Return the image of median contrast among a few, so that a blank one does not decide."""
    images = []
    for number in evenly(stack.image_count, _SAMPLED_IMAGES):
        images.append(Picture(stack.read(slice(number, number + 1))[0], stack.template.metadata))
    images.sort(key=lambda image: float(image.planes.std(dtype=np.float64)))
    return images[len(images) // 2]


def rmse_at_quality(stack: LazyStack, quality: Quality, effort: Effort) -> Rmse:
    """Return the error that a typical image of the stack has by itself at `quality`.

    A stack has one error for all its values. Under a curve the error grows with the light, so that
    of the shadows is taken, or the highlights' would blur all else.
    """
    image = _typical_image(stack)
    style, container = choose_style(image, quality)
    result = store_patches_in_style(image, style, container, quality, effort)
    if style.curve is None:
        return Rmse(result.rmse)
    excluded = image.colour > np.quantile(image.planes, _SHADOW_SHARE)
    if image.unseen is not None:
        excluded |= image.unseen
    return Rmse(errors_between(image.colour, result.picture.colour, excluded).rmse)


class LowRankTargets:
    """Gives each group its part of the stack's low-rank approximation."""

    def __init__(self, stack: LazyStack, rule: RankRule) -> None:
        """Prepare to apply `rule` to `stack`: to all of it, or to each group of a long one."""
        self._stack = stack
        self._rule = rule
        self._first_planes: Array | None = None  # kept from `needs_floats` for `target_for`
        self.rank = 0  # the highest so far
        self.spectrum: Spectrum | None = None  # of the decomposition with that rank

    def _decompose(self, picture: Picture) -> Array:
        """Return the unrounded planes that the rule keeps of `picture`."""
        planes, rank, spectrum = low_rank_planes(picture, self._rule)
        if self.spectrum is None or rank > self.rank:
            self.rank = rank
            self.spectrum = spectrum
        return planes

    @cached_property
    def _whole_planes(self) -> Array:
        """Return the low-rank planes (images x H, W, C) of a stack that is all in memory."""
        return self._decompose(self._stack.template)

    def _planes_of(self, group: PlannedGroup, strip: Picture) -> Array:
        """Return the unrounded planes of a `group`, whose images are those of `strip`.

        They are (images x H, W, 1 or 3), with the images one below another, as in `strip`. A stack
        that is too long for memory is decomposed a group at a time, and any other once.
        """
        template = self._stack.template
        if self._stack.is_long:
            pixels = strip.pixels.reshape(group.frames, group.depth, *template.frame_shape)
            return self._decompose(replace(strip, pixels=pixels, axes="TI"))
        rows = slice(group.images.start * template.height, group.images.stop * template.height)
        return self._whole_planes[rows]

    def needs_floats(self, first: PlannedGroup) -> bool:
        """Return whether whole numbers would lose light, judging by the `first` group.

        Rounding a mean count of a fraction of a photon to 0 would darken the frames.
        """
        if self._stack.template.dtype.kind == "f":
            return False
        self._first_planes = self._planes_of(first, read_group(self._stack, first))
        return rounding_loses_light(self._first_planes)

    def target_for(self, group: PlannedGroup, strip: Picture) -> LowRank:
        """Return the approximation of a `group`, whose images are those of `strip`.

        The groups must be asked for in their order.
        """
        planes = self._planes_of(group, strip) if self._first_planes is None else self._first_planes
        self._first_planes = None
        colour = np.atleast_3d(strip.colour)
        rounded = np.broadcast_to(stored_as(strip.dtype, planes.copy()), colour.shape)
        unseen = None if strip.unseen is None else np.atleast_3d(strip.unseen)
        return LowRank(planes, errors_between(colour, rounded, unseen).rmse)
