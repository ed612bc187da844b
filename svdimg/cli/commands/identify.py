"""`svdimg face identify`."""

from dataclasses import replace
from functools import partial

import click

from svdimg.api.listing import probe_image
from svdimg.api.recognition import Gallery
from svdimg.api.stored import load_gallery
from svdimg.cli import options, values
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.units import printable

# A face takes a few milliseconds, so only this many are worth starting workers for.
FEWEST_TO_SHARE = 200


def _identify(job: Job, gallery: Gallery, top: int, min_score: float | None) -> Outcome:
    [match] = gallery.identify(job.source, min_score)
    record = {"person": match.person, "best": match.best, "score": match.score}
    cells = [job.source, match.person or "unknown", f"{match.score:.3f}"]
    cells += [cell for name, score in match.ranking[:top] for cell in (name, f"{score:.3f}")]
    nearest = [{"person": name, "score": score} for name, score in match.ranking[:top]]
    line = "\t".join(map(printable, cells))
    return Outcome({**record, "top": nearest} if top else record, lines=[line])


@click.command()
@click.argument("gallery", type=options.PATH)
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Add the N nearest people.")
@click.option("--min-score", type=values.finite, help="Use this threshold, not the gallery's own.")
@options.settings(writes=False, batch=True)
def identify(
    gallery: str,
    images: tuple[str, ...],
    top: int | None,
    min_score: float | None,
    settings: Settings,
) -> None:
    """Name the person in each cropped face, or say unknown.

    Prints the file, the person and the score, separated by tabs. Not for access control.

    \b
    Example:
      svdimg face identify faces.gallery.npz probe.png --top 3
    """
    plan = plan_printing(images, settings, probe_image)
    with preparing(settings, gallery):
        loaded = load_gallery(gallery)
    if len(plan.jobs) < FEWEST_TO_SHARE:
        settings = replace(settings, jobs=settings.jobs or 1)
    run(partial(_identify, gallery=loaded, top=top or 0, min_score=min_score), plan, settings)
