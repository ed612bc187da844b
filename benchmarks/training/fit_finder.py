"""Fits svdimg/faces/detect/finder.npz: fit_finder.py ORL SCENES...

Faces are ORL's, turned, lit, blurred and set into scenes. What is no face is whatever the cascade
finds in the scenes, which are every other image of their folders, upside down.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from corpus import photos
from scipy.ndimage import gaussian_filter, map_coordinates
from sklearn.neural_network import MLPClassifier
from svdimg.faces.detect.fitting import SEEN, described, moved, settled

import svdimg
from svdimg.faces.align import fit_aligner, grid
from svdimg.faces.detect import fitting
from svdimg.faces.detect.cascade import candidates
from svdimg.faces.detect.photo import Photo, composed
from svdimg.faces.features import to_working_size

# Where the cascade's square lies, on average, in an aligned ORL image.
SQUARE = np.array([0.84, 0.1j])
STAGE, STAGED = (96, 96), np.array([24, 47.5 + 47.5j])  # a made-up photo, and the square in it
SPREADS = np.array([0.17, 0.22, 0.13, 0.13])  # of a first guess, as `moved` takes them
STEPS, COPIES, GUESSES = 4, 24, 3
rng = np.random.default_rng(0)


def inverted(poses: np.ndarray) -> np.ndarray:
    return np.stack([1 / poses[..., 0], -poses[..., 1] / poses[..., 0]], axis=-1)


def any_view(scenes: list[Photo]) -> np.ndarray:
    turn = rng.uniform(20, 200) * 1j ** rng.integers(4)
    pose = np.array([[turn, complex(*rng.uniform(100, 400, 2))]])
    return scenes[rng.integers(len(scenes))].views(pose, STAGE)[0]


def relit(pixels: np.ndarray, at: np.ndarray) -> np.ndarray:
    across = (at * np.exp(1j * rng.normal(0, 0.6))).real + rng.normal(0, 0.2)
    shade = rng.normal(0, 0.45) * np.tanh(across / rng.uniform(0.1, 1))
    patches = smooth_noise(5, 5) * rng.uniform(0, 0.2)
    lit = (pixels / 255) ** np.exp(rng.normal(0.2, 0.4)) * np.exp(shade + patches)
    lit *= np.exp(rng.uniform(np.log(40), np.log(260))) / np.quantile(lit[30:66, 30:66], 0.9)
    soft = gaussian_filter(lit, max(rng.uniform(-0.8, 1.2), 0))
    return (soft + rng.normal(0, rng.uniform(0, 2), STAGE)).clip(0, 255).astype(np.uint8)


def smooth_noise(*reach: float) -> np.ndarray:
    noise = gaussian_filter(rng.normal(size=STAGE), reach)
    return noise / noise.std()


def covered(head: np.ndarray, depth: np.ndarray, cover: np.ndarray) -> np.ndarray:
    return head + (10 * depth).clip(0, 1) * (cover - head)


def staged(face: Photo, square: np.ndarray, scenes: list[Photo]) -> Photo:
    """With other proportions, and at times a fringe, long hair, a scene or a tight crop."""
    at = 2 * grid(STAGE)
    head = face.views(composed(square, np.array([[2, 0]])), STAGE)[0][:, :: rng.choice([1, -1])]
    rows, columns = np.indices(STAGE) - 47.5
    rows, columns = rows + 0.6 * smooth_noise(9, 20), columns * rng.normal(1, 0.05)
    if rng.random() < 0.2:
        half_height, half_width = 24 * rng.uniform([0.7, 0.62], [1, 0.9])
        rows, columns = rows.clip(-half_height, half_height), columns.clip(-half_width, half_width)
    head = map_coordinates(head, [rows + 47.5, columns + 47.5], order=1, mode="nearest")
    head += rng.uniform(0, 1.5) * (head - gaussian_filter(head, 1.5))
    strands = smooth_noise(5, 0.7)
    hair = rng.uniform(20, 150) * (1 + rng.uniform(0.1, 0.4) * strands)
    if rng.random() < 0.35:
        head = covered(head, -at.imag - rng.uniform(0.3, 0.7) + 0.12 * strands, hair)
    if rng.random() < 0.3:
        head = covered(head, abs(at.real) - rng.uniform(0.55, 0.8) + 0.05 * strands, hair)
    if rng.random() < 0.6:
        outside = np.hypot(at.real / rng.uniform(0.65, 1), at.imag / rng.uniform(0.9, 1.3))
        head = covered(head, outside - 1, any_view(scenes))
    return Photo(relit(head.clip(0, 255), at))


def fit_steps(stages: list[Photo]) -> tuple[np.ndarray, np.ndarray]:
    """The steps, and the squares (stages, GUESSES, 2) at which they end."""
    guesses = rng.normal(size=(len(stages) * GUESSES, 4)) * SPREADS
    squares, steps = moved(STAGED, guesses), []
    for _ in range(STEPS):
        each = zip(stages, squares.reshape(-1, GUESSES, 2), strict=True)
        rows = np.vstack([described(stage.views(own, SEEN)) for stage, own in each])
        turns, shifts = composed(inverted(squares), STAGED).T
        wanted = np.stack([np.log(turns), shifts], axis=1).view(float).clip(-0.5, 0.5)
        gram = (rows.T @ rows).astype(float) + 4e-4 * len(rows) * np.eye(rows.shape[1])
        steps.append(np.linalg.solve(gram, rows.T @ wanted))
        squares = moved(squares, rows @ steps[-1])
        print("median error", np.median(np.abs(wanted - rows @ steps[-1]), axis=0).round(3))
    return np.array(steps, np.float32), squares.reshape(-1, GUESSES, 2)


def false_faces(scenes: list[Photo], steps: np.ndarray) -> Iterator[np.ndarray]:
    for scene in scenes:
        searches = zip(np.geomspace(14, 300, 64), rng.uniform(-90, 90, 64), strict=True)
        squares = np.vstack([candidates(scene, side, degrees) for side, degrees in searches])
        if len(squares):
            yield described(scene.views(settled(scene, squares, steps), SEEN))
        for _ in range(12):
            stage = Photo(relit(any_view([scene]), 2 * grid(STAGE)))
            squares = settled(stage, moved(STAGED, rng.normal(0, 0.4, (4, 4))), steps)
            yield described(stage.views(squares, SEEN))


def parts_of_faces(stages: list[Photo], steps: np.ndarray) -> Iterator[np.ndarray]:
    """Squares that settle on an eye or a mouth."""
    for stage in stages:
        squares = settled(stage, moved(STAGED, rng.normal([-0.5, 0, 0, 0], 0.35, (3, 4))), steps)
        turns, shifts = composed(inverted(STAGED), squares).T
        if (is_far := (np.abs(np.log(turns)) > 0.45) | (np.abs(shifts) > 0.35)).any():
            yield described(stage.views(squares[is_far], SEEN))


def main(orl_folder: Path, *scene_folders: Path) -> None:
    orl = svdimg.read_faces(orl_folder, detect="never").faces
    grays = [np.asarray(image.convert("L"))[::-1] for image in photos(list(scene_folders))]
    scenes = [Photo(gray[:, ::way]) for gray in grays for way in (1, -1)]
    faces, small = [Photo(face) for face in orl], to_working_size(orl)
    squares = composed(composed(faces[0].whole, fit_aligner(small).warps(small)), SQUARE)
    # The first steps correct the faces on which the aligner went astray.
    for _ in range(2):
        pairs = list(zip(faces, squares, strict=True))
        stages = [staged(*pair, scenes) for _ in range(COPIES) for pair in pairs]
        steps, ends = fit_steps(stages)
        squares = np.vstack([settled(face, square[None], steps) for face, square in pairs])
    near = np.abs(composed(inverted(STAGED), ends) - [1, 0]).max(axis=2) < 0.2
    each = zip(stages, ends, near, strict=True)
    true = np.vstack([described(s.views(e[n][:2], SEEN)) for s, e, n in each if n.any()])
    false = np.vstack([*false_faces(scenes, steps), *parts_of_faces(stages[::3], steps)])
    print(len(true), "faces and", len(false), "others")
    judge = MLPClassifier((48,), alpha=0.03, max_iter=50, random_state=0)
    judge.fit(np.vstack([true, false])[:, :-1], np.arange(len(true) + len(false)) < len(true))
    # The mean head, to learn how a gallery's own faces are framed.
    wide = composed(squares, np.array([2, 0]))
    head = np.mean([f.views(pose[None], STAGE)[0] for f, pose in zip(faces, wide, strict=True)], 0)
    tables = {
        "steps": steps,
        "hidden": np.vstack([judge.coefs_[0], judge.intercepts_[0]]),
        "output": judge.coefs_[1][:, 0],
        "offset": judge.intercepts_[1][0],
        "head": (head + head[:, ::-1]) / 2,
    }
    target = Path(fitting.__file__).with_name("finder.npz")
    np.savez_compressed(target, **{name: np.float16(values) for name, values in tables.items()})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
