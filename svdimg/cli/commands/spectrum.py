"""`svdimg spectrum`."""

from functools import partial

import click

from svdimg.api.figures import FIGURE_FORMATS, figure_file, spectrum_plot
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome


def _spectrum(job: Job, rule: Keywords, gray: bool) -> Outcome:
    plot = spectrum_plot(job.source, gray=gray, **rule)
    return Outcome(
        {"singular_values": plot.spectrum.singular_values.tolist(), "cuts": plot.cuts},
        ", ".join(f"{label} keeps {rank}" for label, rank in plot.labelled_cuts.items()),
        {job.target: figure_file(plot.figure, job.extension)},
        plot.notices,
    )


@click.command()
@click.argument("image", type=options.PATH)
@options.rank_rules
@options.gray
@options.settings(*FIGURE_FORMATS)
def spectrum(image: str, rule: Keywords, gray: bool, settings: Settings) -> None:
    """Plot an image's singular values, with each rank rule's cut.

    It marks 90% of the energy, 90% of the variance and the threshold. A rank rule moves its mark.

    \b
    Example:
      svdimg spectrum photo.jpg --energy 0.8 -o spectrum.svg
    """
    plan = plan_files([image], settings, "spectrum", FIGURE_FORMATS, default="png")
    run(partial(_spectrum, rule=rule, gray=gray), plan, settings)
