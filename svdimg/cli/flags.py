"""Messages from below name parameters, in backticks. Here they become the flags that users type."""

import re

_PARAMETER = re.compile(r"`([a-z_]+)(?:=([^`]*))?`")
_FLAGS = {"size": "--resize", "force": "-f", "output": "-o", "file_format": "--format"}


def _flag(match: re.Match[str]) -> str:
    name, value = match.groups()
    if value == "False":
        return f"--no-{name}"
    flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
    return flag if value in (None, "True") else f"{flag} {value}"


def with_flags(message: str) -> str:
    """`max_size=90` becomes --max-size 90, and `header=False` becomes --no-header."""
    return _PARAMETER.sub(_flag, message)
