"""A group that imports a command only when it is run, so that each one starts quickly."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import click


def lazy_group(summaries: Mapping[str, str]) -> type[click.Group]:
    """The command `name` is the function `name` in the module `svdimg.cli.commands.name`."""

    class LazyGroup(click.Group):
        def list_commands(self, ctx: click.Context) -> list[str]:
            return list(summaries)

        def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
            if cmd_name not in summaries:
                return None
            module = import_module(f"svdimg.cli.commands.{cmd_name}")
            command: click.Command = getattr(module, cmd_name)
            return command

        def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
            if args[0] not in summaries and not (ctx.resilient_parsing or args[0].startswith("-")):
                names = get_close_matches(args[0], summaries, n=1) or summaries
                ctx.fail(f"No such command {args[0]!r}. Did you mean {' or '.join(names)}?")
            return super().resolve_command(ctx, args)

        def invoke(self, ctx: click.Context) -> Any:
            try:
                return super().invoke(ctx)
            except click.UsageError as error:
                # An example usually shows what was missing: a flag, a comma, or a folder.
                command = error.ctx.command if error.ctx and ctx.parent is None else None
                if command and not isinstance(command, click.Group):
                    examples = re.findall(r" {2}svdimg .*", command.help or "")
                    text = "\n".join([error.format_message(), "For example:", *examples])
                    raise click.UsageError(text, error.ctx) from error
                raise

        def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
            with formatter.section("Commands"):
                formatter.write_dl(list(summaries.items()))

    return LazyGroup
