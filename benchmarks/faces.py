"""Measures recognition and large folders: faces.py ORL YALE_B LFW [accuracy|everyday|speed].

ORL and YALE_B have a folder per person, and ORL has ten images of each. LFW has such a folder
called `people`, and one of `strangers`.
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
from svdimg.faces.similarity import Similarity, half_size

METHODS = ("svdimg", "`--features pixels`", "OpenCV eigenfaces", "OpenCV LBPH", "PCA + SVC")
ORL_WIDTH = 92
ORL_IMAGES_PER_PERSON = 10
# The limits of the jitter. The shift is in pixels of a face that is as wide as ORL's.
MAX_SHIFT = 6
MAX_DEGREES = 10
SCALE_RANGE = (0.95, 1.05)
STRANGER_TRIALS = 10
# The people of LFW with so many images are measured on. Nothing was fitted or tuned on them.
LFW_IMAGES_PER_PERSON = 20
LFW_GROUP_SIZES = (6, 9)
LARGE_SET_SIZE = 100_000
LARGE_SET_RANK = 150


def jitter(faces: np.ndarray, seed: int = 0) -> tuple[np.ndarray, Similarity]:
    """Return `faces` under random warps, and those warps, in pixels from a face's centre."""
    rng = np.random.default_rng(seed)
    count, height, width = faces.shape
    warps = Similarity(
        scale=rng.uniform(*SCALE_RANGE, count),
        rotation=np.radians(rng.uniform(-MAX_DEGREES, MAX_DEGREES, count)),
        translation=rng.uniform(-MAX_SHIFT, MAX_SHIFT, (count, 2)) @ [1, 1j] * width / ORL_WIDTH,
    )
    # OpenCV counts pixels from the corner.
    to_corner = Similarity(translation=complex(width - 1, height - 1) / 2)
    corner_warps = to_corner @ warps @ to_corner.inverse()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = []
    for face, a, b in zip(faces, corner_warps.linear, corner_warps.translation, strict=True):
        matrix = np.array([[a.real, -a.imag, b.real], [a.imag, a.real, b.imag]])
        moved.append(
            cv2.warpAffine(
                face, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
            )
        )
    return np.array(moved), warps


def print_error_rates(name: str, faces: np.ndarray, people: np.ndarray, train: np.ndarray) -> None:
    """Print each method's error rate on the faces that the mask `train` leaves out."""
    test = ~train
    accuracies = []
    for features in ("gradients", "pixels"):
        test_set = (faces[test], people[test])
        result = svdimg.evaluate(faces[train], people[train], test_set, features=features)
        accuracies.append(result.accuracy)

    _, labels = np.unique(people, return_inverse=True)
    for recogniser in (cv2.face.EigenFaceRecognizer_create(), cv2.face.LBPHFaceRecognizer_create()):
        recogniser.train(list(faces[train]), labels[train])
        predicted = [recogniser.predict(face)[0] for face in faces[test]]
        accuracies.append(np.mean(predicted == labels[test]))

    rows = faces.reshape(len(faces), -1).astype(float)
    pipeline = make_pipeline(PCA(100, whiten=True, random_state=0), SVC(C=1000, gamma=0.001))
    pipeline.fit(rows[train], labels[train])
    accuracies.append(pipeline.score(rows[test], labels[test]))
    row(name, *(f"{1 - accuracy:.1%}" for accuracy in accuracies))


def print_stranger_rates(
    faces: np.ndarray, people: np.ndarray, person_count: int, images_each: int
) -> None:
    """Print the false accepts and rejects of galleries of random people among ORL's."""
    false_accepts = []
    false_rejects = []
    is_early_image = np.arange(len(people)) % ORL_IMAGES_PER_PERSON < images_each
    for seed in range(STRANGER_TRIALS):
        chosen = np.random.default_rng(seed).permutation(np.unique(people))[:person_count]
        is_known = np.isin(people, chosen)
        is_enrolled = is_known & is_early_image
        gallery = svdimg.enroll(faces[is_enrolled], people[is_enrolled])
        named = np.array([match.person for match in gallery.identify(faces)])
        false_accepts += [name is not None for name in named[~is_known]]
        false_rejects += list((named != people)[is_known & ~is_enrolled])
    rates = [f"{np.mean(errors):.1%}" for errors in (false_accepts, false_rejects)]
    row(person_count, images_each, *rates)


