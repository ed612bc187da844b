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
from svdimg.listing import FIGURE_FORMATS, images_in
from svdimg.plot.painting import figure_file
from svdimg.plot.spectrum import (
    Marked,
    check_overlaid,
    marked_spectrum,
    spectrum_sheet,
    spectrum_table,
    with_short_names,
)

FORMATS = (*FIGURE_FORMATS, "csv")


def _record(path: str, marked: Marked) -> Keywords:
    """Describe one image's spectrum for --json, with that image's own notices."""
    return {
        "input": path,
        "singular_values": marked.spectrum.singular_values.tolist(),
        "cuts": marked.cuts,
        "level": marked.level,
        "notices": marked.notices,
    }


def _named_by(name: str) -> list[str]:
    return (images_in(name)[0] or [name]) if os.path.isdir(name) else [name]


def _spectrum(job: Job, images: tuple[str, ...], rule: Keywords, gray: bool) -> Outcome:
    """Plot or tabulate the spectra of those images that can be read."""
    paths = []
    spectra = []
    failures = []
    for path in images:
        try:
            spectra.append(marked_spectrum(path, gray=gray, **rule))
            paths.append(path)
        except SvdimgError as error:
            failures.append((path, SvdimgError(error.cause, error.path)))  # without its arrays
    if not spectra:
        return Outcome({}, failures=failures)
    spectra = with_short_names(spectra)
    if job.extension == "csv":
        data = spectrum_table(spectra, named=len(images) > 1)
    else:
        data = figure_file(spectrum_sheet(spectra), job.extension)
    summaries = []
    notices = []
    for each in spectra:
        name = f"{each.name}: " if images[1:] else ""
        cuts = ", ".join(f"{label} keeps {rank}" for label, rank in each.labelled_cuts.items())
        summaries.append(name + cuts)
        notices += [name + notice for notice in each.notices]
    first, *more = map(_record, paths, spectra)
    summary = "; ".join(summaries)
    return Outcome(
        first, summary, {job.target: data}, notices, more_records=more, failures=failures
    )


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.rank_rules
@options.gray
@options.settings(*FORMATS)
def spectrum(images: tuple[str, ...], rule: Keywords, gray: bool, settings: Settings) -> None:
    """Plot the singular values of an image, or of several or a folder's over each other.

    It marks 90% of the energy, 90% of the variance and the threshold. A rank rule moves its mark.
    A .csv output gets the numbers.

    \b
    Examples:
      svdimg spectrum photo.jpg --energy 0.8 -o spectrum.svg
      svdimg spectrum square.png turned.png
      svdimg spectrum photo.jpg -o spectrum.csv
    """
    plan = plan_files(images[:1], settings, "spectrum", FORMATS, default="png")
    with exit_on_error(settings, images[0]):
        images = tuple(path for name in images for path in _named_by(name))
    if plan.extension != "csv":
        with options.as_usage_error():
            check_overlaid(len(images))
    run(partial(_spectrum, images=images, rule=rule, gray=gray), plan, settings, images)
