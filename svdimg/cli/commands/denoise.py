"""The `svdimg denoise` command, which removes noise from images."""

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
from svdimg.outputs import IMAGE_EXTENSIONS
from svdimg.restore.denoise.denoise import Denoised, encode_denoised
from svdimg.restore.denoise.denoise import denoise as denoise_image
from svdimg.sniffing import sniff_image

# Denoising needs three times the memory a pixel that compressing does.
_MEMORY_WEIGHT = 3


def _describe_noise(result: Denoised) -> str:
    """Return the kind and strength of the noise that was removed, for the summary line."""
    if result.kind == "none":
        return "no noise to remove"
    if result.kind == "photon":
        model = f"its variance is {result.gain:.4g} times the value above {result.dark:.4g}"
        return f"photon noise, typically {result.noise:.4g}: {model}"
    return f"{result.kind} noise {result.noise:.4g}"


def _as_tiff(job: Job) -> Job:
    """Return `job` with its output renamed to a TIFF."""
    return replace(job, target=f"{os.path.splitext(job.target)[0]}.tif", extension="tif")


def _denoise_file(job: Job, keywords: Keywords, may_use_tiff: bool) -> Outcome:
    """Denoise and encode one image. If it `may_use_tiff`, counts that became floats go there."""
    result = denoise_image(job.source, **keywords)
    extension, data, format_notices = encode_denoised(
        result, job.extension, may_use_tiff=may_use_tiff and job.target != STANDARD_STREAM
    )
    target = job.target if job.extension in ("", extension) else _as_tiff(job).target
    record = {"noise": result.noise, "kind": result.kind, "gain": result.gain, "dark": result.dark}
    origin = "as given" if "noise" in keywords else "estimated"
    summary = f"{_describe_noise(result)}, {origin}"
    return Outcome(record, summary, {target: data}, result.notices + format_notices, target=target)


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.keywords(
    "keywords",
    options.noise("Take the noise to be white, of this standard deviation in the image's units."),
    options.effort("high gains about 0.1 dB on gray, and takes five times as long."),
)
@options.settings(*IMAGE_EXTENSIONS, batch=True)
def denoise(images: tuple[str, ...], keywords: Keywords, settings: Settings) -> None:
    """Remove noise, by the low rank of groups of similar patches.

    It measures the noise, which may be white, correlated as a camera's is, or photon noise.

    \b
    Examples:
      svdimg denoise photo.jpg
      svdimg denoise scan.png --noise 8
    """
    plan = plan_files(images, settings, "denoised", IMAGE_EXTENSIONS, sniff_image)
    jobs = [replace(job, pixels=_MEMORY_WEIGHT * job.pixels) for job in plan.jobs]
    may_use_tiff = not (plan.named_file or plan.extension)  # the user chose no format
    # Denoised photon counts have fractions, so an earlier run may have written a TIFF, not a PNG.
    if may_use_tiff and settings.skip_existing:
        jobs = [_as_tiff(job) if is_done(_as_tiff(job)) else job for job in jobs]
    run(
        partial(_denoise_file, keywords=keywords, may_use_tiff=may_use_tiff),
        replace(plan, jobs=jobs),
        settings,
    )
