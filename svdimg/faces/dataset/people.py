"""Whose face a file holds, from its place and its name."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath

from svdimg.errors import SvdimgError

# Folders that name a split, an occasion or a date, and so no person.
_NO_PERSON = re.compile(
    r"""(train(ing)? | test(ing)? | val(id(ation)?)? | probes? | gallery) [-_ ]? (set|data|\d+)?
    | (day|week|session|sess|visit|take|shoot|trial|run|round|cam(era)?|video|clip|batch|fold|set
       |part|split) [-_ ]? \d+
    | (19|20)\d\d ([-_.] \d\d){0,2}""",
    re.IGNORECASE | re.VERBOSE,
)


def _stems(names: Sequence[str]) -> list[str]:
    """What follows a dot is a pose where it recurs, as in `ann.sad`, but not in `J.Smith`."""
    stems = [os.path.splitext(name)[0] for name in names]
    dotted = {stem.partition(".")[::2] for stem in stems if "." in stem}
    uses = Counter(tail for _, tail in dotted)
    poses = sum(
        uses[tail] > 1 or tail.isdecimal() or head[-1:].isdecimal() for head, tail in dotted
    )
    return [stem.split(".")[0] for stem in stems] if 2 * poses > len(dotted) else stems


def _places(paths: Sequence[str], root: str) -> list[tuple[str, ...]]:
    """Each file's folders below `root`, and its stem."""

    @cache
    def folders(folder: str) -> tuple[str, ...]:
        return tuple(map(_composed, PurePath(folder).relative_to(root).parts))

    split = [os.path.split(path) for path in paths]
    stems = _stems([_composed(name) for _, name in split])
    return [(*folders(folder), stem) for (folder, _), stem in zip(split, stems, strict=True)]


def _composed(name: str) -> str:
    """macOS spells accented names in another form than other systems do."""
    return unicodedata.normalize("NFC", name)


def _at_level(parts: tuple[str, ...], level: int) -> str:
    """The file `Ann_Lee_0003` is Ann_Lee's."""
    if level < len(parts):
        return parts[level - 1]
    return re.sub(r"(?<=.)[-_ ]([0-9]+|\([0-9]+\))$", "", parts[-1])


def _impersonal(places: Sequence[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """The folders that name no person. Among people, Val is one too."""
    children = defaultdict[tuple[str, ...], set[str]](set)
    for folder in {parts[:-1] for parts in places}:
        for depth, name in enumerate(folder):
            children[folder[:depth]].add(name)
    found: set[tuple[str, ...]] = set()
    for parent, names in children.items():
        if len(matching := [*filter(_NO_PERSON.fullmatch, names)]) > len(names) / 2:
            found.update((*parent, name) for name in matching)
    return found


def _possible_levels(parts: tuple[str, ...], impersonal: set[tuple[str, ...]]) -> list[int]:
    """Those whose folders could name a person, from the top down."""
    levels = [level for level in range(1, len(parts)) if parts[:level] not in impersonal]
    return levels or [max(len(parts) - 1, 1)]


def people_of(paths: Sequence[str], root: str, level: int | None) -> tuple[list[str], list[str]]:
    """The person of each path, and notices. Level 1 is the folders directly in `root`.

    With no `level` it is the deepest folder that could name a person.
    """
    places = _places(paths, root)
    if level and level > max(map(len, places), default=level):
        raise SvdimgError(f"it has no level as deep as `person_level={level}`", root)
    if level:
        return [_at_level(parts, level) for parts in places], []
    impersonal = _impersonal(places)
    names = (_at_level(parts, _possible_levels(parts, impersonal)[-1]) for parts in places)
    first_name = next(names, None)
    if all(name == first_name for name in names):
        impersonal = set()  # as in photos/cam1 and photos/cam2, which must then be the people
    people, homes = [], defaultdict[str, dict[tuple[str, ...], tuple[str, int, int]]](dict)
    for parts in places:
        *above, own = _possible_levels(parts, impersonal)
        people.append(_at_level(parts, own))
        groups = tuple(parts[level - 1] for level in above)
        homes[people[-1]].setdefault(groups, ("/".join(parts[:own]), max(above, default=0), own))
    for own_homes in homes.values():
        if len(grouped := [home for groups, home in own_homes.items() if groups]) > 1:
            (first, upper, lower), (second, *_) = grouped[:2]
            raise SvdimgError(
                f"{first} and {second} may be two people or one; "
                f"say `person_level={upper}` for two, or `person_level={lower}` for one",
                root,
            )
    grouped_homes = {groups: home for own in homes.values() for groups, home in own.items()}
    if len(grouped_homes) < 2:
        return people, []
    folder, upper, _ = grouped_homes[max(grouped_homes)]
    other = folder.split("/")[upper - 1]
    return people, [f"{folder} is taken for a person; if {other} is, say `person_level={upper}`"]
