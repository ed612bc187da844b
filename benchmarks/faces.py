"""Recognition, alignment and large folders: faces.py ORL YALE_B [accuracy|speed].

Each is a folder with a folder per person. ORL has ten images of each.
"""

import shlex
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from measure import SVDIMG, cost_of, heading, peer, race, race_heading, row
from PIL import Image
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import svdimg
from svdimg.faces.align import fit_aligner
from svdimg.faces.features import to_working_size


def jittered(faces: np.ndarray, seed: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Shifted up to 6 px in 92, turned up to 10 degrees and scaled up to 5%; and those moves."""
    rng, (count, height, width) = np.random.default_rng(seed), faces.shape
    turns = rng.uniform(0.95, 1.05, count) * np.exp(1j * np.radians(rng.uniform(-10, 10, count)))
    shifts = rng.uniform(-6, 6, (count, 2)) @ [1, 1j] * width / 92
    centre, moved = (width - 1 + 1j * (height - 1)) / 2, []
    for face, a, b in zip(faces, turns, shifts + centre * (1 - turns), strict=True):
        matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
        flags = {
            "flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            "borderMode": cv2.BORDER_REPLICATE,
        }
        moved.append(cv2.warpAffine(face, matrix, (width, height), **flags))
    return np.array(moved), turns, shifts


def error_row(name: str, faces: np.ndarray, people: np.ndarray, train: np.ndarray) -> None:
    test, labels = (faces[~train], people[~train]), np.unique(people, return_inverse=True)[1]
    right = [
        svdimg.evaluate(faces[train], people[train], test, features=features).accuracy
        for features in ("gradients", "pixels")
    ]
    for create in (cv2.face.EigenFaceRecognizer_create, cv2.face.LBPHFaceRecognizer_create):
        (recogniser := create()).train(list(faces[train]), labels[train])
        right.append(np.mean([recogniser.predict(face)[0] for face in test[0]] == labels[~train]))
    rows = faces.reshape(len(faces), -1).astype(float)
    pipeline = make_pipeline(PCA(100, whiten=True, random_state=0), SVC(C=1000, gamma=0.001))
    right.append(pipeline.fit(rows[train], labels[train]).score(rows[~train], labels[~train]))
    row(name, *(f"{1 - share:.1%}" for share in right))


def stranger_row(faces: np.ndarray, people: np.ndarray, enrolled: int, shots: int) -> None:
    accepted, rejected = [], []
    for seed in range(10):
        known = np.isin(
            people, np.random.default_rng(seed).permutation(np.unique(people))[:enrolled]
        )
        train = known & (np.arange(len(people)) % 10 < shots)
        named = np.array(
            [m.person for m in svdimg.enroll(faces[train], people[train]).identify(faces)]
        )
        accepted += [name is not None for name in named[~known]]
        rejected += list((named != people)[known & ~train])
    row(enrolled, shots, f"{np.mean(accepted):.1%}", f"{np.mean(rejected):.1%}")


def alignment_error(faces: np.ndarray) -> float:
    """How far the jitter, followed by its alignment, is from aligning the face as it was."""
    (moved, turns, shifts), (height, width) = jittered(faces), faces.shape[1:]
    plain, after = (
        fit_aligner(small).warps(small) for small in map(to_working_size, (faces, moved))
    )
    across = np.linspace(-0.5, 0.5, 21)
    points, half = (
        np.add.outer(1j * height * across, width * across).ravel(),
        (height * width) ** 0.5 / 2,
    )
    direct, undone = (warps[:, :1] * points + warps[:, 1:] * half for warps in (plain, after))
    return np.median(np.abs(direct - turns[:, None] * undone - shifts[:, None]).mean(axis=1))


def accuracy(orl_folder: Path, yale_folder: Path) -> None:
    orl, yale = svdimg.read_faces(orl_folder), svdimg.read_faces(yale_folder)
    people, first_five = np.array(orl.people), np.arange(len(orl.faces)) % 10 < 5
    heading(
        "Error", "svdimg", "`--features pixels`", "OpenCV eigenfaces", "OpenCV LBPH", "PCA + SVC"
    )
    error_row("ORL", orl.faces, people, first_five)
    error_row("ORL, jittered", jittered(orl.faces)[0], people, first_five)
    error_row("Yale B", yale.faces, np.array(yale.people), np.arange(len(yale.faces)) % 2 == 0)
    heading("People enrolled", "Images of each", "False accepts", "False rejects")
    for enrolled, shots in ((30, 5), (30, 1), (2, 5), (2, 1)):
        stranger_row(orl.faces, people, enrolled, shots)
    print(f"\nAlignment undoes the jitter to a median of {alignment_error(orl.faces):.2f} px")


def warm(folder: Path) -> None:
    """Otherwise whoever runs first reads from the disk, and the other from the cache."""
    for path in folder.glob("*/*"):
        path.read_bytes()


def speed(orl_folder: Path, yale_folder: Path, scratch: Path) -> None:
    train, test, gallery = scratch / "train", scratch / "test", scratch / "gallery.npz"
    for index, path in enumerate(map(Path, svdimg.read_faces(yale_folder).paths)):
        (folder := (train, test)[index % 2] / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    steps = (["enroll", train, "-qfo", gallery], ["identify", gallery, test, "-qR"])
    both = " && ".join(shlex.join(map(str, [*SVDIMG, "face", *step])) for step in steps)
    race_heading()
    race(
        "Enrol and identify, Yale B",
        ["sh", "-c", both],
        "OpenCV",
        [*peer("recognise"), train, test],
        1,
    )
    small, many = svdimg.read_faces(orl_folder, size=(64, 64)).faces, scratch / "many"
    ours = [*SVDIMG, "eigenfaces", many, "-r", 150, "-qfo", scratch / "ours"]
    for seed in range(100_000 // len(small)):
        (many / str(seed)).mkdir(parents=True)
        for index, face in enumerate(jittered(small, seed)[0]):
            Image.fromarray(face).save(many / f"{seed}/{index}.png", compress_level=1)
        if (seed + 1) * len(small) == 50_000:
            warm(many)
            cost = cost_of(ours)
            row(
                "`--rank 150`, 50,000 faces",
                f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB",
                "",
                "",
                "",
            )
    shutil.rmtree(scratch / "ours")
    theirs = [*peer("eigenfaces"), many, scratch / "theirs", "sklearn", 150]
    warm(many)
    race("`--rank 150`, 100,000 faces", ours, "`PCA(150)`", theirs, 1)


if __name__ == "__main__":
    folders, parts = [*map(Path, sys.argv[1:3])], sys.argv[3:] or ["accuracy", "speed"]
    if "accuracy" in parts:
        accuracy(*folders)
    if "speed" in parts:
        with TemporaryDirectory() as scratch:
            speed(*folders, Path(scratch))
