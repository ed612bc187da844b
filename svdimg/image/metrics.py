"""The errors between two images, and their peak signal-to-noise ratio (PSNR)."""

import math
from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array, spans
from svdimg._shared.threads import map_threads
from svdimg.errors import SvdimgError
from svdimg.image.picture import Picture

_BLOCK_VALUES = 2**16  # few enough to stay in the cache
_BLOCKS_PER_TASK = 64  # one block is too little work to hand to a thread


@dataclass(frozen=True)
class Errors:
    """The differences between `count` pairs of values. Those of a stack's parts can be added."""

    count: int = 0
    sum_of_squares: float = 0
    largest: float = 0  # in magnitude

    @classmethod
    def none_in(cls, picture: Picture) -> "Errors":
        """Return the errors of an exact copy of `picture`."""
        unseen = 0 if picture.unseen is None else int(np.count_nonzero(picture.unseen))
        return cls(picture.colour.size - unseen)

    def __add__(self, other: "Errors") -> "Errors":
        """Return the errors of both sets of values together."""
        return Errors(
            count=self.count + other.count,
            sum_of_squares=self.sum_of_squares + other.sum_of_squares,
            largest=max(self.largest, other.largest),
        )

    @property
    def mse(self) -> float:
        """Return the mean squared error."""
        return self.sum_of_squares / max(self.count, 1)

    @property
    def rmse(self) -> float:
        """Return the root mean squared error."""
        return math.sqrt(self.mse)


def errors_between(first: Array, second: Array, excluded: Array | None = None) -> Errors:
    """Compare two arrays of one shape, except where the mask `excluded` is True."""

    def compare_block(rows: slice) -> Errors:
        """Compare some rows."""
        values = first[rows]
        others = second[rows]
        if excluded is not None:
            included = ~excluded[rows]
            values = values[included]
            others = others[included]
        difference = np.subtract(values, others, dtype=np.float64).ravel()
        squares = np.einsum("i,i", difference, difference)  # np.dot would wake the BLAS's threads
        largest = max(difference.max(initial=0), -difference.min(initial=0))
        return Errors(len(difference), float(squares), float(largest))

    def compare_blocks(blocks: list[slice]) -> Errors:
        """Compare some blocks of rows, one after another."""
        return sum(map(compare_block, blocks), Errors())

    blocks = spans(len(first), _BLOCK_VALUES // first[0].size)
    tasks = [blocks[part] for part in spans(len(blocks), _BLOCKS_PER_TASK)]
    return sum(map_threads(compare_blocks, tasks), Errors())


def measure_errors(original: Picture, other: Picture) -> Errors:
    """Compare the colour values of two pictures.

    Values that are masked in `original`, or missing in `other`, are left out.
    """
    if original.colour.shape != other.colour.shape:
        shapes = f"{original.pixels.shape} and {other.pixels.shape}"
        raise SvdimgError(f"the images differ in shape: {shapes}")
    excluded = original.unseen
    if other.missing is not None:
        excluded = other.missing if excluded is None else excluded | other.missing
    return errors_between(original.colour, other.colour, excluded)


def decibels(mse: float, peak: float) -> float:
    """Convert an MSE to a PSNR in dB, for values that span `peak`. An MSE of 0 gives infinity."""
    return 20 * math.log10(peak) - 10 * math.log10(mse) if mse else math.inf


def squared_error_at(psnr: float, peak: float) -> float:
    """Convert a PSNR in dB to an MSE, for values that span `peak`."""
    return peak**2 * math.pow(10, -psnr / 10)


def psnr(original: Picture, other: Picture) -> float:
    """Return the PSNR of `other` in dB, relative to the range of values that `original` uses."""
    return decibels(measure_errors(original, other).mse, original.peak)
