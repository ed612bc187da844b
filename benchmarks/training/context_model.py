"""`svdimg.codec.patch.contexts`, in a form that has gradients."""

import math
from functools import cache

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from svdimg.codec.patch.contexts import CLUE_OF_SIZE, MEAN_CLUES
from svdimg.codec.patch.transform import BAND_ORDER, DIAGONALS

POWER = 1.5  # the expected size is (the weighted sum / UNIT) ^ POWER
UNIT = 2**16
LOWEST_CLASS = 2**-5  # in UNITs
_CELLS = torch.tensor([1, 4, 25])[:, None, None]  # own, near and wide
_DIAGONAL = torch.tensor(np.searchsorted(DIAGONALS, np.arange(63), "right") - 1)
_EARLIER, _SAME = _DIAGONAL[:, None] > _DIAGONAL, _DIAGONAL[:, None] == _DIAGONAL
_OFFSET_OF_ONE = 127 + math.log2(UNIT * LOWEST_CLASS)


@cache
def _within(length: int, reach: int) -> torch.Tensor:
    return ((torch.arange(length)[:, None] - torch.arange(length)).abs() <= reach).float()


def _near(values: torch.Tensor) -> torch.Tensor:
    rows, columns = values.shape[-2:]
    return _within(rows, 1) @ values + values @ _within(columns, 1) - 2 * values


def _wide(values: torch.Tensor) -> torch.Tensor:
    return _within(values.shape[-2], 2) @ values @ _within(values.shape[-1], 2)


def bits_of(sizes: torch.Tensor, log_means: torch.Tensor) -> torch.Tensor:
    """Under a geometric distribution, without the signs."""
    return ((sizes + 1) * functional.softplus(log_means) - sizes * log_means) / math.log(2)


class PlaneModel(nn.Module):
    """Its weights are logarithms, so that they stay positive."""

    def __init__(self, plane: int) -> None:
        super().__init__()
        row, column = (torch.tensor(v).float() for v in np.divmod(BAND_ORDER[1:], 8))
        distance = torch.hypot(row[:, None] - row, column[:, None] - column)
        guess = [-1 - 0.5 * _DIAGONAL[:, None].expand(63, MEAN_CLUES)]
        guess += [-1.2 * distance - 2 * (other != plane) for other in range(plane + 1)]
        self.known = torch.cat([torch.ones(63, MEAN_CLUES + 63 * plane), _EARLIER], 1) / _CELLS
        self.before = nn.Parameter(torch.cat(guess, 1).repeat(3, 1, 1) - 2)
        self.beside = nn.Parameter(-distance - 2)
        self.base = nn.Parameter(torch.full((63, 1, 1), -3.5))
        self.halves = nn.Parameter(torch.zeros(2, 63, 1, 1))

    def weights(self) -> tuple[torch.Tensor, ...]:
        return self.before.exp() * self.known, self.beside.exp() * _SAME / 4, self.base.exp()

    def start_from(
        self, before: np.ndarray, beside: np.ndarray, base: np.ndarray, offsets: np.ndarray
    ) -> None:
        before, beside = (torch.tensor(w * (8 / UNIT) + 1e-5).float() for w in (before, beside))
        self.before.data = (before[..., : self.known.shape[2]] * _CELLS).log()
        self.beside.data = (4 * beside).log()
        self.base.data[:, 0, 0] = torch.tensor(np.log((base + 1.0) / UNIT))
        self.halves.data[..., 0, 0] = torch.tensor((_OFFSET_OF_ONE - offsets / 32) * math.log(2))

    def forward(self, from_means: torch.Tensor, clues: torch.Tensor) -> torch.Tensor:
        """The log of each mean size. `clues` (N, planes so far, 63, rows, columns) are over 8."""
        (before, beside, base), shape = self.weights(), clues[:, -1].shape
        known = torch.cat([from_means, clues.flatten(1, 2)], 1).flatten(2)
        own, near, wide = (before.flatten(0, 1) @ known).view(len(clues), 3, *shape[1:]).unbind(1)
        half = (torch.arange(shape[2])[:, None] + torch.arange(shape[3])) % 2
        first_half = half * _near((beside @ clues[:, -1].flatten(2)).view(shape))
        total = own + _near(near) + _wide(wide) + first_half + base
        return POWER * (total.clamp(min=1e-5).log() + torch.where(half == 0, *self.halves))

    def table(self) -> dict[str, np.ndarray]:
        before, beside, base = self.weights()
        halves = self.halves[..., 0, 0]
        gain = halves[0].exp()[:, None] * UNIT  # folded in, so that all have one scale
        # The largest possible sum must stay exact in float32.
        weight = (before * _CELLS).sum((0, 2)) + 4 * beside.sum(1)
        largest = (weight * float(CLUE_OF_SIZE.max()) / 8 + base.flatten()) * gain.flatten()
        shrink = (0.95 * 2**24 / largest).clamp(max=1)
        gain, halves = gain * shrink[:, None], halves - halves[0] - shrink.log()
        arrays = {
            "before": functional.pad(before, (0, MEAN_CLUES + 189 - before.shape[2])) * gain / 8,
            "beside": beside * gain / 8,
            "base": base.flatten() * gain.flatten(),
            "offsets": (_OFFSET_OF_ONE - halves / math.log(2)) * 32,
        }
        return {
            name: a.detach().round().clamp(0, 65535).numpy().astype("u2")
            for name, a in arrays.items()
        }


class ScaleModel(nn.ModuleList):
    def __init__(self, tables: dict[str, np.ndarray] | None = None, scale: int = 0) -> None:
        super().__init__(PlaneModel(plane) for plane in range(3))
        for plane, model in enumerate(self):
            if tables:
                model.start_from(**{name: values[scale, plane] for name, values in tables.items()})

    def forward(self, from_means: torch.Tensor, clues: torch.Tensor) -> torch.Tensor:
        return torch.stack(
            [model(from_means[:, p], clues[:, : p + 1]) for p, model in enumerate(self)], 1
        )
