"""A group that imports a command only when it is run, so that each one starts quickly."""

from collections.abc import Mapping
from importlib import import_module

import click


def lazy_group(summaries: Mapping[str, str]) -> type[click.Group]:
    """The command `name` is the function `name` in the module `svdimg.cli.name`."""

    class LazyGroup(click.Group):
        def list_commands(self, ctx: click.Context) -> list[str]:
            return list(summaries)

        def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
            if cmd_name not in summaries:
                return None
            command: click.Command = getattr(import_module(f"svdimg.cli.{cmd_name}"), cmd_name)
            return command

        def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
            with formatter.section("Commands"):
                formatter.write_dl(list(summaries.items()))

    return LazyGroup
