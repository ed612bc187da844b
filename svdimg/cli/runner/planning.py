"""Turns a command's arguments into jobs, or into a usage error."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import click

from svdimg.cli.options import Settings, as_usage_error
from svdimg.cli.runner.jobs import Job, Sniffer, extension_of, find_jobs, with_targets
from svdimg.cli.runner.resuming import resolve_stem_clashes
from svdimg.io.manifest import manifest_path
from svdimg.io.source import STANDARD_STREAM

_SAME_TYPE = {"jpeg": "jpg", "tiff": "tif"}


@dataclass(frozen=True)
class Plan:
    """All the jobs of one command, and every file that they may write."""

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


def _output_folder(output: str | None, inputs: Sequence[str], takes_folders: bool) -> str | None:
    """Return -o if it names a folder: it is one, ends in a slash, or has several inputs to hold."""
    if output is None or output == STANDARD_STREAM:
        return None
    has_several_inputs = len(inputs) > 1 or (takes_folders and os.path.isdir(inputs[0]))
    is_folder = has_several_inputs or output.endswith(("/", os.sep)) or os.path.isdir(output)
    return output if is_folder else None


def _requested_extension(output_file: str, file_format: str | None, formats: Sequence[str]) -> str:
    """Return the type of file that -o's extension or --format asks for, or "" if neither does.

    It is a usage error if they disagree, or if the type is not among the command's `formats`.
    """
    extension = extension_of(output_file)
    if file_format and file_format not in formats:
        raise click.UsageError(f"--format is one of {', '.join(formats)} here, not {file_format}")
    if not file_format:
        if extension and extension not in formats:
            choices = ", ".join(formats)
            raise click.UsageError(f"cannot write .{extension}; end -o in one of {choices}")
        return extension
    # The name in -o says nothing of the type, so it cannot disagree with --format.
    if extension not in formats:
        return file_format
    if _SAME_TYPE.get(file_format, file_format) != _SAME_TYPE.get(extension, extension):
        raise click.UsageError(f"-o ends in .{extension}, but --format is {file_format}")
    return extension


def _check_stdout(jobs: Sequence[Job], settings: Settings, is_text: bool) -> None:
    """Refuse to send stdout several outputs, an output and JSON, or binary data for a terminal."""
    if settings.output == STANDARD_STREAM and len(jobs) > 1:
        raise click.UsageError("-o - takes one input; for several, give -o a folder")
    if any(job.target == STANDARD_STREAM for job in jobs):
        if settings.as_json:
            raise click.UsageError("--json and the output cannot both go to stdout; give -o a file")
        if sys.stdout.isatty() and not (is_text or settings.dry_run):
            raise click.UsageError("binary output is not sent to a terminal; pipe it, or use -o")


def _with_default_names(jobs: Sequence[Job], label: str, folder: str | None) -> list[Job]:
    """Name each job's output `photo.LABEL.EXTENSION`, or `photo.svd`, in `folder` if given."""

    def suffix_of(job: Job) -> str:
        """Return what follows the input's stem in the output's name."""
        return ".svd" if job.extension == "svd" else f".{label}.{job.extension or 'png'}"

    named = with_targets(jobs, suffix_of, folder)
    return [replace(job, extension=job.extension or extension_of(job.target)) for job in named]


def plan_files(
    inputs: Sequence[str],
    settings: Settings,
    label: str,
    formats: Sequence[str],
    sniff: Sniffer | None = None,
    *,
    default: str = "",
    decodes: bool = False,
) -> Plan:
    """Plan one output for each input, named `photo.LABEL.EXTENSION` unless -o names it.

    With `sniff`, a folder stands for the files in it that this accepts. The extension is one of
    `formats`: the one that the user asks for, or else `default`, or else what `sniff` suggests.
    `decodes` says that the command turns `.svd` files back into their pictures.
    """
    folder = _output_folder(settings.output, inputs, takes_folders=sniff is not None)
    output_file = settings.output if folder is None else None
    extension = _requested_extension(output_file or "", settings.file_format, formats) or default
    jobs = [Job(name) for name in inputs]
    skipped: list[str] = []
    with as_usage_error():
        if sniff:
            jobs, skipped = find_jobs(inputs, sniff, settings.recursive, folder, decodes=decodes)
        is_copy = extension == "svd" or decodes  # into a .svd file, or out of one
        jobs = [replace(job, extension=extension or job.extension, is_copy=is_copy) for job in jobs]
        if output_file is None:
            jobs = _with_default_names(jobs, label, folder)
        else:
            jobs = [replace(job, target=output_file) for job in jobs]
    if settings.skip_existing and output_file is None:
        jobs = resolve_stem_clashes(jobs)
    _check_stdout(jobs, settings, is_text=extension == "csv")
    return Plan(inputs, jobs, extension, skipped, named_file=output_file is not None)


def plan_folder(source: str, settings: Settings, label: str, parts: Sequence[str]) -> Plan:
    """Plan one output folder that holds `parts`, `faces.LABEL` by default."""
    if settings.output is None:
        jobs = with_targets([Job(source)], lambda _: f".{label}", None)
    else:
        jobs = [Job(source, settings.output)]
    if jobs[0].target == STANDARD_STREAM:
        raise click.UsageError("this command writes a folder; name one with -o")
    return Plan([source], jobs).with_folder(jobs[0].target, label, parts)


def plan_printing(inputs: Sequence[str], settings: Settings, sniff: Sniffer | None = None) -> Plan:
    """Plan jobs that only print. With `sniff`, a folder stands for the files that this accepts."""
    if sniff is None:
        return Plan(inputs, [Job(name) for name in inputs])
    with as_usage_error():
        jobs, skipped = find_jobs(inputs, sniff, settings.recursive, output_folder=None)
    return Plan(inputs, jobs, skipped=skipped)
