"""`svdimg face`: the group of commands that use a model or a gallery."""

import click

from svdimg.cli.groups import lazy_group

COMMANDS = {"reconstruct": "Rebuild faces from a model's eigenfaces."}


@click.group(cls=lazy_group(COMMANDS))
def face() -> None:
    """Rebuild faces from a model.

    \b
    Example:
      svdimg face reconstruct faces.eigenfaces probe.png
    """
