"""Ctrl-C ends a command at once, and leaves nothing behind.

Python notices a signal only between library calls, and one of those can take minutes. So signals
kill the process outright, except in the short spells when there is something to clean up.
"""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

_ENDINGS = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]


class _Ended(BaseException):
    pass


def die_at_once_on_interrupt() -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def _handling(
    numbers: Sequence[int], handler: Callable[[int, FrameType | None], None]
) -> Iterator[None]:
    earlier = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)


@contextmanager
def holding_back_interrupt() -> Iterator[None]:
    """Ctrl-C waits for the end of the block, and never reaches a process that is started in it."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    caught: list[int] = []
    # The mask is what a child inherits. The handler is for a signal that another thread takes.
    with _handling([signal.SIGINT], lambda number, _: caught.append(number)):
        earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _end(number: int, _: FrameType | None) -> NoReturn:
    raise _Ended(number)


@contextmanager
def cleaning_up_first() -> Iterator[None]:
    """A fatal signal unwinds the block, and only then kills the process."""
    try:
        with _handling([n for n in _ENDINGS if signal.getsignal(n) == signal.SIG_DFL], _end):
            yield
    except _Ended as ended:
        signal.raise_signal(ended.args[0])
        raise
