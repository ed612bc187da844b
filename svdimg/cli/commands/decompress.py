"""The command `svdimg decompress`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.commands.sizes import size_fields, size_text
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.compression.decompress import STORED_ONLY_EXTENSIONS, decompress_picture
from svdimg.io.formats.capabilities import STACK_FORMATS
from svdimg.io.source import STANDARD_STREAM
from svdimg.outputs import IMAGE_EXTENSIONS, check_max_size
from svdimg.sniffing import sniff_svd

FORMATS = IMAGE_EXTENSIONS + STORED_ONLY_EXTENSIONS


def _decompress_file(job: Job, selection: Keywords, max_size: int | None) -> Outcome:
    """Decode one `.svd` file, or a `selection` of it, into an image file within `max_size`."""
    result = decompress_picture(job.source, **selection)
    picture = result.template
    content, format_notices = result.encode(job.extension, max_size)
    record = {
        **size_fields(picture),
        "layout": result.layout,
        "rank": result.rank,
        "input_bytes": result.input_bytes,
    }
    detail = "" if result.rank is None else f", rank {result.rank}"
    if content is result.original_data:
        detail = ", the file that was stored"
    return Outcome(
        record=record,
        summary=size_text(picture) + detail,
        files={job.target: content},
        notices=format_notices + result.notices,
        ends_with_size=True,
    )


def _as_stack_file(job: Job) -> Job:
    """Return the job with a TIFF for its output, if its format cannot hold some frames."""
    if job.extension in ("", *STACK_FORMATS):
        return job
    if job.target == STANDARD_STREAM:
        return replace(job, extension="tif")
    return replace(job, extension="tif", target=str(Path(job.target).with_suffix(".tif")))


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.keywords(
    "selection",
    options.rank_option("Add up only the first R layers of a file that holds factors."),
    click.option(
        "--frames", type=values.frame_range, help="Only these frames of a movie, such as 101-200."
    ),
)
@click.option(
    "--max-size",
    type=values.byte_count,
    help="Keep a .jpg, .webp or .avif output within this size, such as 200k.",
)
@options.settings(*FORMATS, batch=True)
def decompress(
    files: tuple[str, ...], selection: Keywords, max_size: int | None, settings: Settings
) -> None:
    """Turn .svd files, or folders of them, back into images.

    A photo becomes a PNG, and a movie or a picture of floats a TIFF. A file that compress stored
    unchanged comes back in its own format. With --max-size the default is JPEG.

    \b
    Examples:
      svdimg decompress photo.svd
      svdimg decompress photo.svd --max-size 200k -o send.jpg
      svdimg decompress small/ --recursive -o back/ --format jpg
    """
    default = "jpg" if max_size else ""
    plan = plan_files(files, settings, "decoded", FORMATS, sniff_svd, default=default, decodes=True)
    if "frames" in selection and not (plan.extension or plan.named_file):
        plan = replace(plan, jobs=list(map(_as_stack_file, plan.jobs)))
    with options.as_usage_error():
        check_max_size(plan.extension, max_size)
    run(partial(_decompress_file, selection=selection, max_size=max_size), plan, settings)
