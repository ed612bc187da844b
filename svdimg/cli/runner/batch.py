"""Runs a plan: checks each output, does the work, writes, reports and sets the exit status."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cache, partial

from svdimg import progress
from svdimg.cli.options import Settings
from svdimg.cli.runner.jobs import Inputs, Job, check_folder_exists, check_not_input, is_done
from svdimg.cli.runner.planning import Plan
from svdimg.cli.runner.progress_bar import ProgressBar
from svdimg.cli.runner.report import Outcome, Reporter
from svdimg.cli.runner.signals import cleaning_up_first
from svdimg.cli.runner.workers import Result, Work, results, worker_count
from svdimg.errors import SvdimgError, blaming
from svdimg.io.output import Origin, check_free, is_written, write_files
from svdimg.io.source import identities
from svdimg.units import bytes_text, count_text, share_text


@contextmanager
def preparing(settings: Settings, source: str) -> Iterator[None]:
    """For reading what all the jobs need, such as a model: a failure ends the command."""
    try:
        with blaming(source):
            yield
    except SvdimgError as error:
        Reporter(settings, ProgressBar(wanted=False)).failed(source, error)
        sys.exit(1)


def _outputs(job: Job, plan: Plan) -> list[str]:
    parts = [os.path.join(job.target, part) for part in plan.parts] or [job.target]
    return [*parts, *plan.extras]


def _obstacle(job: Job, plan: Plan, settings: Settings, inputs: Inputs) -> SvdimgError | None:
    if not job.target:
        return None
    try:
        if plan.named_file:
            check_folder_exists(job.target)
        for path in _outputs(job, plan):
            check_not_input(path, inputs)
            if settings.skip_existing and is_written(path) and not settings.force:
                cause = f"is older than {job.source}, so it was made from another file"
                raise SvdimgError(f"{cause}; use `force` to replace it, or rename one", path)
            check_free(path, settings.force or settings.dry_run)
    except SvdimgError as error:
        return error
    return None


def _write(job: Job, outcome: Outcome, plan: Plan, reporter: Reporter) -> None:
    force = reporter.settings.force
    is_rerun = sum(is_written(path) for path in outcome.files) > 2
    write_files(outcome.files, force=force, origin=Origin.of(job.source, is_copy=outcome.is_copy))
    # One of a set of outputs that this run has no use for would be left from the earlier one.
    for path in _outputs(job, plan) if is_rerun else ():
        if path != job.target and path not in outcome.files and is_written(path):
            with blaming(path):
                os.remove(path)
            reporter.say(f"removed {path}, which was left from an earlier run")


def _finish(
    job: Job, result: Result, plan: Plan, reporter: Reporter, inputs: Inputs
) -> Counter[str]:
    try:
        if isinstance(result, SvdimgError):
            raise result
        if result.target:
            check_not_input((job := replace(job, target=result.target)).target, inputs)
        if not reporter.settings.dry_run:
            with cleaning_up_first():
                _write(job, result, plan, reporter)
    except SvdimgError as error:
        reporter.failed(job.source, error)
        return Counter(failed=1)
    reporter.done(job, result)
    sizes = {key: result.record.get(key, 0) for key in ("input_bytes", "output_bytes")}
    return Counter(done=1, **sizes)


def _total(tally: Counter[str], skipped: int) -> str:
    parts = [f"{count_text(tally['done'], 'file')} done"]
    if tally["input_bytes"] and tally["output_bytes"]:
        parts[0] += f", {bytes_text(tally['input_bytes'])} -> {bytes_text(tally['output_bytes'])}"
        if (saved := tally["input_bytes"] - tally["output_bytes"]) > 0:
            parts[0] += f", saved {bytes_text(saved)} ({share_text(saved / tally['input_bytes'])})"
    others = {"failed": tally["failed"], "already there": tally["existing"], "skipped": skipped}
    return "total: " + "; ".join(parts + [f"{n:,} {what}" for what, n in others.items() if n])


def _run_jobs(work: Work, plan: Plan, reporter: Reporter, also_read: Sequence[str]) -> Counter[str]:
    settings = reporter.settings
    jobs = [job for job in plan.jobs if not (settings.skip_existing and is_done(job))]
    tally = Counter(existing=len(plan.jobs) - len(jobs))
    inputs = cache(partial(identities, [*(job.source for job in plan.jobs), *also_read]))
    obstacles = {job: _obstacle(job, plan, settings, inputs) for job in jobs}
    ready = [job for job in jobs if not obstacles[job]]
    workers = worker_count(ready, settings.jobs)
    if len(jobs) == 1:
        progress.watcher.set(reporter.bar.update)
    guard = cleaning_up_first() if workers > 1 else nullcontext()
    with guard, closing(results(work, ready, workers)) as outcomes:
        for done, job in enumerate(jobs):
            reporter.bar.update("files" if len(jobs) > 1 else "reading", done, len(jobs))
            tally += _finish(job, obstacles[job] or next(outcomes), plan, reporter, inputs)
    return tally


def run(work: Work, plan: Plan, settings: Settings, also_read: Sequence[str] = ()) -> None:
    """`work` must be picklable. `also_read` are inputs, besides the jobs', never to be replaced."""
    with closing(ProgressBar(wanted=not settings.quiet)) as bar:
        reporter = Reporter(settings, bar)
        has_subfolders = not settings.recursive and any(map(os.path.isdir, plan.skipped))
        hint = "; --recursive looks in subfolders too" if has_subfolders else ""
        if not plan.jobs:
            reporter.failed(
                plan.inputs[0],
                SvdimgError(f"no file of the kind that this command reads{hint}", plan.inputs[0]),
            )
            sys.exit(1)
        tally = _run_jobs(work, plan, reporter, also_read)
        for path in plan.skipped:
            reporter.say(f"skipped {path}")
        if len(plan.jobs) > 1 or plan.skipped or tally["existing"]:
            reporter.say(_total(tally, len(plan.skipped)) + hint)
    if tally["failed"]:
        sys.exit(1)
