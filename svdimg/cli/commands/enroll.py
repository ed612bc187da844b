"""`svdimg face enroll`."""

from collections import Counter
from functools import partial

import click

from svdimg.api import recognition
from svdimg.api.listing import list_folder
from svdimg.api.stored import model_file
from svdimg.cli import options
from svdimg.cli.commands import face_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.io.folders import Listing


def _enroll(job: Job, listing: Listing, size: tuple[int, int] | None, given: Keywords) -> Outcome:
    with face_input.faces_in(listing, size) as folder:
        gallery = recognition.enroll(folder, **given)
    counts = Counter(folder.people)
    record = {
        "faces": counts.total(),
        "people": len(counts),
        "images": counts,
        "threshold": gallery.threshold,
        "skipped": folder.skipped,
    }
    found = ", ".join(f"{name} ({count})" for name, count in counts.items())
    size_text = f"{counts.total():,} faces, threshold {gallery.threshold:.3f}"
    summary = f"{size_text}, {len(counts)} people: {found}"
    return Outcome(record, summary, {job.target: model_file(gallery)}, gallery.notices)


@click.command()
@click.argument("folder", type=options.PATH)
@options.keywords("given", face_input.features)
@face_input.resize
@options.settings()
def enroll(
    folder: str, given: Keywords, resize: tuple[int, int] | None, settings: Settings
) -> None:
    """Build a gallery of known people from a folder of cropped faces.

    The person is the name of the image's folder or, in a flat folder, of the file:
    subject01.happy is subject01, and Ann_Lee_0003.jpg is Ann_Lee.

    \b
    Example:
      svdimg face enroll faces/
    """
    plan = plan_files([folder], settings, "gallery", ["npz"], default="npz")
    with preparing(settings, folder):
        listing = list_folder(folder, recursive=True)
    work = partial(_enroll, listing=listing, size=resize, given=given)
    run(work, plan, settings, listing.files)
