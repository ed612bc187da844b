"""Fits svdimg/codec/patch/contexts.npz: fit_contexts.py FOLDER OUTPUT.npz (needs PyTorch).

The weights minimise the code length of the sizes under a geometric distribution. The sizes come
from plain rounding: fitting to the encoder's own choices gives slightly larger files.
Other weights make another format: files written with the old ones would not open.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from corpus import samples
from torch.nn.functional import softplus

from svdimg.codec.patch import contexts
from svdimg.codec.patch.analysis import analyse
from svdimg.codec.patch.transform import BAND_ORDER, DIAGONALS

POWER = 1.5  # the expected size is (the weighted sum / UNIT) ^ POWER
UNIT = 2**16
LOWEST_CLASS = 2**-5  # in UNITs
CELLS = torch.tensor([1, 4, 25])[:, None, None]
STEPS, BATCH = 2000, 2048
DIAGONAL = torch.tensor(np.searchsorted(DIAGONALS, np.arange(63), "right") - 1)


def examples(bands: np.ndarray, step: float, rng: np.random.Generator) -> list[np.ndarray]:
    """Per patch: the clues (own, near, wide), the sizes, the half and the plane count."""
    count, _, *shape = bands.shape
    grid, sizes, means = (
        contexts.Grid(*shape),
        np.zeros((3, 63, *shape), int),
        np.zeros((3, *shape)),
    )
    sizes[:count] = np.abs(bands[:, 1:]) / step + 0.33
    means[:count] = bands[:, 0] / step + rng.normal(0, 0.15, means[:count].shape)
    own = grid.zeros(3 * contexts.MEAN_CLUES + 3 * 63)
    clues = (contexts.mean_clues(means), contexts.size_clues(sizes))
    grid.inside(own)[:] = np.concatenate([c.reshape(-1, *means.shape[1:]) for c in clues])
    near, wide = np.zeros_like(own), np.zeros_like(own)
    grid.add_near(near, own)
    grid.add_wide(wide, own)
    flat = np.stack([grid.inside(values).reshape(len(own), -1) for values in (own, near, wide)])
    half = np.indices(means.shape[1:]).sum(axis=0).ravel() % 2
    some = rng.permutation(len(half))[:1200]
    rows = (flat.transpose(2, 0, 1), sizes.reshape(3, 63, -1).transpose(2, 0, 1), half)
    return [values[some].astype(np.int16) for values in rows] + [np.full(len(some), count)]


def fit(data: list[torch.Tensor], plane: int, start: list[torch.Tensor] | None, steps: int) -> list:
    clues, sizes, half, planes = data
    first = contexts.MEAN_CLUES
    columns = [*range(plane * first, (plane + 1) * first), *range(3 * first, clues.shape[2])]
    row, column = (torch.tensor(v).float() for v in np.divmod(BAND_ORDER[1:], 8))
    distance = torch.hypot(row[:, None] - row, column[:, None] - column)
    earlier, same = DIAGONAL[:, None] > DIAGONAL, DIAGONAL[:, None] == DIAGONAL
    known = [torch.ones(63, first), *[torch.ones(63, 63)] * plane, earlier]
    mask = torch.cat([*known, torch.zeros(63, 63 * (2 - plane))], 1)
    guess = [-1 - 0.5 * DIAGONAL[:, None].expand(63, first)]
    guess += [-distance * 1.2 - 2 * (p != plane) for p in range(3)]
    fresh = [torch.cat(guess, 1).repeat(3, 1, 1) - 2, -distance - 2, torch.full((63,), -3.5)]
    values = [v.clone().requires_grad_() for v in start or [*fresh, torch.zeros(2, 63)]]
    optimiser = torch.optim.Adam(values, 0.03 if start else 0.08, eps=1e-5)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.01, steps)
    usable = torch.nonzero(planes > plane)[:, 0]
    for _ in range(steps):
        batch = usable[torch.randint(len(usable), (BATCH,))]
        x, y, second = clues[batch].float()[..., columns] / 8, sizes[batch, plane], half[batch]
        before, beside = values[0].exp() * mask / CELLS, values[1].exp() * same / 4
        total = x.flatten(1) @ before.permute(0, 2, 1).flatten(0, 1) + values[2].exp()
        own_near = x[:, 1, first + 63 * plane : first + 63 * (plane + 1)]
        total = total + second[:, None] * (own_near @ beside.T)
        log_mean = POWER * (total.log() + values[3][second.long()])
        loss = ((y + 1) * softplus(log_mean) - y * log_mean).sum(1).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    print(f"plane {plane}: {loss.item():.3f} nats a patch", flush=True)
    gain = values[3][0].exp()  # folded into the weights, so that they all have one scale
    halves = values[3] - values[3][0]
    offsets = (127 + np.log2(UNIT * LOWEST_CLASS) - halves / np.log(2)) * 32
    scaled = [w * gain[:, None] * UNIT / 8 for w in (before, beside)]
    table = [*scaled, values[2].exp() * gain * UNIT, offsets]
    return [[v.detach() for v in values], [v.detach().round().numpy() for v in table]]


def main(folder: Path, output: Path) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    scales = [[], []]
    for planes, step in samples(folder, 400):
        analysis = analyse(planes, 0, 255)
        for found, bands in zip(scales, (analysis.fine, analysis.coarse), strict=True):
            found.append(examples(bands, step, rng))
    fine, coarse = ([torch.tensor(np.concatenate(c)) for c in zip(*s, strict=True)] for s in scales)
    first = [fit(fine, plane, None, STEPS) for plane in range(3)]
    second = [fit(coarse, plane, first[plane][0], STEPS // 4) for plane in range(3)]
    arrays = {
        name: np.array([[fitted[1][index] for fitted in scale] for scale in (first, second)])
        for index, name in enumerate(("before", "beside", "base", "offsets"))
    }
    np.savez_compressed(
        output, **{n: a.clip(0, 65535).astype(np.uint16) for n, a in arrays.items()}
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