def align_points(faces: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return where `points` of the aligned face lie in each face, in pixels from the centre."""
    thumbnails = to_working_size(faces)
    unit = half_size(faces.shape[1:])
    return unit * fit_aligner(thumbnails).find_warps(thumbnails).apply(points / unit)


def alignment_error(faces: np.ndarray) -> float:
    """Return the median error, in pixels, with which alignment undoes a known jitter."""
    moved, warps = jitter(faces)
    height, width = faces.shape[1:]
    steps = np.linspace(-0.5, 0.5, 21)
    points = np.add.outer(1j * height * steps, width * steps)
    direct = align_points(faces, points)
    through_jitter = warps.apply(align_points(moved, points))
    return np.median(np.abs(direct - through_jitter).mean(axis=(1, 2)))


def measure_accuracy(orl_folder: Path, yale_folder: Path) -> None:
    """Print the tables of error rates and of strangers, and the error of alignment."""
    orl = svdimg.read_faces(orl_folder)
    yale = svdimg.read_faces(yale_folder)
    people = np.array(orl.people)
    first_five = np.arange(len(orl.faces)) % ORL_IMAGES_PER_PERSON < 5
    every_other = np.arange(len(yale.faces)) % 2 == 0
    heading("Error", *METHODS)
    print_error_rates("ORL", orl.faces, people, first_five)
    print_error_rates("ORL, jittered", jitter(orl.faces)[0], people, first_five)
    print_error_rates("Yale B", yale.faces, np.array(yale.people), every_other)
    heading("People enrolled", "Images of each", "False accepts", "False rejects")
    for person_count, images_each in ((30, 5), (30, 1), (2, 5), (2, 1)):
        print_stranger_rates(orl.faces, people, person_count, images_each)
    print(f"\nAlignment undoes the jitter to a median of {alignment_error(orl.faces):.2f} px")


def naming_rates(
    faces: np.ndarray, people: np.ndarray, strangers: np.ndarray
) -> tuple[float, float, float]:
    """Enrol every other face, and return the shares of the rest and of `strangers` that are named.

    The third is the share that OpenCV's LBPH names, if its threshold lets as many strangers pass.
    """
    gallery = svdimg.enroll(faces[::2], people[::2])
    named = np.array([match.person for match in gallery.identify(faces[1::2])]) == people[1::2]
    passed = np.mean([match.person is not None for match in gallery.identify(strangers)])

    _, labels = np.unique(people, return_inverse=True)
    recogniser = cv2.face.LBPHFaceRecognizer_create()
    recogniser.train(list(faces[::2]), labels[::2])
    max_distance = np.quantile([recogniser.predict(face)[1] for face in strangers], passed)
    nearest, distances = np.array([recogniser.predict(face) for face in faces[1::2]]).T
    return named.mean(), passed, np.mean((nearest == labels[1::2]) & (distances < max_distance))


def measure_everyday(lfw_folder: Path) -> None:
    """Print the error on LFW, and how many of its people and strangers `identify` names."""
    lfw = svdimg.read_faces(lfw_folder / "people")
    strangers = svdimg.read_faces(lfw_folder / "strangers").faces
    all_people = np.array(lfw.people)
    names, starts, counts = np.unique(all_people, return_index=True, return_counts=True)
    is_measured = counts >= LFW_IMAGES_PER_PERSON
    chosen = np.add.outer(starts[is_measured], np.arange(LFW_IMAGES_PER_PERSON)).ravel()
    faces = lfw.faces[chosen]
    people = all_people[chosen]
    heading("Error", *METHODS)
    print_error_rates("LFW", faces, people, np.arange(len(faces)) % 2 == 0)

    heading("People enrolled", "Named rightly", "Strangers named", "OpenCV LBPH")
    for size in LFW_GROUP_SIZES:
        rates = []
        for seed in range(STRANGER_TRIALS):
            group = np.random.default_rng(seed).permutation(names[is_measured])[:size]
            in_group = np.isin(people, group)
            rates.append(naming_rates(faces[in_group], people[in_group], strangers))
        cells = [
            f"{np.mean(rate):.1%} ({min(rate):.0%} to {max(rate):.0%})"
            for rate in np.transpose(rates)
        ]
        row(size, *cells)
    row(is_measured.sum(), *(f"{rate:.1%}" for rate in naming_rates(faces, people, strangers)))


def warm_cache(folder: Path) -> None:
    """Read every file once, or whoever runs first would read the disk, and the other the cache."""
    for path in folder.glob("*/*"):
        path.read_bytes()


def time_recognition(yale_folder: Path, scratch: Path) -> None:
    """Print the time to enrol half of Yale B and identify the other half, beside OpenCV's."""
    train = scratch / "train"
    test = scratch / "test"
    gallery = scratch / "gallery.npz"
    for index, path in enumerate(map(Path, svdimg.read_faces(yale_folder).paths)):
        folder = (test if index % 2 else train) / path.parent.name
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder)
    steps = (["enroll", train, "-qfo", gallery], ["identify", gallery, test, "-qR"])
    script = " && ".join(shlex.join(map(str, [*SVDIMG, "face", *step])) for step in steps)
    theirs = [*peer("recognise"), train, test]
    race("Enrol and identify, Yale B", ["sh", "-c", script], "OpenCV", theirs, 1)


def time_large_sets(orl_folder: Path, scratch: Path) -> None:
    """Print the cost of eigenfaces on half and all of a large set of jittered ORL faces."""
    faces = svdimg.read_faces(orl_folder, size=(64, 64)).faces
    folder = scratch / "many"
    flag = f"`--rank {LARGE_SET_RANK}`"
    ours = [*SVDIMG, "eigenfaces", folder, "-r", LARGE_SET_RANK, "-qfo", scratch / "ours"]
    for seed in range(LARGE_SET_SIZE // len(faces)):
        (folder / str(seed)).mkdir(parents=True)
        for index, face in enumerate(jitter(faces, seed)[0]):
            Image.fromarray(face).save(folder / f"{seed}/{index}.png", compress_level=1)
        written = (seed + 1) * len(faces)
        if written == LARGE_SET_SIZE // 2:
            warm_cache(folder)
            row(f"{flag}, {written:,} faces", cost_of(ours), "", "", "")
    shutil.rmtree(scratch / "ours")
    theirs = [*peer("eigenfaces"), folder, scratch / "theirs", "sklearn", LARGE_SET_RANK]
    warm_cache(folder)
    race(f"{flag}, {LARGE_SET_SIZE:,} faces", ours, f"`PCA({LARGE_SET_RANK})`", theirs, 1)


def main(orl_folder: str, yale_folder: str, lfw_folder: str, *parts: str) -> None:
    """Print the tables of the `parts` that are named, or of all."""
    if not parts or "accuracy" in parts:
        measure_accuracy(Path(orl_folder), Path(yale_folder))
    if not parts or "everyday" in parts:
        measure_everyday(Path(lfw_folder))
    if not parts or "speed" in parts:
        race_heading()
        with TemporaryDirectory() as scratch:
            time_recognition(Path(yale_folder), Path(scratch))
            time_large_sets(Path(orl_folder), Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
