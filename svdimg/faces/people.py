"""Whose face a file holds, from its place and its name."""

import re
import unicodedata
from pathlib import PurePath


def person_of(path: str, root: str) -> str:
    """Its folder's name or, directly in `root`, its own: `Ann_Lee_0003.jpg` is Ann_Lee."""
    *folders, file = PurePath(path).relative_to(root).parts
    name = (
        folders[-1]
        if folders
        else re.sub(r"(?<=.)[-_ ]([0-9]+|\([0-9]+\))$", "", file.split(".")[0])
    )
    # macOS spells accented names in another form than other systems do.
    return unicodedata.normalize("NFC", name)
