"""Compresses an image to a `.svd` file, or to an ordinary image file to look at."""

from __future__ import annotations

from dataclasses import replace

from svdimg._shared.choices import DEFAULT_EFFORT, Effort, Layout, MetadataPolicy
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.codec.targets import Quality, Target
from svdimg.compression.as_image import compress_as_image
from svdimg.compression.as_svd import compress_as_svd
from svdimg.compression.losses import find_losses
from svdimg.compression.request import DEFAULT_FORMAT, DEFAULT_LAYOUT, parse_request
from svdimg.compression.result import Compressed
from svdimg.inputs import DEFAULT_METADATA, ImageLike, Input, open_input
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Energy, RankRule
from svdimg.truncation.arguments import snapshot


def _rule_notices(result: Compressed, target: Target) -> tuple[str, ...]:
    """Return notices if `target` is a rank rule that did not keep what the user would expect."""
    if not isinstance(target, RankRule) or result.rank is None or result.spectrum is None:
        return ()
    if isinstance(target, Energy) and result.rank == 1 and result.spectrum.rank > 1:
        return ("its level alone holds that share; `psnr` or `threshold` keeps its detail",)
    return rank_notices(target, result.rank)


def _with_report(result: Compressed, source: Input, target: Target) -> Compressed:
    """Return `result` with the input's size, the quality, and notices of all that is left out."""
    stored_original = result.picture if result.layout == "original" else None
    loss_notices, losses = find_losses(source, stored_original)
    return replace(
        result,
        quality=target.level if isinstance(target, Quality) else None,
        input_bytes=source.byte_count,
        notices=loss_notices + _rule_notices(result, target) + result.notices,
        losses=losses,
    )


@with_shared_parameters
def compress(
    image: ImageLike,
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    quality: float | None = None,
    psnr: float | None = None,
    max_size: int | None = None,
    lossless: bool = False,
    layout: Layout = DEFAULT_LAYOUT,
    effort: Effort = DEFAULT_EFFORT,
    gray: bool = False,
    metadata: MetadataPolicy = DEFAULT_METADATA,
    input_bytes: int | None = None,
    file_format: str = DEFAULT_FORMAT,
) -> Compressed:
    """Compress an image, in memory, to the very bytes that ``svdimg compress`` writes.

    Give one target: a rank rule, `quality`, `psnr`, `max_size` or `lossless`. With none it is
    quality 75. Where an exact copy is smaller, that is stored, except for `rank` and `threshold`.

    Parameters
    ----------
    {image}
        A file gives back the type that went in, so whole numbers stay whole, in a list too. To
        keep the fractions of a matrix's rank-r approximation, pass floats or use `approximate`.
    {rule}
    quality : float, optional
        From 1 to 100. 75 looks like JPEG at 85.
    psnr : float, optional
        Reach at least this many decibels.
    max_size : int, optional
        Stay within this many bytes. For a `file_format` of "jpg", "webp" or "avif" it sets that
        format's own quality, and may stand beside a rank rule.
    lossless : bool, optional
        Store an exact copy of every value, also of those under transparent pixels.
    layout : {"auto", "whole", "patch"}
        "whole" stores a rank rule's factors, and "patch" is far smaller. "auto" stores the factors
        of `energy` and `variance` if they are smaller than the input file, and otherwise patches.
    effort : {"normal", "high"}
        "high" is about 3% smaller, and takes four times as long.
    {gray}
    {metadata}
    input_bytes : int, optional
        The size of the input file, for an array that came from one.
    file_format : str
        "svd", or an extension such as "png" for the picture itself.

    Returns
    -------
    Compressed
        With the file's ``data``, and the ``pixels`` and ``psnr`` that it decodes to.

    Examples
    --------
    >>> result = svdimg.compress("photo.jpg", max_size=20_000)
    >>> len(result.data) <= 20_000, result.psnr > 30
    (True, True)
    """
    request = parse_request(
        rank=rank,
        energy=energy,
        variance=variance,
        threshold=threshold,
        noise=noise,
        quality=quality,
        psnr=psnr,
        max_size=max_size,
        lossless=lossless,
        layout=layout,
        effort=effort,
        file_format=file_format,
    )
    with open_input(image, gray, metadata) as opened:
        source = replace(opened, picture=snapshot(opened.picture, image))
        if input_bytes is not None:
            source = replace(source, byte_count=input_bytes)
        if file_format == "svd":
            result = compress_as_svd(source, request)
        else:
            result = compress_as_image(source, request)
        return _with_report(result, source, request.target)
