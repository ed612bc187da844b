"""The options and the reader that the commands which take a folder of faces share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, get_args

import click

from svdimg._shared.arrays import Rows
from svdimg._shared.choices import Detect, Features
from svdimg._shared.progress import tracked
from svdimg._shared.threads import thread_count
from svdimg._shared.units import count_text
from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.runner.pool import in_processes
from svdimg.cli.runner.signals import cleaning_up_first
from svdimg.faces.dataset.folder import FaceFolder
from svdimg.faces.dataset.load import open_faces
from svdimg.faces.dataset.options import FaceLoadOptions
from svdimg.io.folders import Listing

# Reading a small file is mostly Python, so threads gain little; from here on processes pay.
MIN_FILES_FOR_PROCESSES = 5000


def detect_option(help_text: str) -> options.Decorator:
    """Return the option --detect, with this help."""
    return click.option("--detect", type=click.Choice(get_args(Detect)), help=help_text)


load_options = options.keywords(
    "loading",
    click.option(
        "--resize",
        "size",
        type=values.dimensions,
        help="Scale every face to this size, such as 64x64.",
    ),
    detect_option(
        "Whether to cut the main face out of each picture. auto, the default, cuts photos, and "
        "leaves faces that are already cropped."
    ),
    click.option(
        "--person-level",
        type=click.IntRange(min=1),
        metavar="N",
        help="Which level of subfolders has the people's names: 1 for ann/day1/, 2 for train/ann/.",
    ),
)
METHOD_OPTIONS = (
    click.option(
        "--features",
        type=click.Choice(get_args(Features)),
        help="What faces are compared by. pixels is the textbook method with eigenfaces, and much "
        "less accurate than the default.",
    ),
    options.rank_option("Compare faces by R components. Default: all, or 300 for pixels."),
)


def faces_text(folder: FaceFolder[Rows]) -> str:
    """Return the start of a summary: how many faces were read, how, and at what size."""
    width, height = folder.size
    how = "found in photos, cropped and aligned to" if folder.detected else "of"
    text = f"{len(folder.paths):,} faces {how} {width}x{height}"
    remarks = []
    if not folder.cut_out:
        remarks.append("each picture used whole")
    if folder.cut_out and not folder.detected:
        remarks.append(f"{len(folder.cut_out):,} cut out of photos")
    if folder.left_out:
        remarks.append(f"{count_text(folder.left_out, 'other face')} left out")
    return f"{text} ({', '.join(remarks)})" if remarks else text


@contextmanager
def open_listing(listing: Listing, loading: FaceLoadOptions) -> Iterator[FaceFolder[Rows]]:
    """Yield a folder's faces as `open_faces` does, but have processes read a large folder.

    The library itself starts no processes, since they would import its caller's script again.
    """
    if len(listing.files) < MIN_FILES_FOR_PROCESSES or thread_count() == 1:
        with open_faces(listing, loading) as folder:
            yield folder
        return
    # The workers end once the folder is read, whereas its temporary files last for the block.
    with ExitStack() as temporary_files:
        with cleaning_up_first(), ExitStack() as workers:

            def map_processes(
                work: Callable[[Any], Any], batches: Sequence[Any], stage: str
            ) -> Iterator[Any]:
                """Yield `work` of each batch in order, with a progress bar for `stage`."""
                count = thread_count() + 1  # one more, for while the others wait for the disk
                results = workers.enter_context(closing(in_processes(work, batches, count)))
                return tracked(results, stage, len(batches))

            folder = temporary_files.enter_context(open_faces(listing, loading, map_processes))
        yield folder
