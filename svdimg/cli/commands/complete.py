"""`svdimg table complete`."""

from functools import partial

import click

from svdimg._shared.units import count_text
from svdimg.cli import options
from svdimg.cli.commands import table_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.tables.pca import completed_file, read_table


def _complete(job: Job, rank: int | None, reading: Keywords) -> Outcome:
    table = read_table(job.source, **reading)
    result, count, data, notices = completed_file(table, rank)
    filled = f"filled {count_text(count, 'cell')}"
    return Outcome(
        {"rank": result.rank, "filled": count, "held_out_rmse": result.error},
        f"{filled}, rank {result.rank}, held-out RMSE {result.error:.4g}",
        {job.target: data},
        notices,
    )


@click.command()
@click.argument("csv", type=options.PATH)
@table_input.rank
@table_input.reading
@options.settings()
def complete(csv: str, rank: int | None, reading: Keywords, settings: Settings) -> None:
    """Fill a table's empty cells from a low-rank fit to the known ones.

    \b
    Example:
      svdimg table complete ratings.csv --missing 0
    """
    plan = plan_files([csv], settings, "completed", ["csv"], default="csv")
    run(partial(_complete, rank=rank, reading=reading), plan, settings)
