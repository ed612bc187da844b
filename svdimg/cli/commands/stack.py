"""`svdimg stack`."""

import os
from dataclasses import replace
from functools import partial

import click

from svdimg.api import restore
from svdimg.api.images import image_file
from svdimg.api.listing import images_in
from svdimg.api.restore import STACK_FORMATS
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job, extension_of, same_file_key
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.io.source import STANDARD_STREAM
from svdimg.units import share_text


def _stack(job: Job, rule: Keywords, residual: str | None) -> Outcome:
    result = restore.stack(job.source, **rule)
    picture, (data, lost) = result.picture, image_file(result.picture, job.extension)
    files = {job.target: data}
    if residual:
        files[residual] = image_file(result.residual, extension_of(residual) or "tif")[0]
    record = {
        "frames": result.frame_count,
        "width": picture.width,
        "height": picture.height,
        "axes": picture.axes,
        "rank": result.rank,
        "variance": result.variance,
        "residual": residual,
    }
    size = f"{result.frame_count:,} frames of {picture.width}x{picture.height}"
    if len(picture.axes) > 1:
        lengths = zip(picture.pixels.shape, picture.axes, strict=False)
        size += f" ({' x '.join(f'{length} {axis}' for length, axis in lengths)})"
    kept = f"rank {result.rank}, {share_text(result.variance)} of the variance"
    summary = f"{size}, {kept if result.rank else 'the mean frame alone'}"
    return Outcome(record, summary, files, result.notices + lost)


@click.command()
@click.argument("source", type=options.PATH, metavar="INPUT")
@options.rank_rules
@click.option(
    "--residual", type=options.PATH, help="Also write what was removed, as a signed TIFF."
)
@options.settings(*STACK_FORMATS)
def stack(source: str, rule: Keywords, residual: str | None, settings: Settings) -> None:
    """Keep the mean frame of a stack, and the components that a rank rule picks.

    INPUT is a multi-page TIFF, an animated image, a .npy array or a folder of frames. In a
    hyperstack, time is decomposed. The default rule is --threshold, which removes noise.

    \b
    Example:
      svdimg stack frames/ --rank 1 --residual moving.tif
    """
    plan = plan_files([source], settings, "lowrank", STACK_FORMATS, default="tif")
    if residual:
        if residual == STANDARD_STREAM or same_file_key(residual) == same_file_key(
            plan.jobs[0].target
        ):
            raise click.UsageError("--residual needs a file of its own")
        if extension_of(residual) not in ("", *STACK_FORMATS):
            raise click.UsageError("--residual is a TIFF, which can hold signs; end it in .tif")
        plan = replace(plan, extras=[residual])
    with preparing(settings, source):
        frames = images_in(source)[0] if os.path.isdir(source) else []
    run(partial(_stack, rule=rule, residual=residual), plan, settings, frames)
