"""`svdimg eigenfaces`."""

import os
from dataclasses import replace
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
from svdimg.faces.dataset.load import list_pictures
from svdimg.faces.dataset.options import FaceLoadOptions
from svdimg.faces.detect.crops import FaceCrop
from svdimg.faces.eigenfaces import eigenfaces as fit_eigenfaces
from svdimg.inputs import read_picture
from svdimg.io.folders import Listing
from svdimg.listing import FIGURE_FORMATS, eigenface_names
from svdimg.plot.faces import MAX_DRAWN, check_people
from svdimg.plot.reports.faces import ReportOptions, crops_file, eigenface_files
from svdimg.plot.saving import DEFAULT_FIGURE_FORMAT


def _names(text: str) -> tuple[str, ...]:
    """Parse people's names, with commas between them."""
    names = tuple(name.strip() for name in text.split(",") if name.strip())
    if not names:
        raise ValueError("name at least one person, as in s2,s7.")
    return names


def _eigenfaces(
    job: Job, listing: Listing, loading: FaceLoadOptions, align: bool, report: ReportOptions
) -> Outcome:
    """Fit a model to the faces of `listing`, and make the files of its output folder."""
    # A wrong probe or name is refused before the fit, which may be long.
    if report.probe is not None:
        report = replace(report, probe=read_picture(report.probe))
    with face_input.open_listing(listing, loading) as folder:
        if report.people:
            check_people("people", report.people, folder.people)
        # These come first, since aligning changes faces that are kept on disk.
        crops = crops_file(folder, report.title)
        first_face = FaceCrop(folder.faces[:1][0].copy())
        model = fit_eigenfaces(folder, align=align, **report.rule)
        files, notices = eigenface_files(folder, model, first_face, report)
    width, height = model.size
    record = {
        "faces": len(folder.paths),
        "width": width,
        "height": height,
        "rank": model.rank,
        "variance": model.variance,
        "detected": folder.detected,
        "cut_out": len(folder.cut_out),
        "left_out": folder.left_out,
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
@click.option("--all-faces", is_flag=True, help="Take every face in each photo, not the main one.")
@click.option("--align", is_flag=True, help="Shift, turn and scale the faces to match each other.")
@options.keywords(
    "figures",
    click.option(
        "--probe", type=options.PATH, help="A new face, for reconstruction.png to rebuild."
    ),
    click.option(
        "--draw",
        type=click.IntRange(1, MAX_DRAWN),
        metavar="N",
        help="How many eigenfaces to draw. Default: 23.",
    ),
    click.option(
        "--scatter",
        type=values.pair,
        help="The two eigenfaces that are the axes of scatter.png. Default: 1,2.",
    ),
    click.option(
        "--people", type=_names, metavar="A,B,...", help="Show only these people in scatter.png."
    ),
    options.title,
)
@options.settings(*FIGURE_FORMATS)
def eigenfaces(
    folder: str,
    rule: Keywords,
    loading: Keywords,
    all_faces: bool,
    align: bool,
    figures: Keywords,
    settings: Settings,
) -> None:
    """Build eigenfaces from a folder of photos or cropped faces.

    Eigenfaces are the pictures that a set of faces is mixed from. This writes a folder with figures
    of them, with the model (the mean face and the eigenfaces) and with each face's scores (how much
    of each eigenface it has).

    Each layer of the SVD gives one eigenface. Up to 250 are kept, unless a flag such as --rank says
    how many. With --all-faces, FOLDER may be a single photo.

    \b
    Examples:
      svdimg eigenfaces faces/
      svdimg eigenfaces faces/ --variance 0.95 --resize 64x64 -o small/
      svdimg eigenfaces class.jpg --all-faces
    """
    with options.as_usage_error():
        load_options = FaceLoadOptions(**loading, all_faces=all_faces, counts_left_out=True)
    extension = settings.file_format or DEFAULT_FIGURE_FORMAT
    report = ReportOptions(**figures, extension=extension, rule=rule)
    plan = plan_folder(folder, settings, "eigenfaces", eigenface_names(report.extension))
    with exit_on_error(settings, folder):
        listing = list_pictures(folder, all_faces)
    work = partial(_eigenfaces, listing=listing, loading=load_options, align=align, report=report)
    probes = [figures["probe"]] if "probe" in figures else []
    run(work, plan, settings, listing.files + probes)
