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
from dataclasses import replace
from functools import cache
from pathlib import Path

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

import svdimg
from svdimg.codec.original import original_file
from svdimg.faces.files.archive import read_archive
from svdimg.faces.files.gallery_file import decode_gallery, encode_gallery
from svdimg.faces.files.model_file import decode_model, encode_model
from svdimg.inputs import open_image
from svdimg.io import read as reader
from svdimg.io.metadata.personal import has_caption, has_location
from svdimg.io.metadata.policy import under_policy
from svdimg.io.originals.strip import may_hold_more, strip
from svdimg.io.write import encode_image
from tests.helpers import TYPES, random_image, typed_image

# Larger claims are valid but slow, and would starve the run.
MAX_PIXELS = 4_000_000


@cache
def svd_files():
    rng = np.random.default_rng(0)
    targets = [
        {"rank": 3},
        {"quality": 40, "layout": "patch"},
        {"lossless": True},
        {"quality": 97, "layout": "patch"},
    ] * 3
    golden = [
        path.read_bytes() for path in sorted(Path(__file__).parent.glob("codec/golden/*.svd"))
    ]
    typed = [typed_image(rng, dtype, rng.integers(1, 5)) for dtype in TYPES]
    golden += [svdimg.compress(a, **target).data for a in typed for target in targets[:3]]
    golden.append(
        svdimg.compress(np.pad(rng.integers(0, 256, (30, 30), "u1"), 20), layout="patch").data
    )
    golden += [svdimg.compress(a, max_error=np.ptp(a[np.isfinite(a)] / 50)).data for a in typed]
    golden += [group for _, groups in map(split_stack, stack_files()) for group in groups]
    for data in image_files()[5:9]:
        picture = reader.decode_single_image(open_image(io.BytesIO(data)), "all")
        golden.append(original_file(picture, data, "all", gray=False))
    return golden + [svdimg.compress(random_image(rng), **target).data for target in targets]


@cache
def stack_files():
    rng = np.random.default_rng(0)
    movie = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 90)) * 20 + 128
    movie = movie.reshape(-1, 9, 10)
    colour = movie.reshape(100, 9, 10, 3).astype("u1")
    return [
        svdimg.compress(movie, psnr=30).data,
        svdimg.compress(movie[:20].astype("i2"), max_error=3, axis=1).data,
        svdimg.compress(movie[:20].astype("f4"), lossless=True).data,
        svdimg.compress(colour.reshape(20, 5, 9, 10, 3), psnr=35, effort="high").data,
    ]


def split_stack(data):
    """Return the container of a stack's index without its checksum, and the files of its groups."""
    start, *groups = data[:-4].split(b"\x89SVD")[1:]
    return b"\x89SVD" + start[:-4], [b"\x89SVD" + group for group in groups]


@cache
def archives():
    faces = np.random.default_rng(0).integers(0, 256, (6, 5, 4), np.uint8)
    models = [svdimg.eigenfaces(faces, align=align) for align in (False, True)]
    models.append(svdimg.eigenfaces(faces / 7))
    galleries = [svdimg.enroll(faces[:2], ["a", "b"], features=f) for f in ("gradients", "pixels")]
    return [*map(encode_model, models), *map(encode_gallery, galleries)]


def _saved(write, *arguments, **options):
    write(buffer := io.BytesIO(), *arguments, **options)
    return buffer.getvalue()


