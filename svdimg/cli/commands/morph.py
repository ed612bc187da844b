"""`svdimg face morph`."""

from functools import partial
from typing import cast

import click

from svdimg._shared.choices import ANIMATION_FORMATS, AnimationFormat
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.faces.files.store import load_model, model_path
from svdimg.faces.model import MAX_STEPS, SMOOTH_STEPS, FaceModel
from svdimg.listing import FIGURE_FORMATS
from svdimg.plot.animation import animate_morph
from svdimg.plot.faces import plot_morph
from svdimg.plot.saving import DEFAULT_FIGURE_FORMAT, figure_file

FORMATS = FIGURE_FORMATS + ANIMATION_FORMATS


def _morph(
    job: Job, model: FaceModel, second: str, steps: int | None, rule: Keywords, title: str | None
) -> Outcome:
    """Make the strip or the animation from the job's face to the `second`."""
    if job.extension in ANIMATION_FORMATS:
        result = model.morph(job.source, second, steps or SMOOTH_STEPS, **rule)
        data = animate_morph(result, file_format=cast(AnimationFormat, job.extension)).data
    else:
        result = model.morph(job.source, second, steps, **rule)
        data = figure_file(partial(plot_morph, result, title=title), job.extension)
    return Outcome(
        {"steps": len(result.scores), "rank": result.rank},
        f"{len(result.scores)} steps to {second}, rank {result.rank}",
        {job.target: data},
        result.notices,
    )


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("first", type=options.PATH, metavar="A")
@click.argument("second", type=options.PATH, metavar="B")
@click.option(
    "--steps",
    type=click.IntRange(2, MAX_STEPS),
    metavar="N",
    help="How many faces, with both ends. Default: 7 in a strip, 25 in an animation.",
)
@options.rank_rules
@options.title
@options.settings(*FORMATS)
def morph(
    model: str,
    first: str,
    second: str,
    steps: int | None,
    rule: Keywords,
    title: str | None,
    settings: Settings,
) -> None:
    """Draw face A turning into face B, by changing its mix of eigenfaces step by step.

    MODEL is the folder that svdimg eigenfaces wrote. A .gif or .webp output is an animation.

    \b
    Examples:
      svdimg face morph faces.eigenfaces ann.jpg bob.jpg
      svdimg face morph faces.eigenfaces ann.jpg bob.jpg -o morph.gif
    """
    plan = plan_files([first], settings, "morph", FORMATS, default=DEFAULT_FIGURE_FORMAT)
    if title is not None and plan.extension not in FIGURE_FORMATS:
        raise click.UsageError(options.TITLE_NEEDS_FIGURE)
    with exit_on_error(settings, model):
        loaded = load_model(model)
    work = partial(_morph, model=loaded, second=second, steps=steps, rule=rule, title=title)
    run(work, plan, settings, [model_path(model), second])
