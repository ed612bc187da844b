"""`svdimg table`: the group of commands on CSV tables."""

import click

from svdimg.cli.groups import lazy_group

COMMANDS = {
    "pca": "Principal components, correspondence analysis or LSI.",
    "complete": "Fill the empty cells.",
    "recommend": "List each row's best-scoring empty cells.",
}


@click.group(cls=lazy_group(COMMANDS))
def table() -> None:
    """Apply the SVD to a table of numbers in a CSV file.

    \b
    Example:
      svdimg table pca faces.eigenfaces/scores.csv
    """
