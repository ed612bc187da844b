"""`svdimg info`."""

from dataclasses import replace
from typing import Any

import click

from svdimg.api import stored
from svdimg.cli import options
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.units import printable


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return printable(", ".join(value)) or "none"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _info(job: Job) -> Outcome:
    record = stored.info(job.source)
    lines = [f"  {key}: {_shown(value)}" for key, value in record.items() if value is not None]
    return Outcome(record, lines=[printable(job.source), *lines])


@click.command()
@click.argument("files", nargs=-1, required=True, type=options.PATH, metavar="FILE...")
@options.settings(writes=False)
def info(files: tuple[str, ...], settings: Settings) -> None:
    """Check a .svd file, a model or a gallery, and say what it holds.

    A folder stands for its model, or else for the .svd files in it.

    \b
    Example:
      svdimg info photo.svd faces.eigenfaces
    """
    with preparing(settings, files[0]):
        paths = [path for name in files for path in stored.stored_in(name)]
    run(_info, plan_printing(paths, settings), replace(settings, jobs=1))
