"""`svdimg eigenfaces`."""

import os
from functools import partial

import click

from svdimg.api.faces import eigenface_files
from svdimg.api.listing import EIGENFACE_FILES, list_folder
from svdimg.cli import options
from svdimg.cli.commands import face_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_folder
from svdimg.cli.runner.report import Outcome
from svdimg.io.folders import Listing
from svdimg.units import share_text


def _eigenfaces(
    job: Job,
    listing: Listing,
    size: tuple[int, int] | None,
    probe: str | None,
    align: bool,
    rule: Keywords,
) -> Outcome:
    with face_input.faces_in(listing, size) as folder:
        model, files, notices = eigenface_files(folder, probe, align, **rule)
    count, (width, height) = len(folder.paths), model.size
    record = {
        "faces": count,
        "width": width,
        "height": height,
        "rank": model.rank,
        "variance": model.variance,
        "skipped": folder.skipped,
    }
    return Outcome(
        record,
        f"{count:,} faces of {width}x{height}, rank {model.rank}, "
        f"{share_text(model.variance)} of the variance",
        {os.path.join(job.target, name): data for name, data in files.items()},
        notices,
    )


@click.command()
@click.argument("folder", type=options.PATH)
@options.rank_rules
@face_input.resize
@click.option("--align", is_flag=True, help="Shift, turn and scale the faces to match each other.")
@click.option("--probe", type=options.PATH, help="The face that reconstruction.png rebuilds.")
@options.settings()
def eigenfaces(
    folder: str,
    rule: Keywords,
    resize: tuple[int, int] | None,
    align: bool,
    probe: str | None,
    settings: Settings,
) -> None:
    """Build eigenfaces from a folder of cropped faces.

    Writes a folder with the model, figures and each image's scores. With no rank rule it keeps
    every component, up to 250.

    \b
    Examples:
      svdimg eigenfaces faces/
      svdimg eigenfaces faces/ --variance 0.95 --resize 64x64 -o small/
    """
    plan = plan_folder(folder, settings, "eigenfaces", EIGENFACE_FILES)
    with preparing(settings, folder):
        listing = list_folder(folder, recursive=True)
    work = partial(_eigenfaces, listing=listing, size=resize, probe=probe, align=align, rule=rule)
    run(work, plan, settings, [*listing.files, probe] if probe else listing.files)
