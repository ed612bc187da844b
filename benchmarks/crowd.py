"""Measures several commands at once, as under xargs -P: crowd.py LARGE_PHOTO FACES."""

import os
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SVDIMG, Command, heading, row, side_by_side
from PIL import Image

ONE_THREAD = ["env", "OMP_NUM_THREADS=1"]


def parallel_command(count: int, arguments: Command, output: Path) -> list[str]:
    """Return a command that runs svdimg with `arguments`, `count` times at once.

    Each run writes to `output` with its own number for a name.
    """
    command = shlex.join(map(str, [*SVDIMG, *arguments, "-qfo"]))
    outputs = "".join(f"{output.with_stem(str(number))}\n" for number in range(count))
    return ["sh", "-c", f"printf {shlex.quote(outputs)} | xargs -n 1 -P {count} {command}"]


def main(photo: Path, faces: Path, scratch: Path) -> None:
    """Print each job's time with the default threads, over its time with one thread a process."""
    small = scratch / "photo.jpg"
    Image.open(photo).reduce(2).save(small, quality=92)
    cores = os.cpu_count() or 1
    counts = (1, cores, 2 * cores)
    jobs = [
        ("`compress --energy 0.9`, 3 MP", ["compress", small, "-e", 0.9], "a.svd"),
        ("The same, at full size", ["compress", photo, "-e", 0.9], "a.svd"),
        ("`montage`, 3 MP", ["montage", small], "a.png"),
        ("`face enroll`", ["face", "enroll", faces], "a.npz"),
    ]
    heading("Time over that with one thread", *(f"{count} at once" for count in counts))
    for job, arguments, output in jobs:
        cells = []
        for count in counts:
            command = parallel_command(count, arguments, scratch / output)
            default, one_thread = side_by_side(command, [*ONE_THREAD, *command])
            cells.append(f"{default.seconds / one_thread.seconds:.2f} ({default.seconds:.1f} s)")
        row(job, *cells)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(*map(Path, sys.argv[1:]), Path(folder))
