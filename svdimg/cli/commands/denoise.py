"""The `svdimg denoise` command, which removes noise from images and stacks."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from svdimg._shared.units import count_text
from svdimg.cli import options
from svdimg.cli.commands.sizes import size_fields, size_text
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job, same_file_key
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.cli.runner.resuming import is_done
from svdimg.io.write import default_extension
from svdimg.outputs import IMAGE_EXTENSIONS
from svdimg.restore.denoise.denoise import denoise as denoise_input
from svdimg.restore.denoise.result import Denoised
from svdimg.sniffing import Sniffed, sniff_image, sniff_video

_LABEL = "denoised"  # in the names of outputs
# Denoising needs three times the memory a pixel that compressing does.
_MEMORY_WEIGHT = 3
_KIND_TEXTS = {
    "white": "an even grain",
    "correlated": "blotches, as a camera leaves",
    "photon": "on average; it is stronger where there is more light",
}


def _describe_noise(result: Denoised) -> str:
    """Return the strength and the kind of the noise that was removed, for the summary line."""
    if result.kind == "none":
        return "no noise to remove"
    return f"removed {result.kind} noise of {result.noise:.4g} ({_KIND_TEXTS[result.kind]})"


def _sniff(path: str, named: Sequence[str]) -> Sniffed | None:
    """Sniff an input. A video counts only if it was `named`, since folders of photos hold some."""
    header = sniff_image(path)
    if header is None and path in named:
        return sniff_video(path)
    return header


def _stack_extension(keywords: Keywords) -> str:
    """Return the type of output that --axis or --stack implies, or "" if neither was given."""
    if "axis" in keywords:
        return "npy"  # as a TIFF has its frames first
    return "tif" if keywords.get("stack") else ""


def _tiff_name(job: Job, stem: str) -> str:
    """Return the path of a TIFF that is named after `stem`, in the folder of the job's output."""
    return os.path.join(os.path.dirname(job.target), f"{stem}.{_LABEL}.tif")


def _contested_tiffs(jobs: Sequence[Job]) -> set[str]:
    """Return the names of the planned TIFFs that a planned PNG would take if it became a TIFF."""
    names: dict[str, set[str]] = defaultdict(set)
    for job in jobs:
        names[job.extension].add(same_file_key(_tiff_name(job, Path(job.source).stem)))
    return names["tif"] & names["png"]


def _as_tiff(job: Job, contested: set[str]) -> Job:
    """Return `job` with a TIFF for its output, under a name that is not among the `contested`."""
    target = f"{os.path.splitext(job.target)[0]}.tif"
    if same_file_key(target) in contested:
        target = _tiff_name(job, Path(job.source).name)  # as a.png.denoised.tif
    return replace(job, target=target, extension="tif")


def _with_earlier_tiff(job: Job, contested: set[str]) -> Job:
    """Return `job` as a TIFF's if an earlier run has written that in place of its PNG."""
    tiff_job = _as_tiff(job, contested)
    return tiff_job if job.extension == "png" and is_done(tiff_job) else job


def _denoise_file(
    job: Job, keywords: Keywords, may_become_tiff: bool, contested: set[str]
) -> Outcome:
    """Denoise and encode one input. If it `may_become_tiff`, it does so where PNG will not do."""
    result = denoise_input(job.source, **keywords)
    if may_become_tiff and job.extension == "png" and default_extension(result.template) != "png":
        job = _as_tiff(job, contested)
    content, format_notices = result.encode(job.extension)

    record = {
        "noise": result.noise,
        "kind": result.kind,
        "gain": result.gain,
        "dark": result.dark,
        "impulses": result.impulses,
    }
    summary = _describe_noise(result)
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
    options.noise("The noise's standard deviation, in the image's units. Measured if not given."),
    options.effort("high gains about 0.1 dB, and takes up to five times as long."),
    options.stack,
    options.axis,
)
@options.settings(*IMAGE_EXTENSIONS, batch=True)
def denoise(images: tuple[str, ...], keywords: Keywords, settings: Settings) -> None:
    """Remove the noise from images, movies and cubes.

    It measures the noise, and reports its kind and its standard deviation. In a single image it
    also fills in lone pixels that are far too bright or too dark.

    \b
    Examples:
      svdimg denoise photo.jpg
      svdimg denoise scan.png --noise 8
      svdimg denoise movie.tif
      svdimg denoise frames/ --stack
    """
    settings = options.settings_for_stacks(settings, keywords)
    sniff = None if keywords.get("stack") else partial(_sniff, named=images)
    default = _stack_extension(keywords)
    plan = plan_files(images, settings, _LABEL, IMAGE_EXTENSIONS, sniff, default=default)
    jobs = [replace(job, pixels=_MEMORY_WEIGHT * job.pixels) for job in plan.jobs]

    # No header tells that small counts will become floats, or that a pipe will bring a stack. So a
    # PNG that the user did not ask for may turn into a TIFF, and may have done in an earlier run.
    may_become_tiff = not (plan.named_file or plan.extension)
    contested = _contested_tiffs(jobs)
    if may_become_tiff and settings.skip_existing:
        jobs = [_with_earlier_tiff(job, contested) for job in jobs]
    work = partial(
        _denoise_file, keywords=keywords, may_become_tiff=may_become_tiff, contested=contested
    )
    run(work, replace(plan, jobs=jobs), settings)
