"""Fits svdimg/faces/detect/networks.npz: fit_finder.py ORL LFW SCENES...

The faces are ORL's, and those of LFW's `people` and `strangers` that no benchmark measures on. They
are set into synthetic photos, under varied light, tone and contrast. The other samples are windows
that miss those faces, and whatever the networks take for a face in the images of SCENES and in
scikit-image's. A scene must hold no face, unless it is one of `SCENES_WITH_FACES`.

Lengths are in the normalised coordinates of a face's pose, unless they are said to be pixels.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from face_samples import ORL_FACE_POSE, SAMPLE_POINTS, TRUE_POSE, rng, synthesise_head
from PIL import Image
from skimage import data
from torch.nn import functional

from svdimg.faces.detect import network
from svdimg.faces.detect.network import CONTRAST_FLOOR, STRIDES, WINDOW_FRAME, WINDOW_SIDES, Network
from svdimg.faces.detect.photo import Photo
from svdimg.faces.detect.propose import propose_faces
from svdimg.faces.detect.refine import as_corrections, correct_pose, finder_weights, refine_pose
from svdimg.faces.similarity import Similarity, pixel_grid, sample_from_centre
from svdimg.image.filters import blurred, resized

# Where the face's square lies, on average, in one of LFW's tight crops.
LFW_FACE_POSE = Similarity(scale=1.32, translation=-0.21j)
# The benchmarks measure on the people with this many images, and on every fifth stranger. The
# strangers that follow those are kept for choosing the finder's thresholds.
MIN_MEASURED_IMAGES = 20
FITTED_STRANGERS = (2, 3, 4)  # of each five
# The regressors have gone astray if they move a face by more than this.
MAX_POSE_ERROR = 0.25
HEADS_PER_FACE = {"orl": 12, "lfw": 6}
SCENES_WITH_FACES = (  # of CID22
    "1089930", "1277396", "1428647", "2600340", "3534924", "45258", "5617414", "7062177", "7394483",
    "pexels-photo-2598024", "pexels-photo-2811087", "pexels-photo-3155588", "pexels-photo-796526",
)  # fmt: skip
SKIMAGE_SCENES = (
    "brick", "chelsea", "clock", "coffee", "coins", "grass", "gravel", "hubble_deep_field",
    "immunohistochemistry", "moon", "page", "rocket", "text",
)  # fmt: skip
MAX_SCENE_SIDE = 1500

# A face's relief is a sum of Gaussian bumps, each as its height, x, y, width and length: the head,
# the nose, and the sockets of the eyes.
RELIEF = (
    (1.3, 0, 0, 0.85, 1.5),
    (0.22, 0, 0.15, 0.12, 0.28),
    (-0.1, -0.33, -0.2, 0.2, 0.13),
    (-0.1, 0.33, -0.2, 0.2, 0.13),
)
HARD_LIGHT_SHARE = 0.3

# The side and the number of outputs of each layer's kernel. The last gives the log-odds and the
# four corrections of a pose.
LAYERS = {
    "proposer": ((4, 12), (4, 24), (4, 48), (1, 5)),
    "judge": ((4, 16), (4, 32), (4, 64), (3, 96), (1, 5)),
}
# How far the pose at which a network sees a face may be off, in the terms of `correct_pose`.
MAX_ERRORS = {"proposer": (0.17, 0.36, 0.17, 0.17), "judge": (0.2, 0.36, 0.15, 0.15)}
# A window misses its face if one error is beyond the first of these. None is beyond the second.
MIN_MISSES = np.array([0.45, 0.95, 0.42, 0.42])
MAX_MISSES = np.array([0.7, 1.4, 0.7, 0.7])

ROUNDS = 8  # of looking for false faces, and then of training
STEPS_PER_ROUND = {"proposer": 1200, "judge": 1500}
FACES_PER_BATCH = 56
MISSES_PER_BATCH = 20
OTHERS_PER_BATCH = 84
SEARCHES_PER_ROUND = 700
SEARCHED_FACES_ACROSS = (4, 18)  # how many faces would fit across a scene
PROPOSALS_PER_SEARCH = 40
OTHERS_PER_SEARCH = 16
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
POSE_WEIGHT = 2


def read_gray(path: Path) -> np.ndarray:
    """Return an image file as 8-bit gray, no larger than a scene needs to be."""
    image = Image.open(path).convert("L")
    image.thumbnail((MAX_SCENE_SIDE, MAX_SCENE_SIDE))
    return np.asarray(image)


def read_scenes(folders: tuple[Path, ...]) -> list[np.ndarray]:
    """Return the pictures that hold no face, in gray."""
    paths = [path for folder in folders for path in sorted(folder.iterdir())]
    scenes = [read_gray(path) for path in paths if path.stem not in SCENES_WITH_FACES]
    for name in SKIMAGE_SCENES:
        scenes.append(np.asarray(Image.fromarray(getattr(data, name)()).convert("L")))
    return scenes


def fitted_lfw_paths(lfw: Path) -> list[Path]:
    """Return the files of LFW that no benchmark measures on."""
    people = [sorted(person.iterdir()) for person in sorted((lfw / "people").iterdir())]
    strangers = sorted((lfw / "strangers").iterdir())
    paths = [path for own in people if len(own) < MIN_MEASURED_IMAGES for path in own]
    return paths + [path for start in FITTED_STRANGERS for path in strangers[start::5]]


def find_pose(face: Photo, usual_pose: Similarity) -> Similarity:
    """Return the pose at which the regressors settle on a cropped face, or else the usual one."""
    start = (face.full_pose @ usual_pose)[np.newaxis]
    settled = refine_pose(face, start, finder_weights()["steps"][1:])
    error = np.abs(as_corrections(start.inverse() @ settled)).max()
    return settled[0] if error < MAX_POSE_ERROR else start[0]


def hard_light() -> np.ndarray:
    """Return the shading of a face's relief under one lamp in a random direction, up to 1."""
    x = SAMPLE_POINTS.real
    y = SAMPLE_POINTS.imag
    depth = sum(
        height * np.exp(-(((x - centre_x) / width) ** 2) - ((y - centre_y) / length) ** 2)
        for height, centre_x, centre_y, width, length in RELIEF
    )
    slope_y, slope_x = np.gradient(depth, x[0, 1] - x[0, 0])
    lamp = rng.normal([0, 0, 0.5], [0.9, 0.5, 0.3])
    facing = (lamp[2] - lamp[0] * slope_x - lamp[1] * slope_y) / np.sqrt(
        1 + slope_x**2 + slope_y**2
    )
    ambient = np.exp(rng.uniform(-4, -1))
    shading = np.maximum(facing, 0) / np.linalg.norm(lamp) + ambient
    return shading / shading.max()


