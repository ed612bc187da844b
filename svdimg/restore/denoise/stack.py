"""Denoises a stack a group of frames at a time, so that it may be larger than memory.

The stack's images are first copied, a long one's to a temporary file, and each group is then
replaced by its clean version. A group lies along one axis, so each slice and each channel of a
hyperstack is a movie of its own.
"""

import math
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass, replace

import numpy as np

from svdimg._shared.arrays import Array, Rows, evenly, spans
from svdimg._shared.choices import Effort
from svdimg._shared.progress import tracked, unreported
from svdimg.image.display import with_type
from svdimg.image.dtypes import rounding_loses_light, store
from svdimg.image.float_planes import ValueScale, from_opponent
from svdimg.image.noise.poisson_gaussian import PoissonGaussianNoise
from svdimg.image.picture import Picture
from svdimg.image.stacks import LazyStack, sample_axis
from svdimg.io.disk_rows import DiskRows
from svdimg.restore.denoise.result import Denoised, NoiseKind
from svdimg.restore.denoise.rounding import (
    MIN_RELATIVE_FLOAT_SIGMA,
    MIN_SIGMA_FOR_WHOLE_COUNTS,
    floats_for,
    negligible_sigma,
)
from svdimg.restore.denoise.series import MIN_FRAMES_FOR_TILES, find_noise

# A longer group finds fainter things, but the time for each of its frames grows with its length.
MAX_GROUP_FRAMES = 512
MIN_GROUP_FRAMES = 2 * MIN_FRAMES_FOR_TILES  # so that a long stack cuts into no short groups
MAX_GROUP_VALUES = 2**26
_SAMPLED_ROWS = 512
_SAMPLED_FRAMES = 8


@dataclass(frozen=True)
class _GroupNoise:
    """The noise of one group, in the stack's own units."""

    sigma: float
    photons: PoissonGaussianNoise | None

    @property
    def is_of_few_photons(self) -> bool:
        """Return whether the noise is small both in photons and in whole values."""
        if self.photons is None:
            return False
        return self.sigma < MIN_SIGMA_FOR_WHOLE_COUNTS * min(self.photons.gain, 1)


def _plan_groups(template: Picture) -> list[list[int]]:
    """Return the numbers of the images in each group of a stack like `template`."""
    lengths = template.lengths
    axis = sample_axis(template.axes)
    if lengths[axis] < min(MIN_FRAMES_FOR_TILES, max(lengths)):
        axis = lengths.index(max(lengths))  # where there is more to gain from the SVD
    numbers = np.arange(math.prod(lengths)).reshape(lengths)
    movies = np.moveaxis(numbers, axis, -1).reshape(-1, lengths[axis])
    fitting_frames = MAX_GROUP_VALUES // math.prod(template.frame_shape)
    runs = spans(lengths[axis], int(np.clip(fitting_frames, MIN_GROUP_FRAMES, MAX_GROUP_FRAMES)))
    return [movie[run].tolist() for movie in movies for run in runs]


def _copy_of(stack: LazyStack, dtype: np.dtype) -> Rows:
    """Return a copy (images, H, W[, C]) of `stack` as `dtype`, on disk if the stack is long."""
    shape = (stack.image_count, *stack.template.frame_shape)
    # The file is closed, and so deleted, when the result that reads from it is collected.
    copy: Rows = (
        np.empty(shape, dtype)
        if stack.is_in_memory
        else DiskRows(tempfile.TemporaryFile(), shape, dtype)  # noqa: SIM115
    )
    start = 0
    for part in stack.parts("reading"):
        pixels = part.pixels if part.dtype == dtype else with_type(part, dtype).pixels
        copy[start : start + len(pixels)] = pixels
        start += len(pixels)
    return copy


def _stack_of(images: Rows, template: Picture) -> LazyStack:
    """Return `images` (N, H, W[, C]) as a stack with the axes and the metadata of `template`."""
    if isinstance(images, np.ndarray):
        return LazyStack.of(replace(template, pixels=images.reshape(template.pixels.shape)))
    first = replace(template, pixels=images[:1][0], axes="")
    return LazyStack.like(first, template.axes, template.lengths, images.__getitem__)


