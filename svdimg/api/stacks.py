"""Stacks of frames: their decomposition, and its parts as files and as a figure."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

import numpy as np

from svdimg.api.docstrings import with_shared_parameters
from svdimg.api.inputs import (
    DEFAULT_METADATA,
    ImageLike,
    are_alike_arrays,
    file_behind,
    is_path,
    picture_in_memory,
    taking,
)
from svdimg.api.listing import images_in
from svdimg.api.painting import as_figure, figure_file
from svdimg.api.results import PictureResult
from svdimg.api.rules import ONE_RULE, RankOptions, rank_notices, rank_rule
from svdimg.api.spectra import Marked, spectrum_table
from svdimg.arrays import Array
from svdimg.errors import SvdimgError, blaming
from svdimg.figures.modes import draw_modes
from svdimg.figures.panel import Panel
from svdimg.figures.sheet import Sheet
from svdimg.io.images.frames import (
    check_like_first,
    for_one_frame,
    in_numeric_order,
    read_film,
    read_frames,
)
from svdimg.io.images.joining import joined
from svdimg.io.images.metadata import under_policy
from svdimg.io.images.pillow_reader import PillowImage, frames_of
from svdimg.io.images.resize import PREVIEW_SIDE, limited, preview
from svdimg.io.images.writer import encode_image
from svdimg.io.tables.writer import encode_table
from svdimg.lowrank.rules import VARIANCE, RankRule, Spectrum
from svdimg.pixels.layers import about_gray, reach_of
from svdimg.pixels.metadata import Metadata
from svdimg.pixels.picture import Picture
from svdimg.pixels.samples import precision_for, stored_as
from svdimg.restore.stack import MeanAlone, low_rank_stack, residual_of, sample_axis
from svdimg.units import share_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STACK_FORMATS = ("tif", "tiff", "npy")
MOST_MODES_DRAWN = 6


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
            with taking(frame) as found:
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
    with blaming(frames if is_path(frames) else None):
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


def _modes_sheet(result: LowRankStack) -> Sheet:
    """Lay out the mean and the first modes beside their time courses."""
    mean = _flattened(result, result.mean)
    values = stored_as(result.original.dtype, mean[..., 0] if mean.shape[2] == 1 else mean)
    shown = Picture(values, Metadata().with_inversion(result.original.metadata.is_inverted))
    panels, shares = [Panel(preview(shown), "Mean")], result.spectrum.own_variances
    for number, mode in enumerate(result.modes[:MOST_MODES_DRAWN], 1):
        values = _flattened(result, mode)
        pixels = limited(about_gray(values, reach_of(values, 0.999)), PREVIEW_SIDE)
        panels.append(Panel(pixels, f"Mode {number}", [share_text(shares[number - 1])]))
    return draw_modes(panels, result.scores, result.spectrum)


def plot_modes(result: LowRankStack) -> "Figure":
    """Draw a stack's mean and first modes beside their time courses, as ``--components`` does.

    Parameters
    ----------
    result : LowRankStack
        From `stack`.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> svdimg.plot_modes(svdimg.stack("faces/s5", rank=3)).savefig("modes.png")
    """
    return as_figure(_modes_sheet(result))


def component_files(result: LowRankStack) -> dict[str, bytes]:
    """By the names in `COMPONENT_FILES`. A TIFF cannot be empty, so rank 0 has no modes.tif."""
    axes, metadata = _frame_axes(result), for_one_frame(result.original.metadata)
    precision = precision_for(result.original.dtype)
    mean = Picture(_bands_first(result, result.mean).astype(precision), metadata, axes)
    modes = Picture(
        _bands_first(result, result.modes).astype(precision),
        metadata.without("value_scale"),
        ("T" if axes else "I") + axes,
    )
    names = [f"mode{number + 1}" for number in range(result.rank)]
    numbers = [str(number) for number in range(1, len(result.scores) + 1)]
    files = {
        "mean.tif": encode_image(mean, "tif")[0],
        "scores.csv": encode_table(["frame", *names], result.scores, numbers),
        "singular_values.csv": spectrum_table([Marked("", result.spectrum, None)]),
        "modes.png": figure_file(_modes_sheet(result), "png"),
    }
    return files | ({"modes.tif": encode_image(modes, "tif")[0]} if result.rank else {})
