"""A slow decoder written from docs/format.md alone, in Python integers and float64.

It shares no code with `svdimg.codec`. Its one-letter names and its numbers are those of that page.
"""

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
# The overlap filter's matrix is read from the page, so that a misprint there fails the tests.
_PRINTED = (ROOT / "docs/format.md").read_text(encoding="utf-8").split("T = 1/128")[1]
T = np.array(re.findall(r"-?\d+", _PRINTED)[:16], int).reshape(4, 4) / 128
BANDS = sorted(product(range(8), repeat=2), key=lambda band: (sum(band), band[0]))
NEIGHBOURS = np.array([[[0, 1, 0], [1, 0, 1], [0, 1, 0]]])
WINDOW = np.ones((1, 5, 5), int)
FINE = 0
COARSE = 1

# The layouts.
WHOLE = 0
LOSSLESS = 2
ORIGINAL = 3
MODES = 4
STACK = 5

# The sections' tags.
PAYLOAD = 0
ALPHA = 1
NO_DATA = 16
EXACT_MASK = 64
EXACT_VALUES = 65
BACKGROUND_COLOURS = 66
BACKGROUND_LABELS = 67


def bits_of(data):
    """Yield the bits of `data`, from the highest of each byte down."""
    for byte in data:
        for bit in reversed(range(8)):
            yield byte >> bit & 1


