"""Infers whose face each file of a folder holds, from its subfolders and its name.

A file's parts are its folders below the root, and then its stem: `train/ann/1.png` has the parts
("train", "ann", "1"). Levels count those from 1.
"""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath
from typing import NamedTuple, TypeAlias

from svdimg.errors import SvdimgError

_Parts: TypeAlias = tuple[str, ...]

# Folders that name a split, an occasion or a date, and so no person.
_NO_PERSON = re.compile(
    r"""(train(ing)? | test(ing)? | val(id(ation)?)? | probes? | gallery) [-_ ]? (set|data|\d+)?
    | (day|week|session|sess|visit|take|shoot|trial|run|round|cam(era)?|video|clip|batch|fold|set
       |part|split) [-_ ]? \d+
    | (19|20)\d\d ([-_.] \d\d){0,2}""",
    re.IGNORECASE | re.VERBOSE,
)
# The number at the end of `Ann_Lee_0003`, `ann-2` or `ann (2)`.
_TRAILING_NUMBER = re.compile(r"(?<=.)[-_ ]([0-9]+|\([0-9]+\))$")


class _PersonFolder(NamedTuple):
    """A folder that is taken for a person, below others that could be, as in `staff/ann`."""

    path: str
    group_level: int  # of the nearest folder above it that could name a person, or 0
    person_level: int


def _normalise(name: str) -> str:
    """Compose accents, since macOS spells accented names in another form than other systems do."""
    return unicodedata.normalize("NFC", name)


def _stems(file_names: Sequence[str]) -> list[str]:
    """Return each name without its extension and, if most names have one, without its pose.

    What follows a dot is a pose if it recurs, as in `ann.sad` and `bob.sad`, or if a number is on
    either side of the dot. So it is none in `J.Smith`.
    """
    stems = [os.path.splitext(name)[0] for name in file_names]
    dotted = {tuple(stem.split(".", 1)) for stem in stems if "." in stem}
    suffix_counts = Counter(suffix for _, suffix in dotted)
    pose_count = sum(
        suffix_counts[suffix] > 1 or suffix.isdecimal() or prefix[-1:].isdecimal()
        for prefix, suffix in dotted
    )
    if pose_count > len(dotted) / 2:
        return [stem.split(".")[0] for stem in stems]
    return stems


def _split_paths(paths: Sequence[str], root: str) -> list[_Parts]:
    """Return each of `paths` as the names of its folders below `root`, and then its stem."""

    @cache
    def folder_parts(folder: str) -> _Parts:
        """Return the names of the folders from below the root down to `folder`."""
        return tuple(_normalise(name) for name in PurePath(folder).relative_to(root).parts)

    folders = [folder_parts(os.path.dirname(path)) for path in paths]
    stems = _stems([_normalise(os.path.basename(path)) for path in paths])
    return [(*folder, stem) for folder, stem in zip(folders, stems, strict=True)]


def _name_at_level(parts: _Parts, level: int) -> str:
    """Return the folder at `level` or, if there is none so deep, the stem less its number.

    `parts` are a file's folders below the root and then its stem, and levels count them from 1.
    """
    if level < len(parts):
        return parts[level - 1]
    return _TRAILING_NUMBER.sub("", parts[-1])


def _find_impersonal_folders(files: Sequence[_Parts]) -> set[_Parts]:
    """Return the folders that name a split, an occasion or a date.

    A file is given as its folders below the root and then its stem, and a folder likewise.
    Most of a folder's siblings must do so too: among other people, Val is a person.
    """
    children = defaultdict[_Parts, set[str]](set)
    for folder in {parts[:-1] for parts in files}:
        for depth, name in enumerate(folder):
            children[folder[:depth]].add(name)
    impersonal: set[_Parts] = set()
    for parent, names in children.items():
        matching = [name for name in names if _NO_PERSON.fullmatch(name)]
        if len(matching) > len(names) / 2:
            impersonal.update((*parent, name) for name in matching)
    return impersonal


def _candidate_levels(parts: _Parts, impersonal: set[_Parts]) -> list[int]:
    """Return the levels that could name a file's person, from the top down; there is always one.

    `parts` are the file's folders below the root and then its stem, and levels count them from 1.
    The `impersonal` folders, such as `train`, name nobody. If no other is left, the deepest folder
    serves, or the stem of a file in the root.
    """
    levels = [level for level in range(1, len(parts)) if parts[:level] not in impersonal]
    return levels or [max(len(parts) - 1, 1)]


def _has_one_person(files: Sequence[_Parts], impersonal: set[_Parts]) -> bool:
    """Say whether all files would be of one person, if the `impersonal` folders named nobody.

    Each of `files` is its folders and then its stem. Its person is its deepest other folder.
    """
    names = (_name_at_level(parts, _candidate_levels(parts, impersonal)[-1]) for parts in files)
    first_name = next(names, None)
    return all(name == first_name for name in names)


def _check_groups(folders: dict[str, dict[_Parts, _PersonFolder]], root: str) -> list[str]:
    """Refuse a layout with one name in two groups, and return a notice if there are groups at all.

    A group is the folders above a person's that could be people themselves, as `north` in
    `north/ann`. `folders` gives each person's folders by their group, which is () for none.
    """
    folder_of_group: dict[_Parts, _PersonFolder] = {}
    for own_folders in folders.values():
        in_groups = [folder for group, folder in own_folders.items() if group]
        if len(in_groups) > 1:
            first, second = in_groups[:2]
            raise SvdimgError(
                f"{first.path} and {second.path} may be two people or one; "
                f"say `person_level={first.group_level}` for two, "
                f"or `person_level={first.person_level}` for one",
                root,
            )
        folder_of_group.update(own_folders)
    if len(folder_of_group) < 2:
        return []
    # Any real group would do as the example, and `max` never picks the empty one.
    example = folder_of_group[max(folder_of_group)]
    group_name = example.path.split("/")[example.group_level - 1]
    return [
        f"{example.path} is taken for a person; "
        f"if {group_name} is, say `person_level={example.group_level}`"
    ]


def infer_people(paths: Sequence[str], root: str, level: int | None) -> tuple[list[str], list[str]]:
    """Return the person of each of `paths`, and notices if the layout can be read in another way.

    The person is the name at `level`, where 1 is the folders directly in `root`. With no level, it
    is the deepest folder that could name a person.
    """
    files = _split_paths(paths, root)
    if level:
        if files and level > max(len(parts) for parts in files):
            raise SvdimgError(f"it has no level as deep as `person_level={level}`", root)
        return [_name_at_level(parts, level) for parts in files], []

    impersonal = _find_impersonal_folders(files)
    if _has_one_person(files, impersonal):
        impersonal = set()  # as in photos/cam1 and photos/cam2, which must then be the people
    people = []
    folders = defaultdict[str, dict[_Parts, _PersonFolder]](dict)
    for parts in files:
        *group_levels, person_level = _candidate_levels(parts, impersonal)
        person = _name_at_level(parts, person_level)
        people.append(person)
        group = tuple(parts[group_level - 1] for group_level in group_levels)
        if group not in folders[person]:
            path = "/".join(parts[:person_level])
            folders[person][group] = _PersonFolder(path, max(group_levels, default=0), person_level)
    return people, _check_groups(folders, root)