@cache
def image_files():
    import pillow_heif

    rng = np.random.default_rng(0)
    deep, film = rng.integers(0, 4096, (20, 24, 3), "u2"), rng.random((3, 2, 9, 8), "f4")
    image, exif = Image.fromarray((deep >> 4).astype("u1")), Image.Exif()
    exif.update({274: 6, 315: "Ann", 34665: {36867: "2020:01:02 03:04:05"}})
    geo = [(42113, "s", 0, "-9", True), (33550, "d", 3, (30, 30, 0), True)]
    return [
        _saved(tifffile.imwrite, deep, compression="lzw", tile=(16, 16)),
        _saved(tifffile.imwrite, film[0, 0], extratags=geo, bigtiff=True, compression="zlib"),
        _saved(tifffile.imwrite, film, imagej=True, metadata={"axes": "TCYX", "unit": "um"}),
        _saved(tifffile.imwrite, film, ome=True, metadata={"axes": "TCYX", "PhysicalSizeX": 2}),
        _saved(np.save, film[0, 0]),
        *(_saved(image.save, name, exif=exif.tobytes()) for name in ("TIFF", "JPEG", "PNG")),
        _saved(pillow_heif.from_pillow(image).save),
        bytes(imagecodecs.png_encode(deep)),
        bytes(imagecodecs.jpeg2k_encode(deep, codecformat="jp2")),
        bytes(imagecodecs.avif_encode(deep, bitspersample=12, primaries=9, transfer=16, speed=10)),
        *(
            _saved(image.save, name, save_all=True, append_images=[image.rotate(90)])
            for name in ("GIF", "PNG", "WEBP")
        ),
        b"P6 24 20 4095\n" + deep.astype(">u2").tobytes(),
    ]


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


def declared_pixels(data):
    return int.from_bytes(data[6:10], "little") * int.from_bytes(data[10:14], "little")


def try_svd(rng):
    data = sealed(mutated(svd_files()[rng.integers(len(svd_files()))][:-4], rng))
    if MAX_PIXELS < (pixels := declared_pixels(data)) <= 250_000_000:
        return
    tracemalloc.reset_peak()
    try:
        picture = svdimg.decompress(data)
        assert picture.shape[0] * picture.shape[1] == pixels
    finally:
        # A thin picture is padded to 8 rows, and its means to 64.
        assert tracemalloc.get_traced_memory()[1] < 40e6 + 1000 * min(pixels, MAX_PIXELS)


def try_stack(rng):
    start, groups = split_stack(stack_files()[rng.integers(len(stack_files()))])
    if rng.random() < 0.5:
        start = mutated(start, rng)
    else:
        groups[0] = sealed(mutated(groups[0][:-4], rng))
    tracemalloc.reset_peak()
    try:
        result = svdimg.decompress_picture(sealed(sealed(start) + b"".join(groups)))
        assert result.pixels.size == result.template.pixels.size
        result.encode(rng.choice(["tif", "npy"]))
    finally:
        assert tracemalloc.get_traced_memory()[1] < 40e6


def _with_png_checksums(data):
    parts, at = [data[:8]], 8
    while at + 12 <= len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4])
        parts += [data[at:end], zlib.crc32(data[at + 4 : end]).to_bytes(4)]
        at = end + 4
    return b"".join(parts)


def try_image(rng):
    data = mutated(image_files()[rng.integers(len(image_files()))], rng)
    data = _with_png_checksums(data) if data.startswith(b"\x89PNG") else data
    opened = open_image(io.BytesIO(data))
    if opened.frames * opened.width * opened.height > MAX_PIXELS:
        return
    picture = reader.decode_picture(opened)
    assert picture.pixels.size <= 4 * MAX_PIXELS
    strip(data, picture, "safe", orientation=6)
    may_hold_more(data, picture)
    has_location(picture.metadata)
    has_caption(picture.metadata)
    picture = replace(picture, metadata=under_policy(picture.metadata, rng.choice(["safe", "all"])))
    assert encode_image(picture, "tif" if picture.axes else rng.choice(["tif", "png", "jpg"]))[0]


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
            gallery = decode_gallery(archive)
            if np.prod(gallery.size) < 10_000:
                [match] = gallery.identify(np.eye(*gallery.size[::-1]))
                assert match.best in (*gallery.people, None)
        else:
            model = decode_model(archive)
            face = model.prepare(np.eye(*model.mean.shape))
            assert model.project(face, model.rank)[1].shape == model.mean.shape
            assert 0 <= model.variance <= 1
    finally:
        assert tracemalloc.get_traced_memory()[1] < 40e6


def run(seeds):
    """Counts the outcomes. Anything but a result or one clear error is raised."""
    outcomes = Counter()
    svd_files(), archives(), image_files()
    tracemalloc.start()
    try:
        for seed in seeds:
            attempt = (try_archive, try_svd, try_svd, try_stack, try_image, try_image)[seed % 6]
            with warnings.catch_warnings(action="error", category=RuntimeWarning):
                warnings.filterwarnings("ignore", module="PIL")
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
