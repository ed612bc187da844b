"""`svdimg table pca`."""

import os
from functools import partial
from typing import get_args

import click
import numpy as np

from svdimg.cli import options
from svdimg.cli.commands import table_input
from svdimg.cli.options import Settings
from svdimg.cli.runner.batch import run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_folder
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.errors import SvdimgError
from svdimg.io.tables.reader import TableOptions, read_table
from svdimg.io.tables.writer import encode_table
from svdimg.lowrank.rules import RankRule, labelled_cuts
from svdimg.tables.analysis import Method, analyse
from svdimg.units import share_text

FILES = ("scores.csv", "loadings.csv", "variance.csv", "spectrum.png", "biplot.png")
STYLE = "%.15g"


def _pca(job: Job, method: Method, rule: RankRule | None, reading: TableOptions) -> Outcome:
    table = read_table(job.source, reading)
    if len(empty := np.argwhere(np.isnan(table.values))):
        where = f"line {table.lines[empty[0, 0]]}, column {table.columns[empty[0, 1]]}"
        raise SvdimgError(f"{where} is empty; svdimg table complete fills empty cells")
    result = analyse(table.values, method, rule, table.rows, table.columns)

    from svdimg.figures.biplot import draw_biplot
    from svdimg.figures.spectrum import draw_spectrum

    names, name = [f"pc{index + 1}" for index in range(result.rank)], os.path.basename(job.source)
    summary = [result.singular_values, result.variances, result.shares, result.shares.cumsum()]
    heads = ["component", "singular_value", "variance", "share", "cumulative"]
    cuts = labelled_cuts(result.spectrum, rule)
    contents = (
        encode_table([table.corner, *names], table.rows, result.scores, STYLE),
        encode_table(["column", *names], table.columns, result.loadings, STYLE),
        encode_table(heads, names, np.transpose(summary), STYLE),
        draw_spectrum(result.spectrum, cuts, f"Singular values of {name}", "png"),
        draw_biplot(
            result,
            table.rows,
            table.columns,
            f"{name}: {method}",
            one_map=method == "correspondence",
        ),
    )
    (rows, columns), kept = table.values.shape, result.spectrum.share(result.rank, 2)
    return Outcome(
        {"rows": rows, "columns": columns, "method": method, "rank": result.rank, "variance": kept},
        f"{rows:,} rows of {columns:,} numbers, rank {result.rank}, "
        f"{share_text(kept)} of the variance",
        {os.path.join(job.target, part): data for part, data in zip(FILES, contents, strict=True)},
        rank_notices(rule, result.rank),
    )


@click.command()
@click.argument("csv", type=options.PATH)
@click.option(
    "--method",
    type=click.Choice(get_args(Method)),
    default="covariance",
    help="correlation suits mixed units, correspondence counts, and lsi document-term counts.",
)
@options.rank_rules
@table_input.reading
@options.settings()
def pca(
    csv: str, method: Method, rule: RankRule | None, reading: TableOptions, settings: Settings
) -> None:
    """Write a table's scores, loadings, variances, spectrum and biplot to a folder.

    With no rank rule it keeps every component.

    \b
    Example:
      svdimg table pca data.csv --method correlation --variance 0.9
    """
    run(
        partial(_pca, method=method, rule=rule, reading=reading),
        plan_folder(csv, settings, "pca", FILES),
        settings,
    )
