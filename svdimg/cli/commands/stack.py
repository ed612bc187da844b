"""`svdimg stack`."""

import os
from dataclasses import replace
from functools import partial

import click

from svdimg._shared.units import share_text
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job, extension_of, same_file_key
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.io.source import STANDARD_STREAM
from svdimg.listing import COMPONENT_FILES, images_in
from svdimg.outputs import image_file
from svdimg.plot.modes import component_files
from svdimg.restore.stack import stack as stacks
from svdimg.restore.stack.stack import STACK_FORMATS


def _stack(
    job: Job, rule: Keywords, robust: bool, residual: str | None, folder: str | None
) -> Outcome:
    """Split one stack, and encode the low-rank part and whichever other parts were asked for."""
    result = stacks.stack(job.source, robust=robust, **rule)
    picture = result.picture
    data, lost = image_file(picture, job.extension)
    files = {job.target: data}
    if residual:
        files[residual], residual_lost = image_file(
            result.residual, extension_of(residual) or "tif"
        )
        lost += tuple(f"{residual}: {notice}" for notice in residual_lost)
    if folder:
        files |= {
            os.path.join(folder, name): data for name, data in component_files(result).items()
        }
    record = {
        "frames": len(result.scores),
        "width": picture.width,
        "height": picture.height,
        "axes": picture.axes,
        "rank": result.rank,
        "variance": result.variance,
        "residual": residual,
        "components": folder,
    }
    size = f"{len(result.scores):,} frames of {picture.width}x{picture.height}"
    if len(picture.axes) > 1:
        lengths = zip(picture.pixels.shape, picture.axes, strict=False)
        size += f" ({' x '.join(f'{length} {axis}' for length, axis in lengths)})"
    kept = f"rank {result.rank}, {share_text(result.variance)} of the variance"
    summary = f"{size}, {kept if result.rank else 'the mean frame alone'}"
    return Outcome(record, summary, files, result.notices + lost)


@click.command()
@click.argument("source", type=options.PATH, metavar="INPUT")
@options.keywords(
    "rule",
    click.option(
        "-r",
        "--rank",
        type=click.IntRange(min=0),
        metavar="R",
        help="Keep R components. 0 is the mean alone.",
    ),
    *options.OTHER_RULES,
    check=stacks.stack_rule,
)
@click.option(
    "--robust", is_flag=True, help="Keep the background, and leave what moves to --residual."
)
@click.option(
    "--components",
    type=options.PATH,
    metavar="DIR",
    help="Also write the mean, the modes and their scores here.",
)
@click.option(
    "--residual", type=options.PATH, help="Also write what was removed, as a signed TIFF."
)
@options.settings(*STACK_FORMATS)
def stack(
    source: str,
    rule: Keywords,
    robust: bool,
    residual: str | None,
    components: str | None,
    settings: Settings,
) -> None:
    """Keep the mean frame of a stack, and the components that a rank rule picks.

    INPUT is a multi-page TIFF, a video, an animated image, a .npy array or a folder of frames. In
    a hyperstack, time is decomposed. The default rule is --threshold, which removes noise.

    \b
    Examples:
      svdimg stack movie.tif --components parts/
      svdimg stack street.mp4 --robust --residual moving.tif
    """
    plan = plan_files([source], settings, "lowrank", STACK_FORMATS, default="tif")
    if residual and extension_of(residual) not in ("", *STACK_FORMATS):
        raise click.UsageError("--residual is a TIFF, which can hold signs; end it in .tif")
    plan = replace(plan, extras=[residual] if residual else [])
    if components:
        plan = plan.with_folder(components, "components", COMPONENT_FILES)
    outputs = [plan.jobs[0].target, *plan.parts, *plan.extras]
    has_clash = len(set(map(same_file_key, outputs))) < len(outputs)
    if has_clash or STANDARD_STREAM in (residual, components):
        raise click.UsageError("--residual and --components need names of their own")
    with exit_on_error(settings, source):
        frames = images_in(source)[0] if os.path.isdir(source) else []
    work = partial(_stack, rule=rule, robust=robust, residual=residual, folder=components)
    run(work, plan, settings, frames)
