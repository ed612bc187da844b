"""What a shell hands to the command: its streams and, on Windows, wildcards."""

import glob
import io
import os
import sys
from collections.abc import Sequence

# Each stream's mode, and how the null device is opened in its place. A closed input or output is
# opened the wrong way round, so that using it is still an error.
_STAND_INS = {
    "stdin": ("r", os.O_WRONLY),
    "stdout": ("w", os.O_RDONLY),
    "stderr": ("w", os.O_RDWR),
}


def prepare_streams() -> None:
    """Make standard output UTF-8, and open the null device in place of any closed stream.

    Otherwise the next file that is opened would take the closed stream's descriptor.
    """
    for name, (mode, access) in _STAND_INS.items():
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, access)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def expand_wildcards(arguments: Sequence[str]) -> list[str]:
    """Expand `*`, `?`, `~` and variables in the arguments, which Windows's shells leave undone.

    Click's own expansion would take brackets for wildcards too, and miss `photo[1].jpg`.
    """
    names = []
    for argument in arguments:
        pattern = argument
        if not os.path.exists(argument):
            pattern = os.path.expandvars(os.path.expanduser(argument))
        matches = glob.glob(pattern.replace("[", "[[]"), recursive=True)
        names += sorted(matches) or [pattern]
    return names