def synthesise_heads(
    paths: list[Path], usual_pose: Similarity, count: int, scenes: list[Photo]
) -> np.ndarray:
    """Return `count` synthetic photos of each cropped face, in which it lies at `TRUE_POSE`."""
    heads = []
    for path in paths:
        face = Photo(read_gray(path))
        pose = find_pose(face, usual_pose)
        for _ in range(count):
            head = synthesise_head(face, pose, scenes)
            heads.append(head * hard_light() if rng.random() < HARD_LIGHT_SHARE else head)
    return np.array(heads, np.float16)


def windows_of_heads(heads: np.ndarray, errors: np.ndarray, side: int) -> np.ndarray:
    """Return a window of `side` pixels on a random head, for each of the `errors` (N, 4)."""
    chosen = heads[rng.integers(len(heads), size=len(errors))].astype(np.float32)
    half_size = TRUE_POSE.scale * chosen.shape[1] / len(SAMPLE_POINTS)
    poses = correct_pose(Similarity(scale=half_size), errors) @ WINDOW_FRAME
    return sample_from_centre(chosen, poses.apply(pixel_grid((side, side))))


def random_misses(count: int) -> np.ndarray:
    """Return the errors (count, 4) of windows that miss their face; half are turned far round."""
    errors = rng.uniform(-MAX_MISSES, MAX_MISSES, (4 * count, 4))
    errors = errors[(np.abs(errors) > MIN_MISSES).any(axis=1)][:count]
    turned = errors[::2]
    turned *= 0.2
    turned[:, 1] = rng.uniform(MIN_MISSES[1], 2 * np.pi - MIN_MISSES[1], len(turned))
    return errors


