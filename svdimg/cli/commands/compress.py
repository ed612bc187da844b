"""`svdimg compress`."""

from functools import partial
from typing import Any, get_args

import click

from svdimg._shared.choices import Layout, MetadataPolicy
from svdimg._shared.units import bytes_text, psnr_text, share_text
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.compression import compress as compression
from svdimg.compression.compress import FILE_FORMATS, Compressed
from svdimg.listing import probe_uncompressed


def _describe(result: Compressed, target: Keywords) -> tuple[dict[str, Any], str]:
    """What was kept, for the record and for the summary."""
    stored = {
        "lossless": "an exact copy",
        "original": f"its own {result.original_format} data",
    }.get(result.layout)
    if result.rank is None or result.spectrum is None:
        if stored:
            return {"rank": None}, f"stored as {stored}"
        kind = "patches" if result.layout == "patch" else "the picture itself"
        return {"rank": None}, f"quality {result.quality:g}" if result.quality else kind
    name, power = ("energy", 1) if "energy" in target else ("variance", 2)
    share = result.spectrum.share(result.rank, power)
    record = {"rank": result.rank, name: share}
    text = f"rank {result.rank}, {share_text(share)} of the {name}"
    if result.layout == "patch":
        stored = "patches of the same PSNR"
    if stored:
        return record, f"{text}, stored as {stored}"
    if result.layout == "whole":
        text += ", stored as factors"
    return record | {"stored_values": result.spectrum.stored_values(result.rank)}, text


def _other_layout(result: Compressed) -> str:
    """Say what the layout that was passed over would take, if there was a choice."""
    if result.other_layout_bytes is None:
        return ""
    size = bytes_text(int(float(f"{result.other_layout_bytes:.2g}")))  # it is an estimate
    if result.layout == "patch":
        return f" (its factors would take about {size}; --layout whole stores them)"
    return f" (patches of the same PSNR would take about {size}; --layout patch stores them)"


def _advice(result: Compressed, extension: str) -> str:
    """Say what else could have been stored, and how to shrink a file that grew."""
    advice = _other_layout(result)
    if len(result.data) < (result.input_bytes or 0) or result.layout in ("lossless", "original"):
        return advice
    if extension != "svd" and result.quality:
        return (
            " (it grew: it shows svdimg's quality, not this format's; .svd is the compressed form)"
        )
    if extension != "svd":
        return " (it grew: this is the picture itself; a .svd output is the compressed form)"
    other = "a lower rank, or --quality," if result.layout == "whole" else "a lower --quality"
    return f"{advice} (it grew; {other} or --max-size would shrink it)"


def _compress(job: Job, target: Keywords, extension: str) -> Outcome:
    result = compression.compress(job.source, file_format=extension, **target)
    kept, text = _describe(result, target)
    record = {
        "width": result.original.width,
        "height": result.original.height,
        "channels": result.original.channels,
        "type": result.original.dtype.name,
        "layout": result.layout,
        **kept,
        "psnr": result.psnr,
        "input_bytes": result.input_bytes,
        "output_bytes": len(result.data),
        "other_layout_bytes": result.other_layout_bytes,
    }
    sizes = f"{bytes_text(result.input_bytes or 0)} -> {bytes_text(len(result.data))}"
    summary = f"{text}, {psnr_text(result.psnr)}, {sizes}{_advice(result, extension)}"
    return Outcome(
        record,
        summary,
        {job.target: result.data},
        result.notices,
        losses=result.losses,
    )


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.keywords(
    "target",
    *options.TARGETS,
    click.option("--lossless", is_flag=True, help="Store an exact copy of every value."),
    click.option(
        "--layout",
        type=click.Choice(get_args(Layout)),
        help="whole stores a rank rule's factors; patch is far smaller. auto, the default, stores "
        "the factors, unless those of --energy or --variance would outgrow the input file.",
    ),
    options.effort("high is about 3% smaller, and takes four times as long."),
)
@options.keywords(
    "reading",
    options.gray,
    click.option(
        "--metadata",
        type=click.Choice(get_args(MetadataPolicy)),
        help="safe, the default, keeps date, camera and copyright, but no location, caption or "
        "serial number. With --lossless, all loses nothing of the file.",
    ),
)
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@options.settings(*FILE_FORMATS, batch=True)
def compress(images: tuple[str, ...], target: Any, reading: Keywords, settings: Settings) -> None:
    """Compress images, or folders of them, into .svd files.

    Give one target; with none it is --quality 75. Where an exact copy is smaller, as for a
    screenshot, that is stored instead. An output with an image's extension gets the picture
    itself, to look at: for a rank rule, the exact rank-r one. --max-size makes a .jpg, .webp or
    .avif output small enough to send, alone or beside a rank rule.

    \b
    Examples:
      svdimg compress photo.jpg --energy 0.9
      svdimg compress photo.jpg --rank 20 --gray -o rank20.png
      svdimg compress photo.jpg --max-size 20k -o send.webp
      svdimg compress faces/ --recursive --max-size 2k -o small/
    """
    plan = plan_files(
        images, settings, "compressed", FILE_FORMATS, probe_uncompressed, default="svd"
    )
    extension = plan.extension or "svd"
    with options.as_usage_error():
        compression.checked_request(extension, target)
    run(partial(_compress, target=target | reading, extension=extension), plan, settings)
