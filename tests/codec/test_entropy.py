"""The entropy coder gives back any levels, in nearly the fewest bits."""

import numpy as np
import pytest

from svdimg.codec.bits import BitReader, BitWriter
from svdimg.codec.entropy import CLASS_COUNT, MAX_LEVEL, LevelReader, write_levels


def encoded(levels, classes):
    """Return the bit stream of `levels`, which are in the context `classes`."""
    writer = BitWriter()
    write_levels(writer, levels, classes)
    return writer.to_bytes()


@pytest.mark.parametrize("seed", range(40))
def test_any_levels_round_trip_in_any_portions(seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([0, 1, 15, 16, 300, 5000])
    classes = rng.integers(0, rng.choice([1, 4, CLASS_COUNT]), count).astype(np.uint8)
    scales = 10 ** rng.uniform(-2, rng.choice([0, 2, 10]), CLASS_COUNT)
    values = rng.standard_cauchy(count) * scales[classes] + rng.choice([0, 0, 3])
    levels = values.clip(-MAX_LEVEL, MAX_LEVEL).astype(np.int32)
    source = LevelReader(BitReader(encoded(levels, classes)), count)
    portions = [source.take(portion) for portion in np.array_split(classes, 3)]
    assert np.array_equal(np.concatenate(portions), levels)


@pytest.mark.parametrize("scale", [0.1, 0.3, 1, 3, 40])
def test_size_is_near_the_entropy(scale, rng):
    levels = np.rint(rng.laplace(0, scale, 200_000)).astype(np.int32)
    counts = np.unique(levels, return_counts=True)[1]
    entropy = -np.sum(counts * np.log2(counts / len(levels))) / 8
    assert len(encoded(levels, np.zeros(len(levels), np.uint8))) < 1.03 * entropy + 40
