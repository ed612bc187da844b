"""The `svdimg denoise` command, which removes noise from images and stacks."""

import os
from dataclasses import replace
from functools import partial

import click

from svdimg._shared.units import count_text
from svdimg.cli import options
from svdimg.cli.commands.sizes import size_fields, size_text
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.cli.runner.resuming import is_done
from svdimg.io.source import STANDARD_STREAM
from svdimg.outputs import IMAGE_EXTENSIONS
from svdimg.restore.denoise.denoise import denoise as denoise_input
from svdimg.restore.denoise.result import Denoised, encode_denoised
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


def _with_extension(job: Job, extension: str) -> Job:
    """Return `job` with its output renamed to that `extension`."""
    target = f"{os.path.splitext(job.target)[0]}.{extension}"
    return replace(job, target=target, extension=extension)


def _with_tiff_for_frames(job: Job) -> Job:
    """Return `job` with a TIFF for its output, if its source is a video or a folder of frames."""
    is_on_disk = os.path.isfile(job.source) or os.path.isdir(job.source)
    has_name = job.target != STANDARD_STREAM
    is_image = job.pixels > 0  # as its header gave a size
    return _with_extension(job, "tif") if is_on_disk and has_name and not is_image else job


def _with_earlier_output(job: Job) -> Job:
    """Return `job` under the name that an earlier run gave its output, if the result chose one."""
    renamed = (_with_extension(job, extension) for extension in ("tif", "npy"))
    return next(filter(is_done, renamed), job)


def _denoise_file(job: Job, keywords: Keywords, may_change_format: bool) -> Outcome:
    """Denoise and encode one input. If it `may_change_format`, the result picks one that suits."""
    result = denoise_input(job.source, **keywords)
    extension, content, format_notices = encode_denoised(
        result, job.extension, may_change_format=may_change_format and job.target != STANDARD_STREAM
    )
    if job.extension not in ("", extension):
        job = _with_extension(job, extension)
    record = {
        "noise": result.noise,
        "kind": result.kind,
        "gain": result.gain,
        "dark": result.dark,
        "impulses": result.impulses,
    }
    origin = "as given" if "noise" in keywords else "estimated"
    summary = f"{_describe_noise(result)}, {origin}"
    if result.impulses:
        summary = f"filled {count_text(result.impulses, 'hot or dead pixel')}; {summary}"
    if result.template.axes:
        record = size_fields(result.template) | record
        summary = f"{size_text(result.template)}, {summary}"
    notices = result.notices + format_notices
    return Outcome(record, summary, {job.target: content}, notices, target=job.target)


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.keywords(
    "keywords",
    options.noise("Take the noise to be white, of this standard deviation in the image's units."),
    options.effort("high gains about 0.1 dB, and takes up to five times as long."),
    options.stack,
    options.axis,
)
@options.settings(*IMAGE_EXTENSIONS, batch=True)
def denoise(images: tuple[str, ...], keywords: Keywords, settings: Settings) -> None:
    """Remove the noise from images, movies and cubes.

    It measures the noise, which may be white, correlated as a camera's is, or photon noise. In a
    single image it also fills in hot and dead pixels, and salt and pepper.

    \b
    Examples:
      svdimg denoise photo.jpg
      svdimg denoise scan.png --noise 8
      svdimg denoise movie.tif
      svdimg denoise frames/ --stack
    """
    settings = options.settings_for_stacks(settings, keywords)
    sniff = None if keywords.get("stack") else sniff_image
    plan = plan_files(images, settings, "denoised", IMAGE_EXTENSIONS, sniff)
    jobs = [replace(job, pixels=_MEMORY_WEIGHT * job.pixels) for job in plan.jobs]
    may_change_format = not (plan.named_file or plan.extension)  # the user chose none
    if may_change_format:
        jobs = [_with_tiff_for_frames(job) for job in jobs]
    if may_change_format and settings.skip_existing:
        jobs = [_with_earlier_output(job) for job in jobs]
    run(
        partial(_denoise_file, keywords=keywords, may_change_format=may_change_format),
        replace(plan, jobs=jobs),
        settings,
    )
