"""The patch layout's speed and memory: codec_speed.py PHOTO...

Peers encode to the PSNR nearest that of svdimg's default quality.
"""

import io
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import SVDIMG, cost_of, heading, row, timed
from PIL import Image
from size import AVIF, JPEG_2000

import svdimg


def saved(image: Image.Image, name: str, **options: object) -> bytes:
    image.save(buffer := io.BytesIO(), name, **options)
    return buffer.getvalue()


def opened(data: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(data)))


def measure(path: Path) -> None:
    image = Image.open(path).convert("RGB")
    pixels = np.asarray(image)
    encode, result = timed(lambda: svdimg.compress(pixels))
    assert np.array_equal(svdimg.decompress(result.data), result.pixels)

    def nearest(name: str, choices: list[dict]) -> dict:
        def miss(options: dict) -> float:
            return abs(svdimg.psnr(pixels, opened(saved(image, name, **options))) - result.psnr)

        return min(choices, key=miss)

    avif = nearest("AVIF", [{"quality": q, **AVIF} for q in (50, 60, 70, 80)])
    layers = [{"quality_layers": [result.psnr + more], **JPEG_2000} for more in (0, 0.5, 1)]
    jpeg_2000 = saved(image, "JPEG2000", **nearest("JPEG2000", layers))
    heading(f"{image.width}x{image.height}", "Seconds", "Against", "Seconds", "Time ratio")
    decoders = (lambda: svdimg.decompress(result.data), lambda: opened(jpeg_2000))
    decode, rival_decode = np.median([[timed(d, 1)[0] for d in decoders] for _ in range(9)], axis=0)
    rival = timed(lambda: saved(image, "AVIF", **avif))[0]
    alone = timed(lambda: svdimg.compress(path, layout="patch").psnr)[0]
    with_copies = timed(lambda: svdimg.compress(path).psnr)[0]
    measured = timed(lambda: svdimg.compress(pixels).psnr)[0]
    rows = [
        ("encode", encode, "AVIF", rival),
        ("encode and measure, as the command does", measured, "AVIF", rival),
        ("the file, weighing exact copies", with_copies, "`layout=patch`", alone),
        ("decode", decode, "JPEG 2000", rival_decode),
    ]
    targets = {"psnr": round(result.psnr), "max_size": len(result.data), "effort": "high"}
    for key, value in targets.items():
        seconds = timed(lambda key=key, value=value: svdimg.compress(pixels, **{key: value}).psnr)[
            0
        ]
        rows.append((f"`{key}={value}`", seconds, "encode and measure", measured))
    for job, ours, name, theirs in rows:
        row(job, f"{ours:.3f}", name, f"{theirs:.3f}", f"{ours / theirs:.2f}")
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "a.svd")
        for command in (["compress", path, "-qo", file], ["decompress", file, "-q"]):
            cost = cost_of([*SVDIMG, *command])
            print(f"svdimg {command[0]}: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        measure(Path(name))
