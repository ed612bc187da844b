"""The flags and the wording that the `table` commands share."""

import click

from svdimg.cli import options
from svdimg.cli import types as values
from svdimg.errors import SvdimgError
from svdimg.tables.csv.options import check_encoding


def error_text(error: float) -> str:
    """Say how far off a completion's guesses are, given its held-out RMS `error`."""
    return f"RMS error {error:.4g} on known cells that were set aside"


def _encoding(name: str) -> str:
    """Return `name` if it is a text encoding, and otherwise raise a usage error."""
    try:
        check_encoding(name)
    except SvdimgError as error:
        message = f"{name!r} is not a text encoding such as cp1252 or utf-16."
        raise click.BadParameter(message) from error
    return name


# Passes a command `read_options`: the keywords for `read_table` that the user gave.
read_options = options.keywords(
    "read_options",
    click.option(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="The text's encoding if it is not UTF-8, such as cp1252.",
    ),
    click.option(
        "--delimiter", type=values.delimiter, help="What separates the cells, such as ; or tab."
    ),
    click.option(
        "--long/--no-long",
        default=None,
        help="Whether each line is one cell: its row, its column and its value.",
    ),
    click.option("--header/--no-header", default=None, help="Whether the first row has names."),
    click.option("--labels/--no-labels", default=None, help="Whether the first column has names."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--ignore", multiple=True, metavar="COLUMN", help="Leave a column out. Repeatable."
    ),
    click.option("--missing", type=values.finite, help="A value that means empty, such as 0."),
)
rank = options.rank_option("Fit R layers. Default: the number that guesses known cells best.")
