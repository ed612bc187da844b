"""Chooses the basis of a group of frames, and how many of its modes are worth coding.

It looks at the 8x8 DCT of a sample of blocks, which stands in for the patch coder's transform.
Values and steps are on the codec's scale, on which black is 0 and white 255.
"""

from dataclasses import dataclass

import numpy as np

from svdimg._shared.arrays import Array
from svdimg._shared.choices import Effort
from svdimg._shared.threads import map_threads
from svdimg.codec.cosine import dct
from svdimg.codec.header import Header
from svdimg.codec.modes.basis import Reflections, fit_reflections
from svdimg.codec.modes.rotation import RotationEffort, sparse_rotation, systematic_sample
from svdimg.codec.modes.shape import GroupShape
from svdimg.codec.patch.rate_distortion import MagnitudeHistogram
from svdimg.codec.patch.transform import BANDS, PATCH_SIDE

# Takes the 64 pixels of a block, as a row, to their two-dimensional DCT.
_BLOCK_DCT = np.kron(dct(np.eye(PATCH_SIDE)), dct(np.eye(PATCH_SIDE))).astype(np.float32)
_MAX_SAMPLED_BLOCKS = 512
_MAX_SAMPLED_VALUES = 2**23
_MAX_HISTOGRAM_VALUES = 2**16
_MIN_ACTIVITY = 1e-6  # so that a blank group can be sampled too

# Bits grow only with the logarithm of a coefficient, so the SVD should not be ruled by the largest.
# Each column is weighted by its energy to this power.
_ENERGY_POWER = -0.2
# In squared steps: coding a coefficient saves its square, but its bits and rounding cost this.
_COEFFICIENT_COST = 0.81
# In squared steps: about what the bits of one entry of the basis are worth.
_BASIS_ENTRY_COST = 0.4
# In squared steps: below this variance a mode is all zeros, however much lower it is.
_VARIANCE_FLOOR = 0.05
# Weighs the bits that an inexact basis wastes in the modes against the bits of the basis itself.
_BASIS_PRECISION = 0.1
_ROTATION_PRECISION = 0.05  # the same, for the bits that an inexact rotation wastes
_MAX_VECTOR_LENGTH = 2**24
_ROTATION_EFFORTS = {
    "normal": RotationEffort(modes=64, columns=2500, iterations=8),
    "high": RotationEffort(modes=256, columns=16_000, iterations=60),
}
# In squared steps: modes that are left with more error are mostly noise, which the post-filter
# only makes worse.
_MAX_FILTERED_ERROR = 0.075


@dataclass(frozen=True, eq=False)
class Sample:
    """The DCT of some blocks of every row of a group's matrix, less the rows' `means`."""

    coefficients: Array  # (rows, blocks x 64)
    weights: Array  # for each column, how many of the whole matrix's columns it stands for
    means: Array  # (rows), on the scale on which black is 0 and white 255


