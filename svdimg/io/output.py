"""The one safe writer: an output is either complete or as it was before."""

import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from svdimg.errors import SvdimgError, blaming
from svdimg.io.source import STANDARD_STREAM


@dataclass(frozen=True)
class Origin:
    """The file that outputs were made from. A copy takes its mode and date, as with gzip."""

    status: os.stat_result
    is_copy: bool

    @classmethod
    def of(cls, path: str, *, is_copy: bool) -> "Origin | None":
        return cls(os.stat(path), is_copy) if is_written(path) else None

    def mode_for(self, usual: int, *, is_new: bool) -> int:
        """Nothing that is made from a private file, or that replaces one, is less private."""
        mode = self.status.st_mode & 0o777
        return mode if self.is_copy and is_new else usual & (mode | stat.S_IRWXU)


def is_stream(path: str) -> bool:
    """Standard output, a FIFO or a device: written through, never replaced."""
    if path in (STANDARD_STREAM, "/dev/stdout") or path.startswith("/dev/fd/"):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def is_written(path: str) -> bool:
    return os.path.isfile(path) and not is_stream(path)


def check_free(path: str, force: bool) -> None:
    if os.path.isdir(path) and not is_stream(path):
        raise SvdimgError("is a folder; name another output with `output`", path)
    if is_written(path) and not force:
        raise SvdimgError("already exists; use `force` to replace it", path)


def _write_through(path: str, data: bytes) -> None:
    to_stdout = path == STANDARD_STREAM
    with open(sys.stdout.fileno() if to_stdout else path, "ab", closefd=not to_stdout) as stream:
        if stream.isatty():
            raise SvdimgError("is a terminal, which cannot show binary data; redirect it")
        stream.write(data)


def _write_draft(draft: Path, target: Path, data: bytes, origin: Origin | None) -> None:
    with open(draft, "xb") as file:
        mode = stat.S_IMODE((target if target.exists() else draft).stat().st_mode)
        with suppress(PermissionError):  # some file systems have no modes
            os.chmod(draft, origin.mode_for(mode, is_new=not target.exists()) if origin else mode)
        file.write(data)
        if target.exists():
            # A crash just after the rename must not leave an empty file where a good one was.
            file.flush()
            os.fsync(file.fileno())
    if origin and origin.is_copy:
        with suppress(PermissionError):
            os.utime(draft, ns=(origin.status.st_atime_ns, origin.status.st_mtime_ns))


def write_files(files: Mapping[str, bytes], *, force: bool, origin: Origin | None = None) -> None:
    """Write each under a temporary name, and rename them only when all are complete."""
    drafts: dict[str, tuple[Path, Path]] = {}
    new_folders: list[Path] = []
    try:
        for path, data in files.items():
            with blaming(path):
                if is_stream(path):
                    _write_through(path, data)
                    continue
                target = Path(os.path.realpath(path))
                new_folders += [folder for folder in target.parents if not folder.exists()]
                target.parent.mkdir(parents=True, exist_ok=True)
                drafts[path] = target.with_name(f".svdimg-{os.urandom(6).hex()}.tmp"), target
                _write_draft(*drafts[path], data, origin)
        for path in drafts:
            check_free(path, force)
        for path, (draft, target) in drafts.items():
            with blaming(path):
                draft.replace(target)
    except BaseException:
        for draft, _ in drafts.values():
            with suppress(OSError):
                draft.unlink()
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()
        raise
