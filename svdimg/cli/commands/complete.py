"""`svdimg table complete`: fills the empty cells of a CSV file."""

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
from svdimg.tables.complete import complete as complete_table
from svdimg.tables.csv.reader import read_table
from svdimg.tables.csv.writer import encode_filled
from svdimg.tables.table import check_dense_size

_MAX_COLUMNS_NAMED = 10  # in a notice


def _complete_file(job: Job, rank: int | None, read_options: Keywords) -> Outcome:
    """Fill the empty cells of the job's CSV file, and return the new file with a summary."""
    table = read_table(job.source, **read_options)
    check_dense_size(table.shape)  # before the fit, which can take minutes
    completion = complete_table(table, rank=rank)
    notices = list(completion.notices)
    blank_names = [table.columns[index] for index in completion.blank_columns[:_MAX_COLUMNS_NAMED]]
    if blank_names:
        notices.append(f"left empty, with no values to go by: {', '.join(blank_names)}")
    return Outcome(
        record={
            "rank": completion.rank,
            "filled": completion.filled_count,
            "held_out_rmse": completion.error,
        },
        summary=(
            f"filled {count_text(completion.filled_count, 'cell')}, rank {completion.rank}, "
            f"{table_input.error_text(completion.error)}"
        ),
        files={job.target: encode_filled(table, completion.values)},
        notices=notices,
    )


@click.command()
@click.argument("csv", type=options.PATH)
@table_input.rank
@table_input.read_options
@options.settings()
def complete(csv: str, rank: int | None, read_options: Keywords, settings: Settings) -> None:
    """Fill a table's empty cells, from a few layers that are fitted to the known ones.

    \b
    Example:
      svdimg table complete ratings.csv --missing 0
    """
    plan = plan_files([csv], settings, "completed", ["csv"], default="csv")
    run(partial(_complete_file, rank=rank, read_options=read_options), plan, settings)