def _columns_by_block(shape: GroupShape) -> Array:
    """Return the matrix's columns (blocks, 64) in each 8x8 block. Edges repeat to fill a block."""
    columns = np.arange(shape.columns, dtype=np.int32).reshape(-1, shape.height, shape.width)
    padding = [(0, 0), (0, -shape.height % PATCH_SIDE), (0, -shape.width % PATCH_SIDE)]
    padded = np.pad(columns, padding, "edge")
    blocks = padded.reshape(-1, PATCH_SIDE, padded.shape[2] // PATCH_SIDE, PATCH_SIDE)
    return blocks.swapaxes(1, 2).reshape(-1, BANDS)


def _activity(matrix: Array, shape: GroupShape, header: Header, blocks: Array) -> Array:
    """Return the RMS by which each of the `blocks` varies, from row to row and within itself.

    `matrix` has a row for each plane of each frame, and a column for each pixel. `blocks` (blocks,
    64) holds the column numbers of each 8x8 block. The result is on a scale of 0 to 255.
    """

    def moments(columns: slice) -> Array:
        """Return the mean and the variance of each of some columns, as two rows."""
        values = header.to_units(matrix[:, columns])
        means = values.mean(axis=0)
        values -= means
        return np.stack([means, np.einsum("ij,ij->j", values, values) / shape.rows])

    means, variances = np.hstack(map_threads(moments, shape.column_blocks))
    # The mean frame is coded only once, so its detail counts for one row.
    variance = variances[blocks].mean(axis=1) + means[blocks].var(axis=1) / shape.rows
    return np.asarray(np.sqrt(variance, dtype=np.float64) + _MIN_ACTIVITY)


def sample_blocks(matrix: Array, shape: GroupShape, header: Header) -> Sample:
    """Transform all the blocks of a small group, or else a sample that favours the active ones.

    `matrix` has a row for each plane of each frame, and a column for each pixel.
    """
    blocks = _columns_by_block(shape)
    count = min(_MAX_SAMPLED_BLOCKS, _MAX_SAMPLED_VALUES // (BANDS * shape.rows))
    weights = np.ones(len(blocks))
    if len(blocks) > count:
        chosen, weights = systematic_sample(_activity(matrix, shape, header, blocks), count)
        blocks = blocks[chosen]
    weights *= shape.columns / (BANDS * weights.sum())

    values = header.to_units(matrix.take(blocks.ravel(), axis=1))
    coefficients = (values.reshape(-1, BANDS) @ _BLOCK_DCT).reshape(shape.rows, -1)
    # A block's first coefficient is 8 times its mean. This view centres each row in place.
    dc = coefficients[:, ::BANDS]
    mean_dc = dc @ weights / weights.sum()
    dc -= mean_dc[:, None]
    return Sample(coefficients, weights.repeat(BANDS).astype(np.float32), mean_dc / PATCH_SIDE)


@dataclass(frozen=True, eq=False)
class BasisChoice:
    """A stored basis, how many of its modes to code, and whether the post-filter will help them."""

    reflections: Reflections
    mode_count: int
    wants_filter: bool


def _mean_over_later(pairs: Array) -> Array:
    """Return the mean of each row of `pairs` (count, modes) over the modes after its own."""
    later_counts = np.maximum(pairs.shape[1] - 1 - np.arange(len(pairs)), 1)
    return np.asarray(np.triu(pairs, 1).sum(axis=1) / later_counts)


class SampleSvd:
    """The SVD of a sample, from which a basis can be chosen for any quantisation step."""

    def __init__(self, sample: Sample, rough_step: float) -> None:
        """Decompose `sample`, with its columns weighted for coding at about `rough_step`."""
        coefficients = sample.coefficients
        mean_squares = np.einsum("ij,ij->j", coefficients, coefficients) / len(coefficients)
        weights = sample.weights * (1 + mean_squares / np.float32(rough_step**2)) ** _ENERGY_POWER
        weighted = coefficients * np.sqrt(weights)
        eigenvalues, eigenvectors = np.linalg.eigh((weighted @ weighted.T).astype(np.float64))
        self._weights = sample.weights
        self._column_count = float(sample.weights.sum())
        self._variances = eigenvalues[::-1].clip(min=0) / self._column_count
        self._vectors = eigenvectors[:, ::-1]
        self._modes = self._vectors.T.astype(np.float32) @ coefficients

    def histogram(self, modes: Array | slice = slice(None)) -> MagnitudeHistogram:
        """Return the histogram of the coefficients of these `modes`, by default of all."""
        coefficients = self._modes[modes]
        stride = coefficients.size // _MAX_HISTOGRAM_VALUES // 2 * 2 + 1  # odd, to meet every band
        indices = np.arange(0, coefficients.size, stride)
        weights = self._weights[indices % len(self._weights)] * stride
        histogram = MagnitudeHistogram()
        histogram.add(coefficients.ravel()[::stride], weights)
        return histogram

    def _is_worth_coding(self, step: float) -> Array:
        """Return for each mode whether its coefficients save more than its basis vector costs.

        A cut by singular value alone would drop small, local things.
        """
        excess = np.square(self._modes)
        excess -= np.float32(_COEFFICIENT_COST * step**2)
        savings = np.maximum(excess, 0, out=excess) @ self._weights
        # Each basis vector is orthogonal to those before it, so it stores one entry fewer.
        stored_entries = np.arange(len(savings), 0, -1)
        return np.asarray(savings > _BASIS_ENTRY_COST * step**2 * stored_entries)

    def _squared_lengths(self, order: Array, count: int, step: float) -> Array:
        """Return the squares of the lengths at which to round the first `count` vectors in `order`.

        An error in a vector mixes its mode with the later ones. That costs bits only as far as
        their variances differ, so a vector among others of mere noise is hardly stored at all.

        A unit vector is scaled to its length and rounded to integers, so longer is more exact.
        """
        variances = self._variances[order] / step**2 + _VARIANCE_FLOOR
        own = variances[:count, None]
        mixing_costs = (own - variances) ** 2 / (own * variances)
        return _BASIS_PRECISION * self._column_count * _mean_over_later(mixing_costs)

    def _gains_from_filter(self, kept: Array, step: float) -> bool:
        """Return whether the post-filter would lower the error of the modes that are `kept`."""
        error = self.histogram(kept).squared_error(step)
        return error < _MAX_FILTERED_ERROR * step**2 * len(kept) * self._column_count

    def choose_basis(self, step: float, effort: Effort) -> BasisChoice:
        """Choose the modes to code at `step`, rotate the leading ones, and quantise their basis."""
        is_kept = self._is_worth_coding(step)
        count = int(is_kept.sum())
        order = np.argsort(~is_kept, kind="stable")
        kept = order[:count]
        vectors = self._vectors[:, kept]
        squared_lengths = self._squared_lengths(order, count, step)

        rotation_effort = _ROTATION_EFFORTS[effort]
        leading = slice(rotation_effort.modes)
        modes = self._modes[kept[leading]] / np.float32(step)
        rotation, curvatures = sparse_rotation(modes, self._weights, rotation_effort)
        vectors[:, leading] = vectors[:, leading] @ rotation.T
        squared_lengths[leading] += _ROTATION_PRECISION * _mean_over_later(curvatures)

        lengths = np.sqrt(squared_lengths).clip(max=_MAX_VECTOR_LENGTH)
        return BasisChoice(
            reflections=fit_reflections(vectors, lengths),
            mode_count=count,
            # The filter takes several times as long as all the rest of decoding.
            wants_filter=effort == "high" and self._gains_from_filter(kept, step),
        )
