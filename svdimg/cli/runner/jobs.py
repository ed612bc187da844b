"""Pairs inputs with outputs, and refuses a plan that would lose data before any work is done."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from svdimg.errors import SvdimgError
from svdimg.io.folders import list_folder
from svdimg.io.output import is_stream
from svdimg.io.source import STANDARD_STREAM


@dataclass(frozen=True)
class Job:
    source: str
    target: str = ""  # empty when the command only prints
    subfolder: str = ""  # where in a folder that was given the source lies
    pixels: int = 0


def names_folder(output: str | None, inputs: Sequence[str], batch: bool) -> bool:
    if output is None or output == STANDARD_STREAM:
        return False
    several = len(inputs) > 1 or (batch and os.path.isdir(inputs[0]))
    return several or output.endswith(("/", os.sep)) or os.path.isdir(output)


def find_jobs(
    inputs: Sequence[str], probe: Callable[[str], int | None], recursive: bool, output: str | None
) -> tuple[list[Job], list[str]]:
    """The files named or found in folders, and those skipped there.

    `probe` gives a file's pixel count, or None if it is not of the kind that is wanted.
    """
    jobs: dict[str, Job] = {}
    skipped: list[str] = []
    for name in inputs:
        if name == STANDARD_STREAM or not os.path.isdir(name):
            pixels = probe(name) if len(inputs) > 1 and os.path.isfile(name) else 0
            jobs.setdefault(os.path.abspath(name), Job(name, pixels=pixels or 0))
            continue
        listing = list_folder(name, recursive=recursive, leave_out=output)
        skipped += listing.skipped
        for path in listing.files:
            if (pixels := probe(path)) is None:
                skipped.append(path)
            else:
                subfolder = os.path.dirname(os.path.relpath(path, name))
                jobs.setdefault(os.path.abspath(path), Job(path, "", subfolder, pixels))
    return list(jobs.values()), skipped


def _default_target(job: Job, suffix: str, folder: str | None, keep_extension: bool) -> str:
    if job.source == STANDARD_STREAM:
        return os.path.join(folder, "stdin" + suffix) if folder else STANDARD_STREAM
    source = Path(job.source)
    if source.name in ("", ".."):
        source = source.resolve()
    name = (source.name if keep_extension or source.is_dir() else source.stem) + suffix
    return str(Path(folder, job.subfolder, name) if folder else source.parent / name)


def same_file_key(path: str) -> str:
    real = os.path.realpath(path)
    return real.casefold() if sys.platform in ("darwin", "win32") else real


def with_targets(jobs: Sequence[Job], suffix: str, folder: str | None) -> list[Job]:
    """Name each output after its input, in `folder` or else beside it."""
    keys = [same_file_key(_default_target(job, suffix, folder, False)) for job in jobs]
    counts = Counter(keys)
    planned: dict[str, Job] = {}
    for job, key in zip(jobs, keys, strict=True):
        target = _default_target(job, suffix, folder, keep_extension=counts[key] > 1)
        job = replace(job, target=target)
        if (other := planned.setdefault(same_file_key(target), job)) is not job:
            raise SvdimgError(
                f"{other.source} and {job.source} would both be written to {target}; "
                "rename one, or run them separately"
            )
    return list(planned.values())


def identities(paths: Iterable[str]) -> set[tuple[int, int]]:
    """What the existing files among `paths` are, whichever name or link reaches them."""
    found = set()
    for path in paths:
        with suppress(OSError, ValueError):
            status = os.stat(0 if path == STANDARD_STREAM else path)
            found.add((status.st_dev, status.st_ino))
    return found


def check_not_input(target: str, inputs: set[tuple[int, int]]) -> None:
    if not is_stream(target) and identities([target]) & inputs:
        raise SvdimgError("is an input, which is never replaced; name another output", target)


def check_folder_exists(target: str) -> None:
    if not is_stream(target) and not Path(target).parent.is_dir():
        raise SvdimgError("its folder does not exist; create it, or end -o with /", target)
