"""`svdimg face enroll`."""

import os
from collections import Counter
from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.commands import face_input
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.faces import gallery
from svdimg.faces.views import Features
from svdimg.io.folders import Listing, list_folder
from svdimg.io.models.gallery_file import encode_gallery


def _enroll(
    job: Job, listing: Listing, size: tuple[int, int] | None, features: Features
) -> Outcome:
    with face_input.faces_in(listing, size) as folder:
        names = folder.people
        result = gallery.enroll(folder.faces, names, features)
    counts = Counter(names)
    homes = Counter(
        name for name, _ in set(zip(names, map(os.path.dirname, folder.paths), strict=True))
    )
    doubts = [
        f"{n} folders count as one person, {name}" for name, n in sorted(homes.items()) if n > 1
    ]
    if len(counts) == len(names):
        doubts.append("each image is a person of its own; for several of one, use a folder each")
    record = {
        "faces": len(names),
        "people": len(counts),
        "images": counts,
        "threshold": result.threshold,
        "skipped": folder.skipped,
    }
    found = ", ".join(f"{name} ({count})" for name, count in counts.items())
    summary = (
        f"{len(names):,} faces, threshold {result.threshold:.3f}, {len(counts)} people: {found}"
    )
    return Outcome(record, summary, {job.target: encode_gallery(result)}, folder.notices + doubts)


@click.command()
@click.argument("folder", type=options.PATH)
@face_input.features
@face_input.resize
@options.settings()
def enroll(
    folder: str, features: Features, resize: tuple[int, int] | None, settings: Settings
) -> None:
    """Build a gallery of known people from a folder of cropped faces.

    The person is the name of the image's folder or, in a flat folder, of the file:
    subject01.happy is subject01, and Ann_Lee_0003.jpg is Ann_Lee.

    \b
    Example:
      svdimg face enroll faces/
    """
    plan = plan_files([folder], settings, "gallery", ["npz"])
    with preparing(settings, folder):
        listing = list_folder(folder, recursive=True)
    run(
        partial(_enroll, listing=listing, size=resize, features=features),
        plan,
        settings,
        listing.files,
    )
