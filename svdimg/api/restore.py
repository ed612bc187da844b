"""Denoising, inpainting and stacks of frames."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import numpy as np

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import (
    DEFAULT_METADATA,
    ImageLike,
    file_behind,
    is_bare_array,
    is_path,
    picture_in_memory,
    taking,
)
from svdimg.api.listing import images_in
from svdimg.api.results import PictureResult
from svdimg.api.rules import DEFAULT_EFFORT, RankOptions, rank_notices, rank_rule
from svdimg.arrays import Array
from svdimg.choices import Effort, check_choice
from svdimg.errors import SvdimgError, blaming
from svdimg.io.images.frames import check_like_first, in_numeric_order, joined, read_frames
from svdimg.io.images.masks import mask_of
from svdimg.io.images.metadata import under_policy
from svdimg.io.images.pillow_reader import PillowImage, frames_of
from svdimg.lowrank.rules import Threshold, check_noise
from svdimg.pixels.bare_arrays import as_array
from svdimg.pixels.colour import join_alpha
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import full_value
from svdimg.restore import denoise as denoising
from svdimg.restore import inpaint as inpainting
from svdimg.restore.stack import low_rank_stack, residual_of, sample_axis
from svdimg.units import count_text, share_text

STACK_FORMATS = ("tif", "tiff", "npy")


@dataclass(frozen=True, eq=False, repr=False)
class Denoised(PictureResult):
    """The clean `pixels`, and the `noise` that was given or estimated, in their units."""

    noise: float

    def _details(self) -> str:
        return f": noise {self.noise:.4g}"


@dataclass(frozen=True, eq=False, repr=False)
class Inpainted(PictureResult):
    """The `pixels`, of which `filled` were missing."""

    filled: int

    def _details(self) -> str:
        return f": filled {count_text(self.filled, 'pixel')}"


@dataclass(frozen=True, eq=False, repr=False)
class LowRankStack(PictureResult):
    """`variance` is the share of the change between `frames` that the `rank` components hold."""

    rank: int
    variance: float
    original: Picture

    @property
    def frames(self) -> Array:
        return self.pixels

    @property
    def frame_count(self) -> int:
        return int(self.picture.pixels.shape[sample_axis(self.picture.axes)])

    @cached_property
    def residual(self) -> Picture:
        """The input less the frames, in a type with signs."""
        return residual_of(self.original, self.picture)

    def _details(self) -> str:
        return f": rank {self.rank}, {share_text(self.variance)} of the variance"


@with_shared_parameters
def denoise(
    image: ImageLike, *, noise: float | None = None, effort: Effort = DEFAULT_EFFORT
) -> Denoised:
    """Remove white noise, by the low rank of groups of similar patches.

    Parameters
    ----------
    {image}
    noise : float, optional
        Its standard deviation, in the image's own units. Estimated if not given.
    effort : {"normal", "high"}
        "high" gains about 0.1 dB on gray, and takes five times as long.

    Returns
    -------
    Denoised
        With ``pixels`` in the image's own type, and ``noise``.

    Examples
    --------
    >>> grainy = np.random.default_rng(0).normal(300, 2, (64, 64))
    >>> clean = svdimg.denoise(grainy)
    >>> round(clean.noise), bool(clean.pixels.std() < 0.5)
    (2, True)
    """
    check_noise(noise)
    check_choice("effort", effort, Effort)
    with taking(image) as found:
        picture, level = denoising.denoise(found.picture, noise, effort)
    return Denoised(picture, picture.notices, level)


def _given_mask(mask: ImageLike) -> Array:
    if is_bare_array(mask) and (array := as_array(mask)).ndim != 3:  # type: ignore[arg-type]
        return np.asarray(array != 0)
    with taking(mask) as found:
        return mask_of(found.picture)


def _with_holes(picture: Picture, mask: Array | None) -> tuple[Picture, Array]:
    """What is to be filled besides the missing values, and the picture to fill it in."""
    size = picture.height, picture.width
    if mask is not None:
        if mask.shape != size:
            given, needed = ("x".join(map(str, shape[::-1])) for shape in (mask.shape, size))
            raise SvdimgError(f"the mask is {given}, and the image {needed}; they must be the same")
        return picture, mask
    if picture.missing is not None:
        return picture, np.zeros(size, bool)
    if picture.alpha is None:
        raise SvdimgError("nothing in it is transparent or marked as missing; give `mask`")
    opaque = np.full(size, full_value(picture.dtype), picture.dtype)
    return replace(picture, pixels=join_alpha(picture.colour, opaque)), picture.alpha == 0


@with_shared_parameters
def inpaint_picture(image: ImageLike, mask: ImageLike | None = None) -> Inpainted:
    """Like `inpaint`, but the result keeps the profile, rights and units, for `write_image`.

    Parameters
    ----------
    {image}
    mask : array, path or Pillow image, optional
        As for `inpaint`.

    Returns
    -------
    Inpainted
        With ``pixels``, ``picture`` and the number that were ``filled``.

    Examples
    --------
    >>> svdimg.inpaint_picture([[1.0, np.nan], [1.0, 1.0]])
    <Inpainted 2x2 float64: filled 1 pixel>
    """
    given = None if mask is None else _given_mask(mask)
    with taking(image) as found:
        picture, holes = _with_holes(found.picture, given)
        wanted = holes
        if picture.missing is not None:
            wanted = holes | np.atleast_3d(picture.missing).any(axis=2)
        if wanted.all():
            raise SvdimgError("every pixel is marked as missing; white in a mask means missing")
        return Inpainted(inpainting.inpaint(picture, holes), picture.notices, int(wanted.sum()))


@with_shared_parameters
def inpaint(image: ImageLike, mask: ImageLike | None = None) -> Array:
    """Fill in missing pixels, scratches or text. Known pixels are unchanged.

    Parameters
    ----------
    {image}
    mask : array, path or Pillow image, optional
        Non-zero in an array (H, W), or white in an image, where pixels are to be filled. Missing
        values always are. With neither, the transparent pixels are, and the result is opaque.

    Returns
    -------
    ndarray
        In the image's own type.

    Examples
    --------
    >>> slope = np.add.outer(np.arange(40.0), np.arange(40.0))
    >>> slope[20, 20] = np.nan
    >>> round(svdimg.inpaint(slope)[20, 20])
    40
    """
    return inpaint_picture(image, mask).pixels


def _film(frames: ImageLike | Sequence[ImageLike]) -> Picture:
    if is_path(frames) and os.path.isdir(frames):
        paths, skipped = images_in(os.fspath(frames))
        return read_frames(in_numeric_order(paths)).noting(*(f"skipped {s}" for s in skipped))
    if is_path(frames):
        return read_frames([os.fspath(frames)])
    if isinstance(frames, PillowImage):
        frames = frames_of(frames)
    if isinstance(frames, list | tuple) and not all(map(is_bare_array, frames)):
        pictures: list[Picture] = []
        for frame in frames:
            with taking(frame) as found:
                pictures.append(found.picture)
                check_like_first(pictures)
        return joined(pictures)
    return picture_in_memory(frames, axes="I")  # type: ignore[arg-type]


@with_shared_parameters
def stack(frames: ImageLike | Sequence[ImageLike], **rule: Unpack[RankOptions]) -> LowRankStack:
    """The mean frame plus the components that a rule keeps; with no rule, the threshold's.

    Parameters
    ----------
    frames : path, folder, list of images, or array (N, H, W[, C])
        Of any type and scale. In a file with several axes, time is the one that is decomposed.
    {rule}

    Returns
    -------
    LowRankStack
        With ``frames`` in the input's shape and type, ``residual``, ``rank`` and ``variance``.

    Examples
    --------
    >>> svdimg.stack("faces/s5", rank=2).frames.shape
    (10, 112, 92)
    """
    chosen = rank_rule(**rule) or Threshold()
    if isinstance(frames, PillowImage):
        frames = file_behind(frames)
    with blaming(frames if is_path(frames) else None):
        film = _film(frames)
        film = replace(film, metadata=under_policy(film.metadata, DEFAULT_METADATA))
        picture, rank, variance = low_rank_stack(film, chosen)
    return LowRankStack(picture, film.notices + rank_notices(chosen, rank), rank, variance, film)
