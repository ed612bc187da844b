"""Four published measures of how a picture looks, none of which anything in svdimg was fitted to.

Each takes the original and the decoded picture as uint8 RGB, and returns a positive distortion:
lower is better. Butteraugli needs the program `butteraugli_main`, from libjxl's developer tools.
"""

import gc
import json
import subprocess
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import flip_evaluator
import numpy as np
from PIL import Image

from svdimg.image.colour import LUMA_WEIGHTS

# The constants of Wang, Simoncelli and Bovik (2003), for values from 0 to 255.
SCALE_EXPONENTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
LUMINANCE_FLOOR = (0.01 * 255) ** 2
CONTRAST_FLOOR = (0.03 * 255) ** 2
WINDOW_RADIUS = 5
WINDOW_SIGMA = 1.5

VMAF_MODEL = "vmaf_v0.6.1neg"  # which gives no credit for sharpening
VMAF_CEILING = 100.5  # just above the best score, so that the distortion has a logarithm


def butteraugli(original: np.ndarray, decoded: np.ndarray) -> float:
    """Return the 3-norm of Butteraugli's map of differences."""
    with TemporaryDirectory() as scratch:
        paths = [Path(scratch, "original.ppm"), Path(scratch, "decoded.ppm")]
        for pixels, path in zip((original, decoded), paths, strict=True):
            Image.fromarray(pixels).save(path)
        printed = subprocess.check_output(["butteraugli_main", *paths], stderr=subprocess.DEVNULL)
    return float(printed.split()[-1])


def _local_mean(plane: np.ndarray) -> np.ndarray:
    """Return the Gaussian mean of each window that lies wholly inside `plane`."""
    side = 2 * WINDOW_RADIUS + 1
    inside = slice(WINDOW_RADIUS, -WINDOW_RADIUS)
    return cv2.GaussianBlur(plane, (side, side), WINDOW_SIGMA)[inside, inside]


def ms_ssim(original: np.ndarray, decoded: np.ndarray) -> float:
    """Return 1 less the multi-scale structural similarity of the two pictures' luma."""
    first = original @ LUMA_WEIGHTS
    second = decoded @ LUMA_WEIGHTS
    similarity = 1.0
    for scale, exponent in enumerate(SCALE_EXPONENTS, start=1):
        first_mean = _local_mean(first)
        second_mean = _local_mean(second)
        mean_product = first_mean * second_mean
        mean_squares = first_mean**2 + second_mean**2
        covariance = _local_mean(first * second) - mean_product
        variances = _local_mean(first**2 + second**2) - mean_squares
        local = (2 * covariance + CONTRAST_FLOOR) / (variances + CONTRAST_FLOOR)
        if scale == len(SCALE_EXPONENTS):  # only the coarsest scale compares luminance
            local *= (2 * mean_product + LUMINANCE_FLOOR) / (mean_squares + LUMINANCE_FLOOR)
        similarity *= float(local.mean()) ** exponent
        first = cv2.resize(first, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        second = cv2.resize(second, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return 1 - similarity


def _run_libvmaf(original: np.ndarray, decoded: np.ndarray, log: Path) -> None:
    """Pass both pictures through FFmpeg's filter, which writes `log` when it is collected."""
    height, width, _ = original.shape
    graph = av.filter.Graph()
    libvmaf = graph.add("libvmaf", f"model=version={VMAF_MODEL}:log_fmt=json:log_path={log}")
    inputs = []
    for pad in range(2):
        buffer = graph.add_buffer(
            width=width, height=height, format="yuv444p", time_base=Fraction(1)
        )
        buffer.link_to(libvmaf, input_idx=pad)
        inputs.append(buffer)
    libvmaf.link_to(graph.add("buffersink"))
    graph.configure()
    for buffer, pixels in zip(inputs, (decoded, original), strict=True):
        frame = av.VideoFrame.from_image(Image.fromarray(pixels)).reformat(format="yuv444p")
        frame.pts = 0
        buffer.push(frame)
        buffer.push(None)
    with suppress(av.error.EOFError):
        while True:
            graph.pull()


def vmaf(original: np.ndarray, decoded: np.ndarray) -> float:
    """Return how far VMAF's score is below its ceiling."""
    with TemporaryDirectory() as scratch:
        log = Path(scratch, "vmaf.json")
        _run_libvmaf(original, decoded, log)
        gc.collect()
        (frame,) = json.loads(log.read_text())["frames"]
    return VMAF_CEILING - frame["metrics"]["vmaf"]


def flip(original: np.ndarray, decoded: np.ndarray) -> float:
    """Return the mean of NVIDIA's FLIP error, for pictures of ordinary dynamic range."""
    _, mean_error, _ = flip_evaluator.evaluate(
        original / np.float32(255), decoded / np.float32(255), "LDR", applyMagma=False
    )
    return float(mean_error)


DISTORTIONS = {"Butteraugli": butteraugli, "MS-SSIM": ms_ssim, "VMAF": vmaf, "FLIP": flip}
