"""The command `svdimg info`."""

import os
from dataclasses import replace
from typing import Any

import click

from svdimg._shared.units import printable
from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import Plan
from svdimg.cli.runner.report import Outcome
from svdimg.compression.info import info as describe
from svdimg.compression.info import list_svdimg_files
from svdimg.errors import SvdimgError
from svdimg.faces.files.store import holds_model


def _value_text(value: Any) -> str:
    """Format one value of a record for the terminal."""
    if isinstance(value, list):
        return printable(", ".join(map(str, value))) or "none"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _plan(names: tuple[str, ...], recursive: bool) -> Plan:
    """Plan a job for each file that `names` stand for. A folder with none is a job that fails."""
    paths = []
    subfolders = []
    for name in names:
        found: list[str] = []
        if os.path.isdir(name) and (recursive or not holds_model(name)):
            found, skipped = list_svdimg_files(name, recursive=recursive)
            subfolders += skipped
        paths += found or [name]
    return Plan(names, [Job(path) for path in paths], skipped=subfolders)


def _describe_file(job: Job) -> Outcome:
    """Check one file, and list what it holds."""
    if os.path.isdir(job.source) and not holds_model(job.source):
        raise SvdimgError("found no .svd file, model or gallery in this folder")
    record = describe(job.source)
    lines = [f"  {key}: {_value_text(value)}" for key, value in record.items() if value is not None]
    return Outcome(record, lines=[printable(job.source), *lines])


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.recursive
@options.settings(writes=False)
def info(files: tuple[str, ...], settings: Settings) -> None:
    """Check a .svd file, a model or a gallery, and say what it holds.

    Give a folder to check the model in it, or else all such files in it. --recursive checks its
    subfolders too. The exit status is 1 if any file is damaged.

    \b
    Examples:
      svdimg info photo.svd faces.eigenfaces
      svdimg info small/ --recursive
    """
    with exit_on_error(settings, files[0]):
        plan = _plan(files, settings.recursive)
    run(_describe_file, plan, replace(settings, jobs=1))
