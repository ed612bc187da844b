"""The command `svdimg compress`."""

import os
from functools import partial
from typing import Any, get_args

import click

from svdimg._shared.choices import Layout, MetadataPolicy
from svdimg._shared.units import bytes_text, named_psnr_text, number_text, share_text
from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.commands.sizes import size_fields, size_text
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.compression.compress import compress as compress_image
from svdimg.compression.request import DEFAULT_FORMAT, FILE_FORMATS, parse_request
from svdimg.compression.result import Compressed
from svdimg.linalg.rules import ENERGY, VARIANCE, Energy, Spectrum, Variance
from svdimg.sniffing import sniff_uncompressed


def _exact_copy_text(result: Compressed) -> str:
    """Name the kind of exact copy that `result` is. Return no text if it is not one."""
    if result.layout == "lossless":
        return "an exact copy"
    if result.layout == "original":
        return f"its own {result.original_format} data"
    return ""


def _shares_text(spectrum: Spectrum, rank: int, keywords: Keywords) -> str:
    """Say what share `rank` has, by the measure that was asked for, or else by both."""
    variance = f"{share_text(spectrum.share(rank, VARIANCE))} of the variance"
    # The energy needs every singular value, and a small rank of a large image is found without.
    if "variance" in keywords or spectrum.remainder:
        return variance
    energy = f"{share_text(spectrum.share(rank, ENERGY))} of the energy"
    return energy if "energy" in keywords else f"{energy} and {variance}"


def _describe_kept(result: Compressed, keywords: Keywords) -> tuple[dict[str, Any], str]:
    """Describe what was kept and how it is stored, as JSON fields and as the summary's start."""
    exact_copy = _exact_copy_text(result)
    if result.layout == "stack":
        rank = "" if result.rank is None else f", rank {result.rank}"
        return {"rank": result.rank}, size_text(result.template) + rank
    if result.rank is None or result.spectrum is None:
        if exact_copy:
            text = f"stored as {exact_copy}"
        elif result.quality:
            text = f"quality {result.quality:g}"
        else:
            text = "patches" if result.layout in ("patch", "modes") else "the picture itself"
        return {"rank": None}, text

    measure = Energy if "energy" in keywords else Variance
    share = result.spectrum.share(result.rank, measure.power)
    fields = {"rank": result.rank, measure.name: share}
    text = f"rank {result.rank}, {_shares_text(result.spectrum, result.rank, keywords)}"
    if exact_copy:
        return fields, f"{text}, stored as {exact_copy}"
    if result.layout == "patch":
        return fields, f"{text}, stored as patches that are as close"
    if result.layout == "whole":
        text += ", stored as factors"
    fields["stored_values"] = result.spectrum.stored_values(result.rank)
    return fields, text


def _describe_errors(result: Compressed, keywords: Keywords) -> tuple[dict[str, Any], str]:
    """Describe the errors in the values' own units, as JSON fields and for the summary.

    An 8-bit photo has neither, unless its largest error was the target.
    """
    is_photo = result.template.dtype.name == "uint8" and not result.template.axes
    if is_photo and "max_error" not in keywords:
        return {}, ""
    fields = {"rmse": result.rmse, "max_error": result.max_error}
    if not result.max_error:
        return fields, ""
    return (
        fields,
        f", RMS error {number_text(result.rmse)}, largest error {number_text(result.max_error)}",
    )


def _other_layout_text(result: Compressed) -> str:
    """Say what the layout that was passed over would take, if there was a choice."""
    if result.other_layout_bytes is None:
        return ""
    two_digits = float(f"{result.other_layout_bytes:.2g}")  # it is an estimate
    size = bytes_text(int(two_digits)).replace(".0 ", " ")
    if result.layout == "patch":
        return f" (its factors would take about {size}; --layout whole stores them)"
    return f" (patches that are as close would take about {size}; --layout patch stores them)"


