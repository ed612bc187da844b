"""Finds a command's input files, and names an output for each."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from svdimg.errors import SvdimgError
from svdimg.io.source import STANDARD_STREAM
from svdimg.listing import list_folder
from svdimg.sniffing import Sniffed


@dataclass(frozen=True)
class Job:
    """One input of a command, and where its output goes."""

    source: str
    target: str = ""  # empty when the command only prints
    subfolder: str = ""  # of the source, within a folder that was given
    pixels: int = 0  # of the source, if known, to judge how much memory the job will take
    extension: str = ""  # of the target; empty where the picture is to decide
    is_copy: bool = False  # the target is to be the same picture in another form, with its date
    is_long_stack: bool = False  # the source is so large that it is worked on in parts


# Looks at a file's header. It returns None for a file that the command does not read.
Sniffer: TypeAlias = Callable[[str], Sniffed | None]


def extension_of(path: str) -> str:
    """Return a file's extension in lower case, without its dot."""
    return Path(path).suffix[1:].lower()


def _job_for(path: str, header: Sniffed, subfolder: str = "") -> Job:
    """Return the job for a file with that `header`."""
    return Job(
        path,
        subfolder=subfolder,
        pixels=header.pixels,
        extension=header.extension,
        is_long_stack=header.is_long_stack,
    )


def _job_for_argument(path: str, sniff: Sniffer) -> Job:
    """Return the job for a file that the user named, which is tried whatever it seems to be."""
    # A pipe cannot be looked into, since that would empty it.
    header = sniff(path) if os.path.isfile(path) else None
    if header is None:
        return Job(path)
    return _job_for(path, header)


def find_jobs(
    inputs: Sequence[str],
    sniff: Sniffer,
    recursive: bool,
    output_folder: str | None,
    *,
    decodes: bool = False,
) -> tuple[list[Job], list[str]]:
    """Return a job for each file that is named or lies in a named folder, and the files skipped.

    A file that is reached twice gets one job. Nothing in `output_folder` is taken for an input.
    A `.svd` file beside its original is taken only for a command that `decodes` such files.
    """
    jobs: dict[str, Job] = {}
    skipped: list[str] = []
    for name in inputs:
        if name == STANDARD_STREAM or not os.path.isdir(name):
            jobs.setdefault(os.path.abspath(name), _job_for_argument(name, sniff))
            continue
        listing = list_folder(name, recursive=recursive, leave_out=output_folder, every_svd=decodes)
        skipped += listing.skipped
        for path in listing.files:
            header = sniff(path)
            if header is None:
                skipped.append(path)
                continue
            subfolder = os.path.dirname(os.path.relpath(path, name))
            jobs.setdefault(os.path.abspath(path), _job_for(path, header, subfolder))
    return list(jobs.values()), skipped


def _default_target(job: Job, suffix: str, folder: str | None, *, keep_extension: bool) -> str:
    """Return the source's name with `suffix`, in `folder` or else beside the source."""
    if job.source == STANDARD_STREAM:
        return os.path.join(folder, "stdin" + suffix) if folder else STANDARD_STREAM
    source = Path(job.source)
    if source.name in ("", ".."):  # as for the folder ".", whose real name is needed
        source = source.resolve()
    stem = source.name if keep_extension or source.is_dir() else source.stem
    parent = Path(folder, job.subfolder) if folder else source.parent
    return str(parent / (stem + suffix))


def same_file_key(path: str) -> str:
    """Return a string that is equal for any two paths that would lead to the same file."""
    real_path = os.path.realpath(path)
    ignores_case = sys.platform in ("darwin", "win32")
    return real_path.casefold() if ignores_case else real_path


def with_targets(
    jobs: Sequence[Job], suffix_of: Callable[[Job], str], folder: str | None
) -> list[Job]:
    """Name each output after its input, in `folder` or else beside it.

    `a.jpg` and `a.png` keep their extensions, as in `a.jpg.svd`. Any other clash is an error.
    """
    short_names = [
        same_file_key(_default_target(job, suffix_of(job), folder, keep_extension=False))
        for job in jobs
    ]
    uses = Counter(short_names)
    jobs_by_target: dict[str, Job] = {}
    for job, short_name in zip(jobs, short_names, strict=True):
        target = _default_target(job, suffix_of(job), folder, keep_extension=uses[short_name] > 1)
        key = same_file_key(target)
        if key in jobs_by_target:
            raise SvdimgError(
                f"{jobs_by_target[key].source} and {job.source} would both be written to {target}; "
                "rename one, or give the folder that holds both, with `recursive`"
            )
        jobs_by_target[key] = replace(job, target=target)
    return list(jobs_by_target.values())
