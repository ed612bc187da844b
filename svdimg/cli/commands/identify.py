"""`svdimg face identify`."""

from dataclasses import replace
from functools import partial

import click

from svdimg._shared.units import printable
from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.faces.files.store import load_gallery
from svdimg.faces.recognise.gallery import Gallery, Match
from svdimg.sniffing import sniff_image

# A cropped face takes a few milliseconds, so only this much is worth starting workers for.
MIN_FILES_FOR_WORKERS = 200
MIN_PIXELS_FOR_WORKERS = 5_000_000


def _record(match: Match, top: int) -> Keywords:
    """Return what --json prints of a match, with the `top` nearest people if that is not 0."""
    record: Keywords = {
        "person": match.person,
        "best": match.best,
        "score": match.score,
        "box": match.box,
    }
    if top:
        record["top"] = [{"person": name, "score": score} for name, score in match.ranking[:top]]
    return record


def _line(source: str, match: Match, top: int, with_box: bool) -> str:
    """Return a match in the file `source` as cells between tabs, with the `top` nearest people."""
    cells = [source, match.person or "unknown", f"{match.score:.3f}"]
    if with_box:
        cells.append(",".join(map(str, match.box or ())))
    for name, score in match.ranking[:top]:
        cells += [name, f"{score:.3f}"]
    return "\t".join(map(printable, cells))


def _identify(
    job: Job, gallery: Gallery, top: int, min_score: float | None, all_faces: bool
) -> Outcome:
    """Name the main face in one file, or all its faces."""
    matches = gallery.identify(job.source, min_score, all_faces=all_faces)
    records = [_record(match, top) for match in matches]
    return Outcome(
        records[0],
        notices=matches[0].notices,
        lines=[_line(job.source, match, top, with_box=all_faces) for match in matches],
        more_records=records[1:],
    )


@click.command()
@click.argument("gallery", type=options.PATH)
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Add the N nearest people.")
@click.option(
    "--min-score",
    type=values.finite,
    help="Say unknown below this score. Default: the gallery's own threshold.",
)
@click.option(
    "--all-faces",
    is_flag=True,
    help="Print a line for every face, from left to right, with its left,top,width,height.",
)
@options.settings(writes=False, batch=True)
def identify(
    gallery: str,
    images: tuple[str, ...],
    top: int | None,
    min_score: float | None,
    all_faces: bool,
    settings: Settings,
) -> None:
    """Name the person in each photo or cropped face, or say unknown.

    GALLERY is the file that svdimg face enroll wrote. Prints the image, the person and a score,
    separated by tabs. The score is about 1 for a sure match, and near 0 for a stranger. Not for
    access control.

    \b
    Examples:
      svdimg face identify faces.gallery.npz probe.png --top 3
      svdimg face identify faces.gallery.npz party.jpg --all-faces
    """
    plan = plan_printing(images, settings, sniff_image)
    with exit_on_error(settings, gallery):
        loaded = load_gallery(gallery)
    pixel_count = sum(job.pixels for job in plan.jobs)
    if len(plan.jobs) < MIN_FILES_FOR_WORKERS and pixel_count < MIN_PIXELS_FOR_WORKERS:
        settings = replace(settings, jobs=settings.jobs or 1)
    work = partial(
        _identify, gallery=loaded, top=top or 0, min_score=min_score, all_faces=all_faces
    )
    run(work, plan, settings)
