"""`svdimg denoise`."""

from dataclasses import replace
from functools import partial

import click

from svdimg.api import restore
from svdimg.api.images import IMAGE_EXTENSIONS, image_file
from svdimg.api.listing import probe_image
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome

# Denoising needs three times the memory a pixel that compressing does.
_MEMORY_WEIGHT = 3


def _denoise(job: Job, given: Keywords) -> Outcome:
    result = restore.denoise(job.source, **given)
    data, lost = image_file(result.picture, job.extension)
    summary = f"noise {result.noise:.4g}, {'as given' if 'noise' in given else 'estimated'}"
    return Outcome({"noise": result.noise}, summary, {job.target: data}, result.notices + lost)


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.keywords(
    "given",
    options.noise("The noise's standard deviation, in the image's units. Estimated if not given."),
    options.effort("high gains about 0.1 dB on gray, and takes five times as long."),
)
@options.settings(*IMAGE_EXTENSIONS, batch=True)
def denoise(images: tuple[str, ...], given: Keywords, settings: Settings) -> None:
    """Remove noise, by the low rank of groups of similar patches.

    It assumes fine-grained noise of one strength. For the blotchy noise of a camera's JPEG, give
    --noise yourself.

    \b
    Example:
      svdimg denoise photo.jpg --noise 8
    """
    plan = plan_files(images, settings, "denoised", IMAGE_EXTENSIONS, probe_image)
    jobs = [replace(job, pixels=_MEMORY_WEIGHT * job.pixels) for job in plan.jobs]
    run(partial(_denoise, given=given), replace(plan, jobs=jobs), settings)
