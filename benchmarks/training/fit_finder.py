"""Fits svdimg/faces/detect/finder.npz: fit_finder.py ORL SCENES...

The positive samples are synthetic photos: ORL's faces, turned, lit, blurred and set into scenes.
The negative ones are whatever the cascade finds in the scenes, which are every other image of their
folders, upside down, and patches that hold only a part of a face.

Lengths are in the normalised coordinates of a face's pose, unless they are said to be pixels.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from corpus import photos
from scipy.ndimage import gaussian_filter, map_coordinates
from sklearn.neural_network import MLPClassifier

import svdimg
from svdimg.faces.align import fit_aligner
from svdimg.faces.detect import refine
from svdimg.faces.detect.cascade import propose_faces
from svdimg.faces.detect.photo import Photo
from svdimg.faces.detect.refine import PATCH_SHAPE, correct_pose, patch_features, refine_pose
from svdimg.faces.features import to_working_size
from svdimg.faces.similarity import Similarity, pixel_grid

# Where the cascade finds the face, on average, in an aligned ORL image.
ORL_FACE_POSE = Similarity(scale=0.84, translation=0.1j)
# A synthetic photo is twice as wide as the face at its centre.
SAMPLE_SHAPE = (96, 96)
FACE_HALF_SIZE = 24  # in pixels
CENTRE = 47.5
TRUE_POSE = Similarity(scale=FACE_HALF_SIZE, translation=complex(CENTRE, CENTRE))
FACE_TO_HEAD = Similarity(scale=2)
SAMPLE_POINTS = 2 * pixel_grid(SAMPLE_SHAPE)
MIDDLE_OF_FACE = np.s_[30:66, 30:66]

SAMPLES_PER_FACE = 24
# The share of the samples that get each change.
TIGHT_CROP_SHARE = 0.2
FRINGE_SHARE = 0.35
LONG_HAIR_SHARE = 0.3
BACKGROUND_SHARE = 0.6

REGRESSORS = 4
GUESSES_PER_SAMPLE = 3
GUESS_DEVIATIONS = np.array([0.17, 0.22, 0.13, 0.13])  # of the corrections of `correct_pose`
MAX_CORRECTION = 0.5
RIDGE = 4e-4  # for each row of the regression
# The first round's regressors correct the faces on which the aligner went astray.
ROUNDS = 2

# A refined pose is a positive sample if its error is below this, and a negative one above these.
MAX_POSITIVE_ERROR = 0.2
POSITIVES_PER_SAMPLE = 2
MIN_NEGATIVE_LOG_LINEAR_ERROR = 0.45
MIN_NEGATIVE_TRANSLATION_ERROR = 0.35
SEARCH_SIDES = np.geomspace(14, 300, 64)  # of the false faces to search a scene for, in pixels
RANDOM_PATCHES_PER_SCENE = 12
HIDDEN_UNITS = 48

rng = np.random.default_rng(0)


def random_background(scenes: list[Photo]) -> np.ndarray:
    """Return a patch of some scene, at a random place and scale, turned by some right angles."""
    half_size = rng.uniform(20, 200)
    rotation = rng.integers(4) * np.pi / 2
    pose = Similarity([half_size], rotation, complex(*rng.uniform(100, 400, 2)))
    return scenes[rng.integers(len(scenes))].patches(pose, SAMPLE_SHAPE)[0]


def smooth_noise(blur_y: float, blur_x: float) -> np.ndarray:
    """Return noise of unit variance for a sample, which is blurred by so many pixels."""
    noise = gaussian_filter(rng.normal(size=SAMPLE_SHAPE), (blur_y, blur_x))
    return noise / noise.std()


def relight(pixels: np.ndarray) -> np.ndarray:
    """Give a sample random side light, blotches, gamma, exposure, blur and noise, in 8 bits."""
    light_direction = np.exp(1j * rng.normal(0, 0.6))
    past_shadow_edge = (SAMPLE_POINTS * light_direction).real + rng.normal(0, 0.2)
    side_light = rng.normal(0, 0.45) * np.tanh(past_shadow_edge / rng.uniform(0.1, 1))
    blotches = smooth_noise(5, 5) * rng.uniform(0, 0.2)
    gamma = np.exp(rng.normal(0.2, 0.4))
    lit = (pixels / 255) ** gamma * np.exp(side_light + blotches)
    highlight = np.exp(rng.uniform(np.log(40), np.log(260)))
    lit *= highlight / np.quantile(lit[MIDDLE_OF_FACE], 0.9)
    soft = gaussian_filter(lit, max(rng.uniform(-0.8, 1.2), 0))
    noise = rng.normal(0, rng.uniform(0, 2), SAMPLE_SHAPE)
    return (soft + noise).clip(0, 255).astype(np.uint8)


def overlay(head: np.ndarray, signed_distance: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """Replace `head` by `cover` where `signed_distance` is positive, with an edge 0.1 wide."""
    opacity = (10 * signed_distance).clip(0, 1)
    return head + opacity * (cover - head)


def distort(head: np.ndarray) -> np.ndarray:
    """Give a head other proportions and sharpness, and at times the edges of a tight crop."""
    rows, columns = np.indices(SAMPLE_SHAPE) - CENTRE
    rows = rows + 0.6 * smooth_noise(9, 20)
    columns = columns * rng.normal(1, 0.05)
    if rng.random() < TIGHT_CROP_SHARE:
        half_height, half_width = FACE_HALF_SIZE * rng.uniform([0.7, 0.62], [1, 0.9])
        rows = rows.clip(-half_height, half_height)
        columns = columns.clip(-half_width, half_width)
    head = map_coordinates(head, [rows + CENTRE, columns + CENTRE], order=1, mode="nearest")
    head += rng.uniform(0, 1.5) * (head - gaussian_filter(head, 1.5))
    return head


def synthesise_sample(face: Photo, pose: Similarity, scenes: list[Photo]) -> Photo:
    """Return a random variation of the face at `pose`, in which it lies at `TRUE_POSE`."""
    [head] = face.patches((pose @ FACE_TO_HEAD)[np.newaxis], SAMPLE_SHAPE)
    mirroring = rng.choice([1, -1])
    head = distort(head[:, ::mirroring])

    x = SAMPLE_POINTS.real
    y = SAMPLE_POINTS.imag
    strands = smooth_noise(5, 0.7)
    hair = rng.uniform(20, 150) * (1 + rng.uniform(0.1, 0.4) * strands)
    if rng.random() < FRINGE_SHARE:
        head = overlay(head, -y - rng.uniform(0.3, 0.7) + 0.12 * strands, hair)
    if rng.random() < LONG_HAIR_SHARE:
        head = overlay(head, abs(x) - rng.uniform(0.55, 0.8) + 0.05 * strands, hair)
    if rng.random() < BACKGROUND_SHARE:
        radius_in_oval = np.hypot(x / rng.uniform(0.65, 1), y / rng.uniform(0.9, 1.3))
        head = overlay(head, radius_in_oval - 1, random_background(scenes))
    return Photo(relight(head.clip(0, 255)))


def features_at(photo: Photo, poses: Similarity) -> np.ndarray:
    """Return a row of the finder's features for each of `poses` in `photo`."""
    return patch_features(photo.patches(poses, PATCH_SHAPE))


