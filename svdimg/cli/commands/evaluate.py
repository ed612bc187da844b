"""`svdimg face evaluate`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import click

from svdimg._shared.units import count_text, printable
from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.commands import face_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_folder, plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.faces.dataset.load import reading_of
from svdimg.faces.recognise import recognition
from svdimg.faces.recognise.recognition import Evaluation
from svdimg.io.folders import Listing
from svdimg.listing import FIGURE_FORMATS, list_folder, listings_apart, report_names
from svdimg.plot.face_reports import crops_file, report_files, report_ranks

MAX_CONFUSIONS = 5
_KEYS = ("accuracy", "tested", "people", "untested", "named", "unknown", "misnamed")


def _lines(result: Evaluation) -> list[str]:
    lines = [f"accuracy {result.accuracy:.1%} on {result.tested} images of {result.people} people"]
    for true, named, count in result.confusions[:MAX_CONFUSIONS]:
        lines.append(printable(f"  {true} taken for {named}: {count}"))
    lines.append(
        f"with its threshold, identify names {result.named:.1%} rightly and "
        f"{result.misnamed:.1%} wrongly, and calls {result.unknown:.1%} unknown"
    )
    if result.strangers_named is not None:
        images = count_text(result.untested, "image")
        lines.append(f"it names {result.strangers_named:.1%} of the {images} of strangers")
    return lines + [f"rank {rank}: {share:.1%}" for rank, share in result.by_rank.items()]


def _record(result: Evaluation) -> Keywords:
    keys = ("person", "named", "count")
    return {key: getattr(result, key) for key in (*_KEYS, "strangers_named")} | {
        "confusions": [dict(zip(keys, each, strict=True)) for each in result.confusions],
        "ranks": [{"rank": rank, "accuracy": share} for rank, share in result.by_rank.items()],
    }


def _evaluate(
    job: Job, listings: Sequence[Listing], reading: Keywords, given: Keywords, extension: str
) -> Outcome:
    how, test = reading_of(**reading), None
    with ExitStack() as folders:
        train = folders.enter_context(face_input.faces_in(listings[0], how))
        if listings[1:]:
            alike = recognition.reading_like(train, how)
            test = folders.enter_context(face_input.faces_in(listings[1], alike))
        if job.target:
            given = {"ranks": report_ranks(train)} | given
        result = recognition.evaluate(train, test=test, **given)
        files = report_files(result, extension) | crops_file(train) if job.target else {}
    return Outcome(
        _record(result) | {"detected": train.detected},
        face_input.faces_text(train) if train.detected or files else "",
        {os.path.join(job.target, name): data for name, data in files.items()},
        result.notices,
        _lines(result),
    )


@click.command()
@click.argument("folder", type=options.PATH)
@click.option("--test", type=options.PATH, help="Test on this folder, and train on all of FOLDER.")
@options.keywords(
    "given",
    *face_input.METHOD,
    click.option(
        "--ranks", type=values.rank_list, help="Also measure with each of these, such as 1,5,20,50."
    ),
    click.option("--seed", type=click.IntRange(min=0), help="Chooses the five folds."),
)
@face_input.reading
@options.settings(*FIGURE_FORMATS)
def evaluate(
    folder: str, test: str | None, given: Keywords, reading: Keywords, settings: Settings
) -> None:
    """Measure how often held-out faces are named correctly, by cross-validation.

    With -o it writes a folder with the accuracy at each rank and the confusion matrix, each as a
    figure and as CSV.

    \b
    Examples:
      svdimg face evaluate faces/
      svdimg face evaluate faces/ --features pixels --ranks 1,5,20,50 -o report/
    """
    extension, plan = settings.file_format or "png", plan_printing([folder], settings)
    if settings.output is not None:
        plan = plan_folder(folder, settings, "report", report_names(extension))
    elif settings.file_format:
        raise click.UsageError("--format is for the figures of a report; name its folder with -o")
    with exit_on_error(settings, folder):
        listings = listings_apart(folder, test) if test else [list_folder(folder, recursive=True)]
    work = partial(_evaluate, listings=listings, reading=reading, given=given, extension=extension)
    run(work, plan, settings, [path for listing in listings for path in listing.files])
