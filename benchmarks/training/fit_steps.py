"""Fits eye-steps.npz, the perceptual style's quantisation and AC prediction. It needs PyTorch.

It trains `codec_model`. The loss is the log of the rate at equal distortion, which is mostly
SSIMULACRA2's. Some is the squared error, without which the metric would give up sharp colour.
"""

import argparse
import math
from pathlib import Path

import numpy as np
import torch
from codec_model import CodecModel
from corpus import photos
from metric import distortion, to_srgb
from torch import Tensor, nn

from svdimg.codec.patch.adaptation import BAND_GROUPS
from svdimg.codec.patch.style import MAX_PLANES
from svdimg.codec.patch.transform import AC_BANDS
from svdimg.codec.patch.xyb import to_xyb

CROP_SIDE = 256
BATCH_SIZE = 2
CHECKPOINT_INTERVAL = 250  # in iterations
SQUARED_ERROR_SHARE = 0.5
# These are added before taking logs, so that a nearly blank crop does not rule the loss.
BITS_FLOOR = 3000
DISTORTION_FLOOR = 0.15
SQUARED_ERROR_FLOOR = 1

# Each photo has a quantisation step of its own, which is steered towards one distortion.
INITIAL_STEP = 14
TARGET_DISTORTION = 1.9  # a score of 75
STEERING_RATE = 0.15
LOG_STEP_JITTER = 0.6

# How the logs of the rate, the distortion and the squared error move with that of the step. These
# slopes turn a change in either error into the change in rate that it is worth.
INITIAL_SLOPES = (-0.63, 0.9, 0.85)
SLOPE_INTERVAL = 20  # the iterations from one measurement of them to the next
SLOPE_UPDATE_RATE = 0.08

# A gain and its bands' steps could trade places without end, which the context model would not
# follow. So the running mean of each group's log gain is drawn towards zero.
DRIFT_PENALTY = 0.3
DRIFT_UPDATE_RATE = 0.1
GROUP_STARTS = [group.start for group in BAND_GROUPS]


def load_planes(folders: list[Path]) -> list[Tensor]:
    """Return the training photos in `folders`, each as XYB planes (3, H, W)."""
    return [
        torch.tensor(to_xyb(np.asarray(photo))).view(MAX_PLANES, photo.height, photo.width)
        for photo in photos(folders)
    ]


def random_crop(planes: Tensor, rng: np.random.Generator) -> Tensor:
    """Return a random square of `planes` (3, H, W), in any of its eight orientations."""
    _, height, width = planes.shape
    top = rng.integers(height - CROP_SIDE + 1)
    left = rng.integers(width - CROP_SIDE + 1)
    crop = planes[:, top : top + CROP_SIDE, left : left + CROP_SIDE]
    if rng.random() < 0.5:
        crop = crop.mT
    return crop.flip([axis for axis in (1, 2) if rng.random() < 0.5])


def log_slope(log_values: Tensor, steps: Tensor) -> float:
    """Return the derivative of `log_values` (N,) by the log of `steps` (N,), averaged over N."""
    [gradient] = torch.autograd.grad(log_values.sum(), steps, retain_graph=True)
    return (gradient * steps).mean().item()


def log_rate_at_equal_distortion(logs: list[Tensor], slopes: np.ndarray) -> Tensor:
    """Return the mean log of the rate that the crops would have if their errors were held fixed.

    `logs` are those of each crop's rate, distortion and squared error, and `slopes` are their
    derivatives by the log of the step.
    """
    log_rate, log_distortion, log_squared_error = logs
    rate_slope, distortion_slope, squared_error_slope = slopes
    equivalent_log_step = torch.lerp(
        log_distortion / distortion_slope,
        log_squared_error / squared_error_slope,
        SQUARED_ERROR_SHARE,
    )
    return (log_rate - rate_slope * equivalent_log_step).mean()


def main(output: Path, iterations: int, folders: list[Path]) -> None:
    """Train on the photos in `folders`, and save the table on the way and at the end."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    images = load_planes(folders)
    codec = CodecModel()
    optimiser = torch.optim.Adam(codec.parameters(), lr=0.01, betas=(0.9, 0.99))
    decay = torch.optim.lr_scheduler.LinearLR(
        optimiser, start_factor=1, end_factor=0.02, total_iters=iterations
    )
    log_steps = np.full(len(images), math.log(INITIAL_STEP))
    slopes = np.array(INITIAL_SLOPES)
    drift = torch.zeros(MAX_PLANES, AC_BANDS)
    for iteration in range(1, iterations + 1):
        chosen = rng.integers(len(images), size=BATCH_SIZE)
        jitter = rng.uniform(-LOG_STEP_JITTER, LOG_STEP_JITTER, BATCH_SIZE)
        planes = torch.stack([random_crop(images[index], rng) for index in chosen])
        steps = torch.tensor(np.exp(log_steps[chosen] + jitter)).float().requires_grad_()
        decoded, bits, log_gains = codec(planes, steps)
        distortions = distortion(planes, decoded)
        squared_errors = (to_srgb(decoded) - to_srgb(planes)).square().mean((1, 2, 3))
        logs = [
            (bits + BITS_FLOOR).log(),
            (distortions + DISTORTION_FLOOR).log(),
            (squared_errors + SQUARED_ERROR_FLOOR).log(),
        ]
        if iteration % SLOPE_INTERVAL == 1:
            measured = np.array([log_slope(log_values, steps) for log_values in logs])
            slopes += SLOPE_UPDATE_RATE * (measured - slopes)
        drift += DRIFT_UPDATE_RATE * (log_gains.detach() - drift)
        penalty = DRIFT_PENALTY * (drift * log_gains)[:, GROUP_STARTS].mean(1).sum()
        optimiser.zero_grad()
        (log_rate_at_equal_distortion(logs, slopes) + penalty).backward()
        nn.utils.clip_grad_norm_(codec.parameters(), max_norm=2)
        optimiser.step()
        decay.step()

        _, distortion_slope, _ = slopes
        log_target = math.log(TARGET_DISTORTION) + jitter * distortion_slope
        miss = log_target - distortions.detach().log().numpy()
        log_steps[chosen] += STEERING_RATE * miss.clip(-1, 1)
        if iteration % CHECKPOINT_INTERVAL == 0 or iteration == iterations:
            print(iteration, slopes, math.exp(log_steps.mean()), flush=True)
            np.savez(output, **codec.to_table())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the .npz file to write")
    parser.add_argument("iterations", type=int)
    parser.add_argument("folders", type=Path, nargs="+", help="of training photos")
    arguments = parser.parse_args()
    main(arguments.output, arguments.iterations, arguments.folders)
