"""What the commands that take a folder of faces share."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, get_args

import click

from svdimg._shared.arrays import Rows
from svdimg._shared.choices import Detect, Features
from svdimg._shared.progress import tracked
from svdimg._shared.threads import thread_count
from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.runner.pool import in_processes
from svdimg.cli.runner.signals import cleaning_up_first
from svdimg.faces.dataset.load import FaceFolder, FaceLoadOptions, open_folder
from svdimg.io.folders import Listing

# Reading a small file is mostly Python, so threads gain little; from here on processes pay.
MIN_FOR_PROCESSES = 5000

reading = options.keywords(
    "reading",
    click.option("--resize", "size", type=values.dimensions, help="Fit every face to this size."),
    click.option(
        "--detect",
        type=click.Choice(get_args(Detect)),
        help="Cut the main face out of each photo. Default: auto, if a sample of them needs it.",
    ),
    click.option(
        "--person-level",
        type=click.IntRange(min=1),
        metavar="N",
        help="The level of subfolders that names the person: 1 for ann/day1, 2 for train/ann.",
    ),
)
METHOD = (
    click.option(
        "--features",
        type=click.Choice(get_args(Features)),
        help="pixels is textbook eigenface matching, which is much less accurate.",
    ),
    options.rank_option("Compare faces by R components. Default: every one, up to 300."),
)


def faces_text(folder: FaceFolder[Rows]) -> str:
    width, height = folder.size
    done = " found in photos, cropped and aligned to" if folder.detected else " of"
    return f"{len(folder.paths):,} faces{done} {width}x{height}"


@contextmanager
def faces_in(listing: Listing, how: FaceLoadOptions) -> Iterator[FaceFolder[Rows]]:
    if len(listing.files) < MIN_FOR_PROCESSES or thread_count() == 1:
        with open_folder(listing, how) as folder:
            yield folder
        return
    with ExitStack() as files:
        with cleaning_up_first(), ExitStack() as workers:

            def mapper(work: Any, batches: Any, stage: str) -> Iterator[Any]:
                count = thread_count() + 1  # one more, for while the others wait for the disk
                results = workers.enter_context(closing(in_processes(work, batches, count)))
                return tracked(results, stage, len(batches))

            folder = files.enter_context(open_folder(listing, how, mapper))
        yield folder
