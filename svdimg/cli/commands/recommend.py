"""`svdimg table recommend`."""

from functools import partial

import click
import numpy as np

from svdimg.cli import options
from svdimg.cli.commands import table_input
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.errors import SvdimgError
from svdimg.io.tables.reader import TableOptions, read_table
from svdimg.io.tables.writer import as_text, encode_rows
from svdimg.tables.complete import complete

HEADER = ("row", "column", "score")


def _recommend(
    job: Job, row: str | None, top: int, rank: int | None, reading: TableOptions
) -> Outcome:
    table = read_table(job.source, reading)
    chosen = [index for index, name in enumerate(table.rows) if row in (None, name)]
    if not chosen:
        raise SvdimgError(f"it has no row {row!r}; the first is {table.rows[0]!r}")
    if not np.isnan(table.values).any():
        raise SvdimgError("it has no empty cells to recommend; if 0 means empty, add --missing 0")
    result = complete(table.values, rank, table.columns)
    found = [
        (table.rows[i], table.columns[c], score)
        for i in chosen
        for c, score in result.recommend(i, top)
    ]
    text = encode_rows(
        [HEADER, *((as_text(a), as_text(b), f"{score:.6g}") for a, b, score in found)]
    )
    return Outcome(
        {
            "rank": result.rank,
            "recommendations": [dict(zip(HEADER, f, strict=True)) for f in found],
        },
        f"rank {result.rank}, held-out RMSE {result.error:.4g}",
        lines=[text.decode().removesuffix("\n")],
    )


@click.command()
@click.argument("csv", type=options.PATH)
@click.option("--row", metavar="NAME", help="Only this row.")
@click.option(
    "--top", type=click.IntRange(min=1), default=5, metavar="N", help="For each row; 5 by default."
)
@table_input.rank
@table_input.reading
@options.settings(writes=False)
def recommend(
    csv: str, row: str | None, top: int, rank: int | None, reading: TableOptions, settings: Settings
) -> None:
    """Print each row's best-scoring empty cells, as CSV.

    \b
    Example:
      svdimg table recommend ratings.csv --missing 0 --top 3
    """
    work = partial(_recommend, row=row, top=top, rank=rank, reading=reading)
    run(work, plan_printing([csv], settings), settings)
