"""What the user sees: results on stdout; summaries, notices and errors on stderr."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import click

from svdimg._shared.units import bytes_text, printable
from svdimg.cli.flags import with_flags
from svdimg.cli.options import Settings
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.progress_bar import ProgressBar
from svdimg.errors import SvdimgError
from svdimg.io.safe_writer import Content


@dataclass(frozen=True)
class Outcome:
    """What a command made of one input. Nothing has been written yet."""

    record: dict[str, Any]  # for --json, which adds `input`, `output` and `notices`
    summary: str = ""
    files: Mapping[str, Content] = field(default_factory=dict)
    notices: Sequence[str] = ()
    lines: Sequence[str] = ()  # for stdout, without --json
    more_records: Sequence[dict[str, Any]] = ()  # for an input with several results
    losses: Sequence[str] = ()  # among "location", "caption" and "further picture"
    target: str = ""  # in place of the job's, where the result decided the type of file
    # The inputs that a result of several had to do without. With no `files`, that was all of them.
    failures: Sequence[tuple[str, SvdimgError]] = ()
    ends_with_size: bool = False  # the record and the summary lack the bytes that were written

    def with_size(self, byte_count: int) -> "Outcome":
        """Return the outcome with the size of what was written, if it is to end with that."""
        if not self.ends_with_size:
            return self
        summary = f"{self.summary}, {bytes_text(byte_count)}"
        return replace(self, record=self.record | {"output_bytes": byte_count}, summary=summary)


def _valid_json(value: Any) -> Any:
    """Return `value` with None for every infinity and NaN in it, which JSON cannot hold."""
    if isinstance(value, dict):
        return {key: _valid_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_valid_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass
class Reporter:
    """Prints a command's results and messages, as -q and --json ask, around its progress bar."""

    settings: Settings
    bar: ProgressBar

    def _print(self, line: str, *, to_stderr: bool) -> None:
        """Print one line, with the progress bar out of its way."""
        with self.bar.hidden():
            click.echo(line, err=to_stderr)

    def say(self, text: str) -> None:
        """Print a summary or a notice on stderr, unless -q was given."""
        if not self.settings.quiet:
            self._print(printable(text), to_stderr=True)

    def record(self, record: dict[str, Any]) -> None:
        """Print one line of JSON, with its `notices` worded as on stderr."""
        if self.settings.as_json:
            record = record | {"notices": [with_flags(notice) for notice in record["notices"]]}
            self._print(json.dumps(_valid_json(record), allow_nan=False), to_stderr=False)

    def done(self, job: Job, outcome: Outcome) -> None:
        """Report a result. A record that has no `notices` of its own gets the outcome's."""
        for notice in outcome.notices:
            self.say(f"{job.source}: note: {with_flags(notice)}")
        if outcome.summary:
            arrow = f" -> {job.target}" if job.target else ""
            dry = " (dry run: nothing was written)" if self.settings.dry_run else ""
            self.say(f"{job.source}{arrow}: {outcome.summary}{dry}")
        output = {"output": job.target} if job.target else {}
        for record in (outcome.record, *outcome.more_records):
            notices = record.get("notices", outcome.notices)
            self.record({"input": job.source, **output, **record, "notices": notices})
        if not self.settings.as_json:
            for line in outcome.lines:
                self._print(line, to_stderr=False)

    def failed(self, source: str, error: SvdimgError) -> None:
        """Report an input's failure, also under -q."""
        error = SvdimgError(with_flags(error.cause), error.path)
        self._print(printable(f"svdimg: {error}"), to_stderr=True)
        cause = error.cause if error.path == source else str(error)
        self.record({"input": source, "error": cause, "notices": []})
