"""Very large photos, and batches: scale.py LARGE_PHOTO FOLDER_OF_SMALL_PHOTOS."""

import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, heading, images_in, race, race_heading, row
from PIL import Image


def large_rows(photo: Path, scratch: Path) -> None:
    pixels = np.asarray(Image.open(photo).convert("RGB"))
    heading("Megapixels", "Command", "Seconds", "ns a pixel", "Peak MB")
    for copies in (1, 3):
        extra = [(0, (copies - 1) * side) for side in pixels.shape[:2]]
        image = Image.fromarray(np.pad(pixels, [*extra, (0, 0)], "symmetric"))
        image.save(scratch / "large.jpg", quality=92)
        count = image.width * image.height
        for command, name in (("compress", "large.jpg"), ("decompress", "large.svd")):
            cost = cost_of([*SVDIMG, command, scratch / name, "-qf"])
            times = f"{cost.seconds:.1f}", f"{cost.seconds / count * 1e9:.0f}"
            row(f"{count / 1e6:.0f}", command, *times, f"{cost.megabytes:,.0f}")


def batch_row(folder: Path, scratch: Path) -> None:
    (batch := scratch / "batch").mkdir()
    for index, path in enumerate(islice(cycle(images_in(folder)), 200)):
        Image.open(path).convert("RGB").save(batch / f"{index}.jpg", quality=90)
    command = [*SVDIMG, "compress", batch, "-qf"]
    race_heading()
    race("200 small photos", command, "`--jobs 1`", [*command, "--jobs", 1], repeats=2)


def main(photo: Path, folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        large_rows(photo, Path(scratch))
        batch_row(folder, Path(scratch))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
