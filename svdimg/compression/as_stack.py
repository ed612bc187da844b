"""Compresses a stack a group of frames at a time, so that it may be larger than memory."""

import io
import math
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import IO

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.progress import tracked, unreported
from svdimg.codec.container import unpack
from svdimg.codec.group import Group, GroupTarget, LowRank, Rmse, encode_group
from svdimg.codec.modes.payload import MAX_FRAMES
from svdimg.codec.patch.encoder import choose_style
from svdimg.codec.patch.tiles import patch_grid
from svdimg.codec.patch.transform import PATCH_SIDE
from svdimg.codec.stack_file import StackReader, overhead_bytes, pack_index, write_stack_file
from svdimg.codec.targets import (
    DefaultTarget,
    Lossless,
    MaxError,
    MaxSize,
    OutOfReachError,
    Psnr,
    Quality,
)
from svdimg.compression.exact_copies import hides_colour, stored_whole, stripped_copy
from svdimg.compression.lossy import store_patches
from svdimg.compression.measurements import safe_rmse
from svdimg.compression.request import Request
from svdimg.compression.result import Compressed, Measured
from svdimg.errors import SvdimgError
from svdimg.image.display import with_type
from svdimg.image.dtypes import precision_for, rounding_loses_light, stored_as
from svdimg.image.metadata import Metadata
from svdimg.image.metrics import Errors, errors_between, squared_error_at
from svdimg.image.picture import MAX_SIDE, Picture, check_size
from svdimg.image.stacks import LazyStack, sample_axis
from svdimg.inputs import Input
from svdimg.io import file_types
from svdimg.linalg.rules import Rank, RankRule, Spectrum, Threshold
from svdimg.restore.stack.decompose import FEW_COUNTS_NOTICE, low_rank_planes

# More frames share their modes better, but take longer to decompose and to skip through.
MAX_GROUP_FRAMES = 256
# For values of up to two bytes. Coding a group takes about 28 bytes of memory for each.
MAX_GROUP_VALUES = 2**25
_SHADOW_SHARE = 0.25  # the darkest values of a picture in deep colour
_MIN_DECOMPOSED_FRAMES = 4
_PEAK_SAMPLE_SIZE = 10**6
_ANIMATION_TYPES = (file_types.GIF, file_types.PNG, file_types.WEBP, file_types.AVIF)


@dataclass(frozen=True)
class _PlannedGroup:
    """The consecutive `images` of one group, which are coded as frames of `depth` images each."""

    images: slice
    depth: int

    @property
    def image_count(self) -> int:
        """Return the number of images."""
        return int(self.images.stop - self.images.start)

    @property
    def frames(self) -> int:
        """Return the number of frames."""
        return self.image_count // self.depth


