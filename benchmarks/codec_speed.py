"""Measures the patch layout's speed and memory: codec_speed.py PHOTO...

Peers encode to the PSNR nearest that of svdimg's default quality.
"""

import io
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, heading, row, timed
from PIL import Image
from size import AVIF, JPEG_2000

import svdimg

AVIF_QUALITIES = (50, 60, 70, 80)
JPEG_2000_EXTRA_DECIBELS = (0, 0.5, 1)
DECODING_ROUNDS = 9


def encode_with_pillow(image: Image.Image, format_name: str, options: dict) -> bytes:
    """Return `image` as a file of that format, saved with Pillow's `options`."""
    buffer = io.BytesIO()
    image.save(buffer, format_name, **options)
    return buffer.getvalue()


def decode_with_pillow(data: bytes) -> np.ndarray:
    """Return the pixels of the image file `data`."""
    return np.asarray(Image.open(io.BytesIO(data)))


def options_nearest(psnr: float, image: Image.Image, format_name: str, choices: list[dict]) -> dict:
    """Return the one of the `choices` of Pillow's options that comes nearest to `psnr`."""
    pixels = np.asarray(image)

    def miss(options: dict) -> float:
        """Return how many decibels these options are off."""
        decoded = decode_with_pillow(encode_with_pillow(image, format_name, options))
        return abs(svdimg.psnr(pixels, decoded) - psnr)

    return min(choices, key=miss)


def time_with_psnr(source: Path | np.ndarray, options: dict) -> float:
    """Return the seconds to compress `source` and measure its PSNR, which takes a decoding."""
    seconds, _ = timed(lambda: svdimg.compress(source, **options).psnr)
    return seconds


def time_decoders(svd_file: bytes, *peer_files: bytes) -> list[float]:
    """Return the median seconds to decode each of the files, which take turns."""
    decoders = [partial(svdimg.decompress, svd_file)]
    decoders += [partial(decode_with_pillow, file) for file in peer_files]
    rounds = []
    for _ in range(DECODING_ROUNDS):
        rounds.append([timed(decode, repeats=1)[0] for decode in decoders])
    return np.median(rounds, axis=0).tolist()


def print_comparison(job: str, seconds: float, against: str, other_seconds: float) -> None:
    """Print one row of the table: two times and their ratio."""
    row(job, f"{seconds:.3f}", against, f"{other_seconds:.3f}", f"{seconds / other_seconds:.2f}")


def measure_library(path: Path) -> None:
    """Print a table of the times that the photo at `path` takes within this process."""
    image = Image.open(path).convert("RGB")
    pixels = np.asarray(image)
    encoding, result = timed(lambda: svdimg.compress(pixels))
    assert np.array_equal(svdimg.decompress(result.data), result.pixels)

    choices = [{"quality": quality, **AVIF} for quality in AVIF_QUALITIES]
    avif_options = options_nearest(result.psnr, image, "AVIF", choices)
    choices = [
        {"quality_layers": [result.psnr + extra], **JPEG_2000} for extra in JPEG_2000_EXTRA_DECIBELS
    ]
    jpeg_2000_options = options_nearest(result.psnr, image, "JPEG2000", choices)
    jpeg_2000 = encode_with_pillow(image, "JPEG2000", jpeg_2000_options)

    avif_encoding, avif = timed(lambda: encode_with_pillow(image, "AVIF", avif_options))
    decoding, avif_decoding, jpeg_2000_decoding = time_decoders(result.data, avif, jpeg_2000)
    patches_only = time_with_psnr(path, {"layout": "patch"})
    any_layout = time_with_psnr(path, {})
    measured = time_with_psnr(pixels, {})
    heading(f"{image.width}x{image.height}", "Seconds", "Against", "Seconds", "Time ratio")
    print_comparison("encode", encoding, "AVIF", avif_encoding)
    print_comparison("encode and measure, as the command does", measured, "AVIF", avif_encoding)
    print_comparison("the file, weighing exact copies", any_layout, "`layout=patch`", patches_only)
    print_comparison("decode", decoding, "AVIF", avif_decoding)
    print_comparison("decode", decoding, "JPEG 2000", jpeg_2000_decoding)
    targets = {"psnr": round(result.psnr), "max_size": len(result.data), "effort": "high"}
    for keyword, value in targets.items():
        seconds = time_with_psnr(pixels, {keyword: value})
        print_comparison(f"`{keyword}={value}`", seconds, "encode and measure", measured)


def measure_commands(path: Path) -> None:
    """Print the time and the peak memory of the two commands, on the photo at `path`."""
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "a.svd")
        for command in (["compress", path, "-qo", file], ["decompress", file, "-q"]):
            cost = cost_of([*SVDIMG, *command])
            print(f"svdimg {command[0]}: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        measure_library(Path(name))
        measure_commands(Path(name))
