"""Rewrites the library's parameters, which messages name in backticks, as the command's flags."""

import re

_PARAMETER = re.compile(r"`([a-z_]+)(?:=([^`]*))?`")
_IRREGULAR_FLAGS = {"size": "--resize", "force": "-f", "output": "-o", "file_format": "--format"}


def _as_flag(match: re.Match[str]) -> str:
    """Return the flag for one match of a parameter's name and, perhaps, its value."""
    name, value = match.groups()
    if value == "False":
        return f"--no-{name}"
    flag = _IRREGULAR_FLAGS.get(name, "--" + name.replace("_", "-"))
    return flag if value in (None, "True") else f"{flag} {value}"


def with_flags(message: str) -> str:
    """Return `message` with `max_size=90` as --max-size 90, and `header=False` as --no-header."""
    return _PARAMETER.sub(_as_flag, message)
