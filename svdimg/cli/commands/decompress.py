"""`svdimg decompress`."""

from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.codec.decompress import decode, stored_rank
from svdimg.io.images.probes import probe_svd
from svdimg.io.images.writer import IMAGE_FORMATS, encode_image
from svdimg.io.source import open_source, stream_size
from svdimg.io.svd_file import read_container
from svdimg.lowrank.rules import Rank
from svdimg.units import bytes_text


def _decompress(job: Job, rank: int | None, extension: str) -> Outcome:
    with open_source(job.source) as stream:
        input_bytes = stream_size(stream)
        container = read_container(stream)
    header, kept = container.header, stored_rank(container)
    data, lost = encode_image(decode(container, rank), extension)
    notices = list(lost)
    if rank and kept is not None:
        notices += rank_notices(Rank(rank), kept)
        kept = min(rank, kept)
    record = {
        "width": header.width,
        "height": header.height,
        "channels": header.channels,
        "layout": header.layout,
        "rank": kept,
        "input_bytes": input_bytes,
        "output_bytes": len(data),
    }
    detail = "" if kept is None else f", rank {kept}"
    summary = f"{header.width}x{header.height}{detail}, {bytes_text(len(data))}"
    return Outcome(record, summary, {job.target: data}, notices)


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.rank_option("Decode only the first R terms of a whole-layout file.")
@options.settings(*IMAGE_FORMATS, batch=True)
def decompress(files: tuple[str, ...], rank: int | None, settings: Settings) -> None:
    """Turn .svd files, or folders of them, back into images.

    \b
    Examples:
      svdimg decompress photo.svd
      svdimg decompress photo.svd -o copy.jpg
      svdimg decompress small/ --recursive -o back/ --format jpg
    """
    plan = plan_files(files, settings, "decoded", tuple(IMAGE_FORMATS), probe_svd)
    run(partial(_decompress, rank=rank, extension=plan.extension), plan, settings)
