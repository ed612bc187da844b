"""Whole processes against plain scripts: svd_speed.py PHOTO FACES.

PHOTO is a large colour photo. FACES is a folder of faces; mirrored copies are added.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import SVDIMG, images_in, peer, race, race_heading
from PIL import Image, ImageOps


def photo_rows(photo: Path, scratch: Path) -> None:
    output = scratch / "out.jpg"
    for rule, amount, name in (
        ("energy", "0.9", "np.linalg.svd"),
        ("rank", "50", "randomized_svd"),
    ):
        for look, mode, flags in (("gray", "L", ["--gray"]), ("colour", "RGB", [])):
            ours = [*SVDIMG, "compress", photo, f"--{rule}", amount, *flags, "-qfo", output]
            theirs = [*peer("truncate"), photo, output, mode, rule, amount]
            repeats = 1 if rule == "energy" else 3
            race(f"`--{rule} {amount}`, {look}", ours, f"`{name}`", theirs, repeats)


def face_rows(source: Path, scratch: Path) -> None:
    folder, paths = scratch / "faces", images_in(source)
    folder.mkdir()
    for index, path in enumerate(paths):
        face = Image.open(path)
        face.save(folder / f"{index}.png")
        ImageOps.mirror(face).save(folder / f"{index}m.png")
    ours = [*SVDIMG, "eigenfaces", folder, "-qfo", scratch / "ours"]
    theirs = [*peer("eigenfaces"), folder, scratch / "theirs"]
    job = f"`eigenfaces`, {2 * len(paths):,} faces"
    race(job, ours, "`np.linalg.svd`", [*theirs, "numpy", 250], repeats=1)
    race("The same, `--rank 150`", [*ours, "-r", 150], "`PCA(150)`", [*theirs, "sklearn", 150])


def main(photo: Path, faces: Path) -> None:
    race_heading()
    imports = [sys.executable, "-c", "import numpy, PIL.Image, click"]
    race("`--help`", [*SVDIMG, "--help"], "importing numpy, Pillow and Click", imports, 9)
    with TemporaryDirectory() as scratch:
        photo_rows(photo, Path(scratch))
        face_rows(faces, Path(scratch))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
