"""Keeps an output from being more readable than the files that it was made from."""

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

_ALL_BITS = 0o7
_READ_BIT = 0o4
_GROUP_SHIFT = 3
_SAME_OWNER = -1


@dataclass(frozen=True)
class Access:
    """What a file allows its group and all others, each as one octal digit of a mode."""

    gid: int
    group: int
    others: int

    @classmethod
    def of_file(cls, status: os.stat_result) -> "Access":
        """Read a file's access off its mode."""
        group = (status.st_mode & stat.S_IRWXG) >> _GROUP_SHIFT
        return cls(status.st_gid, group, status.st_mode & stat.S_IRWXO)

    @classmethod
    def through_folder(cls, status: os.stat_result) -> "Access":
        """Allow everything to those who may enter a folder, and nothing to the rest."""
        group = _ALL_BITS if status.st_mode & stat.S_IXGRP else 0
        others = _ALL_BITS if status.st_mode & stat.S_IXOTH else 0
        return cls(status.st_gid, group, others)

    def mask_for(self, gid: int) -> int:
        """Return the mode bits that a file of the group `gid` may have without allowing more."""
        if gid == self.gid:
            return stat.S_IRWXU | self.group << _GROUP_SHIFT | self.others
        # Anybody, in that group or not, may or may not be in this one.
        anybody = self.group & self.others
        return stat.S_IRWXU | anybody << _GROUP_SHIFT | anybody


@dataclass(frozen=True)
class Privacy:
    """The access to some files, and through the folders above them, by each folder's real path."""

    files: frozenset[Access] = frozenset()
    folders: Mapping[str, Access] = field(default_factory=dict)

    @classmethod
    def of(cls, paths: Iterable[str]) -> "Privacy":
        """Read the access to `paths` and their folders. Pipes and missing files set no limit."""
        files = set()
        parents = set()
        for path in paths:
            with suppress(OSError):
                real = path
                status = os.lstat(path)
                if not stat.S_ISREG(status.st_mode):
                    real = os.path.realpath(path)
                    status = os.stat(real)
                if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
                    files.add(Access.of_file(status))
                    parents.add(os.path.dirname(real))
        return cls(frozenset(files), _folders_above(parents))

    def __or__(self, other: "Privacy") -> "Privacy":
        """Join the limits of two sets of inputs."""
        return Privacy(self.files | other.files, {**self.folders, **other.folders})

    def limits_at(self, target: Path) -> set[Access]:
        """Return the limits on a file at the real path `target`.

        A folder that holds the target too hides it already, and is left out.
        """
        shared = {str(folder) for folder in target.parents}
        hiding = {access for folder, access in self.folders.items() if folder not in shared}
        return hiding | self.files


def _folders_above(parents: Iterable[str]) -> dict[str, Access]:
    """Return the access through each of `parents`, and through every folder above them."""
    found: dict[str, Access] = {}
    for parent in parents:
        with suppress(OSError):
            folder = os.path.realpath(parent)
            while folder not in found:  # the root is its own parent
                found[folder] = Access.through_folder(os.stat(folder))
                folder = os.path.dirname(folder)
    return found


def set_mode_within(path: Path, mode: int, limits: set[Access]) -> None:
    """Give a file as much of `mode` as all `limits` allow.

    If they let just one group read, the file joins that group, where the user may give it away.
    """
    # The groups that may read where all others may not.
    readers = {limit.gid for limit in limits if limit.group & ~limit.others & _READ_BIT}
    if len(readers) == 1:
        with suppress(OSError):
            os.chown(path, _SAME_OWNER, readers.pop())
    gid = path.stat().st_gid
    for limit in limits:
        mode &= limit.mask_for(gid)
    with suppress(PermissionError):  # some file systems have no modes
        os.chmod(path, mode)
