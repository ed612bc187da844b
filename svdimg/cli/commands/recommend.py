"""`svdimg table recommend`: prints the best empty cells of each row."""

from functools import partial

import click

from svdimg.cli import options
from svdimg.cli.commands import table_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_printing
from svdimg.cli.runner.report import Outcome
from svdimg.tables.complete import DEFAULT_TOP
from svdimg.tables.csv.reader import read_table
from svdimg.tables.recommend import recommend as recommend_cells
from svdimg.tables.recommend import recommendations_csv


def _recommend_from_file(job: Job, recommend_options: Keywords, read_options: Keywords) -> Outcome:
    """Fit the job's CSV file, and return its recommendations as a JSON record and as CSV text."""
    table = read_table(job.source, **read_options)
    completion, recommendations = recommend_cells(table, **recommend_options)
    return Outcome(
        record={
            "rank": completion.rank,
            "recommendations": [recommendation._asdict() for recommendation in recommendations],
        },
        summary=f"rank {completion.rank}, {table_input.error_text(completion.error)}",
        notices=completion.notices,
        lines=[recommendations_csv(recommendations).removesuffix("\n")],
    )


@click.command()
@click.argument("csv", type=options.PATH)
@options.keywords(
    "recommend_options",
    click.option("--row", metavar="NAME", help="Only this row."),
    click.option(
        "--top",
        type=click.IntRange(min=1),
        metavar="N",
        help=f"How many for each row. Default: {DEFAULT_TOP}.",
    ),
    table_input.rank,
)
@table_input.read_options
@options.settings(writes=False)
def recommend(
    csv: str, recommend_options: Keywords, read_options: Keywords, settings: Settings
) -> None:
    """Guess a table's empty cells, and print each row's highest guesses as CSV.

    \b
    Example:
      svdimg table recommend ratings.csv --missing 0 --top 3
    """
    work = partial(
        _recommend_from_file, recommend_options=recommend_options, read_options=read_options
    )
    run(work, plan_printing([csv], settings), settings)
