"""Fits svdimg/faces/detect/finder.npz: fit_regressors.py ORL SCENES...

It holds the regressors that settle a face's pose, and the mean head. They decide how a face is cut
out, so stored models and galleries depend on them. The samples are ORL's faces, turned, lit,
blurred and set into scenes, which are every other image of their folders, upside down.
"""

import sys
from pathlib import Path

import numpy as np
from corpus import photos
from face_samples import (
    FACE_TO_HEAD,
    ORL_FACE_POSE,
    SAMPLE_SHAPE,
    TRUE_POSE,
    relight,
    rng,
    synthesise_head,
)

import svdimg
from svdimg.faces.align import fit_aligner
from svdimg.faces.detect import refine
from svdimg.faces.detect.photo import Photo
from svdimg.faces.detect.refine import (
    PATCH_SHAPE,
    as_corrections,
    correct_pose,
    patch_features,
    refine_pose,
)
from svdimg.faces.features import to_working_size
from svdimg.faces.similarity import Similarity

SAMPLES_PER_FACE = 24
REGRESSORS = 4
GUESSES_PER_SAMPLE = 3
GUESS_DEVIATIONS = np.array([0.17, 0.22, 0.13, 0.13])  # of the corrections of `correct_pose`
MAX_CORRECTION = 0.5
RIDGE = 4e-4  # for each row of the regression
# The first round's regressors correct the faces on which the aligner went astray.
ROUNDS = 2


def features_at(photo: Photo, poses: Similarity) -> np.ndarray:
    """Return a row of the finder's features for each of `poses` in `photo`."""
    return patch_features(photo.patches(poses, PATCH_SHAPE))


def split_by_sample(poses: Similarity) -> list[Similarity]:
    """Split the guesses for all the samples into a batch for each."""
    starts = range(0, len(poses), GUESSES_PER_SAMPLE)
    return [poses[start : start + GUESSES_PER_SAMPLE] for start in starts]


def fit_regressors(samples: list[Photo]) -> np.ndarray:
    """Fit each regressor, by ridge regression, to the errors that those before it leave."""
    guesses = rng.normal(size=(len(samples) * GUESSES_PER_SAMPLE, 4)) * GUESS_DEVIATIONS
    poses = correct_pose(TRUE_POSE, guesses)
    regressors = []
    for _ in range(REGRESSORS):
        rows = np.vstack(list(map(features_at, samples, split_by_sample(poses))))
        targets = as_corrections(poses.inverse() @ TRUE_POSE).clip(-MAX_CORRECTION, MAX_CORRECTION)
        gram = (rows.T @ rows).astype(float) + RIDGE * len(rows) * np.eye(rows.shape[1])
        regressor = np.linalg.solve(gram, rows.T @ targets)
        regressors.append(regressor)
        corrections = rows @ regressor
        poses = correct_pose(poses, corrections)
        print("median error", np.median(np.abs(targets - corrections), axis=0).round(3))
    return np.array(regressors, np.float32)


def mean_head(faces: list[Photo], poses: Similarity) -> np.ndarray:
    """Return the symmetric mean of the heads around `poses`, from which frames are estimated."""
    heads = [
        face.patches(pose[np.newaxis], SAMPLE_SHAPE)[0]
        for face, pose in zip(faces, poses @ FACE_TO_HEAD, strict=True)
    ]
    mean = np.mean(heads, axis=0)
    return (mean + mean[:, ::-1]) / 2


def main(orl_folder: Path, *scene_folders: Path) -> None:
    """Fit the regressors and the mean head, and replace finder.npz."""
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
            Photo(relight(synthesise_head(face, pose, scenes)))
            for face, pose in posed_faces * SAMPLES_PER_FACE
        ]
        regressors = fit_regressors(samples)
        poses = Similarity.concatenate(
            [refine_pose(face, pose[np.newaxis], regressors) for face, pose in posed_faces]
        )

    weights = {"steps": regressors, "head": mean_head(faces, poses)}
    target = Path(refine.__file__).with_name("finder.npz")
    np.savez_compressed(target, **{name: np.float16(values) for name, values in weights.items()})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
