"""`svdimg table recommend`."""

from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.commands import table_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.tables.pca import (
    RECOMMENDATION_COLUMNS,
    read_table,
    recommendations,
    recommendations_csv,
)


def _recommend(
    job: Job, row: str | None, top: int | None, rank: int | None, reading: Keywords
) -> Outcome:
    table = read_table(job.source, **reading)
    result, found = recommendations(table, row, rank, top)
    records = [dict(zip(RECOMMENDATION_COLUMNS, each, strict=True)) for each in found]
    return Outcome(
        {"rank": result.rank, "recommendations": records},
        f"rank {result.rank}, held-out RMSE {result.error:.4g}",
        notices=result.notices,
        lines=[recommendations_csv(found).removesuffix("\n")],
    )


@click.command()
@click.argument("csv", type=options.PATH)
@click.option("--row", metavar="NAME", help="Only this row.")
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="For each row; 5 by default.")
@table_input.rank
@table_input.reading
@options.settings(writes=False)
def recommend(
    csv: str,
    row: str | None,
    top: int | None,
    rank: int | None,
    reading: Keywords,
    settings: Settings,
) -> None:
    """Print each row's best-scoring empty cells, as CSV.

    \b
    Example:
      svdimg table recommend ratings.csv --missing 0 --top 3
    """
    work = partial(_recommend, row=row, top=top, rank=rank, reading=reading)
    run(work, plan_printing([csv], settings), settings)
