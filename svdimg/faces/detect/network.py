"""The two small convolutional networks that tell a face from other things.

Both look at a square window, from the brows to the chin and from cheek to cheek, so that hair and
background play no part. They give the log-odds of a face, and a correction of its pose. The
proposer is coarse, and slides over the whole photo. The judge looks closer at what that proposes.
benchmarks/training/fit_finder.py fits them, into networks.npz.

Galleries of version 3 align their faces with the judge, so a change to it is a change to their
format.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from svdimg._shared.arrays import Array
from svdimg.faces.detect.refine import as_corrections, correct_pose
from svdimg.faces.similarity import Similarity, warp_images

# The pose of the window, in the normalised coordinates of the face's square.
WINDOW_FRAME = Similarity(scale=0.8, translation=0.12j)
# For each network: the side of its window in pixels, and the stride of each of its layers.
WINDOW_SIDES = {"proposer": 22, "judge": 38}
STRIDES = {"proposer": (2, 2, 1, 1), "judge": (2, 2, 2, 1, 1)}
# This is added to the mean square of the first layer, so that flat areas stay quiet.
CONTRAST_FLOOR = 0.002
_ALIGNING_STEPS = 2
_MIRRORED_CORRECTION = np.array([1, -1, -1, 1])  # a mirror reverses the rotation and the x
_MIN_LOG_ODDS_TO_ALIGN = -2


def _convolve(maps: Array, kernel: Array, stride: int) -> Array:
    """Apply `kernel` (side, side, channels, outputs) to `maps` (N, H, W, channels), unpadded."""
    windows = sliding_window_view(maps, kernel.shape[:3], axis=(1, 2, 3))[:, ::stride, ::stride, 0]
    return np.tensordot(windows, kernel, axes=3)


@dataclass(frozen=True, eq=False)
class Network:
    """A stack of convolutions, with a ReLU between each two."""

    window_side: int
    strides: tuple[int, ...]
    kernels: tuple[Array, ...]
    biases: tuple[Array, ...]  # of each layer but the first

    def __call__(self, images: Array) -> tuple[Array, Array]:
        """Judge each window of `images` (N, H, W), whose values run from 0 to 255.

        Returns the log-odds of a face (N, rows, columns), and the corrections of its pose
        (N, rows, columns, 4). The windows lie the product of the strides apart.
        """
        # The first kernels sum to zero, so the logarithm makes them blind to exposure and skin
        # tone. Dividing by their root mean square then does the same for contrast.
        maps = _convolve(np.log1p(images)[..., np.newaxis], self.kernels[0], self.strides[0])
        mean_squares = np.einsum("...c,...c", maps, maps) / maps.shape[-1]
        maps /= np.sqrt(mean_squares + CONTRAST_FLOOR)[..., np.newaxis]
        layers = zip(self.kernels[1:], self.biases, self.strides[1:], strict=True)
        for kernel, bias, stride in layers:
            maps = _convolve(np.maximum(maps, 0), kernel, stride) + bias
        return maps[..., 0], maps[..., 1:]


@cache
def load_network(name: str) -> Network:
    """Load the "proposer" or the "judge" from networks.npz."""
    layers = range(len(STRIDES[name]))
    with files(__package__).joinpath("networks.npz").open("rb") as file, np.load(file) as archive:
        kernels = [archive[f"{name}_kernel_{layer}"].astype(np.float32) for layer in layers]
        biases = [archive[f"{name}_bias_{layer}"].astype(np.float32) for layer in layers[1:]]
    kernels[0] -= kernels[0].mean(axis=(0, 1))
    return Network(WINDOW_SIDES[name], STRIDES[name], tuple(kernels), tuple(biases))


def correct_crops(crops: Array, usual_pose: Similarity) -> Similarity:
    """Return the pose of the face in each of `crops` (N, h, w), which is near the usual one.

    Poses are in the crops' normalised coordinates. A crop in which the judge sees no face keeps
    the usual pose.
    """
    judge = load_network("judge")
    shape = (judge.window_side, judge.window_side)
    poses = correct_pose(usual_pose, np.zeros((len(crops), 4)))
    for _ in range(_ALIGNING_STEPS):
        windows = warp_images(crops.clip(0), poses @ WINDOW_FRAME, output_shape=shape)
        log_odds, corrections = judge(windows)
        mirror_log_odds, mirror_corrections = judge(windows[..., ::-1])
        corrections = (corrections + mirror_corrections * _MIRRORED_CORRECTION) / 2
        poses = correct_pose(poses, corrections[:, 0, 0])
    is_face = (log_odds + mirror_log_odds).ravel() / 2 > _MIN_LOG_ODDS_TO_ALIGN
    moves = as_corrections(usual_pose.inverse() @ poses)
    return correct_pose(usual_pose, moves * is_face[:, np.newaxis])
