"""A slow decoder written from docs/format.md alone, in Python integers and float64."""

import io
import math
import re
import struct
import zlib
from collections import deque
from importlib.resources import files
from itertools import pairwise, product

import imagecodecs
import numpy as np
from PIL import Image, ImageOps
from scipy.fft import dct, idct
from scipy.linalg import polar
from scipy.ndimage import correlate, uniform_filter

from tests.helpers import ROOT

TABLES = {
    name: dict(np.load(files("svdimg") / f"codec/patch/{name}.npz"))
    for name in ("contexts", "filter", "eye-contexts", "eye-filter", "eye-steps")
}
_PRINTED = (ROOT / "docs/format.md").read_text(encoding="utf-8").split("T = 1/128")[1]
EDGE = np.array(re.findall(r"-?\d+", _PRINTED)[:16], int).reshape(4, 4) / 128
BANDS = sorted(product(range(8), repeat=2), key=lambda band: (sum(band), band[0]))
NO_DATA = 16
NEAR, WIDE = np.array([[[0, 1, 0], [1, 0, 1], [0, 1, 0]]]), np.ones((1, 5, 5), int)


class Stream:
    def __init__(self, data):
        split = 4 + int.from_bytes(data[:4], "little")
        self.marks, self.plain = (
            iter([byte >> bit & 1 for byte in part for bit in range(7, -1, -1)])
            for part in (data[4:split], data[split:])
        )

    def unary(self):
        return sum(1 for _ in iter(self.marks.__next__, 1))

    def fixed(self, n, w):
        values = [0] * n
        for _ in range(w):
            values = [2 * value + next(self.plain) for value in values]
        return values

    def count(self):
        [w] = self.fixed(1, 5)
        return w and 2 ** (w - 1) + self.fixed(1, w - 1)[0]

    def real(self):
        return struct.unpack(">f", self.fixed(1, 32)[0].to_bytes(4))[0]

    def golomb(self, n):
        widths, values = [self.unary() for _ in range(n)], [1] * n
        for b in range(max(widths, default=0), 0, -1):
            values = [
                2 * v + next(self.plain) if widths[i] >= b else v for i, v in enumerate(values)
            ]
        return [value - 1 for value in values]

    def signs(self, sizes):
        return [-size if size and next(self.plain) else size for size in sizes]

    def signed(self, n):
        return self.signs(self.golomb(n))

    def flags(self, n):
        [k] = self.fixed(1, n.bit_length())
        m, flags = min(k, n - k), []
        if m:
            d = max((710 * n + 157 * m) // (1024 * m), 1)
            w = d.bit_length() - 1
            s = 2 ** (w + 1) - d
            quotients = [self.unary() for _ in range(m)]
            for q, r in zip(quotients, self.fixed(m, w), strict=True):
                flags += [m != k] * (q * d + (2 * r - s + next(self.plain) if r >= s else r))
                flags += [m == k]
        return flags + [m != k] * (n - len(flags))

    def one_class(self, n):
        if n == 0:
            return []
        shift = self.unary()
        low, sizes, still_open = self.fixed(n, shift), [0] * n, range(n)
        for _ in range(12):
            if len(still_open) >= 16:
                flags = self.flags(len(still_open))
                still_open = [i for i, flag in zip(still_open, flags, strict=True) if flag]
                for i in still_open:
                    sizes[i] += 1
        for i, more in zip(still_open, self.golomb(len(still_open)), strict=True):
            sizes[i] += more
        return self.signs([size * 2**shift + low[i] for i, size in enumerate(sizes)])

    def classes(self):
        queues = [deque(self.one_class(self.count())) for _ in range(32)]

        def take(e, offset):
            bits = int.from_bytes(struct.pack(">f", e))
            return queues[min(max((bits - offset) // 2**22, 0), 31)].popleft()

        return take


def whole(payload, height, width, planes, has_carries):
    stream, (m, n) = Stream(payload), sorted((height, width))
    rank, step = stream.count(), stream.real()
    axes = np.reshape(stream.signed(planes**2), (planes, planes)) / 4096
    carries = stream.signed(planes + 1) if has_carries and rank else []
    take = stream.classes()
    running = np.array([1_047_552 // (f + 1) for size in [m] + [n] * planes for f in range(size)])
    picture = np.zeros((m, n, planes))
    for t in range(rank):
        sums = np.convolve(running, np.ones(9, int))[4:-4]
        levels = np.array([take(e // 9, 131 * 2**23) for e in sums])
        running += (4096 * np.minimum(abs(levels), 1023) - running) // min(t // 2 + 1, 8)
        for start, carry in zip([0, *range(m, len(levels), n)], carries, strict=False):
            levels[start] += 2**30 * carry * (t == 0)
        u = idct(levels[:m] / (np.linalg.norm(levels[:m]) or 1), norm="ortho")
        v = idct(levels[m:].reshape(planes, n) * step, norm="ortho")
        picture += u[:, None, None] * (v.T @ axes)
    return picture.swapaxes(0, 1) if height > width else picture


def edge_filter(lines):
    lines = lines.copy()
    for edge in range(8, len(lines), 8):
        before, after = lines[edge - 4 : edge], lines[edge : edge + 4][::-1]
        change = EDGE @ (before - after)
        before += change
        after -= change
    return lines


def patterns(mixes):
    bases = []
    for mix in np.reshape(mixes, (2, 25)):
        rotation = np.eye(8)
        rotation[1::2, 1::2] = polar(np.eye(4) + mix[:16].reshape(4, 4) / 32)[0]
        rotation[2::2, 2::2] = polar(np.eye(3) + mix[16:].reshape(3, 3) / 32)[0]
        basis = rotation @ dct(np.eye(8), norm="ortho", axis=0)
        bases.append([v / np.linalg.norm(edge_filter(np.pad(v, 8))) for v in basis])
    found = [np.outer(bases[0][i], bases[1][j]) for i, j in BANDS]
    return np.array([np.full((8, 8), 9 / 64), *found[1:]])


def synthesise(means, levels, shapes):
    blocks = np.einsum("pbrc,byx->prycx", np.concatenate([means[:, None], levels], 1), shapes)
    planes = blocks.reshape(len(means), 8 * means.shape[1], -1)
    return np.array([edge_filter(edge_filter(plane).T).T for plane in planes])


def means_of(top, coarse, fine, style):
    if style:
        steps = TABLES["eye-steps"]["steps"][1, : len(top), :, None, None].astype(float)
        top, coarse = top * steps[:, 0], coarse * steps[:, 1:]
    shapes = np.round(patterns([0] * 50) * 1024) / 1024
    return synthesise(top, coarse, shapes)[:, : fine.shape[2], : fine.shape[3]]


def clue(sizes):
    return np.round(8 * np.minimum(abs(sizes), 255) ** 0.7).astype(int)


def decode_scale(scale, levels, means, counts, take, style):
    rows, columns = levels.shape[2:]
    half = np.indices((rows, columns)).sum(axis=0) % 2
    for plane, count in enumerate(counts):
        table = {
            name: values[scale, plane].astype(int)
            for name, values in TABLES[style + "contexts"].items()
        }
        around = np.pad(means[plane], 1, "edge")
        al, above, ar, left, m, right, bl, below, br = (
            around[y : y + rows, x : x + columns] for y, x in product(range(3), repeat=2)
        )
        changes = [right - left, below - above, left + right - 2 * m, above + below - 2 * m]
        from_means = clue(np.floor(4 * abs(np.array([*changes, (br - bl) - (ar - al)]))))
        for diagonal in range(1, count + 1):
            bands = [b for b in range(63) if sum(BANDS[b + 1]) == diagonal]
            clues = np.zeros((194, rows, columns), int)
            clues[:5], clues[5 : 5 + 63 * len(levels)] = from_means, np.concatenate(clue(levels))
            sums = [clues, *(correlate(clues, around, mode="constant") for around in (NEAR, WIDE))]
            e = np.tensordot(table["before"][:, bands], sums, ([0, 2], [0, 1]))
            for which in (0, 1):
                first = correlate(clue(levels[plane, bands]), NEAR, mode="constant")
                for band, known in zip(bands, e, strict=True):
                    total = (
                        table["base"][band]
                        + known
                        + np.tensordot(table["beside"][band, bands], first, 1)
                    )
                    offset = int(table["offsets"][which, band]) * 2**18
                    levels[plane, band][half == which] = [
                        take(v, offset) for v in total[half == which]
                    ]


def decode_tile(stream, top, coarse, fine, style):
    planes, rows, columns = top.shape
    counts = stream.fixed(2 * planes, 4)
    for plane in top:
        plane[:, 0] = np.cumsum(stream.signed(rows))
        plane[:, 1:] = np.reshape(stream.one_class(rows * (columns - 1)), (rows, columns - 1))
        plane[:] = plane.cumsum(axis=1)
    take = stream.classes()
    decode_scale(1, coarse, top, counts[:planes], take, style)
    decode_scale(0, fine, means_of(top, coarse, fine, style), counts[planes:], take, style)


def quad(grid):
    return np.concatenate([grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]], axis=2)


def filter_change(planes, step, table):
    wide = np.pad(planes, ((0, 0), (8, 8), (8, 8)), "symmetric")
    wide = np.pad(wide, ((0, 3 - len(planes)), (0, 0), (0, 0)))
    rows, columns = wide.shape[1] // 4, wide.shape[2] // 4
    blocks = wide.reshape(3, rows, 4, columns, 4).transpose(1, 3, 0, 2, 4)
    colour = blocks[:, :, 1:].reshape(rows, columns, 2, 2, 2, 2, 2).sum(axis=(4, 6)) / 2
    cells = np.dstack([part.reshape(rows, columns, -1) for part in (blocks[:, :, 0], colour)])
    z = (quad(cells) @ table["measure"].T).clip(-1, 1)
    y, x = np.indices(z.shape[:2]) % 2
    s = abs(z) @ table["look"].T + np.moveaxis(table["place"][:, y, x], 0, 2)
    t = s = np.maximum(s + table["by_step"].ravel() * (np.clip(math.log(step), 1.5, 4.5) - 3), 0)
    for layer in (0, 1):
        t = np.maximum(quad(t) @ table["mix"][layer].T + table["mix_bias"][layer].T, 0)
    g = ((t + s[1:-1, 1:-1]) @ table["gain"].T + table["gain_bias"].T).clip(-1, 1)
    p, change = (g * z[1:-1, 1:-1]) @ table["spread"].T, np.zeros_like(cells)
    for (y, x), part in zip(product((1, 2), repeat=2), np.split(p, 4, axis=2), strict=True):
        change[y : y + rows - 3, x : x + columns - 3] += part
    blocks = np.empty_like(blocks)
    blocks[:, :, 0] = change[..., :16].reshape(rows, columns, 4, 4)
    blocks[:, :, 1:] = change[..., 16:].reshape(rows, columns, 2, 2, 2).repeat(2, 3).repeat(2, 4)
    return blocks.transpose(2, 0, 3, 1, 4).reshape(wide.shape)[: len(planes), 8:-8, 8:-8]


def adapted(fine, means, step):
    table, (planes, _, h, w) = TABLES["eye-steps"], fine.shape
    m = np.pad(means, ((0, 0), (4, 4), (4, 4)), "edge")
    values = np.pad(m * step * 9 / 64, ((0, 3 - planes), (0, 0), (0, 0)))

    def box(x):
        return uniform_filter(x, 3, axes=(-2, -1))

    v, b = box(values**2) - box(values) ** 2, (values[0] - box(values[0])) ** 2
    f = [np.log(x + 1) / 2 - 1.2 for x in (v[0], box(box(box(v[0]))), b, box(b), *box(v))]
    f += [values[0] / 100 - 1.2, np.full_like(b, np.clip(math.log(step), 1, 4) - 2.5)]
    f = np.array(f)[:, 4:-4, 4:-4].reshape(9, -1)
    hidden = np.maximum(table["gain_in"] @ f + table["gain_in_bias"], 0)
    gains = np.exp((table["gain_out"] @ hidden + table["gain_out_bias"]).clip(-1.5, 1.5))
    groups = [sum(sum(band) >= first for first in (2, 3, 5, 7)) for band in BANDS[1:]]
    result = fine * gains.reshape(3, 5, h, w)[:planes, groups]
    result *= table["steps"][0, :planes, 1:, None, None]
    for band, kernel in enumerate(table["prediction"]):
        result[:, band] += correlate(m, kernel.reshape(1, 5, 5).astype(float))[:, 4:-4, 4:-4]
    return result


def srgb_of(planes):
    y, x, b = np.moveaxis(np.pad(planes, ((0, 0), (0, 0), (0, 3 - planes.shape[2]))), 2, 0)
    bias = 0.0037930733
    cones = (np.dstack([y + x / 10, y - x / 10, y + b]) / 300 + bias ** (1 / 3)) ** 3 - bias
    matrix = [[0.3, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476744, 0.55180987]]
    light = (cones @ np.linalg.inv(matrix).T).clip(0, 1)[..., : planes.shape[2]]
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def patch(payload, height, width, planes, version):
    h, w = math.ceil(height / 8), math.ceil(width / 8)
    top = np.zeros((planes, math.ceil(h / 8), math.ceil(w / 8)), int)
    coarse, fine = (np.zeros((planes, 63, *shape), int) for shape in (top.shape[1:], (h, w)))
    cuts = [
        [n * i // math.ceil(n / 24) for i in range(math.ceil(n / 24) + 1)] for n in top.shape[1:]
    ]
    areas, streams = list(product(*map(pairwise, cuts))), []
    for _ in areas:
        end = 4 + int.from_bytes(payload[:4], "little")
        streams.append(Stream(payload[4:end]))
        payload = payload[end:]
    first, *streams = *streams, Stream(payload)
    step, numbers = first.real(), first.signed(planes**2 + 50)
    style = "eye-" if version > 1 and first.fixed(1, 1) == [1] else ""
    for stream, ((a, b), (c, d)) in zip(streams, areas, strict=True):
        area = np.s_[..., a:b, c:d]
        decode_tile(stream, top[area], coarse[area], fine[..., 8 * a : 8 * b, 8 * c : 8 * d], style)
    means = means_of(top, coarse, fine, style)
    result = synthesise(
        means, adapted(fine, means, step) if style else fine, patterns(numbers[-50:])
    )
    result += filter_change(result, step, TABLES[style + "filter"]) * np.clip((step - 2) / 2, 0, 1)
    axes = np.reshape(numbers[:-50], (planes, planes)) / 128
    colours = np.moveaxis(result, 0, 2)[:height, :width] @ axes * step
    return srgb_of(colours) if style else colours


def sections_of(rest):
    sections = {}
    while rest:
        end = 5 + int.from_bytes(rest[1:5], "little")
        sections[rest[0]], rest = rest[5:end], rest[end:]
    return sections


def inflated(section, dtype):
    return np.frombuffer(zlib.decompress(section), dtype)


def finished(values, dtype, channels, sections):
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    values = (values if dtype.kind == "f" else np.rint(values)).clip(limits.min, limits.max)
    if 67 in sections:
        owners = inflated(sections[67], "u1").reshape(math.ceil(len(values) / 8), -1)
        for (row, column), owner in np.ndenumerate(owners):
            if owner:
                colours = inflated(sections[66], dtype).reshape(-1, values.shape[2])
                values[8 * row : 8 * row + 8, 8 * column : 8 * column + 8] = colours[owner - 1]
    colour = values.astype(dtype).repeat(3 if channels > 2 and values.shape[2] == 1 else 1, 2)
    if NO_DATA in sections and dtype.kind != "f":
        marker = int(zlib.decompress(sections[NO_DATA]))
        colour[colour == marker] = marker + (-1 if marker == limits.max else 1)
    if 64 in sections:
        places = np.flatnonzero(np.unpackbits(inflated(sections[64], "u1")))
        colour.flat[places] = inflated(sections[65], dtype)
    if channels in (1, 3):
        return colour[..., 0] if channels == 1 else colour
    alpha = np.full(colour.shape[:2], 1 if dtype.kind == "f" else limits.max, dtype)
    if 1 in sections:
        changes = inflated(sections[1], f"<u{dtype.itemsize}").reshape(alpha.shape)
        alpha = changes.cumsum(axis=0, dtype=changes.dtype).view(dtype)
    return np.dstack([colour, alpha])


def lossless(payload, shape, dtype):
    if payload[0] == 3:
        mode = ("L", "LA", "RGB", "RGBA")[shape[2] - 1]
        return np.asarray(Image.open(io.BytesIO(payload[1:])).convert(mode))
    planes = np.frombuffer(imagecodecs.zstd_decode(payload[1:]), "u1").reshape(-1, *shape)
    values = sum(plane.astype("u8") << 8 * index for index, plane in enumerate(planes))
    for axis in range(payload[0]):
        values = values.cumsum(axis)
    values = values.astype(f"<u{dtype.itemsize}").view(dtype)
    return values[..., 0] if shape[2] == 1 else values


def decode(data):
    assert data[:4] == b"\x89SVD"
    assert zlib.crc32(data[:-4]) == int.from_bytes(data[-4:], "little")
    version, layout, width, height, channels, planes, code = struct.unpack_from("<BBIIBBB", data, 4)
    dtype = np.dtype(f"<{'uif'[code % 8]}{code // 8}")
    form = "<HH" if version == 1 else "" if code == 8 else "<dd"
    black, white = struct.unpack_from(form, data, 17) or (0, 255)
    unit = (white - black or (dtype.kind == "f" and abs(white)) or 1) / 255
    sections = sections_of(data[17 + struct.calcsize(form) : -4])
    if layout == 2:
        return lossless(sections[0], (height, width, channels), dtype)
    if layout == 3:
        return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(sections[0][2:]))))
    if layout == 0:
        is_wide = code not in (8, 16)
        values = whole(sections[0], height, width, planes, is_wide) * (unit if is_wide else 1)
    else:
        values = (black + patch(sections[0], height, width, planes, version) * unit).clip(
            black, white
        )
    return finished(values, dtype, channels, sections)
