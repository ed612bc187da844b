"""`svdimg table`: the group of commands on CSV tables."""

import click

from svdimg.cli.groups import lazy_group

COMMANDS = {
    "pca": "Find the directions in which the rows differ most, and plot them.",
    "complete": "Fill the empty cells.",
    "recommend": "List each row's empty cells with the highest guesses.",
}


@click.group(cls=lazy_group(COMMANDS))
def table() -> None:
    """Apply the SVD to a table of numbers in a CSV file.

    \b
    Example:
      svdimg table pca faces.eigenfaces/scores.csv
    """
