"""Lets long computations say how far they are, without knowing who is watching."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Called with the stage's name, the steps done and the steps in all.
watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)


def report(stage: str, done: int = 0, total: int = 1) -> None:
    """A step within a stage has no name, and is not shown."""
    if stage and (watch := watcher.get()):
        watch(stage, done, total)


def tracked(items: Iterable[T], stage: str, total: int) -> Iterator[T]:
    report(stage, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        report(stage, done, total)
