"""Several commands at once, as under xargs -P: crowd.py LARGE_PHOTO FACES."""

import os
import shlex
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SVDIMG, heading, row, side_by_side
from PIL import Image

ONE_THREAD = ["env", "OMP_NUM_THREADS=1"]


def at_once(count: int, arguments: list[object], output: Path) -> list[str]:
    line = shlex.join(map(str, [*SVDIMG, *arguments, "-qfo"]))
    names = "".join(f"{output.with_stem(str(number))}\n" for number in range(count))
    return ["sh", "-c", f"printf {shlex.quote(names)} | xargs -n 1 -P {count} {line}"]


def main(photo: Path, faces: Path, scratch: Path) -> None:
    Image.open(photo).reduce(2).save(small := scratch / "photo.jpg", quality=92)
    cores = os.cpu_count() or 1
    counts = (1, cores, 2 * cores)
    heading("Time over that with one thread", *(f"{count} at once" for count in counts))
    for job, arguments, output in (
        ("`compress --energy 0.9`, 3 MP", ["compress", small, "-e", 0.9], "a.svd"),
        ("`montage`, 3 MP", ["montage", small], "a.png"),
        ("`face enroll`", ["face", "enroll", faces], "a.npz"),
    ):
        cells = []
        for count in counts:
            command = at_once(count, arguments, scratch / output)
            usual, single = side_by_side(command, [*ONE_THREAD, *command])
            cells.append(f"{usual.seconds / single.seconds:.2f} ({usual.seconds:.1f} s)")
        row(job, *cells)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(*map(Path, sys.argv[1:]), Path(folder))
