"""`svdimg face`: the group of commands that use a model or a gallery."""

import click

from svdimg.cli.groups import lazy_group

COMMANDS = {
    "reconstruct": "Rebuild faces from a model's eigenfaces.",
    "morph": "Draw the steps between two faces.",
    "enroll": "Learn the people in a folder, and write them to a gallery.",
    "identify": "Name the person in a face, or say unknown.",
    "evaluate": "Measure how often new faces would be named rightly.",
}


@click.group(cls=lazy_group(COMMANDS))
def face() -> None:
    """Rebuild faces from a model, and recognise people.

    \b
    Example:
      svdimg face reconstruct faces.eigenfaces probe.png
    """
