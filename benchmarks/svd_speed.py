"""Measures whole processes against plain scripts: svd_speed.py PHOTO FACES.

PHOTO is a large colour photo. FACES is a folder of faces; mirrored copies are added.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SVDIMG, images_in, peer, race, race_heading
from PIL import Image, ImageOps

DEFAULT_FACE_RANK = 250  # what `eigenfaces` keeps without a rank rule
LOW_FACE_RANK = 150


def race_truncation(photo: Path, scratch: Path) -> None:
    """Print the cost of truncating `photo` by energy and by rank, in gray and in colour."""
    output = scratch / "out.jpg"
    rules = [("energy", "0.9", "np.linalg.svd"), ("rank", "50", "randomized_svd")]
    for rule, amount, peer_name in rules:
        repeats = 1 if rule == "energy" else 3  # a full SVD is too slow to repeat
        for colours, mode, flags in (("gray", "L", ["--gray"]), ("colour", "RGB", [])):
            ours = [*SVDIMG, "compress", photo, f"--{rule}", amount, *flags, "-qfo", output]
            theirs = [*peer("truncate"), photo, output, mode, rule, amount]
            race(f"`--{rule} {amount}`, {colours}", ours, f"`{peer_name}`", theirs, repeats)


def race_eigenfaces(source: Path, scratch: Path) -> None:
    """Print the cost of eigenfaces on the faces in the folder `source` and their mirror images."""
    folder = scratch / "faces"
    folder.mkdir()
    paths = images_in(source)
    for index, path in enumerate(paths):
        face = Image.open(path)
        face.save(folder / f"{index}.png")
        ImageOps.mirror(face).save(folder / f"{index}m.png")
    ours = [*SVDIMG, "eigenfaces", folder, "-qfo", scratch / "ours"]
    theirs = [*peer("eigenfaces"), folder, scratch / "theirs"]
    job = f"`eigenfaces`, {2 * len(paths):,} faces"
    race(job, ours, "`np.linalg.svd`", [*theirs, "numpy", DEFAULT_FACE_RANK], repeats=1)
    race(
        f"The same, `--rank {LOW_FACE_RANK}`",
        [*ours, "-r", LOW_FACE_RANK],
        f"`PCA({LOW_FACE_RANK})`",
        [*theirs, "sklearn", LOW_FACE_RANK],
    )


def main(photo: Path, faces: Path) -> None:
    """Print one table: starting up, truncating a photo, and eigenfaces."""
    race_heading()
    imports = [sys.executable, "-c", "import numpy, PIL.Image, click"]
    race("`--help`", [*SVDIMG, "--help"], "importing numpy, Pillow and Click", imports, repeats=9)
    with TemporaryDirectory() as scratch:
        race_truncation(photo, Path(scratch))
        race_eigenfaces(faces, Path(scratch))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
