"""`stack`, which keeps the mean frame of a stack and a few of its principal components."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from svdimg._shared.docstrings import with_shared_parameters
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.inputs import DEFAULT_METADATA, ImageLike, file_behind, is_path
from svdimg.io.formats.pillow_images import PillowImage
from svdimg.io.metadata.policy import under_policy
from svdimg.linalg.rule_keywords import ONE_RULE, rank_rule
from svdimg.linalg.rules import MeanOnly, RankRule
from svdimg.restore.stack.decompose import decompose_stack
from svdimg.restore.stack.result import LowRankStack
from svdimg.stack_inputs import read_stack


@with_shared_parameters
def stack(
    frames: ImageLike | Sequence[ImageLike],
    *,
    robust: bool = False,
    axis: int | None = None,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> LowRankStack:
    """Approximate a stack of frames by its mean frame and a few principal components.

    The default rule is `threshold`, and ``rank=0`` keeps the mean alone. To remove noise, `denoise`
    does better.

    Parameters
    ----------
    frames : path, folder, list of images, or array (N, H, W[, C])
        Of any type and scale. In a file with several axes, time is the one that is decomposed.
    robust : bool
        Use robust PCA: keep the background, and leave what moves or pauses to ``residual``. With
        no rule, the components are those of the changing light.
    {axis}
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
    rule = stack_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    if isinstance(frames, PillowImage):
        frames = file_behind(frames)
    with errors_name_file(frames if is_path(frames) else None):
        picture = read_stack(frames, axis)
        picture = replace(picture, metadata=under_policy(picture.metadata, DEFAULT_METADATA))
        return decompose_stack(picture, rule, robust=robust)


def stack_rule(
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
) -> RankRule | MeanOnly | None:
    """Return the one rule that the keywords ask for, if any. Unlike elsewhere, `rank` may be 0."""
    is_mean_only = rank == 0
    rule = rank_rule(
        rank=None if is_mean_only else rank,
        energy=energy,
        variance=variance,
        threshold=threshold,
        noise=noise,
    )
    if not is_mean_only:
        return rule
    if rule is not None:
        raise SvdimgError(ONE_RULE)
    return MeanOnly()
