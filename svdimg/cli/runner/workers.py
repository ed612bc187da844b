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
from svdimg.io.safe_writer import is_stream

Work: TypeAlias = Callable[[Job], Outcome]
Result: TypeAlias = Outcome | SvdimgError

# Jobs wait while more than this is in progress, which bounds memory near 2 GB.
MAX_PIXELS_IN_PROGRESS = 64_000_000
# Fewer jobs than this finish before the workers would have started.
MIN_JOBS_FOR_PROCESSES = 6


def attempt(work: Work, job: Job) -> Result:
    """Do one job, and return its error in place of raising it, so that the batch goes on."""
    try:
        with errors_name_file(job.source):
            return work(job)
    except SvdimgError as error:
        return SvdimgError(error.cause, error.path)  # without the frames, and the arrays in them
    except Exception as error:
        return SvdimgError(f"internal error: {type(error).__name__}: {error}", job.source)


def worker_count(jobs: Sequence[Job], requested: int | None) -> int:
    """Return how many processes to use: the `requested` --jobs, or by default one for each core."""
    if len(jobs) < 2 or any(is_stream(job.source) for job in jobs):  # workers inherit no pipes
        return 1
    if any(job.is_long_stack for job in jobs):  # whose output is too large to be sent back
        return 1
    if requested is None and len(jobs) < MIN_JOBS_FOR_PROCESSES:
        return 1
    return min(requested or thread_count(), len(jobs))


def _memory_load(job: Job) -> float:
    """Return the job's share of the pixels that may be in progress at once."""
    return job.pixels / MAX_PIXELS_IN_PROGRESS


def run_jobs(work: Work, jobs: Sequence[Job], workers: int) -> Generator[Result, None, None]:
    """Yield each job's outcome or error, in order. Workers only compute, and write nothing."""
    if workers == 1:
        for job in jobs:
            yield attempt(work, job)
        return
    done = 0
    try:
        with closing(in_processes(partial(attempt, work), jobs, workers, _memory_load)) as results:
            for result in results:
                done += 1
                yield result
    except SvdimgError as error:  # the pool broke, and took the remaining jobs with it
        for job in jobs[done:]:
            yield SvdimgError(f"{error.cause}; try `jobs=1`", job.source)
