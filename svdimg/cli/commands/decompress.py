"""The command `svdimg decompress`."""

from functools import partial

import click

from svdimg._shared.units import bytes_text
from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.compression.decompress import STORED_ONLY_EXTENSIONS, decompress_picture
from svdimg.outputs import IMAGE_EXTENSIONS, check_max_size
from svdimg.sniffing import sniff_svd

FORMATS = IMAGE_EXTENSIONS + STORED_ONLY_EXTENSIONS


def _decompress_file(job: Job, rank: int | None, max_size: int | None) -> Outcome:
    """Decode one `.svd` file, or its first `rank` terms, into an image file within `max_size`."""
    result = decompress_picture(job.source, rank=rank)
    picture = result.picture
    data, format_notices = result.encode(job.extension, max_size)
    record = {
        "width": picture.width,
        "height": picture.height,
        "channels": picture.channels,
        "type": picture.dtype.name,
        "layout": result.layout,
        "rank": result.rank,
        "input_bytes": result.input_bytes,
        "output_bytes": len(data),
    }
    detail = "" if result.rank is None else f", rank {result.rank}"
    if data is result.original_data:
        detail = ", the file that was stored"
    summary = f"{picture.width}x{picture.height}{detail}, {bytes_text(len(data))}"
    return Outcome(record, summary, {job.target: data}, format_notices + result.notices)


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.rank_option("Decode only the first R terms of a whole-layout file.")
@click.option(
    "--max-size",
    type=values.byte_count,
    help="Keep a .jpg, .webp or .avif output within this size, such as 200k.",
)
@options.settings(*FORMATS, batch=True)
def decompress(
    files: tuple[str, ...], rank: int | None, max_size: int | None, settings: Settings
) -> None:
    """Turn .svd files, or folders of them, back into images.

    A file that was stored as it was comes back in its own format. Any other becomes PNG where that
    holds the picture, and TIFF otherwise. With --max-size the default is JPEG.

    \b
    Examples:
      svdimg decompress photo.svd
      svdimg decompress photo.svd --max-size 200k -o send.jpg
      svdimg decompress small/ --recursive -o back/ --format jpg
    """
    default = "jpg" if max_size else ""
    plan = plan_files(files, settings, "decoded", FORMATS, sniff_svd, default=default)
    with options.as_usage_error():
        check_max_size(plan.extension, max_size)
    run(partial(_decompress_file, rank=rank, max_size=max_size), plan, settings)
