"""Runs independent pieces of one computation on threads."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np

from svdimg.arrays import Array, Rows, spans
from svdimg.progress import tracked

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds its own temporaries, and beyond this many they mostly wait for the GIL.
MOST_THREADS = 8
_LARGEST_TEMPORARY = 12 * 2**20


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """As many as the BLAS may use, so that `OMP_NUM_THREADS` and `threadpoolctl` rule here too."""
    allowed = [int(library["num_threads"]) for library in _blas().info()]
    return min(*allowed, os.cpu_count() or 1, MOST_THREADS)


def imap_threads(work: Callable[[T], R], items: Sequence[T], stage: str) -> Iterator[R]:
    """`work` of each item, in order. The BLAS has one thread meanwhile."""
    if len(items) < 2:
        yield from map(work, items)
        return
    # Once glibc has freed a block of this size, it reuses smaller ones. Otherwise it may hand each
    # temporary back to the kernel, and fetching them again takes a quarter of the time.
    np.empty(_LARGEST_TEMPORARY, np.uint8)
    pool = ThreadPoolExecutor(thread_count())
    try:
        with _blas().limit(limits=1):
            yield from tracked(pool.map(work, items), stage, len(items))
    finally:
        pool.shutdown(cancel_futures=True)


def map_threads(work: Callable[[T], R], items: Sequence[T], stage: str) -> list[R]:
    return list(imap_threads(work, items, stage))


def map_blocks(work: Callable[[Array], Array], items: Rows, values: int, stage: str) -> Array:
    """`work` on blocks of `items` that hold about `values` numbers, joined again."""
    parts = spans(len(items), values // math.prod(items.shape[1:]))
    return np.concatenate(map_threads(lambda part: work(items[part]), parts, stage))