def _growth_advice(result: Compressed, extension: str) -> str:
    """Say how to shrink an output of the type `extension`, if it is no smaller than its input."""
    if result.output_bytes < (result.input_bytes or 0) or _exact_copy_text(result):
        return ""
    if extension != "svd":
        return " (it grew: this output only shows the result, and a .svd one is compressed)"
    if result.layout in ("stack", "modes"):
        return " (it grew; --psnr or --max-size would shrink it)" if result.max_error else ""
    cure = "a lower rank, or --quality," if result.layout == "whole" else "a lower --quality"
    return f" (it grew; {cure} or --max-size would shrink it)"


def _compress_file(job: Job, keywords: Keywords) -> Outcome:
    """Compress one image, with the `keywords` of `svdimg.compress`."""
    result = compress_image(job.source, file_format=job.extension, **keywords)
    kept_fields, kept_text = _describe_kept(result, keywords)
    error_fields, error_text = _describe_errors(result, keywords)
    record = {
        **size_fields(result.template),
        "layout": result.layout,
        **kept_fields,
        "psnr": result.psnr,
        **error_fields,
        "input_bytes": result.input_bytes,
        "output_bytes": result.output_bytes,
        "other_layout_bytes": result.other_layout_bytes,
    }
    sizes = f"{bytes_text(result.input_bytes or 0)} -> {bytes_text(result.output_bytes)}"
    advice = _other_layout_text(result) + _growth_advice(result, job.extension)
    summary = f"{kept_text}, {named_psnr_text(result.psnr)}{error_text}, {sizes}{advice}"
    return Outcome(
        record, summary, {job.target: result.content}, result.notices, losses=result.losses
    )


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.keywords(
    "target",
    *options.TARGETS,
    click.option(
        "--max-error",
        type=values.non_negative,
        metavar="E",
        help="Let no value be off by more than E, in its own units.",
    ),
    click.option("--lossless", is_flag=True, help="Store an exact copy of every value."),
    click.option(
        "--layout",
        type=click.Choice(get_args(Layout)),
        help="How the picture is stored. whole is as factors, the vectors of its layers. patch is "
        "as small squares, and far smaller. auto, the default, takes factors for a rank, unless "
        "those of --energy or --variance would be larger than the input file.",
    ),
    options.effort("high is about 3% smaller, and takes four times as long."),
)
@options.keywords(
    "reading",
    options.stack,
    options.axis,
    options.gray,
    click.option(
        "--metadata",
        type=click.Choice(get_args(MetadataPolicy)),
        help="safe, the default, keeps date, camera and copyright, but no location, caption or "
        "serial number. all, with --lossless, keeps everything in the file.",
    ),
)
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@options.settings(*FILE_FORMATS, batch=True)
def compress(
    images: tuple[str, ...], target: Keywords, reading: Keywords, settings: Settings
) -> None:
    """Compress images, movies and cubes, or folders of them, into .svd files.

    Say how good or how small the result is to be, with one flag such as --energy, --quality or
    --max-size. With none, a photo gets --quality 75. A movie, a cube or a gray picture of more than
    8 bits is taken for a measurement, and its error is kept to half its noise. Where an exact copy
    is smaller, as for a screenshot, that is stored instead.

    Only svdimg opens a .svd file. To get an ordinary picture, end -o in .png, .jpg or the like.
    With --rank 20, that is the sum of exactly 20 layers. With --max-size, a .jpg, .webp or .avif is
    made small enough to send.

    \b
    Examples:
      svdimg compress photo.jpg --energy 0.9
      svdimg compress photo.jpg --rank 20 --gray -o rank20.png
      svdimg compress photo.jpg --max-size 20k -o send.webp
      svdimg compress faces/s5 --stack --max-error 4
      svdimg compress faces/ --recursive --max-size 2k -o small/
    """
    # Headers are read ahead to pick a folder's images, and to share memory out among several files.
    is_one_file = len(images) == 1 and not os.path.isdir(images[0])
    takes_folders_whole = reading.get("stack", False)
    settings = options.settings_for_stacks(settings, reading)
    sniff = None if is_one_file or takes_folders_whole else sniff_uncompressed
    plan = plan_files(images, settings, "compressed", FILE_FORMATS, sniff, default=DEFAULT_FORMAT)
    with options.as_usage_error():
        parse_request(file_format=plan.extension, **target)
    run(partial(_compress_file, keywords=target | reading), plan, settings)
