"""`svdimg montage`."""

from functools import partial
from typing import get_args

import click

from svdimg._shared.choices import ANIMATION_FORMATS, Show
from svdimg._shared.units import bytes_text, count_text, psnr_text
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.compression.request import check_target
from svdimg.linalg.rule_keywords import RankOptions
from svdimg.listing import FIGURE_FORMATS
from svdimg.plot import compare as comparisons
from svdimg.plot import montage as montages
from svdimg.plot.painting import figure_file
from svdimg.plot.slider.page import slider_page

FORMATS = (*FIGURE_FORMATS, *ANIMATION_FORMATS, "html")


def _montage(job: Job, ranks: tuple[int, ...], given: Keywords) -> Outcome:
    moving = job.extension in ANIMATION_FORMATS
    result = montages.montage(job.source, ranks, moving=moving, **given)
    data = result.animation(job.extension) if moving else figure_file(result.sheet(), job.extension)
    stages = [step.record for step in result.steps]
    shown = [stage["rank"] for stage in stages]
    summary = (
        f"{'layers' if given.get('show') == 'layers' else 'ranks'} {', '.join(map(str, shown))}"
    )
    return Outcome({"ranks": shown, "stages": stages}, summary, {job.target: data}, result.notices)


def _page(job: Job, given: Keywords) -> Outcome:
    page = slider_page(job.source, **given)
    size = f"{page.width}x{page.height}, {bytes_text(len(page.data))}"
    return Outcome(
        {"rank": page.rank, "width": page.width, "height": page.height},
        f"a slider through {count_text(page.rank, 'rank')} at {size}",
        {job.target: page.data},
        page.notices,
    )


def _compare(job: Job, given: Keywords) -> Outcome:
    result = comparisons.comparison(job.source, **given)
    formats = result.formats.items()
    return Outcome(
        {"compare": {name.lower(): {"bytes": size, "psnr": db} for name, (size, db) in formats}},
        "; ".join(f"{name} {bytes_text(size)}, {psnr_text(db)}" for name, (size, db) in formats),
        {job.target: figure_file(result.sheet, job.extension)},
        result.notices,
    )


@click.command()
@click.argument("image", type=options.PATH)
@options.ranks
@click.option(
    "--show",
    type=click.Choice(get_args(Show)),
    help="error is what each rank leaves out; layers are single terms, with their vectors.",
)
@click.option(
    "--compare",
    is_flag=True,
    help="Show svdimg, JPEG and WebP at the same bytes instead. The target is --quality 40.",
)
@options.keywords("target", *options.TARGETS, check=check_target)
@options.gray
@options.settings(*FORMATS)
def montage(
    image: str,
    ranks: tuple[int, ...] | None,
    show: Show | None,
    compare: bool,
    target: Keywords,
    gray: bool,
    settings: Settings,
) -> None:
    """Draw an image beside its approximations at rising ranks.

    Without --ranks the series ends at the rank that the rank rule keeps, or near 90% energy.
    A .gif or .webp output is an animation, and an .html one is a page with a rank slider.

    \b
    Examples:
      svdimg montage photo.jpg --ranks 1,5,20,50,100 -o slide.pdf
      svdimg montage photo.jpg -o photo.html
      svdimg montage photo.jpg --ranks 1-10 -o ranks.gif
      svdimg montage photo.jpg --show layers
      svdimg montage photo.jpg --compare --max-size 10k
    """
    if ranks and (target or compare):
        raise click.UsageError("--ranks goes with neither a target nor --compare")
    if not compare and target.keys() - RankOptions.__annotations__.keys():
        raise click.UsageError("--quality, --psnr and --max-size go with --compare")
    if compare and show:
        raise click.UsageError("give either --show or --compare")
    formats = FIGURE_FORMATS if compare else FORMATS
    plan = plan_files([image], settings, "montage", formats, default="png")
    given = {**target, "gray": gray, **({"show": show} if show else {})}
    if plan.extension != "html":
        work = _compare if compare else partial(_montage, ranks=ranks or ())
        run(partial(work, given=given), plan, settings)
    elif ranks:
        raise click.UsageError("the page has every rank; --rank says at which it opens")
    else:
        run(partial(_page, given=given), plan, settings)
