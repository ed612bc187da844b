"""A seeded fuzzer for the readers. For a long run: python -m tests.fuzz SECONDS [FIRST_SEED].

Checksums are repaired after each change, so that the code behind them is reached.
"""

import io
import sys
import time
import tracemalloc
import warnings
import zipfile
import zlib
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

import svdimg
from svdimg.codec.container import declared_pixels
from svdimg.io.models.archive import read_archive
from svdimg.io.models.gallery_file import encode_gallery, gallery_from
from svdimg.io.models.model_file import encode_model, model_from
from tests.helpers import random_image

# Larger claims are valid but slow, and would starve the run.
MOST_PIXELS = 4_000_000


@cache
def svd_files():
    rng = np.random.default_rng(0)
    targets = [{"rank": 3}, {"quality": 40}, {"quality": 97}] * 4
    golden = [
        path.read_bytes() for path in sorted(Path(__file__).parent.glob("codec/golden/*.svd"))
    ]
    return golden + [svdimg.compress(random_image(rng), **target).data for target in targets]


@cache
def archives():
    faces = np.random.default_rng(0).integers(0, 256, (6, 5, 4), np.uint8)
    models = [svdimg.eigenfaces(faces, align=align) for align in (False, True)]
    galleries = [svdimg.enroll(faces[:2], ["a", "b"], features=f) for f in ("gradients", "pixels")]
    return [*map(encode_model, models), *map(encode_gallery, galleries)]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 1, 2, 8])):
        # Most of the structure is near the start.
        at = int(len(data) * rng.random() ** rng.choice([1, 3]))
        length = int(rng.choice([1, 1, 2, 4, 40]))
        match rng.integers(8):
            case 0:
                del data[at : at + length]
            case 1:
                data[at:at] = rng.bytes(length)
            case 2:
                data[at : at + length] = bytes([rng.choice([0, 255, 128, 57])]) * length
            case 3:
                data[at : at + length] = rng.bytes(length)
            case _ if data:
                data[at] ^= 1 << rng.integers(8)
    return bytes(data)


def sealed(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


def try_svd(rng):
    data = sealed(mutated(svd_files()[rng.integers(len(svd_files()))][:-4], rng))
    if MOST_PIXELS < (pixels := declared_pixels(data)) <= 250_000_000:
        return
    tracemalloc.reset_peak()
    try:
        picture = svdimg.decompress(data)
        assert picture.shape[0] * picture.shape[1] == pixels
    finally:
        # A thin picture is padded to 8 rows, and its means to 64.
        assert tracemalloc.get_traced_memory()[1] < 40e6 + 1000 * min(pixels, MOST_PIXELS)


def try_archive(rng):
    data = archives()[rng.integers(len(archives()))]
    if rng.random() < 0.3:
        data = mutated(data, rng)
    else:
        source, buffer = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
        victim = rng.choice(source.namelist())
        with zipfile.ZipFile(buffer, "w") as target:
            for name in source.namelist():
                body = source.read(name)
                target.writestr(name, mutated(body, rng) if name == victim else body)
        data = buffer.getvalue()
    tracemalloc.reset_peak()
    try:
        archive = read_archive(io.BytesIO(data))
        if archive.kind == "gallery":
            gallery = gallery_from(archive)
            if np.prod(gallery.size) < 10_000:
                assert gallery.identify(np.eye(*gallery.size[::-1]))[0].best in gallery.people
        else:
            model = model_from(archive)
            assert model.reconstruct(np.eye(*model.mean.shape)).pixels.shape == model.mean.shape
            assert 0 <= model.variance <= 1
    finally:
        assert tracemalloc.get_traced_memory()[1] < 40e6


def run(seeds):
    """Counts the outcomes. Anything but a result or one clear error is raised."""
    outcomes = Counter()
    svd_files(), archives()
    tracemalloc.start()
    try:
        for seed in seeds:
            attempt = try_archive if seed % 3 == 0 else try_svd
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                try:
                    attempt(np.random.default_rng(seed))
                    outcomes["opened"] += 1
                except svdimg.SvdimgError as error:
                    outcomes[str(error)[:22]] += 1
                except Exception as error:
                    error.add_note(f"seed {seed}")
                    raise
    finally:
        tracemalloc.stop()
    return outcomes


def seeds_for(seconds, first=0):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield (first := first + 1)


if __name__ == "__main__":
    found = run(seeds_for(*map(int, sys.argv[1:])))
    print(f"{found.total():,} files:", found.most_common(12))
