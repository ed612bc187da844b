"""Denoises a stack a group of frames at a time, so that it may be larger than memory.

The stack's images are first copied, a long one's to a temporary file, and each group is then
replaced by its clean version. A group lies along one axis, so each slice and each channel of a
hyperstack is a movie of its own.
"""

import math
import tempfile
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from svdimg._shared.arrays import Rows, spans
from svdimg._shared.choices import Effort
from svdimg._shared.progress import tracked, unreported
from svdimg.image.display import with_type
from svdimg.image.metadata import Metadata
from svdimg.image.picture import Picture
from svdimg.image.stacks import LazyStack, sample_axis
from svdimg.io.disk_rows import DiskRows
from svdimg.restore.denoise.group import GroupNoise, denoise_group
from svdimg.restore.denoise.result import Denoised, NoiseKind
from svdimg.restore.denoise.series import MIN_FRAMES_FOR_TILES

# A longer group finds fainter things, but the time for each of its frames grows with its length.
MAX_GROUP_FRAMES = 512
MIN_GROUP_FRAMES = 2 * MIN_FRAMES_FOR_TILES  # so that a long stack cuts into no short groups
MAX_GROUP_VALUES = 2**26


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


def _read_group(images: Rows, numbers: list[int], metadata: Metadata) -> tuple[Picture, list[int]]:
    """Return the `images` of these `numbers` as one group, and the numbers of those in it.

    A frame that is wholly missing is left out. Filled in, it would seem the least noisy of all.
    """
    pixels = np.concatenate([images[number : number + 1] for number in numbers])
    group = Picture(pixels, metadata, "I")
    if group.unseen is None:
        return group, numbers
    is_missing = group.unseen.reshape(len(numbers), -1).all(axis=1)
    if is_missing.all() or not is_missing.any():
        return group, numbers
    return replace(group, pixels=pixels[~is_missing]), np.array(numbers)[~is_missing].tolist()


def _as_result(clean: LazyStack, noises: list[GroupNoise], input_dtype: np.dtype) -> Denoised:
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
        impulses=sum(noise.impulses for noise in noises),
        photon_model=photons,
        integer_dtype=None if template.dtype == input_dtype else input_dtype,
    )


def denoise_stack(stack: LazyStack, noise: float | None, effort: Effort) -> Denoised:
    """Remove the noise of `stack`. `noise` is the standard deviation of white noise, if known."""
    template = stack.template
    images = _copy_of(stack, template.dtype)
    groups = _plan_groups(template)
    noises = []
    # With several groups, the progress bar counts those and not the steps within each.
    are_several = len(groups) > 1
    for planned in tracked(groups, "denoising" if are_several else "", len(groups)):
        group, numbers = _read_group(images, planned, template.metadata)
        with unreported() if are_several else nullcontext():
            clean, found = denoise_group(group, noise, effort)
        if clean.dtype != images.dtype:  # few counts have become floats, and so must the rest
            images = _copy_of(_stack_of(images, template), clean.dtype)
        for number, image in zip(numbers, clean.pixels, strict=True):
            images[number : number + 1] = image[None]
        noises.append(found)
    return _as_result(_stack_of(images, template), noises, template.dtype)
