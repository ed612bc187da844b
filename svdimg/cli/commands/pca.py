"""`svdimg table pca`: the principal components of a CSV file."""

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
from svdimg.linalg.rule_keywords import rank_rule
from svdimg.plot.reports.pca import PCA_FILES, pca_files
from svdimg.tables.csv.reader import read_table
from svdimg.tables.pca import table_pca


def _analyse_file(
    job: Job, read_options: Keywords, method: Keywords, rule: Keywords, figures: Keywords
) -> Outcome:
    """Analyse the job's CSV file, and return the files for its output folder with a summary."""
    table = read_table(job.source, **read_options)
    analysis = table_pca(table, **method, **rule)
    name = os.path.basename(job.source)
    files, notices = pca_files(
        table, analysis, name=name, reading=read_options, rule=rank_rule(**rule), **figures
    )
    row_count = len(analysis.scores)
    column_count = len(analysis.loadings)
    return Outcome(
        record={
            "rows": row_count,
            "columns": column_count,
            "method": analysis.method,
            "rank": analysis.rank,
            "variance": analysis.variance,
        },
        summary=(
            f"{row_count:,} rows of {column_count:,} numbers, rank {analysis.rank}, "
            f"{share_text(analysis.variance)} of the variance"
        ),
        files={os.path.join(job.target, name): data for name, data in files.items()},
        notices=notices,
    )


@click.command()
@click.argument("csv", type=options.PATH)
@options.keywords(
    "method",
    click.option(
        "--method",
        type=click.Choice(get_args(Method)),
        help="covariance is the default. Use correlation for columns in different units, "
        "correspondence for counts, and lsi for the counts of words in texts.",
    ),
    click.option("--drop-incomplete", is_flag=True, help="Leave out rows that have empty cells."),
)
@options.keywords(
    "figures",
    click.option(
        "--components",
        type=values.pair,
        help="The two that are the axes of the biplot. Default: 1,2.",
    ),
    options.title,
)
@click.option("--group", metavar="COLUMN", help="The column of labels that colours the biplot.")
@options.rank_rules
@table_input.read_options
@options.settings()
def pca(
    csv: str,
    method: Keywords,
    figures: Keywords,
    group: str | None,
    rule: Keywords,
    read_options: Keywords,
    settings: Settings,
) -> None:
    """Find the directions in which a table's rows differ most: its principal components.

    This writes a folder with how much of each component is in each row (the scores) and in each
    column (the loadings), and a plot of both (the biplot). Each layer of the SVD gives one
    component. All are kept, unless a flag such as --variance says how many.

    \b
    Example:
      svdimg table pca data.csv --method correlation --variance 0.9
    """
    plan = plan_folder(csv, settings, "pca", PCA_FILES)
    work = partial(
        _analyse_file,
        read_options=read_options | {"group": group},
        method=method,
        rule=rule,
        figures=figures,
    )
    run(work, plan, settings)
