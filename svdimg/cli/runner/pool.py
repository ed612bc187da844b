"""Runs work in other processes, for jobs too small to gain from threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor, Future
from typing import Any, TypeVar

from svdimg._shared.threads import take_over_blas, thread_count
from svdimg.cli.runner.signals import holding_back_interrupt
from svdimg.errors import SvdimgError
from svdimg.io.formats.pillow import take_over_pillow_limits

T = TypeVar("T")
R = TypeVar("R")

_work_of_this_process: list[Callable[[Any], Any]] = []


def _start_worker(work: Callable[[Any], Any], threads: int) -> None:
    from multiprocessing import parent_process

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    take_over_blas(threads)
    take_over_pillow_limits()
    _work_of_this_process.append(work)


def _work_in_worker(item: Any) -> Any:
    return _work_of_this_process[0](item)


def in_processes(
    work: Callable[[T], R], items: Sequence[T], count: int, load: Callable[[T], float] = lambda _: 0
) -> Generator[R, None, None]:
    """`work` of each item, in order. An item waits while the `load` in hand would exceed 1.

    Consume it inside `cleaning_up_first`, and close it there.
    """
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context, threads = multiprocessing.get_context("spawn"), max(thread_count() // count, 1)
    pool = ProcessPoolExecutor(count, context, _start_worker, (work, threads))
    running = deque[tuple[float, Future[R]]]()
    try:
        for item in items:
            while running and (
                len(running) >= 4 * count or load(item) + sum(n for n, _ in running) > 1
            ):
                yield running[0][1].result()
                running.popleft()
            with holding_back_interrupt():  # or a worker that starts now would print a traceback
                running.append((load(item), pool.submit(_work_in_worker, item)))
        while running:
            yield running[0][1].result()
            running.popleft()
    except BrokenExecutor as error:
        raise SvdimgError("a worker was killed, perhaps for memory") from error
    finally:
        if running:
            for worker in multiprocessing.active_children():
                worker.kill()
        pool.shutdown(cancel_futures=True)