def vary_tone(windows: np.ndarray) -> np.ndarray:
    """Give each of `windows` (N, h, w) a random blur, light, contrast, exposure and noise."""
    count, side, _ = windows.shape

    def uniform(low: float, high: float) -> np.ndarray:
        """Return a random number for each window."""
        return rng.uniform(low, high, (count, 1, 1)).astype(np.float32)

    softness = uniform(-1.5, 1.1).clip(-0.3, 1)
    soft = (windows + softness * (blurred(windows, side / 28) - windows)).clip(0.01)
    light = resized(rng.normal(size=(count, 4, 4)), (side, side)) * uniform(0, 0.35)
    lit = soft ** np.exp(uniform(-0.7, 0.7)) * np.exp(light)
    lit /= lit.max(axis=(1, 2), keepdims=True)
    haze = uniform(-0.6, 0.4).clip(0)
    highlight = 300 * np.exp(-3 * uniform(0, 1) ** 2)
    noise = rng.standard_normal(windows.shape, np.float32) * uniform(0, 1.3) ** 2
    return np.rint((haze + (1 - haze) * lit) * highlight + noise).clip(0, 255)


class TrainedNetwork(torch.nn.Module):
    """The `Network` of svdimg, in PyTorch."""

    def __init__(self, name: str) -> None:
        """Make the layers of the "proposer" or the "judge", with random weights."""
        super().__init__()
        self.name = name
        self.layers = torch.nn.ModuleList()
        inputs = 1
        for (side, outputs), stride in zip(LAYERS[name], STRIDES[name], strict=True):
            self.layers.append(torch.nn.Conv2d(inputs, outputs, side, stride))
            inputs = outputs

    def first_kernel(self) -> torch.Tensor:
        """Return the kernels of the first layer, which sum to zero."""
        weight = self.layers[0].weight
        return weight - weight.mean((2, 3), keepdim=True)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """Return the log-odds and the four corrections (N, 5) of `windows` (N, h, w)."""
        first, *others = self.layers
        maps = functional.conv2d(windows.log1p()[:, None], self.first_kernel(), stride=first.stride)
        maps = maps * (maps.square().mean(1, keepdim=True) + CONTRAST_FLOOR).rsqrt()
        for layer in others:
            maps = layer(maps.relu())
        return maps[:, :, 0, 0]

    def to_numpy(self) -> Network:
        """Return the network as svdimg runs it."""
        weights = [self.first_kernel(), *(layer.weight for layer in self.layers[1:])]
        kernels = tuple(weight.detach().permute(2, 3, 1, 0).numpy().copy() for weight in weights)
        biases = tuple(layer.bias.detach().numpy().copy() for layer in self.layers[1:])
        return Network(WINDOW_SIDES[self.name], STRIDES[self.name], kernels, biases)


def vary_scene(scene: np.ndarray) -> Photo:
    """Return a random part of `scene`, stretched, and at times mirrored or as a negative."""
    height, width = scene.shape
    side = int(min(height, width) * rng.uniform(0.35, 1))
    top = rng.integers(height - side + 1)
    left = rng.integers(width - side + 1)
    part = Image.fromarray(scene[top : top + side, left : left + side])
    size = np.rint(min(side, 400) * rng.uniform(0.7, 1, 2)).astype(int)
    pixels = np.asarray(part.resize(tuple(size), Image.BILINEAR))[:, :: rng.choice([1, -1])]
    return Photo(255 - pixels if rng.random() < 0.3 else pixels)


def false_faces(scenes: list[np.ndarray], learner: Network, proposer: Network | None) -> np.ndarray:
    """Return the windows of random scenes that are most like a face to the `learner`.

    They are taken from among the proposals of `proposer`, which for None is the learner itself.
    """
    shape = (learner.window_side, learner.window_side)
    found = []
    for _ in range(SEARCHES_PER_ROUND):
        photo = vary_scene(scenes[rng.integers(len(scenes))])
        side = min(photo.shape) / rng.uniform(*SEARCHED_FACES_ACROSS)
        degrees = 90 * rng.integers(4) + rng.choice([0, rng.uniform(-45, 45)])
        poses, log_odds = propose_faces(photo, proposer or learner, side, degrees, -np.inf)
        best = poses[np.argsort(-log_odds)[:PROPOSALS_PER_SEARCH]]
        windows = photo.patches(best @ WINDOW_FRAME, shape)
        log_odds, _ = learner(windows)
        found.append(windows[np.argsort(-log_odds.ravel())[:OTHERS_PER_SEARCH]])
    return np.concatenate(found)