def _max_group_images(template: Picture) -> int:
    """Return how many images like those of `template` fit in one group.

    `template` gives the size, channels and type of one image. Its pixels are not used.
    """
    padded_values = template.channels * math.prod(patch_grid(template.frame_shape)) * PATCH_SIDE**2
    max_values = MAX_GROUP_VALUES // max(template.dtype.itemsize // 2, 1)
    return max(min(max_values // padded_values, MAX_SIDE // template.height), 1)


def _plan_groups(stack: LazyStack, has_rule: bool) -> list[_PlannedGroup]:
    """Cut a stack into groups of about equal length. `has_rule` says if a rank rule applies."""
    lengths = stack.template.lengths
    axis = sample_axis(stack.template.axes)
    frames = lengths[axis]
    # A frame is one step along `axis`, and has an image for each index of the later axes.
    depth = math.prod(lengths[axis + 1 :])
    max_images = _max_group_images(stack.template)
    fitting_frames = max_images // depth
    if has_rule and stack.is_long:  # each group is then decomposed by itself
        fitting_frames = max(fitting_frames, _MIN_DECOMPOSED_FRAMES)
    elif min(frames, fitting_frames) < max(depth, math.prod(lengths[:axis])):
        # Another axis has more to gain from the SVD, so every image is taken for a frame.
        frames = stack.image_count
        depth = 1
        fitting_frames = max_images
    # Under a rule there are few modes, which cost the same however many frames share them.
    group_frames = min(fitting_frames, MAX_FRAMES if has_rule else MAX_GROUP_FRAMES)
    groups = []
    for start in range(0, stack.image_count, frames * depth):
        for run in spans(frames, group_frames):
            groups.append(
                _PlannedGroup(slice(start + run.start * depth, start + run.stop * depth), depth)
            )
    return groups


def _peak_of(stack: LazyStack) -> float:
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


class _LowRankTargets:
    """Gives each group its part of the stack's low-rank approximation."""

    def __init__(self, stack: LazyStack, rule: RankRule) -> None:
        """Prepare to apply `rule` to `stack`: to all of it, or to each group of a long one."""
        self._stack = stack
        self._rule = rule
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

    def _planes_of(self, group: _PlannedGroup, strip: Picture) -> Array:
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

    def needs_floats(self, group: _PlannedGroup, strip: Picture) -> bool:
        """Return whether whole numbers would lose light, judging by one `group`.

        Rounding a mean count of a fraction of a photon to 0 would darken the frames.
        """
        if strip.dtype.kind == "f":
            return False
        return rounding_loses_light(self._planes_of(group, strip))

    def target_for(self, group: _PlannedGroup, strip: Picture) -> LowRank:
        """Return the approximation of a `group`, whose images are those of `strip`."""
        planes = self._planes_of(group, strip)
        colour = np.atleast_3d(strip.colour)
        rounded = np.broadcast_to(stored_as(strip.dtype, planes.copy()), colour.shape)
        unseen = None if strip.unseen is None else np.atleast_3d(strip.unseen)
        return LowRank(planes, errors_between(colour, rounded, unseen).rmse)


def _rmse_at_quality(stack: LazyStack, quality: Quality, request: Request) -> Rmse:
    """Return the error that the stack's middle image has by itself at `quality`.

    A stack has one error for all its values. Under a curve the error grows with the light, so that
    of the shadows is taken, or the highlights' would blur all else.
    """
    middle = stack.image_count // 2
    image = Picture(stack.read(slice(middle, middle + 1))[0], stack.template.metadata)
    result = store_patches(image, quality, request.effort)
    style, _ = choose_style(image, quality)
    if style.curve is None:
        return Rmse(result.rmse)
    excluded = image.colour > np.quantile(image.planes, _SHADOW_SHARE)
    if image.unseen is not None:
        excluded |= image.unseen
    return Rmse(errors_between(image.colour, result.picture.colour, excluded).rmse)


class _StackEncoder:
    """Encodes a stack's groups in turn, and keeps their files and their errors."""

    def __init__(self, stack: LazyStack, request: Request) -> None:
        """Plan the groups of `stack`, and measure what `request` needs to know of all of them."""
        self._stack = stack
        self._effort = request.effort
        target = request.target
        self.low_rank = None
        if isinstance(target, RankRule):
            self.low_rank = _LowRankTargets(stack, target)
        self._groups = _plan_groups(stack, has_rule=self.low_rank is not None)
        self.peak = _peak_of(stack)
        self._target = (
            _rmse_at_quality(stack, target, request) if isinstance(target, Quality) else target
        )
        self.errors = Errors()
        # The decibels by which the last group beat its estimate, which corrects that of the next.
        self._model_bias = 0.0
        self.byte_count = overhead_bytes(stack.template, len(self._groups))
        # For each group so far, its number of images and of bytes.
        self._entries: list[tuple[int, int]] = []
        # The file is closed, and so deleted, when the result that reads from it is collected.
        self._files: IO[bytes] = io.BytesIO() if stack.is_in_memory else tempfile.TemporaryFile()  # noqa: SIM115

    def _target_for(self, group: _PlannedGroup, strip: Picture) -> GroupTarget:
        """Return what the stack's target means for one `group`, whose images are in `strip`."""
        target = self._target
        if isinstance(target, DefaultTarget):
            return Rmse(safe_rmse(strip, group.frames, group.depth, self.peak))
        if isinstance(target, Psnr):
            return Rmse(math.sqrt(squared_error_at(target.decibels, self.peak)))
        if isinstance(target, MaxSize):
            # What one group leaves unused goes to the later ones.
            share = group.image_count / (self._stack.image_count - group.images.start)
            return MaxSize(max(int((target.byte_count - self.byte_count) * share), 1))
        if isinstance(target, Rmse | MaxError | Lossless):
            return target
        assert self.low_rank
        return self.low_rank.target_for(group, strip)

    def _read(self, group: _PlannedGroup) -> Picture:
        """Read the images of one group, one below another."""
        template = self._stack.template
        check_size(template.width, template.height * group.image_count)
        pixels = self._stack.read(group.images).reshape(-1, *template.frame_shape[1:])
        return Picture(pixels, Metadata(no_data=template.metadata.no_data))

    def needs_floats(self) -> bool:
        """Return whether the target is a low-rank picture that the stack's own type cannot hold."""
        first = self._groups[0]
        return self.low_rank is not None and self.low_rank.needs_floats(first, self._read(first))

    def _encode(self, group: _PlannedGroup) -> None:
        """Read, encode and keep one group."""
        strip = self._read(group)
        target = self._target_for(group, strip)
        if isinstance(target, Rmse):
            target = replace(target, model_bias=self._model_bias)
        encoded = encode_group(
            Group(strip, group.frames, group.depth, self.peak), target, self._effort
        )
        self._files.write(encoded.data)
        self._entries.append((group.image_count, len(encoded.data)))
        self.byte_count += len(encoded.data)
        self.errors += encoded.errors
        self._model_bias = encoded.model_bias

    def run(self) -> None:
        """Encode every group."""
        for group in tracked(self._groups, "compressing", len(self._groups)):
            with unreported() if len(self._groups) > 1 else nullcontext():
                self._encode(group)

    def writer(self) -> Callable[[IO[bytes]], None]:
        """Return a function that writes the whole file."""
        index = pack_index(self._stack.template, self._entries)
        return partial(write_stack_file, index, self._files)

    def decoder(self) -> Callable[[], Picture]:
        """Return a function that decodes the whole stack, and holds on to nothing but its files."""
        files = self._files
        container, payload = unpack(pack_index(self._stack.template, self._entries))
        reader = StackReader(container, payload, start=0, opener=lambda: nullcontext(files))
        return lambda: reader.select(range(reader.frame_count)).whole()


def _encode_stack(stack: LazyStack, request: Request) -> Compressed:
    """Return the file in the stack layout that meets the request."""
    encoder = _StackEncoder(stack, request)
    notices: tuple[str, ...] = ()
    if encoder.needs_floats():
        stack = stack.converted(lambda part: with_type(part, precision_for(part.dtype)))
        encoder = _StackEncoder(stack, request)
        notices = (FEW_COUNTS_NOTICE,)
    encoder.run()
    result = Compressed(
        content=encoder.writer(),
        layout="stack",
        template=stack.template,
        _decode=encoder.decoder(),
        notices=notices,
        _measured=Measured(encoder.errors, encoder.peak, encoder.byte_count, stack.is_in_memory),
    )
    if encoder.low_rank:
        result = replace(result, rank=encoder.low_rank.rank, spectrum=encoder.low_rank.spectrum)
    return replace(result, content=result.data) if stack.is_in_memory else result


def compress_stack(source: Input, stack: LazyStack, request: Request) -> Compressed:
    """Return the smallest `.svd` file of the `stack` of `source` that meets the request."""
    target = request.target
    if request.file_format != "svd":
        raise SvdimgError("a stack is compressed to a .svd file; svdimg stack writes its frames")
    if request.layout != "auto":
        raise SvdimgError("a stack has a layout of its own; leave out `layout`")
    notices = []
    # Only the input file itself has all of its metadata, so it may have to be stored as it is.
    if isinstance(target, Lossless) and source.policy == "all" and source.path:
        if not stack.is_in_memory:
            notices.append("it is too long to be stored whole; its values and units are kept")
        else:
            whole = stored_whole(source)
            if whole:
                return whole

    result = _encode_stack(stack, request)
    max_size = target.byte_count if isinstance(target, MaxSize) else math.inf
    # An animation's own data may be smaller than its frames coded anew, and keeps its timing.
    if source.file_type in _ANIMATION_TYPES:
        # Whoever names a rank or a threshold wants that very picture, not a better one.
        is_named = isinstance(target, Rank | Threshold)
        if isinstance(target, Lossless | MaxError) or not (is_named or hides_colour(source)):
            below = max_size + 1 if isinstance(target, MaxSize) else result.output_bytes
            copy = stripped_copy(source, below)
            if copy:
                return copy
        notices.append("its timing is left out; `lossless` `metadata=all` keeps the whole file")
    if result.output_bytes > max_size:
        least = f"`max_size={result.output_bytes}`"
        raise OutOfReachError(f"it does not fit in {max_size} bytes; the least is about {least}")
    return replace(result, notices=(*result.notices, *notices))
