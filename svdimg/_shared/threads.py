"""Spreads one computation over the cores, in a way that does not depend on how busy they are.

A BLAS's threads spin while they wait for each other, so on a busy machine they slow each other
down. Work is therefore cut into fixed pieces for Python threads, which sleep while they wait, and
the BLAS has one thread meanwhile. It gets more only for a large LAPACK call, which cannot be cut.
Their number is fixed too, so the same input gives the same bytes under any load.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from svdimg._shared.arrays import Array, Rows, spans
from svdimg._shared.progress import tracked

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread holds its own temporaries, and beyond this many they mostly wait for the GIL.
MAX_THREADS = 8
# A call with fewer multiplications is over before more threads would pay.
MIN_MULTIPLICATIONS = 10**9
_QUEUED_FOR_EACH_WORKER = 4
_LARGEST_TEMPORARY_BYTES = 12 * 2**20
_ACCELERATE_THREADS = "VECLIB_MAXIMUM_THREADS"

# The threads that the BLAS had before `take_over_blas`; None in a host program's process.
_threads_taken_over: int | None = None
_this_thread = threading.local()
_blas_limit_lock = threading.Lock()


@cache
def _numpy_blas() -> Any:
    """Return threadpoolctl's controller of the BLAS libraries that were loaded at the start."""
    return ThreadpoolController().select(user_api="blas")


def _limits_in_environment() -> list[int]:
    """Read the limits that hold for a BLAS that threadpoolctl cannot see, as Apple's Accelerate."""
    limits = []
    for name in ("OMP_NUM_THREADS", _ACCELERATE_THREADS):
        # OpenMP takes a list, with a number for each level of nesting.
        outermost = os.environ.get(name, "").partition(",")[0].strip()
        if outermost.isdecimal() and int(outermost) > 0:
            limits.append(int(outermost))
    return limits


def _allowed_threads() -> int:
    """Count the threads that the BLAS was given, so that its limits rule svdimg's threads too."""
    if hasattr(_this_thread, "is_in_pool"):
        return 1
    if _threads_taken_over is not None:
        limits = [_threads_taken_over]
    else:
        limits = [int(library["num_threads"]) for library in _numpy_blas().info()]
    if not limits:
        limits = _limits_in_environment()
    return min([*limits, os.cpu_count() or 1])


def thread_count() -> int:
    """Return how many threads to spread work over: 1 inside a thread that is itself one of them."""
    return min(_allowed_threads(), MAX_THREADS)


def take_over_blas(threads: int | None = None) -> None:
    """Give the BLAS one thread outside `threaded_blas`, in a process that is svdimg's own.

    `threads` is how many this process may use in all; by default, as many as the BLAS had.
    """
    global _threads_taken_over
    _threads_taken_over = threads or _allowed_threads()
    _numpy_blas().limit(limits=1)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # for SciPy's own, which loads later
    os.environ[_ACCELERATE_THREADS] = str(_threads_taken_over)  # it ignores OMP_NUM_THREADS


@contextmanager
def _blas_limited(blas: Any, threads: int) -> Iterator[None]:
    """Limit the BLAS's threads inside the block, unless another block is doing so.

    The limit is the whole process's. A second block would take the first one's limit for the
    host's, and if it ended last it would put that back for good.
    """
    if not _blas_limit_lock.acquire(blocking=False):
        yield
        return
    try:
        with blas.limit(limits=threads):
            yield
    finally:
        _blas_limit_lock.release()


@contextmanager
def threaded_blas(multiplications: float) -> Iterator[None]:
    """Give the BLAS all allowed threads inside the block, if its work is large enough to gain.

    `multiplications` is a rough count of those that the block will do.
    """
    if multiplications < MIN_MULTIPLICATIONS or _allowed_threads() == 1:
        yield
        return
    # Looked for anew, since SciPy brings a BLAS of its own.
    with _blas_limited(ThreadpoolController().select(user_api="blas"), _allowed_threads()):
        yield


def results_in_order(
    submit: Callable[[Item], Future[Result]],
    items: Sequence[Item],
    workers: int,
    load: Callable[[Item], float] = lambda _: 0,
) -> Iterator[Result]:
    """Submit each item to a pool of `workers`, and yield the results in the order of the items.

    Only a few items are submitted ahead, which bounds the memory of the results that wait. An item
    also waits while the sum of its `load` and of those in progress would exceed 1.
    """
    pending: deque[tuple[Future[Result], float]] = deque()

    def has_room_for(item: Item) -> bool:
        """Return whether the pool can take `item` before another result is collected."""
        total_load = load(item) + sum(pending_load for _, pending_load in pending)
        return len(pending) < _QUEUED_FOR_EACH_WORKER * workers and total_load <= 1

    for item in items:
        while pending and not has_room_for(item):
            yield pending.popleft()[0].result()
        pending.append((submit(item), load(item)))
    while pending:
        yield pending.popleft()[0].result()


def _mark_pool_thread() -> None:
    """Mark this thread as a pool's, so that the work in it starts no threads of its own."""
    _this_thread.is_in_pool = True


def _raise_malloc_thresholds() -> None:
    """Make glibc keep freed arrays of a few megabytes for reuse, by freeing one larger array.

    glibc raises its mmap and trim thresholds to the largest block that it has freed. Below them it
    would hand each temporary back to the kernel, and the page faults take a quarter of the time.
    """
    np.empty(_LARGEST_TEMPORARY_BYTES, np.uint8)


def imap_threads(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str
) -> Iterator[Result]:
    """Run `work` on each item in threads, and yield the results in order.

    The BLAS has one thread meanwhile. `stage` names the work in the progress bar.
    """
    if len(items) < 2:
        yield from map(work, items)
        return
    _raise_malloc_thresholds()
    threads = thread_count()
    if threads == 1:
        yield from tracked(map(work, items), stage, len(items))
        return
    with _blas_limited(_numpy_blas(), 1):
        pool: Executor = ThreadPoolExecutor(threads, initializer=_mark_pool_thread)
        try:
            results = results_in_order(lambda item: pool.submit(work, item), items, threads)
            yield from tracked(results, stage, len(items))
        finally:
            pool.shutdown(cancel_futures=True)


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], stage: str = ""
) -> list[Result]:
    """Run `work` on each item in threads, and return the results in order."""
    return list(imap_threads(work, items, stage))


def map_blocks(work: Callable[[Array], Array], items: Rows, values: int, stage: str) -> Array:
    """Run `work` in threads on blocks of rows of `items`, and concatenate the results.

    Each block holds about `values` numbers.
    """
    blocks = spans(len(items), values // math.prod(items.shape[1:]))
    return np.concatenate(map_threads(lambda block: work(items[block]), blocks, stage))
