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

from svdimg._shared.arrays import Array, Rows, spans
from svdimg._shared.progress import tracked

T = TypeVar("T")
R = TypeVar("R")

# Each thread holds its own temporaries, and beyond this many they mostly wait for the GIL.
MAX_THREADS = 8
# A call with fewer multiplications is over before looking for free cores would pay.
MIN_PRODUCTS = 10**9
_PROBE_SECONDS, _PROBES, _TRUSTED_SECONDS = 0.016, 5, 4
_LARGEST_TEMPORARY = 12 * 2**20
_ACCELERATE_THREADS = "VECLIB_MAXIMUM_THREADS"

_taken_over: list[int] = []  # the threads that the BLAS had
_found: dict[int, tuple[float, int]] = {}  # by cores asked for: the time, and those free
_this_thread = threading.local()
_blas_in_use = threading.Lock()  # held while the BLAS's limit is not the one that it was given


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _limits_in_environment() -> list[int]:
    """Read the limits that hold for a BLAS that threadpoolctl cannot see, as Apple's Accelerate."""
    settings = (os.environ.get(name, "") for name in ("OMP_NUM_THREADS", _ACCELERATE_THREADS))
    # OpenMP takes a list, with a number for each level of nesting.
    numbers = (setting.partition(",")[0].strip() for setting in settings)
    return [int(number) for number in numbers if number.isdecimal() and int(number) > 0]


def _allowed_threads() -> int:
    """Count the threads that the BLAS was given, so that its limits rule svdimg's threads too."""
    if hasattr(_this_thread, "is_in_pool"):
        return 1
    given = _taken_over or [int(library["num_threads"]) for library in _blas().info()]
    return min([*(given or _limits_in_environment()), os.cpu_count() or 1])


def thread_count() -> int:
    return min(_allowed_threads(), MAX_THREADS)


def take_over_blas(threads: int | None = None) -> None:
    """Give the BLAS one thread outside `blas_on_free_cores`, in a process that is svdimg's own."""
    _taken_over[:] = [threads or _allowed_threads()]
    _blas().limit(limits=1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy's own, which loads later
    os.environ[_ACCELERATE_THREADS] = str(_taken_over[0])  # it does not read OMP_NUM_THREADS


@contextmanager
def _blas_limited(blas: Any, threads: int) -> Iterator[None]:
    """Limit the BLAS's threads inside the block, unless another block is doing so.

    The limit is the whole process's. A second block would take the first one's limit for the
    host's, and if it ended last it would put that back for good.
    """
    if not _blas_in_use.acquire(blocking=False):
        yield
        return
    try:
        with blas.limit(limits=threads):
            yield
    finally:
        _blas_in_use.release()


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
    """Give the BLAS the free cores, if a call of that many multiplications is worth it."""
    if products < MIN_PRODUCTS or (most := _allowed_threads()) == 1:
        yield
        return
    # Found anew, since SciPy brings a BLAS of its own.
    with _blas_limited(ThreadpoolController().select(user_api="blas"), _free_cores(most)):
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
    """Yield `work` of each item, in order. The BLAS has one thread meanwhile."""
    if len(items) < 2:
        yield from map(work, items)
        return
    # Once glibc has freed a block of this size, it reuses smaller ones. Otherwise it may hand each
    # temporary back to the kernel, and fetching them again takes a quarter of the time.
    np.empty(_LARGEST_TEMPORARY, np.uint8)
    if (threads := thread_count()) == 1:
        yield from tracked(map(work, items), stage, len(items))
        return
    with _blas_limited(_blas(), 1):
        yield from tracked(_in_order(work, items, threads), stage, len(items))


def map_threads(work: Callable[[T], R], items: Sequence[T], stage: str = "") -> list[R]:
    return list(imap_threads(work, items, stage))


def map_blocks(work: Callable[[Array], Array], items: Rows, values: int, stage: str) -> Array:
    """`work` on blocks of `items` that hold about `values` numbers, joined again."""
    parts = spans(len(items), values // math.prod(items.shape[1:]))
    return np.concatenate(map_threads(lambda part: work(items[part]), parts, stage))
