"""`svdimg spectrum`."""

import os
from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.options import FIGURE_FORMATS, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.io.images.reader import read_image
from svdimg.lowrank.rules import RankRule, in_pixel_values, standard_cuts
from svdimg.lowrank.svd import spectrum_of
from svdimg.pixels.matrix import image_matrix


def _spectrum(job: Job, rule: RankRule | None, gray: bool, extension: str) -> Outcome:
    from svdimg.figures.spectrum import draw_spectrum

    picture = read_image(job.source, gray=gray)
    found, rules = spectrum_of(image_matrix(picture.pixels)), standard_cuts(rule)
    cuts = {name: in_pixel_values(each, picture.scale).cut(found) for name, each in rules.items()}
    labelled = {str(rules[name]): rank for name, rank in cuts.items()}
    title = f"Singular values of {os.path.basename(job.source)}"
    return Outcome(
        {"singular_values": found.singular_values.tolist(), "cuts": cuts},
        ", ".join(f"{label} keeps {rank}" for label, rank in labelled.items()),
        {job.target: draw_spectrum(found, labelled, title, extension)},
        [*picture.notices, *rank_notices(rule, found.rank)],
    )


@click.command()
@click.argument("image", type=options.PATH)
@options.rank_rules
@options.gray
@options.settings(*FIGURE_FORMATS)
def spectrum(image: str, rule: RankRule | None, gray: bool, settings: Settings) -> None:
    """Plot an image's singular values, with each rank rule's cut.

    It marks 90% of the energy, 90% of the variance and the threshold. A rank rule moves its mark.

    \b
    Example:
      svdimg spectrum photo.jpg --energy 0.8 -o spectrum.svg
    """
    plan = plan_files([image], settings, "spectrum", FIGURE_FORMATS)
    run(partial(_spectrum, rule=rule, gray=gray, extension=plan.extension), plan, settings)
