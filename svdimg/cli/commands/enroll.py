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
from svdimg.faces.dataset.options import FaceLoadOptions
from svdimg.faces.files.gallery_file import encode_gallery
from svdimg.faces.recognise.enroll import enroll as enroll_faces
from svdimg.io.folders import Listing
from svdimg.listing import list_folder


def _enroll(job: Job, listing: Listing, loading: Keywords, method: Keywords) -> Outcome:
    """Build a gallery of the faces of `listing`, and make its file."""
    with face_input.open_listing(listing, FaceLoadOptions(**loading)) as folder:
        gallery = enroll_faces(folder, **method)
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
    people = ", ".join(f"{name} ({count})" for name, count in counts.items())
    summary = (
        f"{face_input.faces_text(folder)}, threshold {gallery.threshold:.3f}, "
        f"{len(counts)} people: {people}"
    )
    return Outcome(record, summary, {job.target: encode_gallery(gallery)}, gallery.notices)


@click.command()
@click.argument("folder", type=options.PATH)
@options.keywords("method", *face_input.METHOD_OPTIONS)
@face_input.load_options
@options.settings()
def enroll(folder: str, method: Keywords, loading: Keywords, settings: Settings) -> None:
    """Learn the people in a folder of photos or cropped faces, and write them to a gallery.

    svdimg face identify looks faces up in that file. The person is the name of the image's folder.
    Without subfolders it is the file's name: Ann_Lee_0003.jpg is Ann_Lee.

    \b
    Example:
      svdimg face enroll faces/
    """
    plan = plan_files([folder], settings, "gallery", ["npz"], default="npz")
    with exit_on_error(settings, folder):
        listing = list_folder(folder, recursive=True)
    work = partial(_enroll, listing=listing, loading=loading, method=method)
    run(work, plan, settings, listing.files)
