"""`svdimg table complete`."""

from functools import partial

import click
import numpy as np

from svdimg.cli import options
from svdimg.cli.commands import table_input
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.io.tables.reader import TableOptions, read_table
from svdimg.io.tables.writer import encode_filled
from svdimg.lowrank.rules import Rank
from svdimg.tables import complete as tables
from svdimg.units import count_text


def _complete(job: Job, rank: int | None, reading: TableOptions) -> Outcome:
    table = read_table(job.source, reading)
    result, count = (
        tables.complete(table.values, rank, table.columns),
        int(np.isnan(table.values).sum()),
    )
    return Outcome(
        {"rank": result.rank, "filled": count, "held_out_rmse": result.error},
        f"filled {count_text(count, 'cell')}, rank {result.rank}, held-out RMSE {result.error:.4g}",
        {job.target: encode_filled(table, result.values)},
        rank_notices(Rank(rank) if rank else None, result.rank),
    )


@click.command()
@click.argument("csv", type=options.PATH)
@table_input.rank
@table_input.reading
@options.settings()
def complete(csv: str, rank: int | None, reading: TableOptions, settings: Settings) -> None:
    """Fill a table's empty cells from a low-rank fit to the known ones.

    \b
    Example:
      svdimg table complete ratings.csv --missing 0
    """
    plan = plan_files([csv], settings, "completed", ["csv"])
    run(partial(_complete, rank=rank, reading=reading), plan, settings)
