"""Runs independent pieces of one computation on threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from svdimg.progress import tracked

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds its own temporaries, and beyond this many they mostly wait for the GIL.
MOST_THREADS = 8


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """As many as the BLAS may use, so that `OMP_NUM_THREADS` and `threadpoolctl` rule here too."""
    allowed = [int(library["num_threads"]) for library in _blas().info()]
    return min(*allowed, os.cpu_count() or 1, MOST_THREADS)


def map_threads(work: Callable[[T], R], items: Sequence[T], stage: str) -> list[R]:
    """`work` of each item, in order. The BLAS has one thread meanwhile."""
    if len(items) < 2:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(thread_count())
    try:
        with _blas().limit(limits=1):
            return list(tracked(pool.map(work, items), stage, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)
