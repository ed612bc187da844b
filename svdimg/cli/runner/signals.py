"""Makes Ctrl-C end a command at once, and leave nothing behind.

Python notices a signal only between library calls, and one of those can take minutes. So signals
kill the process outright, except in the short spells when there is something to clean up.
"""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from types import FrameType
from typing import NoReturn

# Windows has no SIGHUP.
_FATAL_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


class _FatalSignal(BaseException):
    """Unwinds the stack after a fatal signal. Its argument is the signal's number."""


def die_at_once_on_interrupt() -> None:
    """Let Ctrl-C kill the process without Python's handler, unless the shell has it ignored."""
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def _handling(
    signals: Sequence[int], handler: Callable[[int, FrameType | None], None]
) -> Iterator[None]:
    """Install `handler` for these signals inside the block, and then put back the earlier ones."""
    earlier_handlers = {number: signal.signal(number, handler) for number in signals}
    try:
        yield
    finally:
        for number, earlier in earlier_handlers.items():
            signal.signal(number, earlier)


@contextmanager
def deferring_interrupt() -> Iterator[None]:
    """Make Ctrl-C wait for the end of the block, and never reach a process started in it."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    caught: list[int] = []
    # The mask is what a child inherits. The handler is for a signal that another thread takes.
    with _handling([signal.SIGINT], lambda number, _: caught.append(number)):
        earlier_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, earlier_mask)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _raise_fatal_signal(number: int, _: FrameType | None) -> NoReturn:
    """Turn a signal into an exception, so that `finally` blocks run."""
    raise _FatalSignal(number)


@contextmanager
def cleaning_up_first() -> Iterator[None]:
    """Let a fatal signal unwind the block, and only then kill the process with that signal."""
    unhandled = [number for number in _FATAL_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    try:
        with _handling(unhandled, _raise_fatal_signal):
            yield
    except _FatalSignal as fatal:
        signal.raise_signal(fatal.args[0])
        raise
