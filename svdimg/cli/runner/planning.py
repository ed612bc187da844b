"""Turns a command's arguments into jobs, or into a usage error."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import click

from svdimg.cli.options import Settings, as_usage_error
from svdimg.cli.runner.jobs import (
    Job,
    Prober,
    extension_of,
    find_jobs,
    names_folder,
    with_targets,
)
from svdimg.cli.runner.resuming import apart_from_namesakes
from svdimg.io.manifest import manifest_path
from svdimg.io.source import STANDARD_STREAM
from svdimg.listing import probe_svd

_SAME_TYPE = {"jpeg": "jpg", "tiff": "tif"}


@dataclass(frozen=True)
class Plan:
    inputs: Sequence[str]
    jobs: list[Job]
    extension: str = ""  # empty where each picture is to decide
    skipped: list[str] = field(default_factory=list)
    folder: str = ""  # an output folder, which may be the one job's target
    parts: Sequence[str] = ()  # the paths that may be written there
    manifest: str = ""  # the path of the list of those that were
    extras: Sequence[str] = ()  # further outputs, named by other flags
    named_file: bool = False  # -o names the one output file

    def with_folder(self, folder: str, label: str, names: Sequence[str]) -> "Plan":
        """Add an output folder, in which the command `label` writes some of `names`."""
        parts = [os.path.join(folder, name) for name in names]
        return replace(self, folder=folder, parts=parts, manifest=manifest_path(folder, label))

    def outputs_of(self, job: Job) -> list[str]:
        """List every file that the job may write."""
        target = [] if job.target == self.folder else [job.target]
        return [*target, *self.parts, *self.extras]


def _asked_extension(settings: Settings, named_file: bool, formats: Sequence[str]) -> str:
    typed = extension_of(settings.output or "") if named_file else ""
    chosen = settings.file_format
    if chosen and chosen not in formats:
        raise click.UsageError(f"--format is one of {', '.join(formats)} here, not {chosen}")
    if typed in formats:
        if chosen and _SAME_TYPE.get(chosen, chosen) != _SAME_TYPE.get(typed, typed):
            raise click.UsageError(f"-o ends in .{typed}, but --format is {chosen}")
        return typed
    if typed and not chosen:
        raise click.UsageError(f"cannot write .{typed}; end -o in one of {', '.join(formats)}")
    return chosen or ""


def _check_stdout(jobs: Sequence[Job], settings: Settings, is_text: bool) -> None:
    if settings.output == STANDARD_STREAM and len(jobs) > 1:
        raise click.UsageError("-o - takes one input; for several, give -o a folder")
    if any(job.target == STANDARD_STREAM for job in jobs):
        if settings.as_json:
            raise click.UsageError("--json and the output cannot both go to stdout; give -o a file")
        if sys.stdout.isatty() and not (is_text or settings.dry_run):
            raise click.UsageError("binary output is not sent to a terminal; pipe it, or use -o")


def _suffix(label: str, job: Job) -> str:
    return ".svd" if job.extension == "svd" else f".{label}.{job.extension or 'png'}"


def plan_files(
    inputs: Sequence[str],
    settings: Settings,
    label: str,
    formats: Sequence[str],
    probe: Prober | None = None,
    *,
    default: str = "",
) -> Plan:
    """Plan one output for each input, `photo.LABEL.EXTENSION` by default.

    With a `probe`, a folder stands for the files in it. Unless the user or `default`
    gives the extension, the probe does.
    """
    takes_folders = probe is not None
    folder = settings.output if names_folder(settings.output, inputs, takes_folders) else None
    named_file = settings.output is not None and folder is None
    extension = _asked_extension(settings, named_file, formats) or default
    with as_usage_error():
        if probe:
            jobs, skipped = find_jobs(inputs, probe, settings.recursive, folder)
        else:
            jobs, skipped = [Job(name) for name in inputs], []
        is_copy = extension == "svd" or probe is probe_svd  # into a .svd file, or out of one
        jobs = [replace(job, extension=extension or job.extension, is_copy=is_copy) for job in jobs]
        if settings.output is not None and named_file:
            jobs = [replace(job, target=settings.output) for job in jobs]
        else:
            jobs = with_targets(jobs, lambda job: _suffix(label, job), folder)
            jobs = [
                replace(job, extension=job.extension or extension_of(job.target)) for job in jobs
            ]
    if settings.skip_existing and not named_file:
        jobs = apart_from_namesakes(jobs)
    _check_stdout(jobs, settings, is_text=extension == "csv")
    return Plan(inputs, jobs, extension, skipped, named_file=named_file)


def plan_folder(source: str, settings: Settings, label: str, parts: Sequence[str]) -> Plan:
    """Plan one output folder that holds `parts`, `faces.LABEL` by default."""
    if settings.output is None:
        jobs = with_targets([Job(source)], lambda _: f".{label}", None)
    else:
        jobs = [Job(source, settings.output)]
    if jobs[0].target == STANDARD_STREAM:
        raise click.UsageError("this command writes a folder; name one with -o")
    return Plan([source], jobs).with_folder(jobs[0].target, label, parts)


def plan_printing(inputs: Sequence[str], settings: Settings, probe: Prober | None = None) -> Plan:
    if probe is None:
        return Plan(inputs, [Job(name) for name in inputs])
    with as_usage_error():
        jobs, skipped = find_jobs(inputs, probe, settings.recursive, None)
    return Plan(inputs, jobs, skipped=skipped)
