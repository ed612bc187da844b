"""`svdimg table pca`."""

import os
from functools import partial
from typing import get_args

import click

from svdimg._shared.choices import Method
from svdimg._shared.units import share_text
from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.cli.commands import table_input
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_folder
from svdimg.cli.runner.report import Outcome
from svdimg.plot.tables import pca_report
from svdimg.tables.pca import PCA_FILES, read_table


def _pca(job: Job, given: Keywords, reading: Keywords) -> Outcome:
    table = read_table(job.source, **reading)
    report = pca_report(table, os.path.basename(job.source), reading, **given)
    result = report.analysis
    rows, columns, rank, kept = (
        len(result.scores),
        len(result.loadings),
        result.rank,
        result.variance,
    )
    return Outcome(
        {"rows": rows, "columns": columns, "method": result.method, "rank": rank, "variance": kept},
        f"{rows:,} rows of {columns:,} numbers, rank {rank}, {share_text(kept)} of the variance",
        {os.path.join(job.target, name): data for name, data in report.files.items()},
        report.notices,
    )


@click.command()
@click.argument("csv", type=options.PATH)
@options.keywords(
    "given",
    click.option(
        "--method",
        type=click.Choice(get_args(Method)),
        help="correlation suits mixed units, correspondence counts, and lsi document-term counts.",
    ),
    click.option("--drop-incomplete", is_flag=True, help="Leave out rows that have empty cells."),
    click.option("--components", type=values.pair, help="The axes of the biplot. Default: 1,2."),
)
@click.option("--group", metavar="COLUMN", help="The column of labels that colours the biplot.")
@options.rank_rules
@table_input.reading
@options.settings()
def pca(
    csv: str,
    given: Keywords,
    group: str | None,
    rule: Keywords,
    reading: Keywords,
    settings: Settings,
) -> None:
    """Write a table's scores, loadings, variances, spectrum and biplot to a folder.

    With no rank rule it keeps every component.

    \b
    Example:
      svdimg table pca data.csv --method correlation --variance 0.9
    """
    plan = plan_folder(csv, settings, "pca", PCA_FILES)
    run(partial(_pca, given=given | rule, reading=reading | {"group": group}), plan, settings)
