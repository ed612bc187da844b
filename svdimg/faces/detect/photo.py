"""A gray picture, and patches that are sampled from it at any place, size and angle.

The pose of a patch is the similarity transform from its normalised coordinates to the photo's
pixels. So its translation is the patch's centre, its scale is the patch's half-size, and its
rotation is the patch's tilt. The pose of a face is that of the square from forehead to chin.
"""

import math
import os
from functools import cached_property

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.faces.scale import IntensityScale
from svdimg.faces.similarity import Similarity, half_size, pixel_grid
from svdimg.image.display import over_white
from svdimg.image.dtypes import stored_as
from svdimg.image.filters import sampled
from svdimg.image.picture import Picture
from svdimg.inputs import ImageLike, is_path, open_image, open_input
from svdimg.io.formats.png import plain_gray
from svdimg.io.read import decode_single_image, in_gray
from svdimg.io.source import open_source

# Widths and heights, unless another size is asked for: of a face that is cut out of a photo, as in
# the ORL faces, and the limit for a folder's pictures that are used whole.
DEFAULT_CROP_SIZE = (92, 112)
MAX_FACE_SIDE = 512
# A JPEG is decoded with a shorter side of this many crops, so that a small face has its detail.
_CROPS_PER_SIDE = 6.5
# About the square root of 2, so that the pyramid level is rounded to the nearest one.
_LEVEL_ROUNDING = 1.4
_EDGE_SOFTNESS = 0.08  # as a share of the photo's side
# A notice of reading matters for faces if it says that the file has other pictures, or that the
# values are not those that it shows. Metadata, colours, depth maps and videos play no part.
_RELEVANT_NOTICE_WORDS = ("was read", "lookup table", "bits became")


def _halve(pixels: Array) -> Array:
    """Average each 2x2 block of pixels; an odd last row or column is repeated first."""
    padded = np.pad(pixels, [(0, side % 2) for side in pixels.shape], "edge")
    row_sums = padded[::2] + padded[1::2]
    return np.asarray((row_sums[:, ::2] + row_sums[:, 1::2]) / 4)


