"""A differentiable copy of the context model in `svdimg.codec.patch.contexts`.

It works in floats on whole crops, with no scan: masks on the weights hide whatever a decoder would
not yet hold. Its context values are the codec's divided by `CONTEXT_SCALE`. The weights have the
names of the table's keys, `before`, `beside` and `base`, which the codec's module explains.
"""

import math
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from svdimg.codec.patch.contexts import CONTEXT_OF_MAGNITUDE, CONTEXT_SCALE, DC_CONTEXTS
from svdimg.codec.patch.style import MAX_PLANES
from svdimg.codec.patch.transform import AC_BANDS, BAND_ORDER, DIAGONAL_BOUNDS, PATCH_SIDE

MEAN_POWER = 1.5  # a level's mean magnitude is the weighted sum to this power
FIXED_POINT_ONE = 2**16  # the codec's integer sum that stands for a sum of 1 here
LOWEST_CLASS = 2**-5  # the sum at which the classes start
# A table's offset is the exponent field of that sum as a float32, in 32nds of an octave.
_OFFSETS_PER_OCTAVE = 32
_FLOAT32_EXPONENT_BIAS = 127
_LOWEST_EXPONENT = _FLOAT32_EXPONENT_BIAS + math.log2(FIXED_POINT_ONE * LOWEST_CLASS)
_MAX_EXACT_SUM = 0.95 * 2**24  # in float32, with a margin for rounding the weights

# How many patches each sum covers: the patch itself, its neighbours, and the 5x5.
_NEIGHBOURS = 4
_PATCHES_IN_SUM = torch.tensor([1, _NEIGHBOURS, 25])[:, None, None]
_DIAGONAL_OF_BAND = torch.tensor(np.searchsorted(DIAGONAL_BOUNDS, np.arange(AC_BANDS), "right") - 1)
# (63, 63): how the diagonal of the column's band compares with that of the row's.
_IS_EARLIER_DIAGONAL = _DIAGONAL_OF_BAND[:, None] > _DIAGONAL_OF_BAND
_IS_SAME_DIAGONAL = _DIAGONAL_OF_BAND[:, None] == _DIAGONAL_OF_BAND


@cache
def _box_matrix(length: int, radius: int) -> Tensor:
    """Return the matrix that sums, along an axis of `length`, the entries within `radius`."""
    distances = (torch.arange(length)[:, None] - torch.arange(length)).abs()
    return (distances <= radius).float()


def _neighbour_sums(values: Tensor) -> Tensor:
    """Return the sum of `values` at each patch's four neighbours, over the last two axes."""
    rows, columns = values.shape[-2:]
    return _box_matrix(rows, 1) @ values + values @ _box_matrix(columns, 1) - 2 * values


def _window_sums(values: Tensor) -> Tensor:
    """Return the sum of `values` over the 5x5 around each patch, over the last two axes."""
    rows, columns = values.shape[-2:]
    return _box_matrix(rows, 2) @ values @ _box_matrix(columns, 2)


def code_lengths(magnitudes: Tensor, log_means: Tensor) -> Tensor:
    """Return the bits of `magnitudes`, without signs, under geometric distributions.

    `log_means` are the natural logarithms of the distributions' means.
    """
    nats = (magnitudes + 1) * functional.softplus(log_means) - magnitudes * log_means
    return nats / math.log(2)


