"""Measures very large photos, and batches: scale.py LARGE_PHOTO FOLDER_OF_SMALL_PHOTOS."""

import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, heading, images_in, race, race_heading, row
from PIL import Image

COPIES_PER_SIDE = (1, 3)
BATCH_SIZE = 200


def measure_large_photos(photo: Path, scratch: Path) -> None:
    """Print the cost of compressing and decompressing `photo`, and a mirrored tiling of it."""
    pixels = np.asarray(Image.open(photo).convert("RGB"))
    height, width, _ = pixels.shape
    heading("Megapixels", "Command", "Seconds", "ns a pixel", "Peak MB")
    for copies in COPIES_PER_SIDE:
        padding = [(0, (copies - 1) * height), (0, (copies - 1) * width), (0, 0)]
        image = Image.fromarray(np.pad(pixels, padding, "symmetric"))
        image.save(scratch / "large.jpg", quality=92)
        pixel_count = image.width * image.height
        for command, name in (("compress", "large.jpg"), ("decompress", "large.svd")):
            cost = cost_of([*SVDIMG, command, scratch / name, "-qf"])
            row(
                f"{pixel_count / 1e6:.0f}",
                command,
                f"{cost.seconds:.1f}",
                f"{cost.seconds / pixel_count * 1e9:.0f}",
                f"{cost.megabytes:,.0f}",
            )


def measure_batch(folder: Path, scratch: Path) -> None:
    """Print the cost of compressing many JPEG copies of the photos in `folder`, against one job."""
    batch = scratch / "batch"
    batch.mkdir()
    for index, path in enumerate(islice(cycle(images_in(folder)), BATCH_SIZE)):
        Image.open(path).convert("RGB").save(batch / f"{index}.jpg", quality=90)
    command = [*SVDIMG, "compress", batch, "-qf"]
    race_heading()
    race(f"{BATCH_SIZE} small photos", command, "`--jobs 1`", [*command, "--jobs", 1], repeats=2)


def main(photo: Path, folder: Path) -> None:
    """Print both tables."""
    with TemporaryDirectory() as scratch:
        measure_large_photos(photo, Path(scratch))
        measure_batch(folder, Path(scratch))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
