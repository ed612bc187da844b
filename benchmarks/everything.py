"""Measures the other commands and the Python API: everything.py LARGE_PHOTO FACES."""

import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import (
    SAMPLES,
    SVDIMG,
    cost_of,
    heading,
    images_in,
    peer,
    race,
    race_heading,
    row,
    timed,
)
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio
from sklearn.decomposition import PCA
from sklearn.utils.extmath import randomized_svd

import svdimg

SMALL_PHOTO = SAMPLES / "photo.jpg"
SAMPLE_FACES = SAMPLES / "faces"
SAMPLE_FACE_COUNT = 130
SMALL_JOB_REPEATS = 5
MASKED_AREA = np.s_[1000:1010, 500:1500]  # the pixels to inpaint
IMAGE_RANK = 50
FACE_RANK = 30
PHOTO_REDUCTIONS = (7, 2)  # the functions get the large photo, shrunk by these factors
FACE_STRIDES = (10, 1)  # and every tenth face, then all


def race_commands(photo: Path, scratch: Path) -> None:
    """Print the cost of the commands that have a plain script for a peer."""
    race_heading()
    figure = scratch / "out.png"
    for size, path, repeats in (("600x400", SMALL_PHOTO, SMALL_JOB_REPEATS), ("large", photo, 1)):
        for job, flags in (("spectrum", []), ("montage", ["--ranks", "1,5,20,50"])):
            ours = [*SVDIMG, job, path, *flags, "-qfo", figure]
            theirs = [*peer("figure"), job, path, figure]
            race(f"`{job}`, {size}", ours, "numpy", theirs, repeats)

    jpeg = scratch / "out.jpg"
    ours = [*SVDIMG, "compress", SMALL_PHOTO, "-e", 0.9, "-qfo", jpeg]
    theirs = [*peer("truncate"), SMALL_PHOTO, jpeg, "RGB", "energy", 0.9]
    race("`compress --energy 0.9 -o out.jpg`, 600x400", ours, "numpy", theirs, SMALL_JOB_REPEATS)

    ours = [*SVDIMG, "eigenfaces", SAMPLE_FACES, "-qfo", scratch / "model"]
    theirs = [*peer("eigenfaces"), SAMPLE_FACES, scratch / "peer", "numpy", SAMPLE_FACE_COUNT - 1]
    race(f"`eigenfaces`, {SAMPLE_FACE_COUNT} faces", ours, "numpy", theirs, SMALL_JOB_REPEATS)


def write_mask(photo: Path, path: Path) -> None:
    """Save a mask at `path` that has the size of `photo`, and marks one thin line."""
    with Image.open(photo) as image:
        mask = np.zeros((image.height, image.width), np.uint8)
    mask[MASKED_AREA] = 255
    Image.fromarray(mask).save(path)


def measure_other_commands(photo: Path, faces: Path, scratch: Path) -> None:
    """Print the cost of the commands with no peer. It needs the model from `race_commands`."""
    mask = scratch / "mask.png"
    write_mask(photo, mask)
    model = scratch / "model"
    svd = scratch / "a.svd"
    gif = scratch / "a.gif"
    npz = scratch / "a.npz"
    png = scratch / "out.png"
    face = images_in(faces)[0]
    commands = {
        "`compress --energy 0.9`, 600x400": ["compress", SMALL_PHOTO, "-e", 0.9, "-fo", svd],
        "`compress --energy 0.9`, large": ["compress", photo, "-e", 0.9, "-fo", svd],
        "`info`, large": ["info", svd],
        "`face reconstruct`, one face": ["face", "reconstruct", model, face, "-fo", png],
        "`montage -o a.gif`, 600x400": ["montage", SMALL_PHOTO, "-fo", gif],
        "`montage -o a.gif`, large": ["montage", photo, "-fo", gif],
        "`montage --compare`, large": ["montage", photo, "--compare", "-fo", png],
        "`factors --rank 100`, large": ["factors", photo, "-r", 100, "-fo", npz],
        "`face evaluate`, FACES": ["face", "evaluate", faces],
        "`eigenfaces --align`, FACES": ["eigenfaces", faces, "--align", "-fo", model],
        "`inpaint`, 10,000 pixels of large": ["inpaint", photo, "--mask", mask, "-fo", png],
    }
    heading("With no peer", "Seconds", "Peak MB")
    for job, command in commands.items():
        cost = cost_of([*SVDIMG, *command, "-q"])
        row(job, f"{cost.seconds:.2f}", f"{cost.megabytes:,.0f}")


def race_function(name: str, size: str, ours: Callable, peer_name: str, theirs: Callable) -> None:
    """Time svdimg's function and a peer's in this process, and print their milliseconds."""
    our_seconds, _ = timed(ours)
    their_seconds, _ = timed(theirs)
    row(
        f"`{name}`",
        size,
        f"{1000 * our_seconds:.3g}",
        f"`{peer_name}`",
        f"{1000 * their_seconds:.3g}",
        f"{their_seconds / our_seconds:.1f}x",
    )


def race_image_functions(image: np.ndarray) -> None:
    """Print a row for each function that takes one gray `image`."""
    height, width = image.shape
    size = f"{width}x{height}"
    floats = image.astype(float)
    race_function(
        "svd",
        size,
        lambda: svdimg.svd(image, energy=0.9),
        "np.linalg.svd",
        lambda: np.linalg.svd(floats, full_matrices=False),
    )
    race_function(
        "spectrum",
        size,
        lambda: svdimg.spectrum(image),
        "svdvals",
        lambda: np.linalg.svdvals(floats),
    )
    race_function(
        "approximate",
        size,
        lambda: svdimg.approximate(image, rank=IMAGE_RANK),
        "randomized_svd",
        lambda: randomized_svd(floats, IMAGE_RANK),
    )
    race_function(
        "psnr",
        size,
        lambda: svdimg.psnr(image, image[::-1]),
        "skimage",
        lambda: peak_signal_noise_ratio(image, image[::-1]),
    )


def race_face_functions(faces: np.ndarray) -> None:
    """Print a row for each function that takes a stack of `faces` (N, H, W)."""
    size = f"{len(faces)} faces"
    rows = faces.reshape(len(faces), -1).astype(float)
    pca = PCA(FACE_RANK)
    race_function(
        "eigenfaces",
        size,
        lambda: svdimg.eigenfaces(faces, rank=FACE_RANK),
        "PCA",
        lambda: pca.fit(rows),
    )
    race_function(
        "stack",
        size,
        lambda: svdimg.stack(faces, rank=FACE_RANK),
        "PCA",
        lambda: pca.inverse_transform(pca.fit_transform(rows)),
    )


def main(photo: Path, face_folder: Path) -> None:
    """Print the two tables of commands, and then that of the library's functions."""
    with TemporaryDirectory() as scratch:
        race_commands(photo, Path(scratch))
        measure_other_commands(photo, face_folder, Path(scratch))

    heading("Function", "Input", "svdimg, ms", "Peer", "Peer, ms", "Speed-up")
    gray = Image.open(photo).convert("L")
    faces = svdimg.read_faces(face_folder).faces
    for factor in PHOTO_REDUCTIONS:
        race_image_functions(np.asarray(gray.reduce(factor)))
    for stride in FACE_STRIDES:
        race_face_functions(faces[::stride])


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
