"""What a shell hands to the command: its streams and, on Windows, wildcards."""

import glob
import io
import os
import sys
from collections.abc import Sequence

# A closed input or output is opened the wrong way round, so that using it is still an error.
_STAND_INS = (("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_RDWR))


def prepare_streams() -> None:
    """A closed stream gets a stand-in, or the next file that is opened would take its number."""
    for name, mode, access in _STAND_INS:
        if getattr(sys, name) is None:
            number = os.open(os.devnull, access)
            os.set_inheritable(number, True)
            setattr(sys, name, os.fdopen(number, mode, errors="backslashreplace"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def expanded(arguments: Sequence[str]) -> list[str]:
    """Only `*` and `?` are wildcards on Windows. Click's own expansion takes brackets too."""
    names = []
    for argument in arguments:
        name = argument
        if not os.path.exists(name):
            name = os.path.expandvars(os.path.expanduser(name))
        names += sorted(glob.glob(name.replace("[", "[[]"), recursive=True)) or [name]
    return names
