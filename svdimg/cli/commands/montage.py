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
from svdimg.compression.request import parse_request
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.listing import FIGURE_FORMATS
from svdimg.plot.animation import animate_montage
from svdimg.plot.compare import PATCH_TARGETS, compare_formats
from svdimg.plot.montage import compute_montage
from svdimg.plot.saving import DEFAULT_FIGURE_FORMAT, figure_file
from svdimg.plot.slider.page import slider_page

FORMATS = (*FIGURE_FORMATS, *ANIMATION_FORMATS, "html")


def _montage(
    job: Job, ranks: tuple[int, ...], rule: Keywords, view: Keywords, title: str | None
) -> Outcome:
    """Draw or animate one image at rising ranks. `view` holds `gray`, and `show` if given."""
    is_animation = job.extension in ANIMATION_FORMATS
    result = compute_montage(
        job.source, ranks, rank_rule(**rule), for_animation=is_animation, **view
    )
    if is_animation:
        data = animate_montage(result, job.extension).data
    else:
        data = figure_file(partial(result.draw, title), job.extension)
    noun = "layers" if result.show == "layers" else "ranks"
    summary = f"{noun} {', '.join(map(str, result.ranks))}"
    record = {"ranks": result.ranks, "stages": result.records}
    return Outcome(record, summary, {job.target: data}, result.notices)


def _slider(job: Job, rule: Keywords, view: Keywords) -> Outcome:
    """Make one image's page with a rank slider. `view` holds `gray`, and `show` if given."""
    page = slider_page(job.source, **rule, **view)
    size = f"{page.width}x{page.height}, {bytes_text(len(page.data))}"
    summary = f"a slider through {count_text(page.rank, 'rank')} at {size}"
    record = {"rank": page.rank, "width": page.width, "height": page.height}
    return Outcome(record, summary, {job.target: page.data}, page.notices)


def _compare(job: Job, target: Keywords, gray: bool, title: str | None) -> Outcome:
    """Draw one image as svdimg, JPEG and WebP, at the file size that `target` gives svdimg."""
    result = compare_formats(job.source, target, gray)
    records = {}
    summaries = []
    for name, (byte_count, psnr) in result.formats.items():
        records[name.lower()] = {"bytes": byte_count, "psnr": psnr}
        summaries.append(f"{name} {bytes_text(byte_count)}, {psnr_text(psnr)}")
    data = figure_file(partial(result.draw, title), job.extension)
    return Outcome({"compare": records}, "; ".join(summaries), {job.target: data}, result.notices)


@click.command()
@click.argument("image", type=options.PATH)
@options.ranks
@click.option(
    "--show",
    type=click.Choice(get_args(Show)),
    help="ranks, the default, is the picture at each rank. error is what each rank leaves out. "
    "layers is each layer by itself.",
)
@click.option(
    "--compare",
    is_flag=True,
    help="Show svdimg, JPEG and WebP at one file size instead. --quality, --psnr or --max-size "
    "sets that size. By default it is small (--quality 40), so that the loss shows.",
)
@options.keywords("target", *options.TARGETS, check=parse_request)
@options.gray
@options.title
@options.settings(*FORMATS)
def montage(
    image: str,
    ranks: tuple[int, ...] | None,
    show: Show | None,
    compare: bool,
    target: Keywords,
    gray: bool,
    title: str | None,
    settings: Settings,
) -> None:
    """Draw an image at rising ranks: as the sum of more and more of its layers.

    --ranks lists the ranks. Without it they rise to about 90% of the energy, or to the rank that a
    flag such as --energy keeps. A .gif or .webp output is an animation, and an .html one is a page
    with a rank slider.

    \b
    Examples:
      svdimg montage photo.jpg --ranks 1,5,20,50,100 -o slide.pdf
      svdimg montage photo.jpg -o photo.html
      svdimg montage photo.jpg --ranks 1-10 -o ranks.gif
      svdimg montage photo.jpg --show layers
      svdimg montage photo.jpg --compare --max-size 10k
    """
    if ranks and (target or compare):
        raise click.UsageError("--ranks goes with neither --compare nor a flag such as --energy")
    if not compare and any(name in target for name in PATCH_TARGETS):
        raise click.UsageError("--quality, --psnr and --max-size go with --compare")
    if compare and show:
        raise click.UsageError("give either --show or --compare")
    formats = FIGURE_FORMATS if compare else FORMATS
    plan = plan_files([image], settings, "montage", formats, default=DEFAULT_FIGURE_FORMAT)
    if ranks and plan.extension == "html":
        raise click.UsageError("the page has every rank; --rank says at which it opens")
    if title is not None and plan.extension not in FIGURE_FORMATS:
        raise click.UsageError(options.TITLE_NEEDS_FIGURE)

    view: Keywords = {"gray": gray}
    if show:
        view["show"] = show
    if compare:
        work = partial(_compare, target=target, gray=gray, title=title)
    elif plan.extension == "html":
        work = partial(_slider, rule=target, view=view)
    else:
        work = partial(_montage, ranks=ranks or (), rule=target, view=view, title=title)
    run(work, plan, settings)
