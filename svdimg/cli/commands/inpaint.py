"""`svdimg inpaint`."""

from dataclasses import replace
from functools import partial

import click
import numpy as np

from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.io.images.masks import read_mask
from svdimg.io.images.reader import read_image
from svdimg.io.images.writer import IMAGE_FORMATS, encode_image
from svdimg.restore import inpaint as restore
from svdimg.units import count_text, share_text


def _inpaint(job: Job, mask_path: str | None, extension: str) -> Outcome:
    picture, mask = read_image(job.source), read_mask(mask_path) if mask_path else None
    filled = restore.inpaint(picture.pixels, mask)
    count = int(
        np.count_nonzero(restore.transparent_pixels(picture.pixels) if mask is None else mask)
    )
    data, lost = encode_image(replace(picture, pixels=filled), extension)
    share = count / filled.shape[0] / filled.shape[1]
    summary = f"filled {count_text(count, 'pixel')}, {share_text(share)} of the image"
    return Outcome({"filled": count}, summary, {job.target: data}, [*picture.notices, *lost])


@click.command()
@click.argument("image", type=options.PATH)
@click.option("--mask", type=options.PATH, help="An image of the same size: white means missing.")
@options.settings(*IMAGE_FORMATS)
def inpaint(image: str, mask: str | None, settings: Settings) -> None:
    """Fill in missing pixels, scratches or text. Known pixels are unchanged.

    With no mask, the transparent pixels are the missing ones, and the result is opaque.

    \b
    Example:
      svdimg inpaint photo.jpg --mask mask.png
    """
    plan = plan_files([image], settings, "inpainted", tuple(IMAGE_FORMATS))
    work = partial(_inpaint, mask_path=mask, extension=plan.extension)
    run(work, plan, settings, [mask] if mask else [])
