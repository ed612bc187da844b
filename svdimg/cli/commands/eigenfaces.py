"""`svdimg eigenfaces`."""

import os
from functools import partial

import click

from svdimg._shared.units import share_text
from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.commands import face_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_folder
from svdimg.cli.runner.report import Outcome
from svdimg.faces.dataset.options import FaceLoadOptions
from svdimg.io.folders import Listing
from svdimg.listing import FIGURE_FORMATS, eigenface_names, list_folder
from svdimg.plot.faces import MAX_DRAWN
from svdimg.plot.reports.faces import ReportOptions, crops_file, eigenface_files


def _eigenfaces(
    job: Job, listing: Listing, loading: Keywords, align: bool, report: ReportOptions
) -> Outcome:
    """Fit a model to the faces of `listing`, and make the files of its output folder."""
    with face_input.open_listing(listing, FaceLoadOptions(**loading)) as folder:
        crops = crops_file(folder, report.title)
        model, files, notices = eigenface_files(folder, align, report)
    width, height = model.size
    record = {
        "faces": len(folder.paths),
        "width": width,
        "height": height,
        "rank": model.rank,
        "variance": model.variance,
        "detected": folder.detected,
        "skipped": folder.skipped,
    }
    return Outcome(
        record,
        f"{face_input.faces_text(folder)}, rank {model.rank}, "
        f"{share_text(model.variance)} of the variance",
        {os.path.join(job.target, name): data for name, data in (files | crops).items()},
        notices,
    )


@click.command()
@click.argument("folder", type=options.PATH)
@options.rank_rules
@face_input.load_options
@click.option("--align", is_flag=True, help="Shift, turn and scale the faces to match each other.")
@options.keywords(
    "figures",
    click.option("--probe", type=options.PATH, help="The face that reconstruction.png rebuilds."),
    click.option(
        "--draw",
        type=click.IntRange(1, MAX_DRAWN),
        metavar="N",
        help="How many eigenfaces to draw. Default: 23.",
    ),
    click.option(
        "--scatter", type=values.pair, help="The components of scatter.png. Default: 1,2."
    ),
    options.title,
)
@options.settings(*FIGURE_FORMATS)
def eigenfaces(
    folder: str,
    rule: Keywords,
    loading: Keywords,
    align: bool,
    figures: Keywords,
    settings: Settings,
) -> None:
    """Build eigenfaces from a folder of photos or cropped faces.

    Writes a folder with the model, figures and each image's scores. With no rank rule it keeps
    every component, up to 250.

    \b
    Examples:
      svdimg eigenfaces faces/
      svdimg eigenfaces faces/ --variance 0.95 --resize 64x64 -o small/
    """
    report = ReportOptions(**figures, extension=settings.file_format or "png", rule=rule)
    plan = plan_folder(folder, settings, "eigenfaces", eigenface_names(report.extension))
    with exit_on_error(settings, folder):
        listing = list_folder(folder, recursive=True)
    work = partial(_eigenfaces, listing=listing, loading=loading, align=align, report=report)
    probes = [figures["probe"]] if "probe" in figures else []
    run(work, plan, settings, listing.files + probes)
