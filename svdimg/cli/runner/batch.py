"""Runs a plan: checks each output, does the work, writes, reports and sets the exit status."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from svdimg._shared import progress
from svdimg._shared.units import bytes_text, count_text, share_text
from svdimg.cli.options import Settings
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import Plan
from svdimg.cli.runner.progress_bar import ProgressBar
from svdimg.cli.runner.report import Outcome, Reporter
from svdimg.cli.runner.resuming import is_done, why_not_done
from svdimg.cli.runner.signals import cleaning_up_first
from svdimg.cli.runner.workers import Result, Work, run_jobs, worker_count
from svdimg.errors import SvdimgError, errors_name_file
from svdimg.io.manifest import encode_manifest, stale_outputs
from svdimg.io.permissions import Privacy
from svdimg.io.safe_writer import Origin, check_free, is_existing_file, is_stream, write_files
from svdimg.io.source import file_identities

# For each of `Outcome.losses`, the flags that would have kept it.
_KEPT_BY = {
    "location": "--metadata all",
    "caption": "--metadata all",
    "further picture": "--lossless --metadata all",
}


@contextmanager
def exit_on_error(settings: Settings, source: str) -> Iterator[None]:
    """Report a failure inside the block as that of `source`, and exit with status 1.

    This is for reading what all the jobs need, such as a model or a mask.
    """
    try:
        with errors_name_file(source):
            yield
    except SvdimgError as error:
        Reporter(settings, ProgressBar(enabled=False)).failed(source, error)
        sys.exit(1)


def _check_folder_exists(target: str) -> None:
    """Refuse an output file whose folder does not exist, since that is usually a typing slip."""
    if not is_stream(target) and not Path(target).parent.is_dir():
        cure = "create it, or give -o a folder's name that ends in /"
        raise SvdimgError(f"its folder does not exist; {cure}", target)


@dataclass
class _Batch:
    """One run of a plan. `also_read` are the inputs besides each job's own."""

    plan: Plan
    reporter: Reporter
    also_read: Sequence[str]

    @cached_property
    def _input_identities(self) -> set[tuple[int, int]]:
        """Return the device and inode of every input, which are needed only if an output exists."""
        return file_identities([*(job.source for job in self.plan.jobs), *self.also_read])

    @cached_property
    def _shared_privacy(self) -> Privacy:
        """Return who may read the inputs that all jobs share, which limits every output."""
        return Privacy.of(self.also_read)

    def _check_not_input(self, path: str) -> None:
        """Refuse an output that is one of the inputs."""
        if is_existing_file(path) and file_identities([path]) & self._input_identities:
            raise SvdimgError("is an input, which is never replaced; name another output", path)

    def _obstacle(self, job: Job) -> SvdimgError | None:
        """Return why the job's outputs cannot be written, if so, before any work is spent."""
        settings = self.reporter.settings
        if not job.target:  # the command only prints
            return None
        try:
            if self.plan.named_file:
                _check_folder_exists(job.target)
            for path in self.plan.outputs_of(job):
                self._check_not_input(path)
                # Finished jobs were left out before, so say why this output does not count.
                if settings.skip_existing and is_existing_file(path) and not settings.force:
                    return why_not_done(job, self.also_read)
                check_free(path, settings.force or settings.dry_run)
        except SvdimgError as error:
            return error
        return None

    def _write(self, job: Job, outcome: Outcome) -> int:
        """Write the job's files, as private as its most private input, and return their bytes."""
        if not outcome.files:
            return 0
        privacy = Privacy.of([job.source]) | self._shared_privacy
        # An output that is the same picture in another form takes its input's date.
        copied = os.stat(job.source) if job.is_copy and is_existing_file(job.source) else None
        origin = Origin(privacy, copied)
        byte_count = write_files(outcome.files, force=self.reporter.settings.force, origin=origin)
        # The manifest lists what was written to the folder, so a later run can remove it.
        if self.plan.manifest:
            parts = {
                path: data
                for path, data in outcome.files.items()
                if path in self.plan.parts and isinstance(data, bytes)
            }
            if self.reporter.settings.force:
                self._remove_left_over(outcome)
            write_files({self.plan.manifest: encode_manifest(parts)}, force=True, origin=origin)
        return byte_count

    def _remove_left_over(self, outcome: Outcome) -> None:
        """Remove what the last run wrote to the output folder, and this one has no use for."""
        for path in stale_outputs(self.plan.manifest, outcome.files):
            if not file_identities([path]) & self._input_identities:
                with errors_name_file(path):
                    os.remove(path)
                self.reporter.say(f"removed {path}, which was left from an earlier run")

    def _finish(self, job: Job, result: Result) -> Counter[str]:
        """Write and report one job's result, and return the counts that it adds to the total.

        These are the files done and failed, their bytes before and after, and each kind of loss.
        """
        if isinstance(result, SvdimgError):
            self.reporter.failed(job.source, result)
            return Counter(failed=1)
        for source, failure in result.failures:
            self.reporter.failed(source, failure)
        tally = Counter(failed=len(result.failures))
        # Only failures came of it, so there is nothing to write or to report as done.
        if result.failures and not result.files:
            return tally
        try:
            if result.target:  # the work chose another name, which is not checked yet
                job = replace(job, target=result.target)
                self._check_not_input(job.target)
            if not self.reporter.settings.dry_run:
                with cleaning_up_first():
                    result = result.with_size(self._write(job, result))
        except SvdimgError as error:
            return tally + self._finish(job, error)
        self.reporter.done(job, result)
        sizes = {key: result.record.get(key, 0) for key in ("input_bytes", "output_bytes")}
        return tally + Counter(done=1, **sizes) + Counter(set(result.losses))

    def run(self, work: Work) -> Counter[str]:
        """Do every job that is not done yet, and return the counts for the total."""
        settings = self.reporter.settings
        bar = self.reporter.bar
        jobs = self.plan.jobs
        if settings.skip_existing:
            jobs = [job for job in jobs if not is_done(job, self.also_read)]
        tally = Counter(existing=len(self.plan.jobs) - len(jobs))
        obstacles = {job: self._obstacle(job) for job in jobs}
        ready = [job for job in jobs if not obstacles[job]]
        workers = worker_count(ready, settings.jobs)
        # With one file, the bar shows the stages of its work in place of a count of files.
        if len(jobs) == 1:
            progress.watcher.set(bar.update)
        # Ctrl-C must stop any worker processes before this one ends.
        guard = cleaning_up_first() if workers > 1 else nullcontext()
        with guard, closing(run_jobs(work, ready, workers)) as outcomes:
            for done, job in enumerate(jobs):
                bar.update("files" if len(jobs) > 1 else "reading", done, len(jobs))
                tally += self._finish(job, obstacles[job] or next(outcomes))
        return tally


