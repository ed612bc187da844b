"""`svdimg denoise`."""

from dataclasses import replace
from functools import partial

import click

from svdimg.choices import Effort
from svdimg.cli import options, values
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.io.images.probes import probe_image
from svdimg.io.images.reader import read_image
from svdimg.io.images.writer import IMAGE_FORMATS, encode_image
from svdimg.restore import denoise as restore

# Denoising needs three times the memory a pixel that compressing does.
_MEMORY_WEIGHT = 3


def _denoise(job: Job, noise: float | None, effort: Effort, extension: str) -> Outcome:
    picture = read_image(job.source)
    result = restore.denoise(picture.pixels, noise and noise * picture.scale, effort)
    level = noise or result.noise / picture.scale
    data, lost = encode_image(replace(picture, pixels=result.pixels), extension)
    summary = f"noise {level:.4g}, {'estimated' if noise is None else 'as given'}"
    return Outcome({"noise": level}, summary, {job.target: data}, [*picture.notices, *lost])


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@click.option(
    "--noise",
    type=values.positive,
    metavar="SIGMA",
    help="The noise's standard deviation, in pixel values. Estimated if not given.",
)
@options.effort("high gains about 0.1 dB on gray, and takes five times as long.")
@options.settings(*IMAGE_FORMATS, batch=True)
def denoise(
    images: tuple[str, ...], noise: float | None, effort: Effort, settings: Settings
) -> None:
    """Remove noise, by the low rank of groups of similar patches.

    It assumes fine-grained noise of one strength. For the blotchy noise of a camera's JPEG, give
    --noise yourself.

    \b
    Example:
      svdimg denoise photo.jpg --noise 8
    """
    plan = plan_files(images, settings, "denoised", tuple(IMAGE_FORMATS), probe_image)
    jobs = [replace(job, pixels=_MEMORY_WEIGHT * job.pixels) for job in plan.jobs]
    work = partial(_denoise, noise=noise, effort=effort, extension=plan.extension)
    run(work, replace(plan, jobs=jobs), settings)
