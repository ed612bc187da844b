"""The command `svdimg factors`."""

from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.io.factor_file import FACTOR_FORMATS
from svdimg.sniffing import sniff_image
from svdimg.truncation.factors import factors as image_factors


def _factorise_file(job: Job, keywords: Keywords) -> Outcome:
    """Compute the factors of one image, with the `keywords` of `svdimg.factors`."""
    result = image_factors(job.source, **keywords)
    rows, columns = result.spectrum.shape
    return Outcome(
        {"rank": result.rank, "rows": rows, "columns": columns},
        f"rank {result.rank} of a {rows}x{columns} matrix",
        {job.target: result.encode(job.extension)},
        result.notices,
    )


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.rank_rules
@options.keywords("reading", options.gray)
@options.settings(*FACTOR_FORMATS, batch=True)
def factors(images: tuple[str, ...], rule: Keywords, reading: Keywords, settings: Settings) -> None:
    """Write an image's U, S and Vt as numbers, for numpy or MATLAB.

    Every layer is kept, unless a flag such as --rank says how many. For a gray image, U * S @ Vt is
    then the picture. A .mat file has MATLAB's U, S and V.

    \b
    Examples:
      svdimg factors photo.jpg --gray --rank 50
      svdimg factors photo.jpg -o photo.mat
    """
    plan = plan_files(images, settings, "factors", FACTOR_FORMATS, sniff_image, default="npz")
    run(partial(_factorise_file, keywords=rule | reading), plan, settings)
