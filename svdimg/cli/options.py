"""The flags that commands share, each defined once."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias, get_args

import click

from svdimg._shared.choices import Effort
from svdimg.cli import types as values
from svdimg.cli.flags import with_flags
from svdimg.errors import SvdimgError
from svdimg.linalg.rule_keywords import rank_rule

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]
# Keywords for `api`: only those that the user gave, so that its defaults are the only ones.
Keywords: TypeAlias = dict[str, Any]

# Whether a path can be read is found out, and reported, input by input.
PATH = click.Path(allow_dash=True, readable=False)


@dataclass(frozen=True)
class Settings:
    """Where results go, and how a batch runs."""

    quiet: bool = False
    as_json: bool = False
    output: str | None = None
    force: bool = False
    file_format: str | None = None
    recursive: bool = False
    jobs: int | None = None
    skip_existing: bool = False
    dry_run: bool = False


@contextmanager
def as_usage_error() -> Iterator[None]:
    try:
        yield
    except SvdimgError as error:
        raise click.UsageError(with_flags(str(error))) from error


def _name_of(flag: Decorator) -> str:
    [parameter] = click.command("any")(flag(lambda: None)).params
    return str(parameter.name)


def _gathered(
    name: str, build: Callable[..., Any], flags: Sequence[Decorator], *more: str
) -> Decorator:
    """Add `flags`, and pass the command one argument, `name`, built from those that were given."""
    keys = [*map(_name_of, flags), *more]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**arguments: Any) -> None:
            source = click.get_current_context().get_parameter_source
            own = {key: arguments.pop(key) for key in keys if key in arguments}
            given = {
                k: v for k, v in own.items() if source(k) != click.core.ParameterSource.DEFAULT
            }
            with as_usage_error():
                built = build(**given)
            command(**arguments, **{name: built})

        decorated: Command = gather
        for flag in reversed(flags):
            decorated = flag(decorated)
        return decorated

    return decorate


def keywords(name: str, *flags: Decorator, check: Callable[..., object] = dict) -> Decorator:
    """Pass the command `flags` as `Keywords`. What `check` refuses is a usage error."""

    def checked(**given: Any) -> Keywords:
        check(**given)
        return given

    return _gathered(name, checked, flags)


def noise(text: str) -> Decorator:
    return click.option("--noise", type=values.positive, metavar="SIGMA", help=text)


def rank_option(text: str) -> Decorator:
    return click.option("-r", "--rank", type=values.rank, help=text)


OTHER_RULES = (
    click.option(
        "-e",
        "--energy",
        type=values.share,
        help="Keep the fewest singular values whose sum reaches F (0.9, 90% or 90) of the total.",
    ),
    click.option(
        "--variance", type=values.share, help="The same for their squares: explained variance."
    ),
    click.option(
        "-t",
        "--threshold",
        is_flag=True,
        help="Keep those above the optimal hard threshold for noise (Gavish and Donoho).",
    ),
    noise("With --threshold: the noise's standard deviation. Estimated if not given."),
)
_RULES = (rank_option("Keep R singular values."), *OTHER_RULES)
rank_rules = keywords("rule", *_RULES, check=rank_rule)
TARGETS = (
    *_RULES,
    click.option(
        "--quality",
        type=values.quality,
        help="From 1 to 100. 75 looks like JPEG at 85.",
    ),
    click.option("--psnr", type=values.positive, metavar="DB", help="Reach at least this PSNR."),
    click.option(
        "--max-size", type=values.byte_count, help="Stay within this size, such as 200k or 1.5M."
    ),
)


def effort(text: str) -> Decorator:
    return click.option("--effort", type=click.Choice(get_args(Effort)), help=text)


gray = click.option("--gray", is_flag=True, help="Convert to gray first.")
title = click.option(
    "--title", metavar="TEXT", help='The title of the figure. --title "" removes it.'
)
ranks = click.option(
    "--ranks", type=values.rank_list, help="The ranks to show, such as 1,5,20,50 or 1-10."
)

_REPORTING = (
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each input."),
    click.option("-q", "--quiet", is_flag=True, help="Print only errors and results."),
)
_WRITING = (
    click.option("-o", "--output", type=PATH, help="The output file or folder; - is stdout."),
    click.option("-f", "--force", is_flag=True, help="Replace an existing output."),
)
recursive = click.option(
    "-R", "--recursive", is_flag=True, help="Look in the subfolders of a folder too."
)
_BATCH = (
    recursive,
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(min=1),
        metavar="N",
        help="Work on N files at once. Default: one for each core.",
    ),
)
_RESUMING = click.option(
    "--skip-existing", is_flag=True, help="Leave out inputs that an earlier run has done."
)


def settings(*formats: str, writes: bool = True, batch: bool = False) -> Decorator:
    """Add the flags of `Settings` that apply to a command; `formats` are the types it can write."""
    flags: list[Decorator] = [*_WRITING] if writes else []
    if formats:
        choice = click.Choice(formats, case_sensitive=False)
        text = f"The file type, where no extension gives it: {', '.join(formats)}."
        flags.append(
            click.option("--format", "file_format", type=choice, metavar="TYPE", help=text)
        )
    if batch:
        flags += [*_BATCH, _RESUMING] if writes else _BATCH
    return _gathered("settings", Settings, [*flags, *_REPORTING], "dry_run", "recursive")