def _total(tally: Counter[str], skipped: int) -> str:
    """Return a batch's last line: what was done and saved, what was not, and what was lost."""
    done = f"{count_text(tally['done'], 'file')} done"
    if tally["input_bytes"] and tally["output_bytes"]:
        done += f", {bytes_text(tally['input_bytes'])} -> {bytes_text(tally['output_bytes'])}"
        saved = tally["input_bytes"] - tally["output_bytes"]
        if saved > 0:
            done += f", saved {bytes_text(saved)} ({share_text(saved / tally['input_bytes'])})"
    others = {"failed": tally["failed"], "already there": tally["existing"], "skipped": skipped}
    counts = [f"{count:,} {what}" for what, count in others.items() if count]
    losses = [
        f"{count_text(tally[loss], 'file')} lost a {loss} ({flags} keeps it)"
        for loss, flags in _KEPT_BY.items()
        if tally[loss]
    ]
    return "total: " + "; ".join([done, *counts, *losses])


def run(work: Work, plan: Plan, settings: Settings, also_read: Sequence[str] = ()) -> None:
    """Do `work`, which must be picklable, on each of the plan's jobs. Exit 1 if any fails.

    `also_read` are the inputs besides the jobs'. They are never replaced, and no output is more
    readable than they are.
    """
    with closing(ProgressBar(enabled=not settings.quiet)) as bar:
        reporter = Reporter(settings, bar)
        has_subfolders = not settings.recursive and any(map(os.path.isdir, plan.skipped))
        hint = "; --recursive looks in subfolders too" if has_subfolders else ""
        if not plan.jobs:
            cause = f"no file of the kind that this command reads{hint}"
            reporter.failed(plan.inputs[0], SvdimgError(cause, plan.inputs[0]))
            sys.exit(1)
        tally = _Batch(plan, reporter, also_read).run(work)
        for path in plan.skipped:
            reporter.say(f"skipped {path}")
        if len(plan.jobs) > 1 or plan.skipped or tally["existing"]:
            reporter.say(_total(tally, len(plan.skipped)) + hint)
    if tally["failed"]:
        sys.exit(1)
