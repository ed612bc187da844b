"""The flags that commands share, each defined once."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias, get_args

import click
from click.core import ParameterSource

from svdimg._shared.choices import Effort
from svdimg.cli import types
from svdimg.cli.flags import with_flags
from svdimg.errors import SvdimgError
from svdimg.linalg.rule_keywords import rank_rule

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]
# Keywords for the library: only those that the user gave, so that its defaults are the only ones.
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
    """Turn an `SvdimgError` inside the block into a usage error, which exits with status 2."""
    try:
        yield
    except SvdimgError as error:
        raise click.UsageError(with_flags(str(error))) from error


def _parameter_name(option: Decorator) -> str:
    """Return the argument that a `click.option` passes, such as "max_size" for --max-size."""

    @click.command()
    @option
    def example() -> None:
        """Stand in for a command, since Click tells an option's name only once it is on one."""

    [parameter] = example.params
    return str(parameter.name)


def _option_group(
    name: str, build: Callable[..., Any], options: Sequence[Decorator], also: Sequence[str] = ()
) -> Decorator:
    """Return a decorator that adds `options` to a command, and passes them as the one `name`.

    That argument is `build(**given)`, where `given` holds only the options that the user typed.
    `also` names further options that belong to the group, if the command declares them itself.
    """
    members = [_parameter_name(option) for option in options] + list(also)

    def decorate(command: Command) -> Command:
        """Wrap `command` so that it gets the group as one argument, and add the options."""

        @functools.wraps(command)
        def call_with_group(**arguments: Any) -> None:
            """Replace the group's own arguments by the one that is built from them."""
            context = click.get_current_context()
            given = {}
            for member in members:
                if member in arguments:
                    value = arguments.pop(member)
                    if context.get_parameter_source(member) != ParameterSource.DEFAULT:
                        given[member] = value
            with as_usage_error():
                arguments[name] = build(**given)
            command(**arguments)

        decorated: Command = call_with_group
        for option in reversed(options):  # as when they are stacked above a function
            decorated = option(decorated)
        return decorated

    return decorate


def keywords(name: str, *options: Decorator, check: Callable[..., object] = dict) -> Decorator:
    """Return a decorator that passes a command the `options` that were typed, as the dict `name`.

    `check` is called with them first, and an `SvdimgError` from it is a usage error.
    """

    def checked(**given: Any) -> Keywords:
        """Return the keywords, once `check` has accepted them."""
        check(**given)
        return given

    return _option_group(name, checked, options)


def noise(help_text: str) -> Decorator:
    """Return the option --noise, with the help that suits one command."""
    return click.option("--noise", type=types.positive, metavar="SD", help=help_text)


def rank_option(help_text: str) -> Decorator:
    """Return the option --rank, with the help that suits one command."""
    return click.option("-r", "--rank", type=types.rank, help=help_text)


OTHER_RULES = (
    click.option(
        "-e",
        "--energy",
        type=types.share,
        help="Keep the fewest layers that have this share of the energy, which is the sum of the "
        "singular values. Write 0.9, 90% or 90.",
    ),
    click.option(
        "--variance", type=types.share, help="As --energy, but of the sum of their squares."
    ),
    click.option(
        "-t",
        "--threshold",
        is_flag=True,
        help="Keep only the layers that stand above the noise.",
    ),
    noise("With --threshold: the noise's standard deviation. Measured if not given."),
)
_RULES = (rank_option("Keep the first R layers."), *OTHER_RULES)
rank_rules = keywords("rule", *_RULES, check=rank_rule)
TARGETS = (
    *_RULES,
    click.option(
        "--quality",
        type=types.quality,
        help="How good it is to look, from 1 to 100. 75 looks like a JPEG of quality 85.",
    ),
    click.option(
        "--psnr",
        type=types.positive,
        metavar="DB",
        help="How close it is to be, in decibels. At 30 you can see the loss, and at 40 hardly.",
    ),
    click.option(
        "--max-size", type=types.byte_count, help="Stay within this size, such as 200k or 1.5M."
    ),
)


def effort(help_text: str) -> Decorator:
    """Return the option --effort, with the help that suits one command."""
    return click.option("--effort", type=click.Choice(get_args(Effort)), help=help_text)


gray = click.option("--gray", is_flag=True, help="Convert to gray first.")
stack = click.option(
    "--stack", is_flag=True, help="Take a folder's images as the frames of one movie."
)
axis = click.option(
    "--axis",
    type=int,
    metavar="N",
    help="Which axis of a .npy array has the frames or bands, counted from 0.",
)
TITLE_NEEDS_FIGURE = "--title is for a figure: a .png, .svg or .pdf"
title = click.option(
    "--title", metavar="TEXT", help='The title of the figure. --title "" removes it.'
)
ranks = click.option(
    "--ranks", type=types.rank_list, help="The ranks to show, such as 1,5,20,50 or 1-10."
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
    """Return a decorator that passes a command its `Settings`, and adds the options for them.

    `formats` are the types of file that it can write. A `batch` command takes many inputs.
    """
    options: list[Decorator] = []
    if writes:
        options += _WRITING
    if formats:
        format_option = click.option(
            "--format",
            "file_format",
            type=click.Choice(formats, case_sensitive=False),
            metavar="TYPE",
            help=f"The file type, where no extension gives it: {', '.join(formats)}.",
        )
        options.append(format_option)
    if batch:
        options += _BATCH
    if batch and writes:
        options.append(_RESUMING)
    options += _REPORTING
    return _option_group("settings", Settings, options, also=("dry_run", "recursive"))


def settings_for_stacks(settings: Settings, keywords: Keywords) -> Settings:
    """Return `settings` as they must be if `keywords` has --stack or --axis, or refuse them."""
    if keywords.get("stack") and settings.recursive:
        raise click.UsageError("--stack takes the frames directly in a folder; drop --recursive")
    if keywords.get("stack") or "axis" in keywords:
        return replace(settings, jobs=1)  # their sizes are not known ahead, so they take turns
    return settings
