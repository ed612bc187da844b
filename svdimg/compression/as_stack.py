"""Compresses a stack a group of frames at a time, so that it may be larger than memory."""

import io
import math
import tempfile
from contextlib import nullcontext
from dataclasses import replace

from svdimg._shared.choices import Effort
from svdimg._shared.progress import tracked, unreported
from svdimg.codec.group import Group, GroupTarget, Rmse, encode_group
from svdimg.codec.stack_file import StackWriter
from svdimg.codec.targets import (
    DefaultTarget,
    Lossless,
    MaxError,
    MaxSize,
    OutOfReachError,
    Psnr,
    Quality,
    Target,
)
from svdimg.compression.exact_copies import hides_colour, stored_whole, stripped_copy
from svdimg.compression.measurements import safe_rmse
from svdimg.compression.request import Request
from svdimg.compression.result import Compressed, Measured
from svdimg.compression.stack_groups import PlannedGroup, plan_groups, read_group
from svdimg.compression.stack_targets import LowRankTargets, peak_of, rmse_at_quality
from svdimg.errors import SvdimgError
from svdimg.image.display import with_type
from svdimg.image.dtypes import precision_for
from svdimg.image.metrics import Errors, squared_error_at
from svdimg.image.picture import Picture
from svdimg.image.stacks import LazyStack
from svdimg.inputs import Input
from svdimg.io import file_types
from svdimg.linalg.rules import Rank, RankRule, Threshold
from svdimg.restore.stack.decompose import FEW_COUNTS_NOTICE

_ANIMATION_TYPES = (file_types.GIF, file_types.PNG, file_types.WEBP, file_types.AVIF)


class _StackEncoder:
    """Encodes a stack's groups in turn, and adds up their errors."""

    def __init__(
        self,
        stack: LazyStack,
        target: DefaultTarget | Psnr | Rmse | MaxSize | MaxError | Lossless | LowRankTargets,
        effort: Effort,
    ) -> None:
        """Plan the groups of `stack`, and measure its peak."""
        self._stack = stack
        self._target = target
        self._effort = effort
        self._groups = plan_groups(stack, has_rule=isinstance(target, LowRankTargets))
        self._peak = peak_of(stack)
        # The file is closed, and so deleted, when the result that reads from it is collected.
        buffer = io.BytesIO() if stack.is_in_memory else tempfile.TemporaryFile()  # noqa: SIM115
        self._writer = StackWriter(stack.template, len(self._groups), buffer)
        # How far off the estimate was for the last group, which corrects that for the next.
        self._model_bias = 0.0

    def _target_for(self, group: PlannedGroup, strip: Picture) -> GroupTarget:
        """Return what the stack's target means for one `group`, whose images are in `strip`."""
        target = self._target
        if isinstance(target, DefaultTarget):
            return Rmse(safe_rmse(strip, group.frames, group.depth, self._peak))
        if isinstance(target, Psnr):
            return Rmse(math.sqrt(squared_error_at(target.decibels, self._peak)))
        if isinstance(target, MaxSize):
            # What one group leaves unused goes to the later ones.
            share = group.image_count / (self._stack.image_count - group.images.start)
            return MaxSize(max(int((target.byte_count - self._writer.byte_count) * share), 1))
        if isinstance(target, LowRankTargets):
            return target.target_for(group, strip)
        return target

    def _encode_group(self, group: PlannedGroup) -> Errors:
        """Read one group, add its file to the stack's, and return its errors."""
        strip = read_group(self._stack, group)
        target = self._target_for(group, strip)
        frames = Group(strip, group.frames, group.depth, self._peak, self._model_bias)
        encoded = encode_group(frames, target, self._effort)
        self._writer.add_group(group.image_count, encoded.data)
        self._model_bias = encoded.model_bias
        return encoded.errors

    def encode(self) -> Compressed:
        """Encode every group, and return the stack's file."""
        errors = Errors()
        for group in tracked(self._groups, "compressing", len(self._groups)):
            with unreported() if len(self._groups) > 1 else nullcontext():
                errors += self._encode_group(group)
        is_in_memory = self._stack.is_in_memory
        result = Compressed(
            content=self._writer.write,
            layout="stack",
            template=self._stack.template,
            _decode=self._writer.decode,
            _measured=Measured(errors, self._peak, self._writer.byte_count, is_in_memory),
        )
        return replace(result, content=result.data) if is_in_memory else result


def _encode_low_rank(stack: LazyStack, rule: RankRule, effort: Effort) -> Compressed:
    """Return the file of what `rule` keeps of `stack`, in floats if its own type cannot hold it."""
    targets = LowRankTargets(stack, rule)
    notices: tuple[str, ...] = ()
    if targets.needs_floats(plan_groups(stack, has_rule=True)[0]):
        stack = stack.converted(lambda part: with_type(part, precision_for(part.dtype)))
        targets = LowRankTargets(stack, rule)
        notices = (FEW_COUNTS_NOTICE,)
    result = _StackEncoder(stack, targets, effort).encode()
    return replace(result, rank=targets.rank, spectrum=targets.spectrum, notices=notices)


def _encode_stack(stack: LazyStack, target: Target, effort: Effort) -> Compressed:
    """Return the file in the stack layout that meets `target`."""
    if isinstance(target, RankRule):
        return _encode_low_rank(stack, target, effort)
    if isinstance(target, Quality):
        return _StackEncoder(stack, rmse_at_quality(stack, target, effort), effort).encode()
    return _StackEncoder(stack, target, effort).encode()


def _may_keep_own_data(source: Input, target: Target) -> bool:
    """Return whether an animation's own data would do for `target`, if it were small enough."""
    if isinstance(target, Lossless | MaxError):  # which hold under transparent pixels too
        return True
    # Whoever names a rank or a threshold wants that very picture, not a better one.
    return not isinstance(target, Rank | Threshold) and not hides_colour(source)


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

    result = _encode_stack(stack, target, request.effort)
    max_size = target.byte_count if isinstance(target, MaxSize) else math.inf
    # An animation's own data may be smaller than its frames coded anew, and keeps its timing.
    if source.file_type in _ANIMATION_TYPES:
        if _may_keep_own_data(source, target):
            below = max_size + 1 if isinstance(target, MaxSize) else result.output_bytes
            copy = stripped_copy(source, below)
            if copy:
                return copy
        notices.append("its timing is left out; `lossless` `metadata=all` keeps the whole file")
    if result.output_bytes > max_size:
        least = f"`max_size={result.output_bytes}`"
        raise OutOfReachError(f"it does not fit in {max_size} bytes; the least is about {least}")
    return replace(result, notices=(*result.notices, *notices))
