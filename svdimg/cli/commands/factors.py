"""`svdimg factors`."""

from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.listing import probe_image
from svdimg.truncation import factors as image_factors
from svdimg.truncation.factors import FACTOR_FORMATS


def _factors(job: Job, rule: Keywords, gray: bool) -> Outcome:
    result = image_factors.factors(job.source, gray=gray, **rule)
    rank, rows, columns = len(result.S), len(result.U), result.Vt.shape[1]
    return Outcome(
        {"rank": rank, "rows": rows, "columns": columns},
        f"rank {rank} of a {rows}x{columns} matrix",
        {job.target: result.file_bytes(job.extension)},
        result.notices,
    )


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.rank_rules
@options.gray
@options.settings(*FACTOR_FORMATS, batch=True)
def factors(images: tuple[str, ...], rule: Keywords, gray: bool, settings: Settings) -> None:
    """Write an image's U, S and Vt as numbers, for numpy or MATLAB.

    With no rank rule it keeps every term. U * S @ Vt is the rank-r matrix, and for a gray image
    that is the picture. A .mat file has MATLAB's U, S and V.

    \b
    Examples:
      svdimg factors photo.jpg --gray --rank 50
      svdimg factors photo.jpg -o photo.mat
    """
    plan = plan_files(images, settings, "factors", FACTOR_FORMATS, probe_image, default="npz")
    run(partial(_factors, rule=rule, gray=gray), plan, settings)
