"""Encodes a group of frames as one `.svd` file: by its modes, or exactly if that is smaller.

A group is a picture whose frames lie one below another. A single image is a group of one frame.
"""

import math
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Effort
from svdimg.codec.container import container_for
from svdimg.codec.lossless import estimate_min_bytes, lossless_file, without_hidden_colour
from svdimg.codec.modes.encoder import EncodedGroup, GroupEncoder
from svdimg.codec.modes.shape import GroupShape
from svdimg.codec.targets import Lossless, MaxError, MaxSize
from svdimg.image.metrics import Errors
from svdimg.image.picture import Picture

# Beyond this many times the range in use, outliers would cost the others their precision.
_MAX_RANGE_OVER_PEAK = 64
# A low-rank approximation is stored to within this many decibels of its own PSNR.
_LOW_RANK_LOSS = 0.25
# Its modes carry noise as strong as what was left out. At a step of this many times that, the
# rounding adds a fifth to that noise's variance.
_LOW_RANK_STEP = 1.5
# Below this error, correcting every whole number may be cheaper than finer modes.
_NEARLY_EXACT_RMSE = 0.25
# The estimate of an exact copy does not see that frames may repeat.
_MAX_GAIN_ACROSS_FRAMES = 2


@dataclass(frozen=True)
class Rmse:
    """A root mean square error of at most `limit`, in the picture's units."""

    limit: float


@dataclass(frozen=True, eq=False)
class LowRank:
    """The unrounded `planes` (H, W, C) of an approximation to store, whose own error is `rmse`."""

    planes: Array
    rmse: float


GroupTarget: TypeAlias = Rmse | LowRank | MaxError | MaxSize | Lossless


@dataclass(frozen=True, eq=False)
class Group:
    """A `picture` of `frames` of `depth` images each. `peak` is its stack's range in use."""

    picture: Picture
    frames: int
    depth: int
    peak: float
    model_bias: float = 0  # that of the stack's previous group, as in `EncodedGroup`


def _encoder_for(group: Group, target: GroupTarget, effort: Effort) -> GroupEncoder:
    """Return the encoder of `group`, in a container that suits `target`."""
    picture = group.picture
    # A bound holds for every value, also for those under transparent pixels.
    coded = Picture(picture.colour, picture.metadata) if isinstance(target, MaxError) else picture
    lowest, highest = (0, 255) if picture.dtype == np.uint8 else coded.full_range
    has_far_outliers = highest - lowest > _MAX_RANGE_OVER_PEAK * group.peak
    value_range = coded.range_less_outliers if has_far_outliers else (lowest, highest)
    container = container_for(picture, "modes", coded, value_range=value_range)
    plane_count = container.header.planes
    height = picture.height // (group.frames * group.depth)
    shape = GroupShape(group.frames, group.depth, height, picture.width, plane_count)
    planes = target.planes[..., :plane_count] if isinstance(target, LowRank) else coded.planes
    return GroupEncoder(picture, container, shape, planes, effort, group.model_bias)


def encode_modes(group: Group, target: GroupTarget, effort: Effort) -> EncodedGroup | None:
    """Encode `group` by its modes, or return None if only an exact copy meets `target`.

    A size that is out of reach gives the smallest file there is.

    The modes are the pictures that the SVD across the frames gives. An error limit of 0 and a
    lossless target have no case below, and so give None.
    """
    match target:
        case Rmse(limit) if limit > 0:
            return _encoder_for(group, target, effort).encode_to_rmse(limit)
        case LowRank(_, rmse) if rmse > 0:
            limit = rmse * 10 ** (_LOW_RANK_LOSS / 20)
            encoder = _encoder_for(group, target, effort)
            return encoder.encode_to_rmse(limit, rmse, max_step=_LOW_RANK_STEP * rmse)
        case MaxError(bound):
            return _encoder_for(group, target, effort).encode_to_max_error(bound)
        case MaxSize(byte_count):
            return _encoder_for(group, target, effort).encode_to_size(byte_count)
    return None


def _exact_copy(group: Group, below: float) -> EncodedGroup | None:
    """Return the group in the lossless layout, or None if that is not under `below` bytes."""
    picture = group.picture
    if estimate_min_bytes(picture.pixels, may_be_drawing=True) >= _MAX_GAIN_ACROSS_FRAMES * below:
        return None
    data = lossless_file(picture, frame_height=picture.height // group.frames)
    return EncodedGroup(data, Errors.none_in(picture)) if len(data) < below else None


def encode_group(group: Group, target: GroupTarget, effort: Effort) -> EncodedGroup:
    """Return the smallest of the files of `group` that meet `target`."""
    # Only these two targets hold for the values under transparent pixels.
    if isinstance(target, Lossless | MaxError):
        to_copy = group
    else:
        to_copy = replace(group, picture=without_hidden_colour(group.picture))
    if isinstance(target, MaxSize):  # whose modes would fill the budget
        copy = _exact_copy(to_copy, below=target.byte_count + 1)
        if copy:
            return copy
    trials = [encode_modes(group, target, effort)]
    is_whole_numbers = group.picture.dtype.kind != "f"
    if isinstance(target, Rmse) and is_whole_numbers and target.limit < _NEARLY_EXACT_RMSE:
        trials.append(encode_modes(to_copy, MaxError(0), effort))
    lossy = min(filter(None, trials), key=lambda trial: len(trial.data), default=None)
    copy = _exact_copy(to_copy, below=len(lossy.data) if lossy else math.inf)
    encoded = copy or lossy
    assert encoded  # as there is a copy below any size
    return encoded
