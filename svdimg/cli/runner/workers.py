"""Works through jobs, in this process or in several, and yields the results in order."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeAlias

from svdimg._shared.threads import thread_count
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.pool import in_processes
from svdimg.cli.runner.report import Outcome
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.io.output import is_stream

Work: TypeAlias = Callable[[Job], Outcome]
Result: TypeAlias = Outcome | SvdimgError

# Jobs wait while more than this is in hand, which bounds memory near 2 GB.
PIXELS_IN_HAND = 64_000_000
# Fewer jobs than this finish before the workers would have started.
MIN_TO_SHARE = 6


def attempt(work: Work, job: Job) -> Result:
    try:
        with errors_name_file(job.source):
            return work(job)
    except SvdimgError as error:
        return SvdimgError(error.cause, error.path)  # without the frames, and the arrays in them
    except Exception as error:  # a fault of svdimg's own must not end the batch
        return SvdimgError(f"internal error: {type(error).__name__}: {error}", job.source)


def worker_count(jobs: Sequence[Job], asked: int | None) -> int:
    if len(jobs) < 2 or any(is_stream(job.source) for job in jobs):  # workers inherit no pipes
        return 1
    return min(asked or (thread_count() if len(jobs) >= MIN_TO_SHARE else 1), len(jobs))


def results(work: Work, jobs: Sequence[Job], workers: int) -> Generator[Result, None, None]:
    """Workers only compute; the results come back to be written here."""
    if workers == 1:
        yield from (attempt(work, job) for job in jobs)
        return
    done = 0
    shared = in_processes(
        partial(attempt, work), jobs, workers, lambda j: j.pixels / PIXELS_IN_HAND
    )
    try:
        with closing(shared):
            for done, result in enumerate(shared, 1):  # noqa: B007
                yield result
    except SvdimgError as error:
        yield from (SvdimgError(f"{error.cause}; try `jobs=1`", job.source) for job in jobs[done:])
