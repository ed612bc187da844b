"""The other commands and the Python API, small and large: everything.py LARGE_PHOTO FACES."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, heading, images_in, peer, race, race_heading, row, timed
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio
from sklearn.decomposition import PCA
from sklearn.utils.extmath import randomized_svd

import svdimg

SAMPLES = Path(__file__).parent.parent / "sample_images"


def commands(photo: Path, faces: Path, scratch: Path) -> None:
    race_heading()
    small, out = SAMPLES / "photo.jpg", scratch / "out.png"
    for size, path, repeats in (("600x400", small, 5), ("large", photo, 1)):
        for job, flags in (("spectrum", []), ("montage", ["--ranks", "1,5,20,50"])):
            ours, theirs = (
                [*SVDIMG, job, path, *flags, "-qfo", out],
                [*peer("figure"), job, path, out],
            )
            race(f"`{job}`, {size}", ours, "numpy", theirs, repeats)
    ours = [*SVDIMG, "compress", small, "-e", 0.9, "-qfo", scratch / "out.jpg"]
    theirs = [*peer("truncate"), small, scratch / "out.jpg", "RGB", "energy", 0.9]
    race("`compress --energy 0.9 -o out.jpg`, 600x400", ours, "numpy", theirs, 5)
    ours = [*SVDIMG, "eigenfaces", SAMPLES / "faces", "-qfo", scratch / "model"]
    race(
        "`eigenfaces`, 130 faces",
        ours,
        "numpy",
        [*peer("eigenfaces"), SAMPLES / "faces", scratch / "peer", "numpy", 129],
        5,
    )
    with Image.open(photo) as image:
        mask = np.zeros(image.size[::-1], np.uint8)
    mask[1000:1010, 500:1500] = 255
    Image.fromarray(mask).save(scratch / "mask.png")
    heading("With no peer", "Seconds", "Peak MB")
    for job, *command in (
        (
            "`compress --energy 0.9`, 600x400",
            "compress",
            small,
            "-e",
            0.9,
            "-fo",
            scratch / "a.svd",
        ),
        ("`compress --energy 0.9`, large", "compress", photo, "-e", 0.9, "-fo", scratch / "a.svd"),
        ("`info`, large", "info", scratch / "a.svd"),
        (
            "`face reconstruct`, one face",
            "face",
            "reconstruct",
            scratch / "model",
            images_in(faces)[0],
            "-fo",
            out,
        ),
        ("`montage -o a.gif`, 600x400", "montage", small, "-fo", scratch / "a.gif"),
        ("`montage -o a.gif`, large", "montage", photo, "-fo", scratch / "a.gif"),
        ("`montage --compare`, large", "montage", photo, "--compare", "-fo", out),
        ("`factors --rank 100`, large", "factors", photo, "-r", 100, "-fo", scratch / "a.npz"),
        ("`face evaluate`, FACES", "face", "evaluate", faces),
        ("`eigenfaces --align`, FACES", "eigenfaces", faces, "--align", "-fo", scratch / "model"),
        (
            "`inpaint`, 10,000 pixels of large",
            "inpaint",
            photo,
            "--mask",
            scratch / "mask.png",
            "-fo",
            out,
        ),
    ):
        cost = cost_of([*SVDIMG, *command, "-q"])
        row(job, f"{cost.seconds:.2f}", f"{cost.megabytes:,.0f}")


def functions(photo: Path, folder: Path) -> None:
    heading("Function", "Input", "svdimg, ms", "Peer", "Peer, ms", "Speed-up")

    def compare(name: str, size: str, ours: object, rival: str, theirs: object) -> None:
        mine, other = (timed(work)[0] * 1000 for work in (ours, theirs))
        row(f"`{name}`", size, f"{mine:.3g}", f"`{rival}`", f"{other:.3g}", f"{other / mine:.1f}x")

    def on_image(image: np.ndarray) -> None:
        size, floats = f"{image.shape[1]}x{image.shape[0]}", image.astype(float)
        compare(
            "svd",
            size,
            lambda: svdimg.svd(image, energy=0.9),
            "np.linalg.svd",
            lambda: np.linalg.svd(floats, False),
        )
        compare(
            "spectrum",
            size,
            lambda: svdimg.spectrum(image),
            "svdvals",
            lambda: np.linalg.svdvals(floats),
        )
        compare(
            "approximate",
            size,
            lambda: svdimg.approximate(image, rank=50),
            "randomized_svd",
            lambda: randomized_svd(floats, 50),
        )
        compare(
            "psnr",
            size,
            lambda: svdimg.psnr(image, image[::-1]),
            "skimage",
            lambda: peak_signal_noise_ratio(image, image[::-1]),
        )

    def on_faces(faces: np.ndarray) -> None:
        rows, pca = faces.reshape(len(faces), -1).astype(float), PCA(30)
        size = f"{len(faces)} faces"
        compare(
            "eigenfaces",
            size,
            lambda: svdimg.eigenfaces(faces, rank=30),
            "PCA",
            lambda: pca.fit(rows),
        )
        compare(
            "stack",
            size,
            lambda: svdimg.stack(faces, rank=30),
            "PCA",
            lambda: pca.inverse_transform(pca.fit_transform(rows)),
        )

    gray, faces = Image.open(photo).convert("L"), svdimg.read_faces(folder).faces
    for factor in (7, 2):
        on_image(np.asarray(gray.reduce(factor)))
    for stride in (10, 1):
        on_faces(faces[::stride])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        commands(*map(Path, sys.argv[1:]), Path(folder))
    functions(*map(Path, sys.argv[1:]))
