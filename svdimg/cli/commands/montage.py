"""`svdimg montage`."""

from functools import partial

import click

from svdimg.api import figures
from svdimg.api.figures import FIGURE_FORMATS, figure_file
from svdimg.api.rules import RankOptions, check_target
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.units import bytes_text, psnr_text

_STAGE_KEYS = ("rank", "energy", "psnr", "file_bytes", "stored_share")


def _montage(job: Job, ranks: tuple[int, ...], target: Keywords, gray: bool) -> Outcome:
    result = figures.montage(job.source, ranks, gray=gray, **target)
    shown = [stage.rank for stage in result.stages]
    stages = [{key: getattr(stage, key) for key in _STAGE_KEYS} for stage in result.stages]
    return Outcome(
        {"ranks": shown, "stages": stages},
        f"ranks {', '.join(map(str, shown))}",
        {job.target: figure_file(result.figure, job.extension)},
        result.notices,
    )


def _compare(job: Job, target: Keywords, gray: bool) -> Outcome:
    result = figures.comparison(job.source, gray=gray, **target)
    formats = result.formats.items()
    return Outcome(
        {"compare": {name.lower(): {"bytes": size, "psnr": db} for name, (size, db) in formats}},
        "; ".join(f"{name} {bytes_text(size)}, {psnr_text(db)}" for name, (size, db) in formats),
        {job.target: figure_file(result.figure, job.extension)},
        result.notices,
    )


@click.command()
@click.argument("image", type=options.PATH)
@options.ranks
@click.option(
    "--compare",
    is_flag=True,
    help="Show svdimg, JPEG and WebP at the same bytes instead. The target is --quality 40.",
)
@options.keywords("target", *options.TARGETS, check=check_target)
@options.gray
@options.settings(*FIGURE_FORMATS)
def montage(
    image: str,
    ranks: tuple[int, ...] | None,
    compare: bool,
    target: Keywords,
    gray: bool,
    settings: Settings,
) -> None:
    """Draw an image beside its approximations at rising ranks.

    Without --ranks the series ends at the rank that the rank rule keeps, or near 90% energy.

    \b
    Examples:
      svdimg montage photo.jpg --ranks 1,5,20,50,100 -o slide.pdf
      svdimg montage photo.jpg --compare --max-size 10k
    """
    if ranks and (target or compare):
        raise click.UsageError("--ranks goes with neither a target nor --compare")
    if not compare and target.keys() - RankOptions.__annotations__.keys():
        raise click.UsageError("--quality, --psnr and --max-size go with --compare")
    plan = plan_files([image], settings, "montage", FIGURE_FORMATS, default="png")
    work = partial(_compare) if compare else partial(_montage, ranks=ranks or ())
    run(partial(work, target=target, gray=gray), plan, settings)
