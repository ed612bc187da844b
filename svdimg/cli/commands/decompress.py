"""`svdimg decompress`."""

from functools import partial

import click

from svdimg.api.compression import decompress_picture
from svdimg.api.images import IMAGE_EXTENSIONS, decompressed_file
from svdimg.api.listing import probe_svd
from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.units import bytes_text


def _decompress(job: Job, rank: int | None) -> Outcome:
    result = decompress_picture(job.source, rank=rank)
    picture = result.picture
    data, lost = decompressed_file(result, job.extension)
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
    summary = f"{picture.width}x{picture.height}{detail}, {bytes_text(len(data))}"
    return Outcome(record, summary, {job.target: data}, lost + result.notices, is_copy=True)


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.rank_option("Decode only the first R terms of a whole-layout file.")
@options.settings(*IMAGE_EXTENSIONS, batch=True)
def decompress(files: tuple[str, ...], rank: int | None, settings: Settings) -> None:
    """Turn .svd files, or folders of them, back into images.

    The output is PNG where that holds the picture, and TIFF otherwise.

    \b
    Examples:
      svdimg decompress photo.svd
      svdimg decompress photo.svd -o copy.jpg
      svdimg decompress small/ --recursive -o back/ --format jpg
    """
    plan = plan_files(files, settings, "decoded", IMAGE_EXTENSIONS, probe_svd)
    run(partial(_decompress, rank=rank), plan, settings)
