"""The `svdimg inpaint` command, which fills in the missing pixels of images."""

from dataclasses import replace
from functools import partial

import click

from svdimg._shared.units import count_text, share_text
from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job, same_file_key
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.io.write import encode_image
from svdimg.outputs import IMAGE_EXTENSIONS
from svdimg.restore.inpaint.inpaint import inpaint_picture
from svdimg.sniffing import sniff_image


def _inpaint_file(job: Job, mask: str | None) -> Outcome:
    """Inpaint and encode one image. `mask` is the path of the mask, if there is one."""
    result = inpaint_picture(job.source, mask)
    data, format_notices = encode_image(result.picture, job.extension)
    share = result.filled / result.picture.width / result.picture.height
    summary = f"filled {count_text(result.filled, 'pixel')}, {share_text(share)} of the image"
    notices = result.notices + format_notices
    return Outcome({"filled": result.filled}, summary, {job.target: data}, notices)


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@click.option("--mask", type=options.PATH, help="An image of the same size, painted where to fill.")
@options.settings(*IMAGE_EXTENSIONS, batch=True)
def inpaint(images: tuple[str, ...], mask: str | None, settings: Settings) -> None:
    """Fill in scratches, text or missing pixels, and leave the rest as it is.

    --mask says where to fill. Values that are marked as missing, such as NaN, are always filled.
    With neither, the transparent pixels are filled.

    \b
    Example:
      svdimg inpaint photo.jpg --mask mask.png
    """
    plan = plan_files(images, settings, "inpainted", IMAGE_EXTENSIONS, sniff_image)
    if mask and len(plan.jobs) > 1:  # a folder may hold its own mask
        jobs = [job for job in plan.jobs if same_file_key(job.source) != same_file_key(mask)]
        plan = replace(plan, jobs=jobs)
    run(partial(_inpaint_file, mask=mask), plan, settings, [mask] if mask else [])