def batch_loss(model: TrainedNetwork, heads: np.ndarray, others: np.ndarray) -> torch.Tensor:
    """Return the loss on a random batch: of faces, of misses of faces, and of `others`."""
    max_errors = np.array(MAX_ERRORS[model.name])
    errors = rng.uniform(-max_errors, max_errors, (FACES_PER_BATCH, 4))
    if model.name == "judge":  # which mostly sees poses that were corrected already
        errors *= rng.uniform(0.2, 1, (FACES_PER_BATCH, 1))
    all_errors = np.vstack([errors, random_misses(MISSES_PER_BATCH)])
    of_heads = windows_of_heads(heads, all_errors, WINDOW_SIDES[model.name])
    of_scenes = others[rng.integers(len(others), size=OTHERS_PER_BATCH)]
    windows = vary_tone(np.vstack([of_heads, of_scenes]))
    outputs = model(torch.from_numpy(windows))

    is_face = (torch.arange(len(outputs)) < FACES_PER_BATCH).float()
    needed = torch.from_numpy(as_corrections(correct_pose(Similarity(), errors).inverse()))
    pose_loss = functional.smooth_l1_loss(outputs[:FACES_PER_BATCH, 1:], needed.float(), beta=0.05)
    face_loss = functional.binary_cross_entropy_with_logits(outputs[:, 0], is_face)
    return face_loss + POSE_WEIGHT * pose_loss


def fit_network(name: str, heads: np.ndarray, search: Callable[[Network], np.ndarray]) -> Network:
    """Train a network on `heads`, and on the false faces that `search` finds as it learns."""
    model = TrainedNetwork(name).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    steps = STEPS_PER_ROUND[name]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=ROUNDS * steps, pct_start=0.1
    )
    found = []
    for round_number in range(ROUNDS):
        found.append(search(model.to_numpy()))
        others = np.concatenate(found)
        total = 0.0
        for _ in range(steps):
            loss = batch_loss(model, heads, others)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(f"{name}, round {round_number + 1}: loss {total / steps:.4f}", flush=True)
    return model.to_numpy()


def save_networks(networks: dict[str, Network]) -> None:
    """Replace networks.npz."""
    arrays = {}
    for name, fitted in networks.items():
        for layer, kernel in enumerate(fitted.kernels):
            arrays[f"{name}_kernel_{layer}"] = np.float16(kernel)
        for layer, bias in enumerate(fitted.biases, 1):
            arrays[f"{name}_bias_{layer}"] = np.float16(bias)
    np.savez_compressed(Path(network.__file__).with_name("networks.npz"), **arrays)


def make_heads(orl: Path, lfw: Path, scenes: list[np.ndarray]) -> np.ndarray:
    """Return the synthetic photos of all the faces."""
    photos = [Photo(scene) for scene in scenes]
    orl_paths = sorted(orl.glob("*/*"))
    of_orl = synthesise_heads(orl_paths, ORL_FACE_POSE, HEADS_PER_FACE["orl"], photos)
    of_lfw = synthesise_heads(fitted_lfw_paths(lfw), LFW_FACE_POSE, HEADS_PER_FACE["lfw"], photos)
    return np.vstack([of_orl, of_lfw])


def halved(heads: np.ndarray) -> np.ndarray:
    """Return `heads` at half their size, as the proposer would see them in a photo's pyramid."""
    count, height, width = heads.shape
    blocks = heads.reshape(count, height // 2, 2, width // 2, 2)
    return blocks.mean(axis=(2, 4), dtype=np.float32)


def main(orl: Path, lfw: Path, *scene_folders: Path) -> None:
    """Fit the proposer, and then the judge on its proposals."""
    torch.manual_seed(0)
    scenes = read_scenes(scene_folders)
    heads = make_heads(orl, lfw, scenes)
    proposer = fit_network("proposer", halved(heads), partial(false_faces, scenes, proposer=None))
    judge = fit_network("judge", heads, partial(false_faces, scenes, proposer=proposer))
    save_networks({"proposer": proposer, "judge": judge})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