class PlaneModel(nn.Module):
    """The context model of one plane. Its parameters are logarithms, so weights stay positive."""

    def __init__(self, plane: int) -> None:
        """Start from weights that fall with the distance between two bands' frequencies."""
        super().__init__()
        down, along = torch.tensor(np.array(np.divmod(BAND_ORDER[1:], PATCH_SIDE))).float()
        distance = torch.hypot(down[:, None] - down, along[:, None] - along)
        on_dc = -1 - 0.5 * _DIAGONAL_OF_BAND[:, None].expand(AC_BANDS, DC_CONTEXTS)
        on_own_plane = -1.2 * distance
        on_earlier_planes = [on_own_plane - 2] * plane
        initial = torch.cat([on_dc, *on_earlier_planes, on_own_plane], 1)

        # The mask hides this plane's later diagonals, and turns the sums over patches into means.
        always_known = torch.ones(AC_BANDS, DC_CONTEXTS + AC_BANDS * plane)
        self.mask = torch.cat([always_known, _IS_EARLIER_DIAGONAL], 1) / _PATCHES_IN_SUM
        self.log_before = nn.Parameter(initial.repeat(len(_PATCHES_IN_SUM), 1, 1) - 2)
        self.log_beside = nn.Parameter(-distance - 2)
        self.log_base = nn.Parameter(torch.full((AC_BANDS, 1, 1), -3.5))
        # A factor on the sum, for each half of the checkerboard.
        self.log_gains = nn.Parameter(torch.zeros(2, AC_BANDS, 1, 1))

    def weights(self) -> tuple[Tensor, Tensor, Tensor]:
        """Return `before`, `beside` and `base`, with zeros on what a decoder does not yet hold."""
        before = self.log_before.exp() * self.mask
        beside = self.log_beside.exp() * _IS_SAME_DIAGONAL / _NEIGHBOURS
        return before, beside, self.log_base.exp()

    def forward(self, from_dc: Tensor, from_levels: Tensor) -> Tensor:
        """Return the log of the mean magnitude (N, 63, rows, columns) of each level in this plane.

        The arguments are context values: `from_dc` is (N, 5, rows, columns), and `from_levels` is
        (N, planes up to this one, 63, rows, columns).
        """
        before, beside, base = self.weights()
        own_plane = from_levels[:, -1]
        count, _, rows, columns = own_plane.shape
        contexts = torch.cat([from_dc, from_levels.flatten(1, 2)], 1).flatten(2)
        weighted = (before.flatten(0, 1) @ contexts).view(count, -1, AC_BANDS, rows, columns)
        for_patch, for_neighbours, for_window = weighted.unbind(1)
        half = (torch.arange(rows)[:, None] + torch.arange(columns)) % 2
        same_diagonal = (beside @ own_plane.flatten(2)).view_as(own_plane)
        from_first_half = half * _neighbour_sums(same_diagonal)
        total = for_patch + _neighbour_sums(for_neighbours) + _window_sums(for_window)
        total = total + from_first_half + base
        return MEAN_POWER * (total.clamp(min=1e-5).log() + torch.where(half == 0, *self.log_gains))

    def load_table(self, table: dict[str, np.ndarray]) -> None:
        """Set the parameters from one plane's integer arrays, as `to_table` returns them."""
        # The small terms keep the logarithms of zero weights finite.
        to_float = CONTEXT_SCALE / FIXED_POINT_ONE
        before = torch.tensor(table["before"] * to_float + 1e-5).float()
        beside = torch.tensor(table["beside"] * to_float + 1e-5).float()
        self.log_before.data = (before[..., : self.mask.shape[2]] * _PATCHES_IN_SUM).log()
        self.log_beside.data = (_NEIGHBOURS * beside).log()
        self.log_base.data[:, 0, 0] = torch.tensor(np.log((table["base"] + 1.0) / FIXED_POINT_ONE))
        octaves = _LOWEST_EXPONENT - table["offsets"] / _OFFSETS_PER_OCTAVE
        self.log_gains.data[..., 0, 0] = torch.tensor(octaves * math.log(2))

    def to_table(self) -> dict[str, np.ndarray]:
        """Return this plane's part of the codec's table, as uint16 arrays by key."""
        before, beside, base = self.weights()
        base = base.flatten()
        log_gains = self.log_gains[..., 0, 0]
        # The first half's gain is folded into the weights, so that all bands have one scale.
        scale = log_gains[0].exp() * FIXED_POINT_ONE
        # Where the largest possible sum would not be exact in float32, the weights are shrunk.
        total_weight = (before * _PATCHES_IN_SUM).sum((0, 2)) + _NEIGHBOURS * beside.sum(1)
        max_context = float(CONTEXT_OF_MAGNITUDE.max()) / CONTEXT_SCALE
        largest_sum = (total_weight * max_context + base) * scale
        shrink = (_MAX_EXACT_SUM / largest_sum).clamp(max=1)
        scale = scale * shrink
        log_gains = log_gains - log_gains[0] - shrink.log()

        later_planes = DC_CONTEXTS + MAX_PLANES * AC_BANDS - before.shape[2]
        arrays = {
            "before": functional.pad(before, (0, later_planes)) * scale[:, None] / CONTEXT_SCALE,
            "beside": beside * scale[:, None] / CONTEXT_SCALE,
            "base": base * scale,
            "offsets": (_LOWEST_EXPONENT - log_gains / math.log(2)) * _OFFSETS_PER_OCTAVE,
        }
        return {
            key: values.detach().round().clamp(0, 2**16 - 1).numpy().astype(np.uint16)
            for key, values in arrays.items()
        }


class ContextModel(nn.ModuleList):
    """The context models of the three planes at one scale."""

    def __init__(self, table: dict[str, np.ndarray] | None, scale: int) -> None:
        """Start from the weights for `scale` in a fitted `table`, or without one from a guess."""
        super().__init__(PlaneModel(plane) for plane in range(MAX_PLANES))
        if table:
            for plane, model in enumerate(self):
                model.load_table({key: values[scale, plane] for key, values in table.items()})

    def forward(self, from_dc: Tensor, from_levels: Tensor) -> Tensor:
        """Return the log of each level's mean magnitude, in the shape of `from_levels`.

        The arguments are context values: `from_dc` is (N, 3, 5, rows, columns), and `from_levels`
        is (N, 3, 63, rows, columns).
        """
        log_means = []
        for plane, model in enumerate(self):
            log_means.append(model(from_dc[:, plane], from_levels[:, : plane + 1]))
        return torch.stack(log_means, 1)
