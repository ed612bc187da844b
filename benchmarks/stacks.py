"""Measures stacks against SPERR, SZ3 and ZFP, which imagecodecs has: stacks.py STACKS YALEB.

STACKS is a folder of samson.tif, moffett.tif and water.tif. YALEB has a folder for each person.
With other files, run `stacks.py STACK.tif PSNR...`.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

import imagecodecs
import numpy as np
import tifffile
from measure import heading, images_in, row
from PIL import Image

import svdimg

TARGETS = {"samson": (45, 55), "moffett": (45, 55), "water": (49, 54)}  # in decibels
FACE_TARGETS = (35, 42)
BOUND_OVER_RMSE = 3  # the largest error that is allowed, beside each PSNR
BISECTIONS = 10
TIMINGS = 5


@dataclass(frozen=True)
class Peer:
    """A compressor. `encode` takes float32 values and a tolerance, which its error grows with."""

    encode: Callable[[np.ndarray, float], bytes]
    decode: Callable[[bytes, tuple[int, ...]], np.ndarray]


SPERR_BY_PSNR = Peer(
    lambda values, error: imagecodecs.sperr_encode(
        values, level=20 * math.log10(np.ptp(values) / error), mode="psnr"
    ),
    lambda data, _: imagecodecs.sperr_decode(data),
)
SPERR_BY_BOUND = Peer(
    lambda values, bound: imagecodecs.sperr_encode(values, level=bound, mode="pwe"),
    lambda data, _: imagecodecs.sperr_decode(data),
)
SZ3 = Peer(
    lambda values, bound: imagecodecs.sz3_encode(values, mode="abs", abs=bound),
    lambda data, shape: imagecodecs.sz3_decode(data, shape=shape, dtype="f4"),
)
ZFP = Peer(
    lambda values, bound: imagecodecs.zfp_encode(values, level=bound, mode="accuracy"),
    lambda data, _: imagecodecs.zfp_decode(data),
)


def errors_of(stack: np.ndarray, decoded: np.ndarray) -> tuple[float, float]:
    """Return the RMS and the largest error, after any rounding to the stack's type."""
    if stack.dtype.kind != "f":
        limits = np.iinfo(stack.dtype)
        decoded = np.rint(decoded).clip(limits.min, limits.max)
    errors = np.subtract(decoded.reshape(stack.shape), stack, dtype=np.float64)
    return math.sqrt(np.mean(errors**2)), float(np.abs(errors).max())


def peer_at_rmse(peer: Peer, stack: np.ndarray, rmse: float) -> tuple[float, float]:
    """Return the peer's bytes at `rmse`, between its two nearest trials, and its tolerance."""
    values = stack.astype(np.float32)
    low = rmse / 4
    high = rmse * 256
    trials = {}
    for _ in range(BISECTIONS):
        tolerance = math.sqrt(low * high)
        data = peer.encode(values, tolerance)
        error, _ = errors_of(stack, peer.decode(data, stack.shape))
        trials[math.log(error / rmse + 1e-9)] = math.log(len(data))
        if error < rmse:
            low = tolerance
        else:
            high = tolerance
    return math.exp(np.interp(0, *zip(*sorted(trials.items()), strict=True))), low


def peer_at_bound(peer: Peer, stack: np.ndarray, bound: float) -> int:
    """Return the fewest bytes with which the peer's measured errors stay within `bound`."""
    values = stack.astype(np.float32)
    tolerance = bound if stack.dtype.kind == "f" else bound + 0.499  # which rounds to the bound
    data = peer.encode(values, tolerance)
    while True:  # ZFP stays well inside its tolerance
        tolerance *= 2
        coarser = peer.encode(values, tolerance)
        if errors_of(stack, peer.decode(coarser, stack.shape))[1] > bound:
            return len(data)
        data = coarser


def time_ratio(ours: Callable[[], object], theirs: Callable[[], object]) -> float:
    """Run two functions in turn, and return the ratio of their best times."""
    seconds = np.empty((TIMINGS, 2))
    for attempt in range(TIMINGS):
        for index, function in enumerate((ours, theirs)):
            start = perf_counter()
            function()
            seconds[attempt, index] = perf_counter() - start
    return float(seconds[:, 0].min() / seconds[:, 1].min())


def compare(stack: np.ndarray, decibels: float) -> list[float]:
    """Return svdimg's bytes and times over the peers', in the order of the table's columns."""
    data = svdimg.compress(stack, psnr=decibels).data
    rmse, _ = errors_of(stack, svdimg.decompress(data))
    at_rmse = [peer_at_rmse(peer, stack, rmse) for peer in (SPERR_BY_PSNR, SZ3, ZFP)]

    bound = BOUND_OVER_RMSE * rmse if stack.dtype.kind == "f" else round(BOUND_OVER_RMSE * rmse)
    bounded = svdimg.compress(stack, max_error=bound).data
    assert errors_of(stack, svdimg.decompress(bounded))[1] <= bound
    at_bound = [peer_at_bound(peer, stack, bound) for peer in (SPERR_BY_BOUND, SZ3, ZFP)]

    values = stack.astype(np.float32)
    _, tolerance = at_rmse[0]
    sperr_data = SPERR_BY_PSNR.encode(values, tolerance)
    return [
        *(len(data) / byte_count for byte_count, _ in at_rmse),
        *(len(bounded) / byte_count for byte_count in at_bound),
        time_ratio(
            lambda: svdimg.compress(stack, psnr=decibels),
            lambda: SPERR_BY_PSNR.encode(values, tolerance),
        ),
        time_ratio(lambda: svdimg.decompress(data), lambda: imagecodecs.sperr_decode(sperr_data)),
    ]


def cases(arguments: list[str]) -> list[tuple[str, np.ndarray, float]]:
    """Return the name, the values and the PSNR of each case that the `arguments` stand for."""
    first = Path(arguments[0])
    if first.is_file():
        return [(first.stem, tifffile.imread(first), float(text)) for text in arguments[1:]]
    found = []
    for name, targets in TARGETS.items():
        stack = tifffile.imread(first / f"{name}.tif")
        found += [(name, stack, decibels) for decibels in targets]
    person = min(path for path in Path(arguments[1]).iterdir() if path.is_dir())
    faces = np.stack([np.asarray(Image.open(path)) for path in images_in(person)])
    return found + [(person.name, faces, decibels) for decibels in FACE_TARGETS]


def main(arguments: list[str]) -> None:
    """Print a row of ratios for each case, and their geometric means. Above 1, a peer is ahead."""
    at_rmse = ("Same RMS: SPERR", "SZ3", "ZFP")
    at_bound = ("Same bound: SPERR", "SZ3", "ZFP")
    heading("svdimg's over the peer's", *at_rmse, *at_bound, "SPERR's time to encode", "To decode")
    table = []
    for name, stack, decibels in cases(arguments):
        table.append(compare(stack, decibels))
        cells = [f"**{ratio:.2f}**" if ratio > 1 else f"{ratio:.2f}" for ratio in table[-1]]
        row(f"{name}, {decibels:g} dB", *cells)
    row("Geometric mean", *(f"{geometric_mean(column):.2f}" for column in np.transpose(table)))
    print("\nIn bold, the peer is ahead.")


if __name__ == "__main__":
    main(sys.argv[1:])
