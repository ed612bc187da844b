"""Lets long computations say how far they are, without knowing who is watching."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

# Called with the stage's name, the steps done and the steps in all.
watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)


def report(stage: str, done: int = 0, total: int = 1) -> None:
    """Tell the progress bar, if there is one, that `done` of a stage's `total` steps are done.

    A `stage` with no name is a part of another one, and is not shown.
    """
    notify = watcher.get()
    if stage and notify:
        notify(stage, done, total)


def tracked(items: Iterable[Item], stage: str, total: int) -> Iterator[Item]:
    """Yield each of the `total` items, and report progress once the caller is done with it."""
    report(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        report(stage, done, total)


@contextmanager
def unreported() -> Iterator[None]:
    """Hide the stages inside the block, which are a part of one that is being reported."""
    token = watcher.set(None)
    try:
        yield
    finally:
        watcher.reset(token)
