"""A group that imports a command only when it is run, so that each one starts quickly."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

_EXAMPLE_LINE = re.compile(r" {2}svdimg .*")


def lazy_group(summaries: Mapping[str, str]) -> type[click.Group]:
    """Return a Click group class for the commands in `summaries`, each with its line of help.

    The command `name` is the function `name` in the module `svdimg.cli.commands.name`.
    """
    return type("LazyGroup", (_LazyGroup,), {"summaries": summaries})


class _LazyGroup(click.Group):
    """A group that knows its commands by name, and imports only the one that is run."""

    summaries: Mapping[str, str]

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the commands' names, in the order in which help lists them."""
        return list(self.summaries)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import and return the command of that name, or None if there is none."""
        if cmd_name not in self.summaries:
            return None
        module = import_module(f"svdimg.cli.commands.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        """Find the command that `args` start with, and suggest one if its name is misspelt."""
        name = args[0]
        is_completing = ctx.resilient_parsing
        if name not in self.summaries and not is_completing and not name.startswith("-"):
            from difflib import get_close_matches

            suggestions = get_close_matches(name, self.summaries, n=1) or self.summaries
            ctx.fail(f"No such command {name!r}. Did you mean {' or '.join(suggestions)}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and add the examples from its help to any usage error.

        An example usually shows what was missing: a flag, a comma, or a folder.
        """
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            is_outermost_group = ctx.parent is None  # so that they are added only once
            if (
                not is_outermost_group
                or not error.ctx
                or isinstance(error.ctx.command, click.Group)
            ):
                raise
            examples = _EXAMPLE_LINE.findall(error.ctx.command.help or "")
            text = "\n".join([error.format_message(), "For example:", *examples])
            raise click.UsageError(text, error.ctx) from error

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Write the list of commands for --help, without importing any."""
        with formatter.section("Commands"):
            formatter.write_dl(list(self.summaries.items()))
