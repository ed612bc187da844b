"""`svdimg stack`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import click
import numpy as np

from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job, find_jobs, same_file_key
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.io.images.frames import encode_frames, read_frames
from svdimg.io.images.probes import probe_image
from svdimg.io.source import STANDARD_STREAM
from svdimg.lowrank.rules import RankRule, Threshold
from svdimg.pixels.colour import split_alpha
from svdimg.restore.stack import low_rank_stack, residual_type
from svdimg.units import count_text, share_text

FORMATS = ("tif", "tiff")


def _stack(
    job: Job, paths: Sequence[str], skipped: int, rule: RankRule, residual: str | None
) -> Outcome:
    film = read_frames(paths)
    frames, notices = film.pixels, list(film.notices)
    result = low_rank_stack(frames, rule)
    files = {
        job.target: encode_frames(result.frames, frames.shape, frames.dtype, film.metadata.profile)
    }
    if residual:
        signed, shape = residual_type(frames.dtype), (len(frames), *split_alpha(frames[0])[0].shape)
        pairs = zip(frames, result.frames, strict=True)
        removed = (split_alpha(np.subtract(*pair, dtype=signed))[0] for pair in pairs)
        files[residual] = encode_frames(removed, shape, signed)
    count, height, width = frames.shape[:3]
    record: dict[str, object] = {"frames": count, "width": width, "height": height}
    record |= {"rank": result.rank, "variance": result.variance, "residual": residual}
    kept = f"rank {result.rank}, {share_text(result.variance)} of the variance"
    summary = (
        f"{count:,} frames of {width}x{height}, {kept if result.rank else 'the mean frame alone'}"
    )
    notices += [f"skipped {count_text(skipped, 'file')}"] if skipped else []
    return Outcome(record, summary, files, notices + rank_notices(rule, result.rank))


@click.command()
@click.argument("source", type=options.PATH, metavar="INPUT")
@options.rank_rules
@click.option(
    "--residual", type=options.PATH, help="Also write what was removed, as a signed TIFF."
)
@options.settings(*FORMATS)
def stack(source: str, rule: RankRule | None, residual: str | None, settings: Settings) -> None:
    """Keep the mean frame of a stack, and the components that a rank rule picks.

    INPUT is a multi-page TIFF, an animated image or a folder of frames. The default rule is
    --threshold, which removes noise.

    \b
    Example:
      svdimg stack frames/ --rank 1 --residual moving.tif
    """
    plan = plan_files([source], settings, "lowrank", FORMATS)
    target = plan.jobs[0].target
    if residual and (
        residual == STANDARD_STREAM or same_file_key(residual) == same_file_key(target)
    ):
        raise click.UsageError("--residual needs a file of its own")
    if residual and os.path.splitext(residual)[1][1:].lower() not in ("", *FORMATS):
        raise click.UsageError("--residual is a TIFF, which can hold signs; end it in .tif")
    with preparing(settings, source):
        found, skipped = find_jobs([source], probe_image, recursive=False, output=None)
    paths = [job.source for job in found]
    work = partial(
        _stack, paths=paths, skipped=len(skipped), rule=rule or Threshold(), residual=residual
    )
    run(work, replace(plan, extras=[residual] if residual else []), settings, paths)
