"""Pairs inputs with outputs, and refuses a plan that would lose data before any work is done."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from svdimg.errors import SvdimgError
from svdimg.io.output import is_stream
from svdimg.io.source import STANDARD_STREAM, identities
from svdimg.listing import Probe, list_folder, probe_svd


@dataclass(frozen=True)
class Job:
    source: str
    target: str = ""  # empty when the command only prints
    subfolder: str = ""  # where in a folder that was given the source lies
    pixels: int = 0
    extension: str = ""  # of the target; empty where the picture is to decide
    is_copy: bool = False  # the target is to be the same picture in another form, with its date


# Gives the inputs' identities. They are many, and matter only if an output exists.
Inputs: TypeAlias = Callable[[], set[tuple[int, int]]]
Prober: TypeAlias = Callable[[str], Probe | None]


def extension_of(path: str) -> str:
    return Path(path).suffix[1:].lower()


def named_job(name: str, probe: Prober | None) -> Job:
    """A pipe cannot be looked into, since that would empty it."""
    found = probe(name) if probe and os.path.isfile(name) else None
    return Job(name, pixels=found.pixels, extension=found.extension) if found else Job(name)


def names_folder(output: str | None, inputs: Sequence[str], batch: bool) -> bool:
    if output is None or output == STANDARD_STREAM:
        return False
    several = len(inputs) > 1 or (batch and os.path.isdir(inputs[0]))
    return several or output.endswith(("/", os.sep)) or os.path.isdir(output)


def find_jobs(
    inputs: Sequence[str], probe: Prober, recursive: bool, output: str | None
) -> tuple[list[Job], list[str]]:
    """The files named or found in folders, and those skipped there.

    `probe` gives None for a file that is not of the kind that is wanted.
    """
    jobs: dict[str, Job] = {}
    skipped: list[str] = []
    for name in inputs:
        if name == STANDARD_STREAM or not os.path.isdir(name):
            jobs.setdefault(os.path.abspath(name), named_job(name, probe))
            continue
        listing = list_folder(
            name, recursive=recursive, leave_out=output, every_svd=probe is probe_svd
        )
        skipped += listing.skipped
        for path in listing.files:
            if (found := probe(path)) is None:
                skipped.append(path)
            else:
                subfolder = os.path.dirname(os.path.relpath(path, name))
                job = Job(path, "", subfolder, found.pixels, found.extension)
                jobs.setdefault(os.path.abspath(path), job)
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


def with_targets(
    jobs: Sequence[Job], suffix: Callable[[Job], str], folder: str | None
) -> list[Job]:
    """Name each output after its input, in `folder` or else beside it."""
    keys = [same_file_key(_default_target(job, suffix(job), folder, False)) for job in jobs]
    counts = Counter(keys)
    planned: dict[str, Job] = {}
    for job, key in zip(jobs, keys, strict=True):
        target = _default_target(job, suffix(job), folder, keep_extension=counts[key] > 1)
        job = replace(job, target=target)
        if (other := planned.setdefault(same_file_key(target), job)) is not job:
            raise SvdimgError(
                f"{other.source} and {job.source} would both be written to {target}; "
                "rename one, or give the folder that holds both, with `recursive`"
            )
    return list(planned.values())


def check_not_input(target: str, inputs: Inputs) -> None:
    if not is_stream(target) and (own := identities([target])) and own & inputs():
        raise SvdimgError("is an input, which is never replaced; name another output", target)


def check_folder_exists(target: str) -> None:
    if not is_stream(target) and not Path(target).parent.is_dir():
        raise SvdimgError(
            "its folder does not exist; create it, or give -o a folder's name that ends in /",
            target,
        )
