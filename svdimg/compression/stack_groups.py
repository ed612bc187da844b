"""Cuts a stack into groups of frames, each of which is small enough to be coded in memory."""

import math
from dataclasses import dataclass

from svdimg._shared.arrays import spans
from svdimg.codec.modes.payload import MAX_FRAMES
from svdimg.codec.patch.tiles import patch_grid
from svdimg.codec.patch.transform import PATCH_SIDE
from svdimg.image.metadata import Metadata
from svdimg.image.picture import MAX_SIDE, Picture, check_size
from svdimg.image.stacks import LazyStack, sample_axis

# More frames share their modes better, but take longer to decompose and to skip through.
MAX_GROUP_FRAMES = 256
# For values of up to two bytes. Coding a group takes about 28 bytes of memory for each.
MAX_GROUP_VALUES = 2**25
_MIN_DECOMPOSED_FRAMES = 4


@dataclass(frozen=True)
class PlannedGroup:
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


def plan_groups(stack: LazyStack, has_rule: bool) -> list[PlannedGroup]:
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
            images = slice(start + run.start * depth, start + run.stop * depth)
            groups.append(PlannedGroup(images, depth))
    return groups


def read_group(stack: LazyStack, group: PlannedGroup) -> Picture:
    """Read the images of a `group` as one picture, in which they lie one below another."""
    template = stack.template
    check_size(template.width, template.height * group.image_count)
    pixels = stack.read(group.images).reshape(-1, *template.frame_shape[1:])
    return Picture(pixels, Metadata(no_data=template.metadata.no_data))
