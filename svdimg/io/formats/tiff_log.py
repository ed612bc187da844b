"""Keeps what tifffile logs while svdimg reads a file out of the host program's log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import tifffile

_captured: ContextVar[list[logging.LogRecord] | None] = ContextVar("captured", default=None)


def _capture_or_pass(record: logging.LogRecord) -> bool:
    """Collect `record` if it arises inside `captured_log`. Return whether it is to be logged."""
    records = _captured.get()
    if records is None:
        return True
    records.append(record)
    return False


tifffile.logger().addFilter(_capture_or_pass)


@contextmanager
def captured_log() -> Iterator[list[logging.LogRecord]]:
    """Collect what tifffile logs in this thread, so that damage is reported once, by its error."""
    records: list[logging.LogRecord] = []
    token = _captured.set(records)
    try:
        yield records
    finally:
        _captured.reset(token)