class Stream:
    """A bit stream, with a method for each of the page's reads."""

    def __init__(self, data):
        """Split `data` into its unary part and its plain part."""
        split = 4 + int.from_bytes(data[:4], "little")
        self.unary_bits = bits_of(data[4:split])
        self.plain_bits = bits_of(data[split:])

    def unary(self):
        """Read the number of zeros before the next one."""
        zeros = 0
        while next(self.unary_bits) == 0:
            zeros += 1
        return zeros

    def fixed(self, n, w):
        """Read `n` numbers of `w` bits, which are stored by bit planes."""
        values = [0] * n
        for _ in range(w):
            values = [2 * value + next(self.plain_bits) for value in values]
        return values

    def number(self, w):
        """Read one number of `w` bits."""
        return self.fixed(1, w)[0]

    def count(self):
        """Read a number that is stored as its width, and then its bits after the leading 1."""
        w = self.number(5)
        return 2 ** (w - 1) + self.number(w - 1) if w else 0

    def real(self):
        """Read a float32."""
        return struct.unpack(">f", self.number(32).to_bytes(4))[0]

    def exp_golomb(self, n):
        """Read `n` exponential Golomb codes."""
        widths = [self.unary() for _ in range(n)]
        values = [1] * n
        for b in range(max(widths, default=0), 0, -1):
            for i in range(n):
                if widths[i] >= b:
                    values[i] = 2 * values[i] + next(self.plain_bits)
        return [value - 1 for value in values]

    def signs(self, magnitudes):
        """Read a sign for each of `magnitudes` that is not zero, and return the signed values."""
        return [-x if x and next(self.plain_bits) else x for x in magnitudes]

    def signed(self, n):
        """Read `n` signed integers."""
        return self.signs(self.exp_golomb(n))

    def flags(self, n):
        """Read `n` run-length coded flags."""
        k = self.number(n.bit_length())
        m = min(k, n - k)
        rare = m == k
        flags = []
        if m:
            d = max((710 * n + 157 * m) // (1024 * m), 1)
            w = d.bit_length() - 1
            s = 2 ** (w + 1) - d
            quotients = [self.unary() for _ in range(m)]
            for q, r in zip(quotients, self.fixed(m, w), strict=True):
                if r >= s:
                    r = 2 * r - s + next(self.plain_bits)
                flags += [not rare] * (q * d + r) + [rare]
        return flags + [not rare] * (n - len(flags))

    def one_class(self, n):
        """Read the `n` levels of one context class."""
        if n == 0:
            return []
        shift = self.unary()
        low_bits = self.fixed(n, shift)
        magnitudes = [0] * n
        still_open = range(n)
        for _ in range(12):
            if len(still_open) >= 16:
                flags = self.flags(len(still_open))
                still_open = [i for i, flag in zip(still_open, flags, strict=True) if flag]
                for i in still_open:
                    magnitudes[i] += 1
        for i, more in zip(still_open, self.exp_golomb(len(still_open)), strict=True):
            magnitudes[i] += more
        return self.signs([x * 2**shift + low for x, low in zip(magnitudes, low_bits, strict=True)])

    def classes(self):
        """Read the queues of all 32 context classes."""
        return [deque(self.one_class(self.count())) for _ in range(32)]


def context_class(e, o):
    """Return the class of the expected magnitude `e`, under the offset `o`."""
    bits = int.from_bytes(struct.pack(">f", e))
    return min(max((bits - o) // 2**22, 0), 31)


def decode_whole(payload, height, width, plane_count, has_carries):
    """Return the colour values (H, W, C) of a payload in the whole layout, before its unit."""
    stream = Stream(payload)
    m, n = sorted((height, width))
    rank = stream.count()
    step = stream.real()
    axes = np.reshape(stream.signed(plane_count**2), (plane_count, plane_count)) / 4096
    carries = stream.signed(1 + plane_count) if has_carries and rank else []
    queues = stream.classes()
    running = np.concatenate([1_047_552 // (np.arange(x) + 1) for x in [m] + [n] * plane_count])
    picture = np.zeros((m, n, plane_count))
    for t in range(rank):
        expected = np.convolve(running, np.ones(9, int))[4:-4] // 9
        levels = np.array([queues[context_class(e, 131 * 2**23)].popleft() for e in expected])
        running += (4096 * np.minimum(abs(levels), 1023) - running) // min(t // 2 + 1, 8)
        if t == 0 and carries:
            levels[[0, *range(m, len(levels), n)]] += 2**30 * np.array(carries)
        u = idct(levels[:m] / (np.linalg.norm(levels[:m]) or 1), norm="ortho")
        v = idct(levels[m:].reshape(plane_count, n) * step, norm="ortho")
        picture += u[:, None, None] * (v.T @ axes)
    return picture.swapaxes(0, 1) if height > width else picture


def inverse_overlap_filter(samples):
    """Return `samples` filtered across every inner patch edge of their first axis."""
    samples = samples.copy()
    for edge in range(8, len(samples), 8):
        a = samples[edge - 4 : edge]
        b = samples[edge : edge + 4][::-1]
        change = T @ (a - b)
        a += change
        b -= change
    return samples


def basis_functions(rotations):
    """Return the basis functions (64 bands, 8, 8) for the 50 entries of the two `rotations`."""
    bases = []
    for entries in np.reshape(rotations, (2, 25)):
        rotation = np.eye(8)
        rotation[1::2, 1::2] = polar(np.eye(4) + entries[:16].reshape(4, 4) / 32)[0]
        rotation[2::2, 2::2] = polar(np.eye(3) + entries[16:].reshape(3, 3) / 32)[0]
        basis = rotation @ dct(np.eye(8), norm="ortho", axis=0)
        bases.append([v / np.linalg.norm(inverse_overlap_filter(np.pad(v, 8))) for v in basis])
    down, along = bases
    ac_functions = [np.outer(down[i], along[j]) for i, j in BANDS[1:]]
    return np.array([np.full((8, 8), 9 / 64), *ac_functions])


def inverse_transform(dc, ac, functions):
    """Return the planes of `dc` (C, rows, columns) and `ac` (C, 63, rows, columns)."""
    patches = np.einsum("pbrc,byx->prycx", np.concatenate([dc[:, None], ac], 1), functions)
    planes = patches.reshape(len(dc), 8 * dc.shape[1], -1)
    return np.array([inverse_overlap_filter(inverse_overlap_filter(x).T).T for x in planes])


def fine_dc(coarse_dc, coarse_ac, fine_grid, is_perceptual):
    """Return the fine DC image of the coarse levels, cut to the rows and columns of `fine_grid`."""
    if is_perceptual:
        steps = TABLES["eye-steps"]["steps"][COARSE, : len(coarse_dc), :, None, None].astype(float)
        coarse_dc = coarse_dc * steps[:, 0]
        coarse_ac = coarse_ac * steps[:, 1:]
    functions = np.round(basis_functions([0] * 50) * 1024) / 1024
    return inverse_transform(coarse_dc, coarse_ac, functions)[:, : fine_grid[0], : fine_grid[1]]


def context(values):
    """Return the context value for the magnitude of each of `values`."""
    return np.round(8 * np.minimum(abs(values), 255) ** 0.7).astype(int)


def dc_contexts(dc):
    """Return the five context values of each patch, from one plane's `dc` (rows, columns)."""
    rows, columns = dc.shape
    padded = np.pad(dc, 1, "edge")
    shifted = [padded[y : y + rows, x : x + columns] for y, x in product(range(3), repeat=2)]
    above_left, above, above_right, left, _, right, below_left, below, below_right = shifted
    derivatives = [
        right - left,
        below - above,
        left + right - 2 * dc,
        above + below - 2 * dc,
        (below_right - below_left) - (above_right - above_left),
    ]
    return context(np.floor(4 * abs(np.array(derivatives))))


def decode_scale(scale, ac, dc, diagonal_counts, queues, is_perceptual):
    """Fill in one tile's levels `ac` (C, 63, rows, columns) at `scale`, from the `queues`."""
    grid = ac.shape[2:]
    halves = np.indices(grid).sum(axis=0) % 2
    tables = TABLES["eye-contexts" if is_perceptual else "contexts"]
    for plane, diagonal_count in enumerate(diagonal_counts):
        table = {name: values[scale, plane].astype(int) for name, values in tables.items()}
        for diagonal in range(1, diagonal_count + 1):
            bands = [b for b in range(63) if sum(BANDS[b + 1]) == diagonal]
            c = np.zeros((194, *grid), int)
            c[:5] = dc_contexts(dc[plane])
            c[5 : 5 + 63 * len(ac)] = np.concatenate(context(ac))
            sums = [c, *(correlate(c, kernel, mode="constant") for kernel in (NEIGHBOURS, WINDOW))]
            from_before = np.tensordot(table["before"][:, bands], sums, ([0, 2], [0, 1]))
            for half in (0, 1):
                beside = correlate(context(ac[plane, bands]), NEIGHBOURS, mode="constant")
                for band, before in zip(bands, from_before, strict=True):
                    from_beside = np.tensordot(table["beside"][band, bands], beside, 1)
                    expected = (table["base"][band] + before + from_beside)[halves == half]
                    offset = int(table["offsets"][half, band]) * 2**18
                    levels = [queues[context_class(e, offset)].popleft() for e in expected]
                    ac[plane, band][halves == half] = levels


def decode_tile(stream, coarse_dc, coarse_ac, fine_ac, is_perceptual):
    """Fill in the three arrays of one tile's levels from its `stream`."""
    plane_count, rows, columns = coarse_dc.shape
    counts = stream.fixed(2 * plane_count, 4)
    for plane in coarse_dc:
        plane[:, 0] = np.cumsum(stream.signed(rows))
        plane[:, 1:] = np.reshape(stream.one_class(rows * (columns - 1)), (rows, columns - 1))
        plane[:] = plane.cumsum(axis=1)
    queues = stream.classes()
    decode_scale(COARSE, coarse_ac, coarse_dc, counts[:plane_count], queues, is_perceptual)
    dc = fine_dc(coarse_dc, coarse_ac, fine_ac.shape[2:], is_perceptual)
    decode_scale(FINE, fine_ac, dc, counts[plane_count:], queues, is_perceptual)


def corners(grid):
    """Join the values of each 2x2 in `grid` (rows, columns, values)."""
    return np.concatenate([grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]], axis=2)


def post_filter_correction(planes, step, table):
    """Return the post-filter's correction to `planes` (C, H, W), at full strength."""
    padded = np.pad(planes, ((0, 0), (8, 8), (8, 8)), "symmetric")
    padded = np.pad(padded, ((0, 3 - len(planes)), (0, 0), (0, 0)))
    rows = padded.shape[1] // 4
    columns = padded.shape[2] // 4
    blocks = padded.reshape(3, rows, 4, columns, 4).transpose(1, 3, 0, 2, 4)
    chroma = blocks[:, :, 1:].reshape(rows, columns, 2, 2, 2, 2, 2).sum(axis=(4, 6)) / 2
    cells = np.dstack([part.reshape(rows, columns, -1) for part in (blocks[:, :, 0], chroma)])

    z = (corners(cells) @ table["measure"].T).clip(-1, 1)
    y, x = np.indices(z.shape[:2]) % 2
    s = abs(z) @ table["look"].T + np.moveaxis(table["place"][:, y, x], 0, 2)
    s = np.maximum(s + table["by_step"].ravel() * (np.clip(math.log(step), 1.5, 4.5) - 3), 0)
    t = np.maximum(corners(s) @ table["mix"][0].T + table["mix_bias"][0].T, 0)
    t = np.maximum(corners(t) @ table["mix"][1].T + table["mix_bias"][1].T, 0)
    g = ((t + s[1:-1, 1:-1]) @ table["gain"].T + table["gain_bias"].T).clip(-1, 1)
    p = (g * z[1:-1, 1:-1]) @ table["spread"].T

    by_cell = np.zeros_like(cells)
    for (y, x), part in zip(product((1, 2), repeat=2), np.split(p, 4, axis=2), strict=True):
        by_cell[y : y + rows - 3, x : x + columns - 3] += part
    blocks = np.empty_like(blocks)
    blocks[:, :, 0] = by_cell[..., :16].reshape(rows, columns, 4, 4)
    blocks[:, :, 1:] = by_cell[..., 16:].reshape(rows, columns, 2, 2, 2).repeat(2, 3).repeat(2, 4)
    return blocks.transpose(2, 0, 3, 1, 4).reshape(padded.shape)[: len(planes), 8:-8, 8:-8]


def box(values):
    """Return the mean of each 3x3 in the last two axes of `values`."""
    return uniform_filter(values, 3, axes=(-2, -1))


def dequantise_perceptual(ac, dc, step):
    """Return the fine `ac` levels times their steps and gains, plus their prediction from `dc`."""
    table = TABLES["eye-steps"]
    plane_count, _, h, w = ac.shape
    padded_dc = np.pad(dc, ((0, 0), (4, 4), (4, 4)), "edge")
    values = np.pad(padded_dc * step * 9 / 64, ((0, 3 - plane_count), (0, 0), (0, 0)))
    v = box(values**2) - box(values) ** 2
    b = (values[0] - box(values[0])) ** 2
    f = [np.log(x + 1) / 2 - 1.2 for x in (v[0], box(box(box(v[0]))), b, box(b), *box(v))]
    f += [values[0] / 100 - 1.2, np.full_like(b, np.clip(math.log(step), 1, 4) - 2.5)]
    f = np.array(f)[:, 4:-4, 4:-4].reshape(9, -1)
    hidden = np.maximum(table["gain_in"] @ f + table["gain_in_bias"], 0)
    gains = np.exp((table["gain_out"] @ hidden + table["gain_out_bias"]).clip(-1.5, 1.5))
    group_of_band = np.digitize([sum(band) for band in BANDS[1:]], (2, 3, 5, 7))
    result = ac * gains.reshape(3, 5, h, w)[:plane_count, group_of_band]
    result *= table["steps"][FINE, :plane_count, 1:, None, None]
    for band, kernel in enumerate(table["prediction"].astype(float)):
        result[:, band] += correlate(padded_dc, kernel.reshape(1, 5, 5))[:, 4:-4, 4:-4]
    return result


def xyb_to_codes(colours):
    """Convert `colours` (H, W, C) from XYB to codes, which are sRGB with white at 1."""
    plane_count = colours.shape[2]
    y, x, b = np.moveaxis(np.pad(colours, ((0, 0), (0, 0), (0, 3 - plane_count))), 2, 0)
    beta = 0.0037930733
    cones = (np.dstack([y + x / 10, y - x / 10, y + b]) / 300 + beta ** (1 / 3)) ** 3 - beta
    matrix = [[0.3, 0.622, 0.078], [0.23, 0.692, 0.078], [0.24342269, 0.20476744, 0.55180987]]
    light = (cones @ np.linalg.inv(matrix).T).clip(0)[..., :plane_count]
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def tile_spans(length):
    """Return the start and the stop of each tile along an axis of `length` coarse patches."""
    k = math.ceil(length / 24)
    return pairwise(length * i // k for i in range(k + 1))


def split(payload, count):
    """Return the `count` parts of a payload, in which each but the last follows its length."""
    streams = []
    for _ in range(count - 1):
        end = 4 + int.from_bytes(payload[:4], "little")
        streams.append(payload[4:end])
        payload = payload[end:]
    return [*streams, payload]


def decode_patches(payload, height, width, plane_count, version):
    """Return the colour values (H, W, C) of a payload in the patch layout, in units."""
    fine_grid = (math.ceil(height / 8), math.ceil(width / 8))
    coarse_grid = [math.ceil(length / 8) for length in fine_grid]
    coarse_dc = np.zeros((plane_count, *coarse_grid), int)
    coarse_ac = np.zeros((plane_count, 63, *coarse_grid), int)
    fine_ac = np.zeros((plane_count, 63, *fine_grid), int)
    tiles = list(product(*map(tile_spans, coarse_grid)))
    parameters, *streams = map(Stream, split(payload, 1 + len(tiles)))
    step = parameters.real()
    entries = parameters.signed(plane_count**2 + 50)
    axes = np.reshape(entries[:-50], (plane_count, plane_count)) / 128
    is_perceptual = version > 1 and parameters.number(1) == 1
    top_code, knots = 1, [0, 255]
    if is_perceptual and version > 2 and parameters.number(1):
        n = parameters.count()
        top_code, *knots = (parameters.real() for _ in range(1 + n))
    for stream, ((top, bottom), (left, right)) in zip(streams, tiles, strict=True):
        coarse = np.s_[..., top:bottom, left:right]
        fine = np.s_[..., 8 * top : 8 * bottom, 8 * left : 8 * right]
        decode_tile(stream, coarse_dc[coarse], coarse_ac[coarse], fine_ac[fine], is_perceptual)

    dc = fine_dc(coarse_dc, coarse_ac, fine_grid, is_perceptual)
    ac = dequantise_perceptual(fine_ac, dc, step) if is_perceptual else fine_ac
    planes = inverse_transform(dc, ac, basis_functions(entries[-50:]))
    table = TABLES["eye-filter" if is_perceptual else "filter"]
    planes += post_filter_correction(planes, step, table) * np.clip((step - 2) / 2, 0, 1)
    colours = np.moveaxis(planes, 0, 2)[:height, :width] @ axes * step
    if not is_perceptual:
        return colours
    return np.interp(xyb_to_codes(colours), np.linspace(0, top_code, len(knots)), knots)


def read_basis(stream, n, r, k):
    """Read `r` reflections in `n` dimensions, and return the first `k` columns of their product."""
    queues = stream.classes()
    running = 1_047_552 // (np.arange(n) + 1)
    q = np.eye(n)
    for t in range(r):
        expected = np.convolve(running, np.ones(9, int))[4:-4] // 9
        levels = [queues[context_class(e, 131 * 2**23)].popleft() for e in expected[t:]]
        v = np.array([0] * t + levels)
        running += (4096 * np.minimum(abs(v), 1023) - running) // min(t // 2 + 1, 8)
        w = v.astype(float)
        w[t] += max(np.linalg.norm(w), 1) * (1 if v[t] >= 0 else -1)
        q -= 2 * np.outer(q @ w, w) / (w @ w)
    return q[:, :k]


def read_mosaic(payload, count, h, w):
    """Return the `count` images (h, w) of a mosaic."""
    cell_h, cell_w = 8 * math.ceil(h / 8), 8 * math.ceil(w / 8)
    across = math.ceil(count / max(1536 // cell_h, 1))
    down = math.ceil(count / across)
    mosaic = decode_patches(payload, down * cell_h, across * cell_w, 1, version=3)
    images = []
    for i in range(count):
        cell = mosaic[i % down * cell_h :, i // down * cell_w :, 0][:cell_h, :cell_w]
        images.append((cell[::-1] if i % down % 2 else cell)[:h, :w])
    return np.array(images)


def decode_modes(payload, height, width, plane_count):
    """Return the colour values (H, W, C) of a payload in the modes layout, in units."""
    description, rest = split(payload, 2)
    stream = Stream(description)
    f, d, k, r = (stream.count() for _ in range(4))
    mean_step, mode_unit, correction_step = (stream.real() for _ in range(3))
    n, h = plane_count * f, height // (f * d)
    p = d * h * width
    uses_cosines = stream.number(1)
    means = idct(np.array(stream.one_class(n)) * mean_step, norm="ortho")
    basis = read_basis(stream, n, r, k)
    b = math.ceil(p / (2**18 // n)) if correction_step else 0
    mosaic, *corrections = split(rest, 1 + b)
    x = np.repeat(means[:, None], p, axis=1)
    if k:
        basis = idct(basis, norm="ortho", axis=0) if uses_cosines else basis
        x += mode_unit * basis @ read_mosaic(mosaic, k * d, h, width).reshape(k, p)
    for i, data in enumerate(corrections):
        block = x[:, p * i // b : p * (i + 1) // b]
        block += correction_step * np.reshape(Stream(data).one_class(block.size), block.shape)
    return np.moveaxis(x.reshape(plane_count, height, width), 0, 2)


def decode_stack(data, start, frame_shape):
    """Return the array of a file in the stack layout, whose sections begin at `start`."""
    tag = None
    while tag != PAYLOAD:
        tag, length = struct.unpack_from("<BI", data, start)
        start += 5 + length
    index = data[start - length : start]
    assert zlib.crc32(data[:start]) == int.from_bytes(data[start : start + 4], "little")
    a, has_bands_last, array_axis = index[:3]
    lengths = [length for _, length in struct.iter_unpack("<cI", index[3 : 3 + 5 * a])]
    groups = []
    start += 4
    for _, length in struct.iter_unpack("<II", index[3 + 5 * a :]):
        groups.append(decode(data[start : start + length]))
        start += length
    array = np.concatenate(groups).reshape(*lengths, *frame_shape)
    return np.moveaxis(np.moveaxis(array, -3, -1) if has_bands_last else array, 0, array_axis)


def read_sections(data):
    """Return the bodies of the sections that fill `data`, by tag."""
    sections = {}
    while data:
        end = 5 + int.from_bytes(data[1:5], "little")
        sections[data[0]] = data[5:end]
        data = data[end:]
    return sections


def inflate(section, dtype):
    """Return the flat array that a deflated `section` holds."""
    return np.frombuffer(zlib.decompress(section), dtype)


def assemble_picture(values, dtype, channels, sections):
    """Return the pixels, from a lossy layout's real `values` (H, W, C) and the other sections."""
    is_float = dtype.kind == "f"
    limits = np.finfo(dtype) if is_float else np.iinfo(dtype)
    values = (values if is_float else np.rint(values)).clip(limits.min, limits.max)
    if BACKGROUND_LABELS in sections:
        labels = inflate(sections[BACKGROUND_LABELS], "u1").reshape(math.ceil(len(values) / 8), -1)
        palette = inflate(sections[BACKGROUND_COLOURS], dtype).reshape(-1, values.shape[2])
        for (row, column), label in np.ndenumerate(labels):
            if label:
                values[8 * row : 8 * row + 8, 8 * column : 8 * column + 8] = palette[label - 1]
    colour = values.astype(dtype)
    if channels > 2 and colour.shape[2] == 1:
        colour = colour.repeat(3, axis=2)
    if NO_DATA in sections and not is_float:
        no_data = int(zlib.decompress(sections[NO_DATA]))
        colour[colour == no_data] = no_data + (-1 if no_data == limits.max else 1)
    if EXACT_MASK in sections:
        positions = np.flatnonzero(np.unpackbits(inflate(sections[EXACT_MASK], "u1")))
        colour.flat[positions] = inflate(sections[EXACT_VALUES], dtype)
    if channels in (1, 3):
        return colour[..., 0] if channels == 1 else colour
    alpha = np.full(colour.shape[:2], 1 if is_float else limits.max, dtype)
    if ALPHA in sections:
        differences = inflate(sections[ALPHA], f"<u{dtype.itemsize}").reshape(alpha.shape)
        alpha = differences.cumsum(axis=0, dtype=differences.dtype).view(dtype)
    return np.dstack([colour, alpha])


def decode_lossless(payload, shape, dtype):
    """Return the pixels of a payload in the lossless layout. `shape` is (H, W, channels)."""
    if payload[0] == 3:
        mode = ("L", "LA", "RGB", "RGBA")[shape[2] - 1]
        return np.asarray(Image.open(io.BytesIO(payload[1:])).convert(mode))
    is_stack = payload[0] > 3
    frame = payload[5:] if is_stack else payload[1:]
    planes = np.frombuffer(imagecodecs.zstd_decode(frame), "u1").reshape(-1, *shape)
    values = sum(plane.astype("u8") << 8 * index for index, plane in enumerate(planes))
    if is_stack:
        values = np.where(values % 2, ~(values // 2), values // 2)
    for axis in range(payload[0] % 4):
        values = values.cumsum(axis)
    lag = int.from_bytes(payload[1:5], "little") if is_stack else 0
    if lag:
        values = values.reshape(-1, lag, *shape[1:]).cumsum(0).reshape(shape)
    values = values.astype(f"<u{dtype.itemsize}").view(dtype)
    return values[..., 0] if shape[2] == 1 else values


def decode_original(payload, version):
    """Return the upright pixels of a payload in the original layout, as Pillow reads its file."""
    data = payload[2:] if version == 2 else payload[11:]
    if version > 2 and int.from_bytes(payload[3:7], "little"):
        data = imagecodecs.zstd_decode(data)
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


def decode(data):
    """Return the pixels of the `.svd` file `data`."""
    assert data[:4] == b"\x89SVD"
    assert zlib.crc32(data[:-4]) == int.from_bytes(data[-4:], "little")
    version, layout, width, height, channels, planes, code = struct.unpack_from("<BBIIBBB", data, 4)
    dtype = np.dtype(f"<{'uif'[code % 8]}{code // 8}")
    if version == 1:
        range_fields = "<HH"
    elif dtype == np.uint8:
        range_fields = ""
    else:
        range_fields = "<dd"
    black, white = struct.unpack_from(range_fields, data, 17) or (0, 255)
    unit = (white - black) / 255
    if black == white:
        unit = (abs(white) if dtype.kind == "f" and white else 1) / 255
    start = 17 + struct.calcsize(range_fields)
    if layout == STACK:
        return decode_stack(data, start, (height, width, channels)[: 2 + (channels > 1)])
    sections = read_sections(data[start:-4])
    payload = sections[PAYLOAD]
    if layout == LOSSLESS:
        return decode_lossless(payload, (height, width, channels), dtype)
    if layout == ORIGINAL:
        return decode_original(payload, version)
    if layout == WHOLE:
        has_carries = code not in (8, 16)
        values = decode_whole(payload, height, width, planes, has_carries)
        values = values * unit if has_carries else values
    elif layout == MODES:
        values = (black + decode_modes(payload, height, width, planes) * unit).clip(black, white)
    else:
        units = decode_patches(payload, height, width, planes, version)
        values = (black + units * unit).clip(black, white)
    return assemble_picture(values, dtype, channels, sections)
