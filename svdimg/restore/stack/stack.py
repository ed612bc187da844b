"""Stacks of frames: their decomposition, and its parts as files and as a figure."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.docstrings import with_shared_parameters
from svdimg._shared.units import share_text
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.image.joining import joined
from svdimg.image.picture import Picture
from svdimg.inputs import (
    DEFAULT_METADATA,
    ImageLike,
    are_alike_arrays,
    file_behind,
    is_path,
    open_input,
    picture_in_memory,
)
from svdimg.io.formats.pillow import PillowImage, frames_of
from svdimg.io.metadata.policy import under_policy
from svdimg.io.results import PictureResult
from svdimg.linalg.rule_keywords import ONE_RULE, RankOptions, rank_notices, rank_rule
from svdimg.linalg.rules import VARIANCE, RankRule, Spectrum
from svdimg.listing import images_in
from svdimg.restore.stack.decompose import MeanAlone, low_rank_stack, residual_of, sample_axis
from svdimg.restore.stack.frames import (
    check_like_first,
    in_numeric_order,
    read_film,
    read_frames,
)

if TYPE_CHECKING:
    pass

STACK_FORMATS = ("tif", "tiff", "npy")
MAX_MODES_DRAWN = 6


@dataclass(frozen=True, eq=False, repr=False)
class LowRankStack(PictureResult):
    """A stack as its mean and a few components: frame t is ``mean + scores[t] @ modes``.

    Attributes
    ----------
    frames : ndarray
        In the input's shape and type.
    mean, modes : ndarray
        Floats, of one frame's shape, and `rank` of those. The modes are orthonormal.
    scores : ndarray (frames, rank)
        Each mode's time course, in the input's units.
    singular_values : ndarray (rank)
        `spectrum` has them all.
    variance : float
        The share of the change between frames that the modes hold.
    """

    mean: Array
    modes: Array
    scores: Array
    spectrum: Spectrum
    original: Picture

    @property
    def frames(self) -> Array:
        return self.pixels

    @property
    def rank(self) -> int:
        return len(self.modes)

    @property
    def singular_values(self) -> Array:
        return self.spectrum.singular_values[: self.rank]

    @property
    def variance(self) -> float:
        return (
            self.spectrum.share(self.rank, VARIANCE) if self.rank or not self.spectrum.rank else 0
        )

    @cached_property
    def residual(self) -> Picture:
        """The input less the frames, in a type with signs."""
        return residual_of(self.original, self.picture)

    def _details(self) -> str:
        return f": rank {self.rank}, {share_text(self.variance)} of the variance"


def _film(frames: ImageLike | Sequence[ImageLike]) -> Picture:
    if is_path(frames) and os.path.isdir(frames):
        paths, skipped = images_in(os.fspath(frames))
        return read_frames(in_numeric_order(paths)).noting(*(f"skipped {s}" for s in skipped))
    if is_path(frames):
        return read_film(os.fspath(frames))
    if isinstance(frames, PillowImage):
        frames = frames_of(frames)
    if isinstance(frames, list | tuple) and not are_alike_arrays(frames):
        pictures: list[Picture] = []
        for frame in frames:
            with open_input(frame) as found:
                pictures.append(found.picture)
                check_like_first(pictures)
        return joined(pictures)
    film = picture_in_memory(frames, axes="I")  # type: ignore[arg-type]
    # The residual is taken later, when the caller may have changed their array.
    return film if isinstance(frames, list | tuple) else replace(film, pixels=film.pixels.copy())


def stack_rule(**rule: Unpack[RankOptions]) -> RankRule | MeanAlone | None:
    if rule.get("rank") != 0:
        return rank_rule(**rule)
    del rule["rank"]
    if rank_rule(**rule):
        raise SvdimgError(ONE_RULE)
    return MeanAlone()


@with_shared_parameters
def stack(
    frames: ImageLike | Sequence[ImageLike], *, robust: bool = False, **rule: Unpack[RankOptions]
) -> LowRankStack:
    """The mean frame plus the components that a rule keeps; with no rule, the threshold's.

    ``rank=0`` keeps the mean alone.

    Parameters
    ----------
    frames : path, folder, list of images, or array (N, H, W[, C])
        Of any type and scale. In a file with several axes, time is the one that is decomposed.
    robust : bool
        Keep the background, and leave what moves or pauses to ``residual``. With no rule, the
        components are those of the changing light.
    {rule}

    Returns
    -------
    LowRankStack
        With ``frames`` in the input's shape and type, ``residual``, ``mean``, ``modes``,
        ``scores``, ``singular_values``, ``rank`` and ``variance``.

    Examples
    --------
    >>> result = svdimg.stack("faces/s5", rank=2)
    >>> result.frames.shape, result.modes.shape, result.scores.shape
    ((10, 112, 92), (2, 112, 92), (10, 2))
    """
    chosen = stack_rule(**rule)
    if isinstance(frames, PillowImage):
        frames = file_behind(frames)
    with errors_name_file(frames if is_path(frames) else None):
        film = _film(frames)
        film = replace(film, metadata=under_policy(film.metadata, DEFAULT_METADATA))
        parts = low_rank_stack(film, chosen, robust)
    too_high = () if isinstance(chosen, MeanAlone) else rank_notices(chosen, len(parts.modes))
    notices = film.notices + too_high
    mean = parts.mean
    modes = parts.modes
    if _frames_end_in_bands(film):
        mean = np.moveaxis(mean, -3, -1)
        modes = np.moveaxis(modes, -3, -1)
    return LowRankStack(parts.frames, notices, mean, modes, parts.scores, parts.spectrum, film)


def _frames_end_in_bands(film: Picture) -> bool:
    """Return whether each frame that is decomposed has bands, which its input held last."""
    return film.has_bands_last and len(film.axes) > 1


def _bands_first(result: LowRankStack, values: Array) -> Array:
    """Return the mean or the modes with any bands before the rows, as a `Picture` holds them."""
    return np.moveaxis(values, -1, -3) if _frames_end_in_bands(result.original) else values


def _frame_axes(result: LowRankStack) -> str:
    axes, axis = result.original.axes, sample_axis(result.original.axes)
    return axes[:axis] + axes[axis + 1 :]


def _flattened(result: LowRankStack, frame: Array) -> Array:
    """Return the slice or channel of `frame` that varies most, as (H, W, planes)."""
    frame = _bands_first(result, frame)
    images = frame.reshape(-1, *np.atleast_3d(frame[(0,) * len(_frame_axes(result))]).shape)
    return np.asarray(images[images.var(axis=(1, 2, 3)).argmax()])
