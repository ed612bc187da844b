"""Lists the files of a folder: each once, in natural order, and without clutter."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from svdimg.errors import errors_name_file

_NUMBER = re.compile("([0-9]+)")
_CLUTTER = ("@eaDir", "__MACOSX", "Thumbs.db", "desktop.ini", "$RECYCLE.BIN")

# Picks, among the names in one folder, those that are not inputs.
Unwanted: TypeAlias = Callable[[list[str]], set[str]]


@dataclass
class Listing:
    root: str
    files: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Sorts `2.png` before `10.png`."""
    parts = _NUMBER.split(name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _entries(folder: str, unwanted: Unwanted) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """Each entry, and whether it is worth a look."""
    with errors_name_file(folder), os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: natural_order(entry.name))
    left_out = {*_CLUTTER, *unwanted([entry.name for entry in entries])}
    for entry in entries:
        yield entry, not (entry.name.startswith(".") or entry.name in left_out)


def list_folder(
    root: str, unwanted: Unwanted, *, recursive: bool, leave_out: str | None = None
) -> Listing:
    """Links are followed last, so that a file is known by its real name where it has one."""
    listing = Listing(root)
    seen = {os.path.realpath(root), *([os.path.realpath(leave_out)] if leave_out else [])}
    links: list[os.DirEntry[str]] = []

    def visit(entry: os.DirEntry[str], real: str) -> None:
        is_file = os.path.isfile(real) if entry.is_symlink() else entry.is_file()
        if not is_file and not (recursive and os.path.isdir(real)):
            listing.skipped.append(entry.path)
        elif real not in seen:
            seen.add(real)
            if is_file:
                listing.files.append(entry.path)
            else:
                descend(entry.path, real)

    def descend(folder: str, real: str) -> None:
        for entry, wanted in _entries(folder, unwanted):
            if not wanted:
                listing.skipped.append(entry.path)
            elif entry.is_symlink():
                links.append(entry)
            else:
                visit(entry, os.path.join(real, entry.name))

    descend(root, os.path.realpath(root))
    for link in links:  # which grows as linked folders are entered
        visit(link, os.path.realpath(link.path))
    return listing
