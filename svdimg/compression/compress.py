"""Compresses an image to a `.svd` file, or to an ordinary image file to look at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from svdimg._shared.choices import DEFAULT_EFFORT, Effort, Layout, MetadataPolicy
from svdimg._shared.docstrings import with_shared_parameters
from svdimg.codec.lossless import without_hidden_colour
from svdimg.codec.targets import DefaultTarget, Lossless, Psnr, Quality, Target
from svdimg.compression.as_image import compress_as_image
from svdimg.compression.as_svd import compress_as_svd
from svdimg.compression.losses import find_losses
from svdimg.compression.request import (
    DEFAULT_FORMAT,
    DEFAULT_LAYOUT,
    DEFAULT_QUALITY,
    Request,
    parse_request,
)
from svdimg.compression.result import Compressed
from svdimg.image.metrics import decibels
from svdimg.image.picture import Picture
from svdimg.inputs import DEFAULT_METADATA, ImageLike, Input
from svdimg.io.formats.capabilities import IMAGE_FORMATS
from svdimg.linalg.rule_keywords import rank_notices
from svdimg.linalg.rules import Energy, RankRule
from svdimg.stack_inputs import open_image_or_stack
from svdimg.truncation.arguments import snapshot

_EXACT_PSNR = 200  # which patches of whole numbers reach only by being exact


def _rule_notices(result: Compressed, target: Target) -> tuple[str, ...]:
    """Return notices if `target` is a rank rule that did not keep what the user would expect."""
    if not isinstance(target, RankRule) or result.rank is None or result.spectrum is None:
        return ()
    is_image = not result.template.axes
    if is_image and isinstance(target, Energy) and result.rank == 1 and result.spectrum.rank > 1:
        return ("its mean level alone has that share; `psnr` or `threshold` keeps its detail",)
    return rank_notices(target, result.rank)


def _keeps_numbers(picture: Picture, file_format: str) -> bool:
    """Return whether a file of `file_format` holds the values of `picture` as they are."""
    if file_format == "svd":
        return True
    bits = IMAGE_FORMATS[file_format].bits
    return bits is None or (picture.dtype.kind == "u" and 8 * picture.dtype.itemsize <= bits)


def _target_for_image(picture: Picture, request: Request) -> Target:
    """Return the request's target for one image. The default depends on what the image is."""
    target = request.target
    if not isinstance(target, DefaultTarget):
        return target
    # Gray of more than 8 bits is taken for scientific data, whose error is set by its noise.
    is_measurement = picture.channels < 3 and picture.dtype.itemsize > 1
    if not (is_measurement and _keeps_numbers(picture, request.file_format)):
        return DEFAULT_QUALITY
    from svdimg.compression.measurements import safe_rmse  # which imports SciPy

    rmse = safe_rmse(picture, frames=1, depth=1, peak=picture.peak)
    if rmse > 0:
        return Psnr(decibels(rmse**2, picture.peak))
    # No error is safe. `Lossless` would overrule a named layout, and keep what alpha hides.
    hides_nothing = without_hidden_colour(picture) is picture
    return Lossless() if request.layout == "auto" and hides_nothing else Psnr(_EXACT_PSNR)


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
    image: ImageLike | Sequence[ImageLike],
    *,
    rank: int | None = None,
    energy: float | None = None,
    variance: float | None = None,
    threshold: bool = False,
    noise: float | None = None,
    quality: float | None = None,
    psnr: float | None = None,
    max_size: int | None = None,
    max_error: float | None = None,
    lossless: bool = False,
    layout: Layout = DEFAULT_LAYOUT,
    effort: Effort = DEFAULT_EFFORT,
    stack: bool = False,
    axis: int | None = None,
    gray: bool = False,
    metadata: MetadataPolicy = DEFAULT_METADATA,
    input_bytes: int | None = None,
    file_format: str = DEFAULT_FORMAT,
) -> Compressed:
    """Compress an image or a stack, to the very bytes that ``svdimg compress`` writes.

    Give one target: a rank rule, `quality`, `psnr`, `max_size`, `max_error` or `lossless`. With
    none, a photo gets quality 75, and a stack or a deep gray image an RMS error of half its noise.
    Where an exact copy is smaller, that is stored, except for `rank` and `threshold`.

    Parameters
    ----------
    {image}
        A file gives back the type that went in, so whole numbers stay whole, in a list too. To
        keep the fractions of a matrix's rank-r approximation, pass floats or use `approximate`.
        It may also be any stack that `stack` takes, but a video.
    {rule}
    quality : float, optional
        From 1 to 100. 75 looks like JPEG at 85, in deep colour and HDR too.
    psnr : float, optional
        Reach at least this many decibels.
    max_size : int, optional
        Stay within this many bytes. For a `file_format` of "jpg", "webp" or "avif" it sets that
        format's own quality, and may stand beside a rank rule.
    max_error : float, optional
        Let no value be off by more than this, in its own units.
    lossless : bool, optional
        Store an exact copy of every value, also of those under transparent pixels.
    layout : {"auto", "whole", "patch"}
        "whole" stores a rank rule's factors, and "patch" is far smaller. "auto" stores the factors
        of `energy` and `variance` if they are smaller than the input file, and otherwise patches.
    effort : {"normal", "high"}
        "high" is about 3% smaller, and takes four times as long. A stack gains about 10%.
    stack : bool
        Take as a stack what could be one image: an array of three axes, an animated Pillow image,
        or a HEIC of several images.
    {axis}
    {gray}
    {metadata}
    input_bytes : int, optional
        The size of the input file, for an array that came from one.
    file_format : str
        "svd", or an extension such as "png" for the picture itself.

    Returns
    -------
    Compressed
        With the file's ``data``, and the ``pixels`` that it decodes to and their errors.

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
        max_error=max_error,
        lossless=lossless,
        layout=layout,
        effort=effort,
        file_format=file_format,
    )
    with open_image_or_stack(image, metadata, as_stack=stack, axis=axis) as opened:
        source = opened.made_gray() if gray else opened
        if input_bytes is not None:
            source = replace(source, byte_count=input_bytes)
        if source.stack:
            from svdimg.compression.as_stack import compress_stack  # which a photo does not need

            result = compress_stack(source, source.stack, request)
        else:
            source = replace(source, picture=snapshot(source.picture, image))
            request = replace(request, target=_target_for_image(source.picture, request))
            store = compress_as_svd if file_format == "svd" else compress_as_image
            result = store(source, request)
        return _with_report(result, source, request.target)
