"""Decides, for --skip-existing, whether an output that exists was made from its input."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from svdimg.cli.runner.jobs import Job, extension_of
from svdimg.errors import SvdimgError
from svdimg.io.safe_writer import is_existing_file
from svdimg.io.source import STANDARD_STREAM
from svdimg.listing import images_in
from svdimg.sniffing import check_svd, has_image_extension

# The steps in which file systems and archivers keep dates, in nanoseconds.
_FAT_STEP = 2 * 10**9
_FAT_CREATION_STEP = 10**7
_DECIMAL_STEPS: list[int] = [10**power for power in range(9, -1, -1)]


def _date_step(status: os.stat_result) -> int:
    """Return the coarsest step, in nanoseconds, to which a file's date may have been rounded."""
    # An even second is common anywhere, since cameras write FAT. The file's ctime, which no
    # program sets, shows whether this file system could have kept more.
    if status.st_mtime_ns % _FAT_STEP == 0 and status.st_ctime_ns % _FAT_CREATION_STEP == 0:
        return _FAT_STEP
    return next(step for step in _DECIMAL_STEPS if status.st_mtime_ns % step == 0)


def _has_date_of(output: str, source: str) -> bool:
    """Return whether `output` has the date of `source`, as nearly as it could have been kept."""
    status = os.stat(output)
    return abs(status.st_mtime_ns - os.stat(source).st_mtime_ns) < _date_step(status)


def _is_older(output: str, source: str) -> bool:
    """Return whether `output` was surely written before `source` was saved."""
    status = os.stat(output)
    return status.st_mtime_ns + _date_step(status) <= os.stat(source).st_mtime_ns


def why_not_done(job: Job, also_read: Sequence[str] = ()) -> SvdimgError | None:
    """Return why the job's existing output cannot count as done, or None if it can.

    A copy must have its input's date. Any other output has the date on which it was written, and
    must be no older than its input, or than a mask or a model among `also_read`.
    """
    replace_it = "use `force` to replace it"
    if os.path.getsize(job.target) == 0:
        return SvdimgError(f"is empty; {replace_it}", job.target)
    if job.extension == "svd":
        try:
            check_svd(job.target)
        except SvdimgError as error:
            return SvdimgError(f"{error.cause}; {replace_it}", job.target)
    is_folder = os.path.isdir(job.source)
    # A folder's own date is that on which a frame was last added or removed.
    frames = [job.source, *images_in(job.source)[0]] if is_folder else []
    for source in (*frames, *filter(is_existing_file, (job.source, *also_read))):
        if job.is_copy and not is_folder and not _has_date_of(job.target, source):
            mismatch = f"does not have the date of {source}"
        elif _is_older(job.target, source):
            mismatch = f"is older than {source}"
        else:
            continue
        cure = f"{replace_it}, or name another output with `output` to keep both"
        return SvdimgError(f"{mismatch}, so it was made from another file; {cure}", job.target)
    return None


def is_done(job: Job, also_read: Sequence[str] = ()) -> bool:
    """Return whether an earlier run has made the job's output. A missing input is never done."""
    has_input = job.source == STANDARD_STREAM or os.path.exists(job.source)
    return has_input and is_existing_file(job.target) and why_not_done(job, also_read) is None


def _images_by_stem(folder: str) -> dict[str, list[str]]:
    """Group the names of a folder's images, but for `.svd` files, by their stems."""
    names_by_stem: dict[str, list[str]] = defaultdict(list)
    for name in filter(has_image_extension, os.listdir(folder or ".")):
        if extension_of(name) != "svd":
            names_by_stem[Path(name).stem].append(name)
    return names_by_stem


def _namesakes(source: str, siblings: Callable[[str], dict[str, list[str]]]) -> list[str]:
    """List the other images beside `source` that would have an output of the same name.

    `siblings` gives the images of a folder by their stems.
    """
    folder, name = os.path.split(source)
    others = siblings(folder).get(Path(name).stem, [])
    paths = [os.path.join(folder, other) for other in others if other != name]
    return list(filter(os.path.isfile, paths))


def resolve_stem_clashes(jobs: Sequence[Job]) -> list[Job]:
    """Give `a.png` the output `a.png.svd` where the `a.svd` that exists may be that of `a.jpg`."""
    siblings = cache(_images_by_stem)
    result = []
    for job in jobs:
        name = Path(job.source).name
        target = Path(job.target)
        is_in_doubt = os.path.isfile(job.source) and extension_of(name) != "svd"
        if is_in_doubt and is_existing_file(job.target) and not target.name.startswith(name + "."):
            others = _namesakes(job.source, siblings)
            # A copy has the date of its input, which tells whose output this is.
            owners = [path for path in (job.source, *others) if _has_date_of(job.target, path)]
            if others and owners != [job.source]:
                longer = name + target.name.removeprefix(Path(name).stem)
                job = replace(job, target=str(target.with_name(longer)))
        result.append(job)
    return result
