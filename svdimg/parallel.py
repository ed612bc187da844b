"""Uses all cores for one computation, and does not fight other programs for them.

A BLAS's threads spin while they wait for each other, which on a busy machine takes three times as
long as one thread would. So work is cut into pieces for threads that sleep, and the BLAS gets its
own only for a large call that cannot be cut, and only as many as there are free cores.
"""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from svdimg.arrays import Array, Rows, spans
from svdimg.progress import tracked

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds its own temporaries, and beyond this many they mostly wait for the GIL.
MOST_THREADS = 8
# A call with fewer multiplications is over before looking for free cores would pay.
FEWEST_PRODUCTS = 10**9
_PROBE_SECONDS, _PROBES, _TRUSTED_SECONDS = 0.016, 5, 4
_LARGEST_TEMPORARY = 12 * 2**20

_taken_over: list[int] = []  # the threads that the BLAS had
_found: dict[int, tuple[float, int]] = {}  # by cores asked for: the time, and those free
_this_thread = threading.local()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _allowed_threads() -> int:
    """Those that the BLAS was given, so `OMP_NUM_THREADS` and `threadpoolctl` rule here too."""
    if hasattr(_this_thread, "is_in_pool"):
        return 1
    given = _taken_over or [int(library["num_threads"]) for library in _blas().info()]
    return min([*given, os.cpu_count() or 1])


def thread_count() -> int:
    return min(_allowed_threads(), MOST_THREADS)


def take_over_blas(threads: int | None = None) -> None:
    """For a process that is svdimg's own: outside `blas_on_free_cores`, the BLAS has one thread."""
    _taken_over[:] = [threads or _allowed_threads()]
    _blas().limit(limits=1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy's own, which loads later


def _keep_busy(until: float) -> None:
    angles = np.ones(20_000)
    while time.perf_counter() < until:
        np.cos(angles, out=angles)


def _cores_given(most: int) -> int:
    """To that many busy threads. A load average would lag, and count other containers' cores."""
    start, used = time.perf_counter(), time.process_time()
    with ThreadPoolExecutor(most) as pool:
        pool.map(_keep_busy, [start + _PROBE_SECONDS] * most)
    cores = (time.process_time() - used) / (time.perf_counter() - start)
    return min(max(int(cores + 0.4), 1), most)


def _free_cores(most: int) -> int:
    if most in _found and time.monotonic() - _found[most][0] < _TRUSTED_SECONDS:
        return _found[most][1]
    cores = 1
    for _ in range(_PROBES):  # the scheduler may start two threads on one core
        if (cores := max(cores, _cores_given(most))) == most:
            break
    _found[most] = time.monotonic(), cores
    return cores


@contextmanager
def blas_on_free_cores(products: float) -> Iterator[None]:
    """For a call of about that many multiplications."""
    if products < FEWEST_PRODUCTS or (most := _allowed_threads()) == 1:
        yield
        return
    # Found anew, since SciPy brings a BLAS of its own.
    with ThreadpoolController().limit(limits=_free_cores(most), user_api="blas"):
        yield


def _mark_thread() -> None:
    _this_thread.is_in_pool = True


def _in_order(work: Callable[[T], R], items: Sequence[T], threads: int) -> Iterator[R]:
    """Only a few results wait to be taken, which bounds their memory."""
    pool, running = ThreadPoolExecutor(threads, initializer=_mark_thread), deque[Future[R]]()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 4 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def imap_threads(work: Callable[[T], R], items: Sequence[T], stage: str) -> Iterator[R]:
    """`work` of each item, in order. The BLAS has one thread meanwhile."""
    if len(items) < 2:
        yield from map(work, items)
        return
    # Once glibc has freed a block of this size, it reuses smaller ones. Otherwise it may hand each
    # temporary back to the kernel, and fetching them again takes a quarter of the time.
    np.empty(_LARGEST_TEMPORARY, np.uint8)
    if (threads := thread_count()) == 1:
        yield from tracked(map(work, items), stage, len(items))
        return
    with _blas().limit(limits=1):
        yield from tracked(_in_order(work, items, threads), stage, len(items))


def map_threads(work: Callable[[T], R], items: Sequence[T], stage: str = "") -> list[R]:
    return list(imap_threads(work, items, stage))


def map_blocks(work: Callable[[Array], Array], items: Rows, values: int, stage: str) -> Array:
    """`work` on blocks of `items` that hold about `values` numbers, joined again."""
    parts = spans(len(items), values // math.prod(items.shape[1:]))
    return np.concatenate(map_threads(lambda part: work(items[part]), parts, stage))
