"""Checks the keywords of `compress`, and turns them into one target."""

from dataclasses import dataclass

from svdimg._shared.choices import DEFAULT_EFFORT, Effort, Layout, check_choice
from svdimg.codec.targets import (
    DefaultTarget,
    Lossless,
    MaxError,
    MaxSize,
    PatchTarget,
    Psnr,
    Quality,
    Target,
)
from svdimg.errors import SvdimgError
from svdimg.io.formats.capabilities import IMAGE_FORMATS
from svdimg.io.size_limit import check_sized
from svdimg.linalg.rule_keywords import rank_rule

FILE_FORMATS = ("svd", *IMAGE_FORMATS)
DEFAULT_FORMAT = "svd"
DEFAULT_LAYOUT: Layout = "auto"
DEFAULT_QUALITY = Quality(75)


@dataclass(frozen=True)
class Request:
    """What `compress` is asked for: the one `target`, and how to store the result."""

    target: Target
    layout: Layout
    effort: Effort
    file_format: str
    max_image_bytes: int | None  # of a JPEG, WebP or AVIF, which holds the target's picture


def parse_request(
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
    file_format: str = DEFAULT_FORMAT,
) -> Request:
    """Return the request that these keywords of `compress` make. Raise an error if they conflict.

    It reads no image, so a command can call it to find a usage error before any work.
    """
    if file_format not in FILE_FORMATS:
        raise SvdimgError(f"`file_format` must be one of {', '.join(FILE_FORMATS)}")
    max_image_bytes = None
    if file_format != "svd" and max_size is not None:
        check_sized(file_format)
        max_image_bytes = MaxSize(max_size).byte_count

    rule = rank_rule(rank=rank, energy=energy, variance=variance, threshold=threshold, noise=noise)
    targets: list[Target] = [rule] if rule else []
    if quality is not None:
        targets.append(Quality(quality))
    if psnr is not None:
        targets.append(Psnr(psnr))
    # Beside a rank rule, the size limits only the image file that shows the rank-r picture.
    if max_size is not None and not (rule and max_image_bytes):
        targets.append(MaxSize(max_size))
    if max_error is not None:
        targets.append(MaxError(max_error))
    if lossless:
        targets.append(Lossless())
    if len(targets) > 1:
        raise SvdimgError(
            "give only one target: a rank rule, `quality`, `psnr`, `max_size`, `max_error` "
            "or `lossless`"
        )
    target = targets[0] if targets else DefaultTarget()

    check_choice("layout", layout, Layout)
    check_choice("effort", effort, Effort)
    if layout == "whole" and isinstance(target, PatchTarget | DefaultTarget):
        raise SvdimgError("`layout=whole` needs a rank rule, such as `rank` or `energy`")
    if layout != "auto" and isinstance(target, Lossless):
        raise SvdimgError("`lossless` has a layout of its own; leave out `layout`")
    if layout != "auto" and isinstance(target, MaxError):
        raise SvdimgError("`max_error` has a layout of its own; leave out `layout`")
    return Request(target, layout, effort, file_format, max_image_bytes)