def _take_out_noise(
    planes: Array, group: Picture, scale: ValueScale, noise: float | None, effort: Effort
) -> _GroupNoise:
    """Replace the scaled opponent `planes` (C, T, H, W) of `group` by the noise in them.

    `noise` is the standard deviation of white noise in the group's own units, if it is known.
    """
    # Noise that would be lost in rounding still counts where the values are mostly 0.
    is_sparse = abs(group.planes[evenly(len(group.planes), _SAMPLED_ROWS)].mean()) < 1
    min_sigma = MIN_RELATIVE_FLOAT_SIGMA * group.peak if is_sparse else negligible_sigma(group)
    # Luminance is the sum of the colours over the root of their number.
    luma_gain = math.sqrt(len(planes))
    models = []
    for plane in planes:
        plane[:], model = find_noise(
            plane,
            sigma=None if noise is None else noise / scale.unit,
            min_sigma=min_sigma / scale.unit,
            black=-scale.offset / scale.unit * luma_gain,
            effort=effort,
        )
        models.append(model)
    sigma = math.sqrt(sum(model.sigma**2 for model in models if model) / len(models))
    photons = models[0].photons if models[0] else None
    if photons is not None:
        photons = PoissonGaussianNoise(photons.gain * luma_gain, photons.dark / luma_gain)
        photons = photons.rescaled(scale.unit, scale.offset)
    return _GroupNoise(sigma * scale.unit, photons)


def _denoise_group(
    group: Picture, noise: float | None, effort: Effort
) -> tuple[Picture, _GroupNoise]:
    """Return the clean version of `group`, a stack along one axis, and the noise that it had."""
    scale = ValueScale(group)
    colours = group.planes.reshape(len(group.pixels), group.height, group.width, -1)
    planes = np.empty((colours.shape[-1], *colours.shape[:-1]), np.float32)
    for number, frame in enumerate(colours):
        planes[:, number] = scale.to_planes(frame)
    if group.unseen is not None:
        # What was filled in has no noise to measure. Held still, it counts as masked.
        is_never_seen = group.unseen.reshape(*colours.shape[:3], -1).all(axis=(0, 3))
        planes[..., is_never_seen] = planes[:, :1, is_never_seen]
    found = _take_out_noise(planes, group, scale, noise, effort)

    def clean_frame(number: int) -> Array:
        """Return a frame less its noise, in float64, so that a clean one stays exactly as it is."""
        removed = from_opponent(planes[:, number]).astype(np.float64) * scale.unit
        return np.asarray(colours[number] - removed)

    if group.dtype.kind != "f":
        sample = [clean_frame(number) for number in evenly(len(colours), _SAMPLED_FRAMES)]
        if found.is_of_few_photons or rounding_loses_light(np.array(sample)):
            group = with_type(group, floats_for(group.dtype))
    clean = np.empty(colours.shape, group.dtype)
    for number, frame in enumerate(clean):
        store(frame, clean_frame(number))
    return group.with_planes(clean.reshape(-1, *clean.shape[2:])), found


def _as_result(clean: LazyStack, noises: list[_GroupNoise], input_dtype: np.dtype) -> Denoised:
    """Return the result for a `clean` stack, whose groups had these `noises`."""
    sigma = math.sqrt(np.mean([noise.sigma**2 for noise in noises]))
    photon_models = [noise.photons for noise in noises if noise.photons is not None]
    kind: NoiseKind = "white" if sigma else "none"
    photons = None
    if 2 * len(photon_models) >= len(noises):
        kind = "photon"
        by_gain = sorted(photon_models, key=lambda model: model.gain)
        photons = by_gain[len(by_gain) // 2]
    template = clean.template
    return Denoised(
        template,
        template.notices,
        long_stack=None if clean.is_in_memory else clean,
        noise=sigma,
        kind=kind,
        photon_model=photons,
        integer_dtype=None if template.dtype == input_dtype else input_dtype,
    )


def denoise_stack(stack: LazyStack, noise: float | None, effort: Effort) -> Denoised:
    """Remove the noise of `stack`. `noise` is the standard deviation of white noise, if known."""
    template = stack.template
    images = _copy_of(stack, template.dtype)
    groups = _plan_groups(template)
    noises = []
    for numbers in tracked(groups, "denoising" if groups[1:] else "", len(groups)):
        pixels = np.concatenate([images[number : number + 1] for number in numbers])
        # With several groups, the bar counts those and not the steps within each.
        with unreported() if groups[1:] else nullcontext():
            clean, found = _denoise_group(Picture(pixels, template.metadata, "I"), noise, effort)
        if clean.dtype != images.dtype:  # few counts have become floats, and so must the rest
            images = _copy_of(_stack_of(images, template), clean.dtype)
        for number, image in zip(numbers, clean.pixels, strict=True):
            images[number : number + 1] = image[None]
        noises.append(found)
    result = _as_result(_stack_of(images, template), noises, template.dtype)
    return replace(result, noise=noise or result.noise)
