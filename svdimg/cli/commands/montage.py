"""`svdimg montage`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.commands.compare import compare
from svdimg.cli.options import FIGURE_FORMATS, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.codec.progression import progression
from svdimg.codec.targets import PatchTarget, Target
from svdimg.io.images.reader import decode_image
from svdimg.io.images.resize import preview
from svdimg.io.source import open_source, stream_size
from svdimg.lowrank.rules import Rank, RankRule, in_pixel_values
from svdimg.units import bytes_text

_STAGE_KEYS = ("rank", "energy", "psnr", "file_bytes", "stored_share")


def _montage(
    job: Job, ranks: Sequence[int], rule: RankRule | None, gray: bool, extension: str
) -> Outcome:
    from svdimg.figures.grid import Panel
    from svdimg.figures.montage import draw_montage

    with open_source(job.source) as stream:
        input_bytes = stream_size(stream)
        picture = decode_image(stream, gray=gray)
    stages = [
        replace(stage, pixels=preview(stage.pixels, picture))
        for stage in progression(picture, ranks, in_pixel_values(rule, picture.scale))
    ]
    height, width = picture.pixels.shape[:2]
    details = (f"{width}x{height}", bytes_text(input_bytes))
    original = Panel(preview(picture.pixels, picture), "Original", details)
    title = f"{os.path.basename(job.source)} at rising ranks"
    shown = [stage.rank for stage in stages]
    record = {"ranks": shown, "stages": [{k: getattr(s, k) for k in _STAGE_KEYS} for s in stages]}
    notices = [*picture.notices, *rank_notices(Rank(max(ranks)) if ranks else rule, max(shown))]
    files = {job.target: draw_montage(original, stages, title, extension)}
    return Outcome(record, f"ranks {', '.join(map(str, shown))}", files, notices)


@click.command()
@click.argument("image", type=options.PATH)
@options.ranks
@click.option(
    "--compare",
    "with_rivals",
    is_flag=True,
    help="Show svdimg, JPEG and WebP at the same bytes instead. The target is --quality 40.",
)
@options.targets
@options.gray
@options.settings(*FIGURE_FORMATS)
def montage(
    image: str,
    ranks: tuple[int, ...] | None,
    with_rivals: bool,
    target: Target | None,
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
    if ranks and (target or with_rivals):
        raise click.UsageError("--ranks goes with neither a target nor --compare")
    plan = plan_files([image], settings, "montage", FIGURE_FORMATS)
    if with_rivals:
        work = partial(compare, target=target)
    elif isinstance(target, PatchTarget):
        raise click.UsageError("--quality, --psnr and --max-size go with --compare")
    else:
        work = partial(_montage, ranks=ranks or (), rule=target)
    run(partial(work, gray=gray, extension=plan.extension), plan, settings)
