"""`svdimg compress`."""

from dataclasses import dataclass, replace
from typing import Any, get_args

import click

from svdimg.arrays import Array
from svdimg.choices import Effort
from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.codec import compress as codec
from svdimg.codec.targets import DEFAULT_QUALITY, Layout, MaxSize, Quality, Request, Target
from svdimg.codec.truncation import Truncation, truncate
from svdimg.io.images.metadata import Policy
from svdimg.io.images.probes import probe_image
from svdimg.io.images.reader import decode_image
from svdimg.io.images.writer import IMAGE_FORMATS, as_held_by, encode_image, read_back
from svdimg.io.source import open_source, stream_size
from svdimg.lowrank.rules import RankRule, Share, in_pixel_values
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture, channel_count
from svdimg.units import bytes_text, psnr_text, share_text

FORMATS = ("svd", *IMAGE_FORMATS)


@dataclass(frozen=True)
class _Written:
    data: bytes
    psnr: float
    layout: str  # whole, patch, or image for an exact rank-r picture
    exact: Truncation | None
    notices: tuple[str, ...] = ()


def _as_image(
    original: Picture, pixels: Array, extension: str
) -> tuple[bytes, float, tuple[str, ...]]:
    """The file, the PSNR of what it really holds, and notices."""
    result = as_held_by(replace(original, pixels=pixels), extension)
    data = encode_image(result, extension)[0]
    held = read_back(data, result.pixels) if IMAGE_FORMATS[extension].lossy else result.pixels
    return data, psnr(as_held_by(original, extension).pixels, held), result.notices


def _encode(picture: Picture, request: Request, extension: str, input_bytes: int) -> _Written:
    if extension != "svd" and isinstance(request.target, RankRule):
        exact = truncate(picture.pixels, request.target)
        data, quality, notices = _as_image(picture, exact.pixels, extension)
        return _Written(data, quality, "image", exact, notices)
    result = codec.compress(picture, request, input_bytes)
    if extension == "svd":
        return _Written(result.data, result.psnr, result.layout, result.exact)
    data, quality, notices = _as_image(picture, result.pixels, extension)
    return _Written(data, quality, result.layout, None, notices)


def _describe(written: _Written, request: Request) -> tuple[dict[str, Any], str]:
    """What was kept, for the record and for the summary."""
    target, exact = request.target, written.exact
    if exact is None:
        text = f"quality {target.level:g}" if isinstance(target, Quality) else "patches"
        return {"rank": None}, text
    name, share = "variance", exact.factors.variance
    if isinstance(target, Share):
        name, share = target.name, exact.factors.spectrum.share(exact.rank, target.power)
    record = {"rank": exact.rank, name: share}
    text = f"rank {exact.rank}, {share_text(share)} of the {name}"
    if written.layout == "patch":
        return record, f"{text}, stored as patches of the same PSNR"
    return record | {"stored_values": exact.factors.stored_values}, text


def _advice(written: _Written, request: Request, extension: str, input_bytes: int) -> str:
    advice = ""
    if written.exact and written.layout == "patch" and request.layout == "auto":
        advice = " (its factors are larger than the input; --layout whole stores them)"
    if len(written.data) < input_bytes:
        return advice
    if extension != "svd":
        return " (it grew: this is the picture itself; a .svd output is the compressed form)"
    other = "a lower rank, or --quality," if written.layout == "whole" else "a lower --quality"
    return f"{advice} (it grew; {other} or --max-size would shrink it)"


@dataclass(frozen=True)
class _Compress:
    request: Request
    extension: str
    gray: bool
    metadata: Policy

    def __call__(self, job: Job) -> Outcome:
        with open_source(job.source) as stream:
            input_bytes = stream_size(stream)
            picture = decode_image(stream, gray=self.gray, metadata=self.metadata)
        request = replace(self.request, target=in_pixel_values(self.request.target, picture.scale))
        written = _encode(picture, request, self.extension, input_bytes)
        kept, text = _describe(written, self.request)
        record = {
            "width": picture.pixels.shape[1],
            "height": picture.pixels.shape[0],
            "channels": channel_count(picture.pixels),
            "layout": written.layout,
            **kept,
            "psnr": written.psnr,
            "input_bytes": input_bytes,
            "output_bytes": len(written.data),
        }
        sizes = f"{bytes_text(input_bytes)} -> {bytes_text(len(written.data))}"
        advice = _advice(written, self.request, self.extension, input_bytes)
        notices = [*picture.notices, *written.notices]
        if written.exact:
            notices += rank_notices(self.request.target, written.exact.rank)
        summary = f"{text}, {psnr_text(written.psnr)}, {sizes}{advice}"
        return Outcome(record, summary, {job.target: written.data}, notices)


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.targets
@options.gray
@click.option(
    "--layout",
    type=click.Choice(get_args(Layout)),
    default="auto",
    help="whole stores a rank rule's factors; patch is far smaller. auto chooses by the target.",
)
@options.effort("high is about 3% smaller, and takes four times as long.")
@click.option(
    "--metadata",
    type=click.Choice(get_args(Policy)),
    default="safe",
    help="safe, the default, keeps date, camera and copyright, but no location or serial number.",
)
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@options.settings(*FORMATS, batch=True)
def compress(
    images: tuple[str, ...],
    target: Target | None,
    gray: bool,
    layout: Layout,
    effort: Effort,
    metadata: Policy,
    settings: Settings,
) -> None:
    """Compress images, or folders of them, into .svd files.

    Give one target; with none it is --quality 75. An output with an image's extension gets the
    picture itself, to look at: for a rank rule, the exact rank-r one.

    \b
    Examples:
      svdimg compress photo.jpg --energy 0.9
      svdimg compress photo.jpg --rank 20 --gray -o rank20.png
      svdimg compress faces/ --recursive --max-size 2k -o small/
    """
    with options.as_usage_error():
        request = Request(target or DEFAULT_QUALITY, layout, effort)
    plan = plan_files(images, settings, "compressed", FORMATS, probe_image)
    if isinstance(target, MaxSize) and plan.extension != "svd":
        raise click.UsageError(f"--max-size is for .svd output, not .{plan.extension}")
    run(_Compress(request, plan.extension, gray, metadata), plan, settings)