def split_by_sample(poses: Similarity) -> list[Similarity]:
    """Split the guesses for all the samples into a batch for each."""
    starts = range(0, len(poses), GUESSES_PER_SAMPLE)
    return [poses[start : start + GUESSES_PER_SAMPLE] for start in starts]


def fit_regressors(samples: list[Photo]) -> tuple[np.ndarray, list[Similarity]]:
    """Fit each regressor, by ridge regression, to the errors that those before it leave.

    Returns the regressors, and for each sample the poses at which its random guesses end.
    """
    guesses = rng.normal(size=(len(samples) * GUESSES_PER_SAMPLE, 4)) * GUESS_DEVIATIONS
    poses = correct_pose(TRUE_POSE, guesses)
    regressors = []
    for _ in range(REGRESSORS):
        rows = np.vstack(list(map(features_at, samples, split_by_sample(poses))))
        needed = poses.inverse() @ TRUE_POSE
        shift = needed.translation
        targets = np.column_stack([np.log(needed.scale), needed.rotation, shift.real, shift.imag])
        targets = targets.clip(-MAX_CORRECTION, MAX_CORRECTION)
        gram = (rows.T @ rows).astype(float) + RIDGE * len(rows) * np.eye(rows.shape[1])
        regressor = np.linalg.solve(gram, rows.T @ targets)
        regressors.append(regressor)
        corrections = rows @ regressor
        poses = correct_pose(poses, corrections)
        print("median error", np.median(np.abs(targets - corrections), axis=0).round(3))
    return np.array(regressors, np.float32), split_by_sample(poses)


