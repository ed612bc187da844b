"""Works through jobs, in this process or in several, and yields the results in order."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from typing import Any, TypeAlias

from svdimg.cli.report import Outcome
from svdimg.cli.signals import handling
from svdimg.errors import SvdimgError, blaming
from svdimg.files.output import is_stream
from svdimg.files.plan import Job
from svdimg.parallel import thread_count

Work: TypeAlias = Callable[[Job], Outcome]
Result: TypeAlias = Outcome | SvdimgError

# Jobs wait while more than this is in hand, which bounds memory near 2 GB.
PIXELS_IN_HAND = 64_000_000
# Fewer jobs than this finish before the workers would have started.
FEWEST_TO_SHARE = 6

_work_of_this_process: list[Work] = []


def attempt(work: Work, job: Job) -> Result:
    try:
        with blaming(job.source):
            return work(job)
    except SvdimgError as error:
        return SvdimgError(error.cause, error.path)  # without the frames, and the arrays in them
    except Exception as error:  # a fault of svdimg's own must not end the batch
        return SvdimgError(f"internal error: {type(error).__name__}: {error}", job.source)


def _start_worker(work: Work) -> None:
    from multiprocessing import parent_process

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    _work_of_this_process.append(work)


def _attempt_in_worker(job: Job) -> Result:
    return attempt(_work_of_this_process[0], job)


def _in_processes(work: Work, jobs: Sequence[Job], count: int) -> Generator[Result, None, None]:
    """Workers only compute; the results come back to be written here."""
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[name] = str(max(thread_count() // count, 1))
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker, (work,))
    waiting, running = deque(jobs), deque[tuple[Job, Any]]()
    try:
        while waiting or running:
            try:
                in_hand = sum(job.pixels for job, _ in running)
                room = waiting and len(running) < 4 * count
                if not running or (room and in_hand + waiting[0].pixels <= PIXELS_IN_HAND):
                    # A new worker inherits the ignored Ctrl-C, and so prints no traceback.
                    starts = len(multiprocessing.active_children()) < count
                    with handling([signal.SIGINT] if starts else [], signal.SIG_IGN):
                        running.append((waiting[0], pool.submit(_attempt_in_worker, waiting[0])))
                    waiting.popleft()
                    continue
                result = running[0][1].result()
            except BrokenProcessPool:
                cause = "a worker was killed, perhaps for memory; try --jobs 1 --skip-existing"
                yield from (
                    SvdimgError(cause, job.source) for job in [j for j, _ in running] + [*waiting]
                )
                return
            running.popleft()
            yield result
    finally:
        for worker in multiprocessing.active_children() if running else ():
            worker.kill()
        pool.shutdown(cancel_futures=True)


def worker_count(jobs: Sequence[Job], asked: int | None) -> int:
    if len(jobs) < 2 or any(is_stream(job.source) for job in jobs):  # workers inherit no pipes
        return 1
    return min(asked or (thread_count() if len(jobs) >= FEWEST_TO_SHARE else 1), len(jobs))


def results(work: Work, jobs: Sequence[Job], workers: int) -> Generator[Result, None, None]:
    if workers > 1:
        return _in_processes(work, jobs, workers)
    return (attempt(work, job) for job in jobs)
