"""The `svdimg stack` command, which keeps the low-rank part of a stack of frames."""

import os
from dataclasses import replace
from functools import partial

import click

from svdimg._shared.units import share_text
from svdimg.cli import options
from svdimg.cli.commands.sizes import size_text
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job, extension_of, same_file_key
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.io.formats.capabilities import STACK_FORMATS
from svdimg.io.source import STANDARD_STREAM
from svdimg.io.write import encode_image
from svdimg.listing import COMPONENT_FILES, images_in
from svdimg.restore.stack.result import LowRankStack
from svdimg.restore.stack.stack import stack as low_rank_stack
from svdimg.restore.stack.stack import stack_rule


def _summary(result: LowRankStack) -> str:
    """Return the line that gives the stack's size and what was kept of it."""
    size = size_text(result.picture)
    if result.rank == 0:
        return f"{size}, the mean frame alone"
    return f"{size}, rank {result.rank}, {share_text(result.variance)} of the variance"


def _decompose_file(
    job: Job,
    rule: Keywords,
    method: Keywords,
    residual: str | None,
    components: str | None,
    title: str | None,
) -> Outcome:
    """Decompose one stack, and encode its low-rank part.

    `residual` is the path for what was removed, and `components` the folder for the mean, the
    modes and their scores. Each is None if it was not asked for.
    """
    result = low_rank_stack(job.source, **method, **rule)
    picture = result.picture
    data, notices = encode_image(picture, job.extension)
    files = {job.target: data}
    if residual:
        residual_extension = extension_of(residual) or "tif"
        files[residual], residual_notices = encode_image(result.residual, residual_extension)
        notices += tuple(f"{residual}: {notice}" for notice in residual_notices)
    if components:
        # Imported late, since only this option draws a figure.
        from svdimg.plot.reports.stack import component_files

        for name, data in component_files(result, title).items():
            files[os.path.join(components, name)] = data
    record = {
        "frames": len(result.scores),
        "width": picture.width,
        "height": picture.height,
        "axes": picture.axes,
        "rank": result.rank,
        "variance": result.variance,
        "residual": residual,
        "components": components,
    }
    return Outcome(record, _summary(result), files, result.notices + notices)


@click.command()
@click.argument("source", type=options.PATH, metavar="INPUT")
@options.keywords(
    "rule",
    click.option(
        "-r",
        "--rank",
        type=click.IntRange(min=0),
        metavar="R",
        help="Keep the first R layers. 0 is the mean frame alone.",
    ),
    *options.OTHER_RULES,
    check=stack_rule,
)
@options.keywords(
    "method",
    click.option(
        "--robust", is_flag=True, help="Keep the background, and leave what moves to --residual."
    ),
    options.axis,
)
@click.option(
    "--components",
    type=options.PATH,
    metavar="DIR",
    help="Also write the mean, the modes and how much of each is in each frame, to this folder.",
)
@click.option(
    "--residual",
    type=options.PATH,
    help="Also write the rest, which is the input minus the output, as a TIFF.",
)
@options.title
@options.settings(*STACK_FORMATS)
def stack(
    source: str,
    rule: Keywords,
    method: Keywords,
    residual: str | None,
    components: str | None,
    title: str | None,
    settings: Settings,
) -> None:
    """Split a movie or a cube into what its frames share, and the rest.

    Each frame is the mean frame plus a mix of a few pictures, the modes: one for each layer of the
    SVD. This keeps the modes that stand above the noise, unless a flag such as --rank says how
    many. To remove noise, svdimg denoise does better.

    INPUT is a multi-page TIFF, a video, an animated image, a .npy array, a .svd file or a folder of
    frames.

    \b
    Examples:
      svdimg stack movie.tif --components parts/
      svdimg stack street.mp4 --robust --residual moving.tif
    """
    plan = plan_files([source], settings, "lowrank", STACK_FORMATS, default="tif")
    if residual and extension_of(residual) not in ("", *STACK_FORMATS):
        raise click.UsageError("--residual is a TIFF, which can hold signs; end it in .tif")
    if title is not None and not components:
        raise click.UsageError("--title is for the figure that --components draws")
    plan = replace(plan, extras=[residual] if residual else [])
    if components:
        plan = plan.with_folder(components, "components", COMPONENT_FILES)
    outputs = [plan.jobs[0].target, *plan.parts, *plan.extras]
    if components:
        outputs.append(components)
    has_clash = len(set(map(same_file_key, outputs))) < len(outputs)
    if has_clash or STANDARD_STREAM in (residual, components):
        raise click.UsageError("--residual and --components need names of their own")
    with exit_on_error(settings, source):  # a folder's frames must not be overwritten
        frames = images_in(source)[0] if os.path.isdir(source) else []
    work = partial(
        _decompose_file,
        rule=rule,
        method=method,
        residual=residual,
        components=components,
        title=title,
    )
    run(work, plan, settings, frames)
