"""`svdimg face evaluate`."""

import os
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
from svdimg.faces.dataset.options import FaceLoadOptions
from svdimg.faces.recognise.evaluate import Evaluation, options_for_test_set
from svdimg.faces.recognise.evaluate import evaluate as evaluate_faces
from svdimg.io.folders import Listing
from svdimg.listing import FIGURE_FORMATS, list_folder, listings_apart, report_names
from svdimg.plot.reports.evaluation import report_files, report_ranks
from svdimg.plot.reports.faces import crops_file
from svdimg.plot.saving import DEFAULT_FIGURE_FORMAT

MAX_PRINTED_CONFUSIONS = 5


def _lines(result: Evaluation) -> list[str]:
    """Return the lines that the command prints without --json."""
    lines = [f"accuracy {result.accuracy:.1%} on {result.tested} images of {result.people} people"]
    for true, named, count in result.confusions[:MAX_PRINTED_CONFUSIONS]:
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
    """Return what --json prints of an evaluation."""
    return {
        "accuracy": result.accuracy,
        "tested": result.tested,
        "people": result.people,
        "untested": result.untested,
        "named": result.named,
        "unknown": result.unknown,
        "misnamed": result.misnamed,
        "strangers_named": result.strangers_named,
        "confusions": [
            {"person": true, "named": nearest, "count": count}
            for true, nearest, count in result.confusions
        ],
        "ranks": [{"rank": rank, "accuracy": share} for rank, share in result.by_rank.items()],
    }


def _evaluate(
    job: Job,
    train_listing: Listing,
    test_listing: Listing | None,
    loading: Keywords,
    method: Keywords,
    extension: str,
    title: str | None,
) -> Outcome:
    """Evaluate on the test folder or else by cross-validation, and make any report's files."""
    load_options = FaceLoadOptions(**loading)
    test = None
    files = {}
    with ExitStack() as folders:
        train = folders.enter_context(face_input.open_listing(train_listing, load_options))
        if test_listing:
            test_options = options_for_test_set(train, load_options)
            test = folders.enter_context(face_input.open_listing(test_listing, test_options))
        if job.target:
            method = {"ranks": report_ranks(train.people, method.get("features"))} | method
        result = evaluate_faces(train, test=test, **method)
        if job.target:
            files = report_files(result, extension, title) | crops_file(train, title)
    return Outcome(
        _record(result) | {"detected": train.detected},
        face_input.faces_text(train) if train.cut_out or files else "",
        {os.path.join(job.target, name): data for name, data in files.items()},
        result.notices,
        _lines(result),
    )


@click.command()
@click.argument("folder", type=options.PATH)
@click.option(
    "--test", type=options.PATH, help="Learn from all of FOLDER, and name the faces in this folder."
)
@options.keywords(
    "method",
    *face_input.METHOD_OPTIONS,
    click.option(
        "--ranks", type=values.rank_list, help="Also measure at these ranks, such as 1,5,20,50."
    ),
    click.option(
        "--seed", type=click.IntRange(min=0), help="Split the faces into fifths in another way."
    ),
)
@face_input.load_options
@options.title
@options.settings(*FIGURE_FORMATS)
def evaluate(
    folder: str,
    test: str | None,
    method: Keywords,
    loading: Keywords,
    title: str | None,
    settings: Settings,
) -> None:
    """Measure how often new faces of the people in a folder would be named rightly.

    Each fifth of the faces is set aside in turn, and named from the rest (cross-validation). With
    -o it writes the accuracy at each rank, and who was taken for whom, as figures and as CSV.

    \b
    Examples:
      svdimg face evaluate faces/
      svdimg face evaluate faces/ --features pixels --ranks 1,5,20,50 -o report/
    """
    extension = settings.file_format or DEFAULT_FIGURE_FORMAT
    if settings.output is not None:
        plan = plan_folder(folder, settings, "report", report_names(extension))
    elif settings.file_format or title is not None:
        flag = "--format" if settings.file_format else "--title"
        raise click.UsageError(f"{flag} is for the figures of a report; name its folder with -o")
    else:
        plan = plan_printing([folder], settings)
    test_listing = None
    with exit_on_error(settings, folder):
        if test:
            train_listing, test_listing = listings_apart(folder, test)
        else:
            train_listing = list_folder(folder, recursive=True)
    work = partial(
        _evaluate,
        train_listing=train_listing,
        test_listing=test_listing,
        loading=loading,
        method=method,
        extension=extension,
        title=title,
    )
    run(work, plan, settings, train_listing.files + (test_listing.files if test_listing else []))
