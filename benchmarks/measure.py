"""What the benchmarks share: timing whole processes side by side, and printing tables."""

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
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".tif")

T = TypeVar("T")
Command = Sequence[str | Path | int]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def peer(name: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("peers") / f"{name}.py")]


def images_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in IMAGE_SUFFIXES)


# A child's peak memory starts from its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cost_of(command: Command) -> Cost:
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    seconds, peak = subprocess.check_output(launch, env=environment).split()
    return Cost(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6)


def side_by_side(*commands: Command, repeats: int = 3) -> list[Cost]:
    """Median time and highest peak memory of each command, run in turns."""
    rounds = [[cost_of(command) for command in commands] for _ in range(repeats)]
    return [
        Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
        for costs in zip(*rounds, strict=True)
    ]


def timed(work: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """Median seconds in this process, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return median(times), result


def heading(*columns: str) -> None:
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def race(job: str, ours: Command, name: str, theirs: Command, repeats: int = 3) -> None:
    """One row under `race_heading`."""
    mine, other = side_by_side(ours, theirs, repeats=repeats)
    costs = [f"{cost.seconds:.2f} s, {cost.megabytes:,.0f} MB" for cost in (mine, other)]
    row(job, costs[0], name, costs[1], f"{other.seconds / mine.seconds:.1f}x")


def race_heading() -> None:
    heading("Job", "svdimg", "Peer", "Peer's cost", "Speed-up")