class Photo:
    """A gray picture of any type, with an image pyramid that is built as it is needed."""

    def __init__(self, pixels: Array, reduction: float = 1, notices: tuple[str, ...] = ()) -> None:
        """Wrap `pixels` (H, W), each of which is `reduction` pixels of the file wide."""
        self.pixels = pixels
        self.shape = pixels.shape
        self.reduction = reduction
        self.notices = notices
        self._pyramid: list[Array] = []

    @cached_property
    def scale(self) -> IntensityScale:
        """Return the photo's own black and white."""
        return IntensityScale.from_faces(self.pixels[np.newaxis])

    @cached_property
    def full_pose(self) -> Similarity:
        """Return the pose at which a patch of the photo's own shape is the whole photo.

        A pose maps a patch's normalised coordinates to the photo's pixels, as complex x + iy.
        """
        height, width = self.shape
        centre = complex(width - 1, height - 1) / 2
        return Similarity(scale=half_size(self.shape), translation=centre)

    def _pyramid_level(self, level: int) -> Array:
        """Return the photo halved `level` times, with values from 0 to 255."""
        if not self._pyramid:
            self._pyramid.append(self.scale.to_brightness(self.pixels).astype(np.float32))
        while len(self._pyramid) <= level:
            self._pyramid.append(_halve(self._pyramid[-1]))
        return self._pyramid[level]

    def patches(self, poses: Similarity, shape: tuple[int, ...]) -> Array:
        """Sample a patch at each of N `poses`, as (N, *shape) with values from 0 to 255.

        Beyond the photo, its edge is repeated. Against aliasing, each patch is taken from the level
        of the pyramid whose pixels are about as large as its own.
        """
        # The side of one of a patch's pixels, in the photo's pixels.
        pixel_sizes = poses.scale / half_size(shape)
        levels = np.floor(np.log2(np.maximum(pixel_sizes * _LEVEL_ROUNDING, 1))).astype(int)
        patches = np.empty((len(poses), *shape), np.float32)
        for level in np.unique(levels).tolist():
            # Halving keeps the photo's corner in place, which is half a pixel from the origin.
            factor = 0.5**level
            to_level = Similarity(scale=factor, translation=(factor - 1) * (0.5 + 0.5j))
            points = (to_level @ poses[levels == level]).apply(pixel_grid(shape))[np.newaxis]
            image = self._pyramid_level(level)[np.newaxis]
            patches[levels == level] = sampled(image, points.imag, points.real)[0]
        return patches

    def crop(self, pose: Similarity, shape: tuple[int, ...]) -> Array:
        """Return the patch of `shape` (H, W) at one pose, in the photo's own type and units."""
        # Interpolation blurs, so it is done at twice the size.
        [doubled] = self.patches(pose[np.newaxis], (2 * shape[0], 2 * shape[1]))
        return stored_as(self.scale.dtype, self.scale.from_brightness(_halve(doubled)))

    def coverage(self, pose: Similarity, shape: tuple[int, ...]) -> Array:
        """Return a soft mask of where the patch of `shape` at one pose lies on the photo."""
        offsets = pose.apply(pixel_grid(shape)) - self.full_pose.translation
        height, width = self.shape
        to_edge = np.minimum(
            0.5 - np.abs(offsets.real) / width, 0.5 - np.abs(offsets.imag) / height
        )
        return np.asarray((0.5 + to_edge / _EDGE_SOFTNESS).clip(0, 1))

    def resample(
        self, pixel_size: float, degrees: float, margin: float
    ) -> tuple[Array, Similarity]:
        """Return an upright patch of the photo as tilted by `degrees`, and the patch's pose.

        The patch covers the whole photo and a `margin`. That and `pixel_size`, the side of one of
        the patch's pixels, are in the photo's pixels.
        """
        rotation = math.radians(degrees)
        height, width = self.shape
        # The photo's two diagonals, once turned, give the height and width of its bounding box.
        diagonals = np.array([complex(width, height), complex(width, -height)])
        diagonals /= np.exp(1j * rotation)
        extent = np.abs([diagonals.imag, diagonals.real]).max(axis=1) + 2 * margin
        shape = tuple(np.ceil(extent / pixel_size).astype(int).tolist())
        pose = Similarity(pixel_size * half_size(shape), rotation, self.full_pose.translation)
        return self.patches(pose[np.newaxis], shape)[0], pose


def gray_pixels(picture: Picture) -> Array:
    """Return a picture as (H, W), gray and opaque, with a smooth guess at what is missing."""
    return over_white(in_gray(picture)).planes[..., 0]


def _relevant_notices(picture: Picture) -> tuple[str, ...]:
    """Return the notices of reading `picture` that matter to a user of faces."""
    return tuple(
        notice
        for notice in picture.notices
        if any(words in notice for words in _RELEVANT_NOTICE_WORDS)
    )


def read_photo(image: ImageLike, face_size: tuple[int, int] | None, *, will_crop: bool) -> Photo:
    """Read any image as a gray photo.

    A JPEG is decoded no larger than is needed for a face of `face_size` (width, height), or of the
    default size for None. `will_crop` says that the face is to be cut out of it.
    """
    if not is_path(image):
        with open_input(image) as opened_input:
            picture = opened_input.picture
            return Photo(gray_pixels(picture), notices=_relevant_notices(picture))

    face_side = max(face_size) if face_size else 0
    if will_crop:
        min_side = round(_CROPS_PER_SIDE * max(face_side, *DEFAULT_CROP_SIZE))
    else:
        min_side = 2 * max(face_side, MAX_FACE_SIDE)
    with open_source(os.fspath(image)) as stream:
        # This fast path gives None unless the file is a small PNG of plain 8-bit gray.
        pixels = plain_gray(stream)
        if pixels is not None:
            return Photo(pixels)
        opened = open_image(stream, min_side)
        picture = decode_single_image(opened, "none")
        pixels = gray_pixels(picture)
    # The longer sides are compared, since decoding may have turned the picture upright.
    reduction = max(opened.width, opened.height) / max(pixels.shape)
    return Photo(pixels, reduction, _relevant_notices(picture))
