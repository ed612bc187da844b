"""`svdimg spectrum`."""

import os
from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.errors import SvdimgError
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.listing import FIGURE_FORMATS, images_in
from svdimg.plot.marked_spectrum import MarkedSpectrum, encode_spectra, with_short_names
from svdimg.plot.saving import DEFAULT_FIGURE_FORMAT, figure_file
from svdimg.plot.spectrum import check_overlaid, draw_spectra

FORMATS = (*FIGURE_FORMATS, "csv")


def _record(path: str, marked: MarkedSpectrum) -> Keywords:
    """Describe one image's spectrum for --json, with that image's own notices."""
    return {
        "input": path,
        "singular_values": marked.spectrum.singular_values.tolist(),
        "cuts": marked.cuts,
        "level": marked.threshold_level,
        "notices": marked.notices,
    }


def _expand_folder(path: str) -> list[str]:
    """Return the images in the folder at `path`, or `path` itself if it is no folder of images."""
    if not os.path.isdir(path):
        return [path]
    return images_in(path)[0] or [path]


def _spectrum(
    job: Job, images: tuple[str, ...], rule: Keywords, gray: bool, title: str | None
) -> Outcome:
    """Plot or tabulate the spectra of those images that can be read."""
    paths = []
    spectra = []
    failures = []
    for path in images:
        try:
            spectra.append(MarkedSpectrum.from_image(path, rank_rule(**rule), gray))
            paths.append(path)
        except SvdimgError as error:
            # A new error, since the traceback of this one keeps the image's arrays in memory.
            failures.append((path, SvdimgError(error.cause, error.path)))
    if not spectra:
        return Outcome({}, failures=failures)

    spectra = with_short_names(spectra)
    has_several = len(images) > 1
    if job.extension == "csv":
        data = encode_spectra(spectra, with_names=has_several)
    else:
        data = figure_file(partial(draw_spectra, spectra, title), job.extension)

    summaries = []
    notices = []
    for marked in spectra:
        prefix = f"{marked.name}: " if has_several else ""
        cuts = ", ".join(f"{label} keeps {rank}" for label, rank in marked.labelled_cuts.items())
        summaries.append(prefix + cuts)
        notices += [prefix + notice for notice in marked.notices]
    first, *more = map(_record, paths, spectra)
    summary = "; ".join(summaries)
    return Outcome(
        first, summary, {job.target: data}, notices, more_records=more, failures=failures
    )


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.rank_rules
@options.gray
@options.title
@options.settings(*FORMATS)
def spectrum(
    images: tuple[str, ...], rule: Keywords, gray: bool, title: str | None, settings: Settings
) -> None:
    """Plot the singular values of an image, or of several images in one figure.

    It marks how many layers have 90% of the energy, how many have 90% of the variance, and how many
    stand above the noise. A flag such as --energy 0.8 moves its mark. A .csv output gets the
    numbers.

    \b
    Examples:
      svdimg spectrum photo.jpg --energy 0.8 -o spectrum.svg
      svdimg spectrum square.png turned.png
      svdimg spectrum photo.jpg -o spectrum.csv
    """
    plan = plan_files(images[:1], settings, "spectrum", FORMATS, default=DEFAULT_FIGURE_FORMAT)
    if title is not None and plan.extension == "csv":
        raise click.UsageError(options.TITLE_NEEDS_FIGURE)
    with exit_on_error(settings, images[0]):
        images = tuple(path for name in images for path in _expand_folder(name))
    if plan.extension != "csv":
        with options.as_usage_error():
            check_overlaid(len(images))
    work = partial(_spectrum, images=images, rule=rule, gray=gray, title=title)
    run(work, plan, settings, images)
