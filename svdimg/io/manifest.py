"""The hidden file in which a command lists what it wrote to an output folder.

It maps each name to the CRC-32 of the content, so a file that the user has since changed, or put in
an output's place, is not taken for svdimg's own.
"""

import json
import os
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from svdimg.io.output import is_written


def manifest_path(folder: str, label: str) -> str:
    """Name the manifest. Each command has its own, since several may share a folder."""
    return os.path.join(folder, f".svdimg-{label}.json")


def encode_manifest(files: Mapping[str, bytes]) -> bytes:
    """Return the manifest of `files`, which are given by their paths."""
    checksums = {os.path.basename(path): zlib.crc32(data) for path, data in files.items()}
    return json.dumps(checksums, indent=1).encode() + b"\n"


def _read_manifest(manifest: str) -> dict[str, object]:
    """Return the checksums by name. A missing or damaged manifest lists nothing."""
    try:
        checksums = json.loads(Path(manifest).read_bytes())
    except (OSError, ValueError):
        return {}
    return checksums if isinstance(checksums, dict) else {}


def left_over(manifest: str, files: Mapping[str, bytes]) -> list[str]:
    """List the files of the manifest's run that are unchanged, and that `files` do not replace."""
    folder = os.path.dirname(manifest)
    replaced = {os.path.basename(path) for path in files}
    found = []
    for name, checksum in _read_manifest(manifest).items():
        path = os.path.join(folder, name)
        if name in replaced or name != os.path.basename(name):
            continue
        if is_written(path) and not os.path.islink(path):
            with suppress(OSError):
                if zlib.crc32(Path(path).read_bytes()) == checksum:
                    found.append(path)
    return found
