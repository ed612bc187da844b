"""The one exception that bad input raises."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager


class SvdimgError(ValueError):
    """Input that svdimg cannot use. The message is one line: the file, if known, and the cause.

    A parameter stands in backticks, as `rank` or `layout=whole`. The command shows it as a flag.
    """

    def __init__(self, cause: str, path: str | None = None) -> None:
        """Record what is wrong, and with which file if that is known."""
        super().__init__(cause, path)
        self.cause = cause
        self.path = path

    def __str__(self) -> str:
        """Return the message, as "photo.jpg: the file is empty"."""
        return self.cause if self.path is None else f"{self.path}: {self.cause}"


def cause_of(error: OSError) -> str:
    """Return the operating system's reason for an error, without its number or file name."""
    if error.errno == errno.EBADF:
        return "the stream is closed"
    return (error.strerror or str(error)).lower()


@contextmanager
def errors_name_file(path: str | os.PathLike[str] | None) -> Iterator[None]:
    """Turn a failure inside the block into an `SvdimgError` that names `path`.

    An error that names a file already keeps that name.
    """
    name = None if path is None else os.fspath(path)
    try:
        yield
    except SvdimgError as error:
        error.path = error.path or name
        raise
    except BrokenPipeError:  # the reader of a pipe has had enough, which is no fault of the file
        raise
    except OSError as error:
        raise SvdimgError(cause_of(error), name) from error
    except MemoryError as error:
        raise SvdimgError("not enough memory", name) from error
