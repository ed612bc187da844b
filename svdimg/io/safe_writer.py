"""Writes every output file, so that each is either complete or as it was before."""

import os
import stat
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TypeAlias

from svdimg.errors import SvdimgError, errors_name_file
from svdimg.io.permissions import Access, Privacy, set_mode_within
from svdimg.io.source import STANDARD_STREAM

_PERMISSION_BITS = 0o777

# Writes a file that may be too large for memory into an empty one, which it may seek in and read.
Writer: TypeAlias = Callable[[IO[bytes]], None]
Content: TypeAlias = bytes | Writer


@dataclass(frozen=True)
class Origin:
    """What outputs were made from. They are no more readable than its `privacy` allows."""

    privacy: Privacy = field(default_factory=Privacy)
    copied: os.stat_result | None = None  # a copy takes this file's mode and date, as with gzip


def is_stream(path: str) -> bool:
    """Return whether `path` is standard output, a FIFO or a device, which is never replaced."""
    if path in (STANDARD_STREAM, "/dev/stdout") or path.startswith("/dev/fd/"):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def is_existing_file(path: str) -> bool:
    """Return whether `path` is a regular file, which writing to it would replace."""
    return os.path.isfile(path) and not is_stream(path)


def check_free(path: str, force: bool) -> None:
    """Refuse an output `path` that is a folder, or an existing file unless `force` is set."""
    if os.path.isdir(path) and not is_stream(path):
        raise SvdimgError("is a folder; name another output with `output`", path)
    if is_existing_file(path) and not force:
        raise SvdimgError("already exists; use `force` to replace it", path)


def _write_content(file: IO[bytes], content: Content) -> int:
    """Write `content` to an empty `file`, and return its length."""
    if isinstance(content, bytes):
        return file.write(content)
    content(file)
    return file.seek(0, os.SEEK_END)


def _write_to_stream(path: str, content: Content) -> int:
    """Append `content` to standard output, a FIFO or a device, and return its length."""
    to_stdout = path == STANDARD_STREAM
    with open(sys.stdout.fileno() if to_stdout else path, "ab", closefd=not to_stdout) as stream:
        if stream.isatty():
            raise SvdimgError("is a terminal, which cannot show binary data; redirect it")
        if isinstance(content, bytes):
            return stream.write(content)
        import shutil
        import tempfile

        with tempfile.TemporaryFile() as file:  # since a pipe allows no seeking
            length = _write_content(file, content)
            file.seek(0)
            shutil.copyfileobj(file, stream)
        return length


def _set_permissions(draft: Path, target: Path, origin: Origin) -> None:
    """Give the draft the mode of the file that it replaces or copies, less what is private."""
    limits = origin.privacy.limits_at(target)
    if target.exists():
        mode = stat.S_IMODE(target.stat().st_mode)
        limits.add(Access.of_file(target.stat()))
    else:
        mode = (origin.copied or draft.stat()).st_mode & _PERMISSION_BITS
    set_mode_within(draft, mode, limits)


def _write_draft(draft: Path, target: Path, content: Content, origin: Origin) -> int:
    """Write the file to be renamed to `target`, with its mode and date, and return its length."""
    with open(draft, "x+b") as file:
        _set_permissions(draft, target, origin)
        length = _write_content(file, content)
        if target.exists():
            # A crash just after the rename must not leave an empty file where a good one was.
            file.flush()
            os.fsync(file.fileno())
    if origin.copied:
        with suppress(PermissionError):
            os.utime(draft, ns=(origin.copied.st_atime_ns, origin.copied.st_mtime_ns))
    return length


def write_files(files: Mapping[str, Content], *, force: bool, origin: Origin | None = None) -> int:
    """Write `files`, which maps paths to contents, and return the bytes written.

    Existing ones are replaced only with `force`.

    Each is written as a draft under a temporary name, and renamed when all are complete. A
    failure removes the drafts, and the folders that were made for them.
    """
    drafts: dict[str, tuple[Path, Path]] = {}  # for each path, its draft and its real target
    new_folders: list[Path] = []
    byte_count = 0
    try:
        for path, content in files.items():
            with errors_name_file(path):
                if is_stream(path):
                    byte_count += _write_to_stream(path, content)
                    continue
                target = Path(os.path.realpath(path))
                new_folders += [folder for folder in target.parents if not folder.exists()]
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = target.with_name(f".svdimg-{os.urandom(6).hex()}.tmp")
                drafts[path] = (draft, target)
                byte_count += _write_draft(draft, target, content, origin or Origin())
        for path in drafts:
            check_free(path, force)
        for path, (draft, target) in drafts.items():
            with errors_name_file(path):
                draft.replace(target)
    except BaseException:
        for draft, _ in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
        raise
    return byte_count
