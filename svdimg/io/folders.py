"""Lists the files of a folder: each once, in natural order, and without clutter."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from svdimg.errors import errors_name_file

_NUMBER = re.compile("([0-9]+)")
# What operating systems and file servers leave in folders.
_CLUTTER = ("@eaDir", "__MACOSX", "Thumbs.db", "desktop.ini", "$RECYCLE.BIN")

# Picks, among the names in one folder, those that are not inputs.
Unwanted: TypeAlias = Callable[[list[str]], set[str]]


@dataclass
class Listing:
    """The paths of the `files` under the folder `root`, and of the entries that were `skipped`."""

    root: str
    files: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def natural_order(name: str) -> tuple[list[str | int], str]:
    """Return a sort key that ignores case and puts `2.png` before `10.png`."""
    parts = _NUMBER.split(name.casefold())  # text and digits take turns, with text first
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _entries(folder: str, unwanted: Unwanted) -> Iterator[tuple[os.DirEntry[str], bool]]:
    """Yield each entry in natural order, and whether it is neither hidden, clutter nor unwanted."""
    with errors_name_file(folder), os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: natural_order(entry.name))
    left_out = {*_CLUTTER, *unwanted([entry.name for entry in entries])}
    for entry in entries:
        yield entry, not (entry.name.startswith(".") or entry.name in left_out)


def list_folder(
    root: str, unwanted: Unwanted, *, recursive: bool, leave_out: str | None = None
) -> Listing:
    """List the files in `root` but for the `unwanted` ones, and the file or folder `leave_out`.

    Links are followed last, so that a file is listed under its real name where it has one.
    """
    listing = Listing(root)
    real_root = os.path.realpath(root)
    seen = {real_root}
    if leave_out:
        seen.add(os.path.realpath(leave_out))
    links: list[os.DirEntry[str]] = []

    def visit(entry: os.DirEntry[str], real_path: str) -> None:
        """List a file or descend into a folder, unless its `real_path` has been seen."""
        is_file = os.path.isfile(real_path) if entry.is_symlink() else entry.is_file()
        if not is_file and not (recursive and os.path.isdir(real_path)):
            listing.skipped.append(entry.path)
        elif real_path not in seen:
            seen.add(real_path)
            if is_file:
                listing.files.append(entry.path)
            else:
                descend(entry.path, real_path)

    def descend(folder: str, real_path: str) -> None:
        """Visit the entries of `folder`, and put its links aside for later."""
        for entry, is_wanted in _entries(folder, unwanted):
            if not is_wanted:
                listing.skipped.append(entry.path)
            elif entry.is_symlink():
                links.append(entry)
            else:
                visit(entry, os.path.join(real_path, entry.name))

    descend(root, real_root)
    for link in links:  # which grows as linked folders are entered
        visit(link, os.path.realpath(link.path))
    return listing
