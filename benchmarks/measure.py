"""What the benchmarks share: timing whole processes side by side, and printing Markdown tables.

A peer is the plain script or the other library that svdimg is measured against.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

SVDIMG = [str(Path(sys.executable).with_name("svdimg"))]
SAMPLES = Path(__file__).parent.parent / "sample_images"
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".tif")

T = TypeVar("T")
Command = Sequence[str | Path | float]

# A child's peak memory starts from its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    """The wall-clock time and the peak memory of one process."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        """Return both figures as one cell of a table."""
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def peer(name: str) -> list[str]:
    """Return the command that runs the script of this `name` in peers/."""
    return [sys.executable, str(Path(__file__).with_name("peers") / f"{name}.py")]


def images_in(folder: Path) -> list[Path]:
    """Return the image files in `folder` and its subfolders, sorted by path."""
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)


def cost_of(command: Command) -> Cost:
    """Run `command` once, and return its time and its peak memory."""
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    environment = dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or every run would compile its imports
    seconds, peak = subprocess.check_output(launch, env=environment).split()
    return Cost(float(seconds), int(peak) * _MAXRSS_UNIT_BYTES / 1e6)


def side_by_side(*commands: Command, repeats: int = 3) -> list[Cost]:
    """Run the `commands` in turns, and return each one's median time and highest peak memory."""
    rounds = [[cost_of(command) for command in commands] for _ in range(repeats)]
    return [
        Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """Call `work` several times, and return the median seconds with its last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return median(times), result


def heading(*columns: str) -> None:
    """Start a Markdown table that has these `columns`."""
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def race_heading() -> None:
    """Start the table whose rows `race` prints."""
    heading("Job", "svdimg", "Peer", "Peer's cost", "Speed-up")


def race(job: str, ours: Command, peer_name: str, theirs: Command, repeats: int = 3) -> None:
    """Run svdimg's command and a peer's for one `job`, and print their costs as a row."""
    our_cost, their_cost = side_by_side(ours, theirs, repeats=repeats)
    row(job, our_cost, peer_name, their_cost, f"{their_cost.seconds / our_cost.seconds:.1f}x")
