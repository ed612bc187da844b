"""`svdimg face enroll`."""

from collections import Counter
from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.commands import face_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.faces.dataset.load import reading_of
from svdimg.faces.files.store import model_file
from svdimg.faces.recognise import recognition
from svdimg.io.folders import Listing
from svdimg.listing import list_folder


def _enroll(job: Job, listing: Listing, reading: Keywords, given: Keywords) -> Outcome:
    with face_input.faces_in(listing, reading_of(**reading)) as folder:
        gallery = recognition.enroll(folder, **given)
    counts = Counter(folder.people)
    record = {
        "faces": counts.total(),
        "people": len(counts),
        "images": counts,
        "threshold": gallery.threshold,
        "rank": gallery.matcher.rank,
        "detected": folder.detected,
        "skipped": folder.skipped,
    }
    found = ", ".join(f"{name} ({count})" for name, count in counts.items())
    size_text = f"{face_input.faces_text(folder)}, threshold {gallery.threshold:.3f}"
    summary = f"{size_text}, {len(counts)} people: {found}"
    return Outcome(record, summary, {job.target: model_file(gallery)}, gallery.notices)


@click.command()
@click.argument("folder", type=options.PATH)
@options.keywords("given", *face_input.METHOD)
@face_input.reading
@options.settings()
def enroll(folder: str, given: Keywords, reading: Keywords, settings: Settings) -> None:
    """Build a gallery of known people from a folder of photos or cropped faces.

    The person is the name of the image's folder or, in a flat folder, of the file:
    subject01.happy is subject01, and Ann_Lee_0003.jpg is Ann_Lee.

    \b
    Example:
      svdimg face enroll faces/
    """
    plan = plan_files([folder], settings, "gallery", ["npz"], default="npz")
    with exit_on_error(settings, folder):
        listing = list_folder(folder, recursive=True)
    work = partial(_enroll, listing=listing, reading=reading, given=given)
    run(work, plan, settings, listing.files)