def positives(samples: list[Photo], refined: list[Similarity]) -> Iterator[np.ndarray]:
    """Yield the features of each sample at those of its `refined` poses that lie on the face."""
    for sample, poses in zip(samples, refined, strict=True):
        errors = TRUE_POSE.inverse() @ poses
        error_sizes = np.maximum(np.abs(errors.linear - 1), np.abs(errors.translation))
        good_poses = poses[error_sizes < MAX_POSITIVE_ERROR]
        if len(good_poses):
            yield features_at(sample, good_poses[:POSITIVES_PER_SAMPLE])


def scene_negatives(scenes: list[Photo], regressors: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the features of the cascade's proposals in `scenes` and of random patches, refined."""
    for scene in scenes:
        searches = zip(SEARCH_SIDES, rng.uniform(-90, 90, len(SEARCH_SIDES)), strict=True)
        proposals = [propose_faces(scene, side, degrees) for side, degrees in searches]
        poses = Similarity.concatenate(proposals)
        if len(poses):
            yield features_at(scene, refine_pose(scene, poses, regressors))
        for _ in range(RANDOM_PATCHES_PER_SCENE):
            sample = Photo(relight(random_background([scene])))
            guesses = correct_pose(TRUE_POSE, rng.normal(0, 0.4, (4, 4)))
            yield features_at(sample, refine_pose(sample, guesses, regressors))


def partial_face_negatives(samples: list[Photo], regressors: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the features of guesses that were too small, and ended on an eye or a mouth."""
    for sample in samples:
        guesses = correct_pose(TRUE_POSE, rng.normal([-0.5, 0, 0, 0], 0.35, (3, 4)))
        poses = refine_pose(sample, guesses, regressors)
        errors = TRUE_POSE.inverse() @ poses
        is_wrong = np.abs(np.log(errors.linear)) > MIN_NEGATIVE_LOG_LINEAR_ERROR
        is_wrong |= np.abs(errors.translation) > MIN_NEGATIVE_TRANSLATION_ERROR
        if is_wrong.any():
            yield features_at(sample, poses[is_wrong])


def fit_classifier(positive: np.ndarray, negative: np.ndarray) -> dict[str, np.ndarray]:
    """Fit the network that tells the two sets of features apart, and return its weights by name."""
    print(len(positive), "faces and", len(negative), "others")
    rows = np.vstack([positive, negative])
    is_face = np.arange(len(rows)) < len(positive)
    network = MLPClassifier((HIDDEN_UNITS,), alpha=0.03, max_iter=50, random_state=0)
    network.fit(rows[:, :-1], is_face)  # the last feature is the 1 for the bias
    return {
        "hidden": np.vstack([network.coefs_[0], network.intercepts_[0]]),
        "output": network.coefs_[1][:, 0],
        "offset": network.intercepts_[1][0],
    }


def mean_head(faces: list[Photo], poses: Similarity) -> np.ndarray:
    """Return the symmetric mean of the heads around `poses`, from which frames are estimated."""
    heads = [
        face.patches(pose[np.newaxis], SAMPLE_SHAPE)[0]
        for face, pose in zip(faces, poses @ FACE_TO_HEAD, strict=True)
    ]
    mean = np.mean(heads, axis=0)
    return (mean + mean[:, ::-1]) / 2


def main(orl_folder: Path, *scene_folders: Path) -> None:
    """Fit the regressors, the classifier and the mean head, and replace finder.npz."""
    orl = svdimg.read_faces(orl_folder, detect="never").faces
    faces = [Photo(face) for face in orl]
    scenes = []
    for image in photos(list(scene_folders)):
        upside_down = np.asarray(image.convert("L"))[::-1]
        scenes += [Photo(upside_down), Photo(upside_down[:, ::-1])]

    thumbnails = to_working_size(orl)
    poses = faces[0].full_pose @ fit_aligner(thumbnails).find_warps(thumbnails) @ ORL_FACE_POSE
    for _ in range(ROUNDS):
        posed_faces = list(zip(faces, poses, strict=True))
        samples = [
            synthesise_sample(face, pose, scenes) for face, pose in posed_faces * SAMPLES_PER_FACE
        ]
        regressors, refined = fit_regressors(samples)
        poses = Similarity.concatenate(
            [refine_pose(face, pose[np.newaxis], regressors) for face, pose in posed_faces]
        )

    positive = np.vstack(list(positives(samples, refined)))
    negative = np.vstack(
        [*scene_negatives(scenes, regressors), *partial_face_negatives(samples[::3], regressors)]
    )
    weights = {
        "steps": regressors,
        **fit_classifier(positive, negative),
        "head": mean_head(faces, poses),
    }
    target = Path(refine.__file__).with_name("finder.npz")
    np.savez_compressed(target, **{name: np.float16(values) for name, values in weights.items()})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
