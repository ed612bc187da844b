"""`svdimg face evaluate`."""

from contextlib import ExitStack
from functools import partial

import click

from svdimg.api import recognition
from svdimg.api.listing import list_folder
from svdimg.cli import options
from svdimg.cli.commands import face_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.units import printable

MOST_CONFUSIONS = 5


def _evaluate(job: Job, test: str | None, size: tuple[int, int] | None, given: Keywords) -> Outcome:
    listing, held_out = list_folder(job.source, recursive=True, leave_out=test), None
    with ExitStack() as folders:
        train = folders.enter_context(face_input.faces_in(listing, size))
        if test:
            listing = list_folder(test, recursive=True, leave_out=job.source)
            held_out = folders.enter_context(face_input.faces_in(listing, train.size))
        result = recognition.evaluate(train, test=held_out, **given)
    lines = [f"accuracy {result.accuracy:.1%} on {result.tested} images of {result.people} people"]
    for true, named, count in result.confusions[:MOST_CONFUSIONS]:
        lines.append(printable(f"  {true} taken for {named}: {count}"))
    record = {key: getattr(result, key) for key in ("accuracy", "tested", "people", "untested")}
    keys = ("person", "named", "count")
    record["confusions"] = [dict(zip(keys, each, strict=True)) for each in result.confusions]
    return Outcome(record, notices=result.notices, lines=lines)


@click.command()
@click.argument("folder", type=options.PATH)
@click.option("--test", type=options.PATH, help="Test on this folder, and train on all of FOLDER.")
@options.keywords(
    "given",
    face_input.features,
    click.option("--seed", type=click.IntRange(min=0), help="Chooses the five folds."),
)
@face_input.resize
@options.settings(writes=False)
def evaluate(
    folder: str,
    test: str | None,
    given: Keywords,
    resize: tuple[int, int] | None,
    settings: Settings,
) -> None:
    """Measure how often held-out faces are named correctly, by cross-validation.

    \b
    Example:
      svdimg face evaluate faces/ --features pixels
    """
    work = partial(_evaluate, test=test, size=resize, given=given)
    run(work, plan_printing([folder], settings), settings)
