"""`svdimg denoise`."""

import os
from dataclasses import replace
from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.cli.runner.resuming import is_done
from svdimg.io.source import STANDARD_STREAM
from svdimg.listing import probe_image
from svdimg.outputs import IMAGE_EXTENSIONS
from svdimg.restore.denoise import denoise as restore
from svdimg.restore.denoise.denoise import Denoised

# Denoising needs three times the memory a pixel that compressing does.
_MEMORY_WEIGHT = 3


def _found(result: Denoised) -> str:
    if result.kind == "photon":
        law = f"its variance is {result.gain:.4g} times the value above {result.dark:.4g}"
        return f"photon noise, typically {result.noise:.4g}: {law}"
    return (
        "no noise to remove" if result.kind == "none" else f"{result.kind} noise {result.noise:.4g}"
    )


def _as_tiff(job: Job) -> Job:
    return replace(job, target=f"{os.path.splitext(job.target)[0]}.tif", extension="tif")


def _denoise(job: Job, given: Keywords, is_type_free: bool) -> Outcome:
    result = restore.denoise(job.source, **given)
    extension, data, lost = restore.denoised_file(
        result, job.extension, is_type_free and job.target != STANDARD_STREAM
    )
    target = job.target if job.extension in ("", extension) else _as_tiff(job).target
    record = {key: getattr(result, key) for key in ("noise", "kind", "gain", "dark")}
    summary = f"{_found(result)}, {'as given' if 'noise' in given else 'estimated'}"
    return Outcome(record, summary, {target: data}, result.notices + lost, target=target)


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.keywords(
    "given",
    options.noise("Take the noise to be white, of this standard deviation in the image's units."),
    options.effort("high gains about 0.1 dB on gray, and takes five times as long."),
)
@options.settings(*IMAGE_EXTENSIONS, batch=True)
def denoise(images: tuple[str, ...], given: Keywords, settings: Settings) -> None:
    """Remove noise, by the low rank of groups of similar patches.

    It measures the noise, which may be white, a camera's blotches, or that of counted photons.

    \b
    Examples:
      svdimg denoise photo.jpg
      svdimg denoise scan.png --noise 8
    """
    plan = plan_files(images, settings, "denoised", IMAGE_EXTENSIONS, probe_image)
    jobs = [replace(job, pixels=_MEMORY_WEIGHT * job.pixels) for job in plan.jobs]
    is_type_free = not (plan.named_file or plan.extension)
    if is_type_free and settings.skip_existing:  # counts may have been written as floats
        jobs = [_as_tiff(job) if is_done(_as_tiff(job)) else job for job in jobs]
    run(
        partial(_denoise, given=given, is_type_free=is_type_free),
        replace(plan, jobs=jobs),
        settings,
    )
