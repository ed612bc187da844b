"""A context model for a series of vectors with much the same spectrum, such as singular vectors.

It expects of each level the magnitude that the earlier vectors had near its frequency.
"""

from collections.abc import Sequence

import numpy as np

from svdimg._shared.arrays import Array
from svdimg.codec.entropy import context_classes

_CONTEXT_RADIUS = 4  # a level's context reaches this many frequencies either way
_MAX_CONTEXT_MAGNITUDE = 1023
_CONTEXT_SCALE = 4096  # expected magnitudes are fixed-point numbers, in which this is 1
_CONTEXT_MEMORY = 8  # the running mean forgets over about this many terms
_CLASS_OFFSET = 131 << 23  # the bit pattern of the float32 16, at which the classes start


class RunningContexts:
    """A running mean of the magnitudes at each position in a term, which gives the classes.

    A term is one set of vectors, joined end to end. A class is a small integer for the magnitude
    that is expected at a position, and the entropy coder codes each class apart.
    """

    def __init__(self, lengths: Sequence[int]) -> None:
        """Start from magnitudes that fall with frequency, in a term of vectors of `lengths`."""
        frequencies = np.concatenate([np.arange(length) for length in lengths])
        at_dc = _MAX_CONTEXT_MAGNITUDE * _CONTEXT_SCALE // 4
        self._means = (at_dc // (frequencies + 1)).astype(np.int64)
        # Cumulative sums of the means, padded so that a window may reach beyond either end.
        self._sums = np.zeros(len(self._means) + 2 * _CONTEXT_RADIUS + 1, np.int64)
        self._terms_seen = 0

    def next_classes(self) -> Array:
        """Return the next term's context classes, from a box filter of the running means."""
        window = 2 * _CONTEXT_RADIUS + 1
        sums = self._sums
        np.cumsum(self._means, out=sums[_CONTEXT_RADIUS + 1 : -_CONTEXT_RADIUS])
        sums[-_CONTEXT_RADIUS:] = sums[-_CONTEXT_RADIUS - 1]
        expected = (sums[window:] - sums[:-window]) // window
        return context_classes(expected.astype(np.float32), _CLASS_OFFSET)

    def update(self, levels: Array) -> None:
        """Move the running means towards the magnitudes of one term's `levels`."""
        magnitudes = np.minimum(np.abs(levels), _MAX_CONTEXT_MAGNITUDE) * _CONTEXT_SCALE
        memory = min(self._terms_seen // 2 + 1, _CONTEXT_MEMORY)
        self._means += (magnitudes - self._means) // memory
        self._terms_seen += 1


def running_classes(terms: Array, lengths: Sequence[int]) -> Array:
    """Return the class of each level of `terms` (count, sum of `lengths`), for an encoder."""
    classes = np.empty(terms.shape, np.uint8)
    contexts = RunningContexts(lengths)
    for number, levels in enumerate(terms):
        classes[number] = contexts.next_classes()
        contexts.update(levels)
    return classes
