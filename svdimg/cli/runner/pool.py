"""Runs work in other processes, for jobs too small to gain from threads."""

import os
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any, TypeVar

from svdimg._shared.threads import results_in_order, take_over_blas, thread_count
from svdimg.cli.runner.signals import deferring_interrupt
from svdimg.errors import SvdimgError
from svdimg.io.formats.pillow import take_over_pillow_limits

Item = TypeVar("Item")
Returned = TypeVar("Returned")

# How often the workers are looked at, to see whether one has died.
_WATCH_SECONDS = 0.5

# In a worker process, the function to apply. It may hold a model, so it is sent only once.
_work: Callable[[Any], Any]


def _exit_with_parent() -> None:
    """Wait for the parent process to end, and then end this one, so that no worker is left."""
    from multiprocessing import parent_process

    parent = parent_process()
    if parent:
        parent.join()
        os._exit(1)


def _start_worker(work: Callable[[Any], Any], threads: int) -> None:
    """Set up a new worker process to apply `work`, on its share of the threads."""
    global _work
    _work = work
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    take_over_blas(threads)
    take_over_pillow_limits()


def _apply_work(item: Any) -> Any:
    """Apply, in a worker process, the function that it was started with."""
    return _work(item)


def _kill_workers(pool: Any) -> None:
    """Kill the workers of a process pool, in such a way that it can still be shut down."""
    from multiprocessing import active_children

    for worker in active_children():
        worker.kill()
    # The pool would wait for ever for the rest of a result that a worker had half sent. With its
    # own end of that pipe closed too, it reads an end of file. It has no public way to do this.
    pool._result_queue._writer.close()


def _watch_workers(pool: Any, is_over: threading.Event) -> None:
    """Kill all the pool's workers if one of them dies before `is_over` is set.

    The pool itself notices a death only between results, and not while it is receiving one.
    """
    from multiprocessing.connection import wait

    while not is_over.wait(_WATCH_SECONDS):
        workers = list(pool._processes.values())
        if wait([worker.sentinel for worker in workers], timeout=0):
            _kill_workers(pool)
            return


def in_processes(
    work: Callable[[Item], Returned],
    items: Sequence[Item],
    count: int,
    load: Callable[[Item], float] = lambda _: 0,
) -> Generator[Returned, None, None]:
    """Run `work` on each item in `count` processes, and yield the results in order.

    An item waits while the `load` of those in progress would exceed 1. Consume the generator
    inside `cleaning_up_first`, and close it there, so that Ctrl-C also stops the workers.
    """
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    threads_each = max(thread_count() // count, 1)
    pool = ProcessPoolExecutor(
        max_workers=count,
        mp_context=multiprocessing.get_context("spawn"),
        initializer=_start_worker,
        initargs=(work, threads_each),
    )

    def submit(item: Item) -> Future[Returned]:
        """Hand an item to the pool, which may start a worker for it."""
        with deferring_interrupt():  # or a worker that starts now would print a traceback
            return pool.submit(_apply_work, item)

    is_over = threading.Event()
    watcher = threading.Thread(target=_watch_workers, args=(pool, is_over), daemon=True)
    watcher.start()
    received = 0
    try:
        for result in results_in_order(submit, items, count, load):
            received += 1
            yield result
    except BrokenExecutor as error:
        raise SvdimgError("a worker was killed, perhaps for memory") from error
    finally:
        is_over.set()
        watcher.join()
        if received < len(items):
            _kill_workers(pool)
        pool.shutdown(cancel_futures=True)
