"""The hidden file in which a command lists what it wrote to an output folder.

It maps each name to the CRC-32 of the content, so a file that the user has since changed, or put in
an output's place, is not taken for svdimg's own.
"""

import json
import os
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from svdimg.io.safe_writer import is_existing_file


def manifest_path(folder: str, label: str) -> str:
    """Return the path of the manifest of the command `label`. Commands may share a `folder`."""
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


def stale_outputs(manifest: str, files: Collection[str]) -> list[str]:
    """List the unchanged files of the run that wrote `manifest`, but for those `files` replace."""
    folder = os.path.dirname(manifest)
    replaced = {os.path.basename(path) for path in files}
    stale = []
    for name, checksum in _read_manifest(manifest).items():
        path = os.path.join(folder, name)
        is_in_folder = name == os.path.basename(name)  # an edited manifest may point elsewhere
        if name in replaced or not is_in_folder:
            continue
        if is_existing_file(path) and not os.path.islink(path):
            with suppress(OSError):
                if zlib.crc32(Path(path).read_bytes()) == checksum:
                    stale.append(path)
    return stale
