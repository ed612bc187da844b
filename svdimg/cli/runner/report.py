"""What the user sees: results on stdout; summaries, notices and errors on stderr."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import click

from svdimg.cli.options import Settings
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.progress_bar import ProgressBar
from svdimg.codec.targets import Target
from svdimg.errors import SvdimgError
from svdimg.lowrank.rules import Rank
from svdimg.units import printable


@dataclass(frozen=True)
class Outcome:
    """What a command made of one input. Nothing has been written yet."""

    record: dict[str, Any]  # for --json, which adds `input` and `output`
    summary: str = ""
    files: dict[str, bytes] = field(default_factory=dict)
    notices: Sequence[str] = ()
    lines: Sequence[str] = ()  # for stdout, without --json


def rank_notices(rule: Target | None, kept: int) -> list[str]:
    if isinstance(rule, Rank) and rule.count > kept:
        return [f"rank {rule.count} is more than there is; kept all {kept}"]
    return []


def _strict(value: Any) -> Any:
    """JSON has no infinity."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass
class Reporter:
    settings: Settings
    bar: ProgressBar

    def _print(self, line: str, *, to_stderr: bool) -> None:
        with self.bar.out_of_the_way():
            click.echo(line, err=to_stderr)

    def say(self, text: str) -> None:
        if not self.settings.quiet:
            self._print(printable(text), to_stderr=True)

    def record(self, record: dict[str, Any]) -> None:
        if self.settings.as_json:
            self._print(json.dumps(_strict(record), allow_nan=False), to_stderr=False)

    def done(self, job: Job, outcome: Outcome) -> None:
        for notice in outcome.notices:
            self.say(f"{job.source}: note: {notice}")
        if outcome.summary:
            arrow = f" -> {job.target}" if job.target else ""
            dry = " (dry run: nothing was written)" if self.settings.dry_run else ""
            self.say(f"{job.source}{arrow}: {outcome.summary}{dry}")
        self.record(
            {
                "input": job.source,
                **({"output": job.target} if job.target else {}),
                **outcome.record,
            }
        )
        for line in () if self.settings.as_json else outcome.lines:
            self._print(line, to_stderr=False)

    def failed(self, source: str, error: SvdimgError) -> None:
        self._print(printable(f"svdimg: {error}"), to_stderr=True)
        self.record({"input": source, "error": error.cause if error.path == source else str(error)})
