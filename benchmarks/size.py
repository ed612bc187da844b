"""Bytes against other formats at equal quality: size.py FOLDER [CURVES.png].

It takes the 2nd, 4th, ... image of a folder of more than two, since the tables were fitted on the
others. Each codec sweeps its qualities, the real files are decoded, and the log of the bytes is
interpolated at a SSIMULACRA2 or a PSNR. The figures are geometric means of the ratios.
"""

import io
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import imagecodecs
import numpy as np
from matplotlib.figure import Figure
from measure import heading, images_in, row
from PIL import Image
from ssimulacra2.ssimulacra2 import compute_ssimulacra2
from threadpoolctl import threadpool_limits

import svdimg

SCORES = (70, 80)
BITS, SCORE, PSNR = range(3)
AVIF = {"speed": 6, "subsampling": "4:4:4", "advanced": {"tune": "psnr"}}
AVIF_FOR_EYE = AVIF | {"advanced": {"tune": "iq"}, "max_threads": 1}
JPEG_2000 = {"irreversible": True, "mct": 1, "quality_mode": "dB"}


def with_svdimg(image: np.ndarray, setting: float, target: str, **options: str) -> tuple:
    data = svdimg.compress(image, layout="patch", **{target: setting}, **options).data
    return len(data), svdimg.decompress(data)


def with_pillow(image: np.ndarray, quality: int, name: str, **options: object) -> tuple:
    Image.fromarray(image).save(buffer := io.BytesIO(), name, quality=quality, **options)
    return buffer.tell(), np.asarray(Image.open(buffer).convert("RGB"))


def with_jpeg_xl(image: np.ndarray, distance: float) -> tuple:
    data = imagecodecs.jpegxl_encode(image, distance=distance, effort=7, numthreads=1)
    return len(data), imagecodecs.jpegxl_decode(data)


OURS: dict[str, tuple[Callable, tuple]] = {
    "`--quality`": (partial(with_svdimg, target="quality"), (40, 60, 75, 85)),
    "`--quality --effort high`": (
        partial(with_svdimg, target="quality", effort="high"),
        (40, 60, 75, 85),
    ),
    "`--psnr`": (partial(with_svdimg, target="psnr"), (30, 34, 38, 43)),
}
PEERS: dict[str, tuple[Callable, tuple]] = {
    "JPEG": (partial(with_pillow, name="JPEG", optimize=True), (10, 20, 40, 65, 85, 93, 98)),
    "WebP": (partial(with_pillow, name="WEBP"), (5, 30, 70, 85, 93, 100)),
    "JPEG XL": (with_jpeg_xl, (7, 4, 2.6, 1.6, 0.8)),
    "AVIF 6": (partial(with_pillow, name="AVIF", **AVIF_FOR_EYE), (25, 42, 56, 68, 82)),
    "AVIF 3": (partial(with_pillow, name="AVIF", **AVIF_FOR_EYE | {"speed": 3}), (42, 56, 68, 82)),
    "AVIF 6, tuned for PSNR": (partial(with_pillow, name="AVIF", **AVIF), (20, 40, 60, 75, 88)),
}


def as_file(image: np.ndarray) -> io.BytesIO:
    Image.fromarray(image).save(buffer := io.BytesIO(), "BMP")
    return buffer


def curves(path: Path) -> dict[str, np.ndarray]:
    """For each codec and setting: the log of the bits a pixel, the score and the PSNR."""
    threadpool_limits(1)
    image, found = np.asarray(Image.open(path).convert("RGB")), {}
    for name, (codec, settings) in (OURS | PEERS).items():
        points = []
        for size, seen in (codec(image, setting) for setting in settings):
            score = compute_ssimulacra2(as_file(image), as_file(seen))
            points.append((np.log(24 * size / image.size), score, svdimg.psnr(image, seen)))
        found[name] = np.array(points)
    return found


def at_scores(curve: np.ndarray, column: int = BITS) -> np.ndarray:
    """The log of the distance to 100 is what runs straight."""
    along, wanted = -np.log(100 - curve[:, SCORE]), -np.log(100 - np.array(SCORES))
    return np.interp(wanted, along, curve[:, column], np.nan, np.nan)


def log_ratios(found: dict, ours: str, peer: str, measure: int) -> np.ndarray:
    """At the two scores. For `--psnr`, at equal PSNR, they are at its first three targets."""
    bits, psnrs = at_scores(found[ours]), at_scores(found[ours], PSNR)
    if measure == SCORE:
        return bits - at_scores(found[peer])
    if ours == "`--psnr`":
        bits, psnrs = found[ours][:3, BITS], found[ours][:3, PSNR]
    return bits - np.interp(psnrs, found[peer][:, PSNR], found[peer][:, BITS], np.nan, np.nan)


def shrinkage(path: Path) -> float:
    """What `--energy 0.9` makes of the image saved as a quality-90 JPEG."""
    Image.open(path).convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=90)
    size, image = buffer.tell(), np.asarray(Image.open(buffer))
    result = svdimg.compress(image, energy=0.9, input_bytes=size)
    assert svdimg.psnr(image, svdimg.decompress(result.data)) >= result.exact.psnr - 0.25, path
    return len(result.data) / size


def draw(images: list[dict], path: Path) -> None:
    figure = Figure((11, 4.5), layout="constrained")
    panels = (
        (SCORE, "SSIMULACRA2", "`--quality`", "AVIF 6"),
        (PSNR, "PSNR (dB)", "`--psnr`", "AVIF 6, tuned for PSNR"),
    )
    for axes, (measure, label, ours, avif) in zip(figure.subplots(1, 2), panels, strict=True):
        for name in (ours, "JPEG", "WebP", "JPEG XL", avif):
            mean = np.mean([found[name] for found in images], axis=0)
            style = (
                {"label": f"svdimg {name.strip('`')}", "color": "black"}
                if name == ours
                else {"label": name}
            )
            axes.semilogx(np.exp(mean[:, BITS]), mean[:, measure], ".-", **style)
        axes.set(xlabel="Bits a pixel", ylabel=label, xlim=(0.2, 4), xticks=(0.25, 0.5, 1, 2, 4))
        axes.set_ylim((40, 92) if measure == SCORE else (27, 44))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.legend()
    figure.savefig(path, dpi=100)


def main(folder: Path, picture: Path = Path("curves.png")) -> None:
    paths = images_in(folder)
    paths = paths[1::2] if len(paths) > 2 else paths
    with ProcessPoolExecutor() as pool:
        images = list(pool.map(curves, paths))
    heading("Target", "At equal", *PEERS)
    for ours in OURS:
        for measure, label in ((SCORE, "SSIMULACRA2"), (PSNR, "PSNR")):
            logs = ([log_ratios(found, ours, peer, measure) for found in images] for peer in PEERS)
            row(ours, label, *(f"{np.exp(np.nanmean(each)):.3f}" for each in logs))
    print()
    for label, name, index in (("Quality 75", "`--quality`", 2), ("JPEG at 85", "JPEG", 4)):
        scores = [found[name][index, SCORE] for found in images]
        print(f"{label}: a score of {np.mean(scores):.1f}, standard deviation {np.std(scores):.1f}")
    shares = [shrinkage(path) for path in paths]
    print(f"--energy 0.9 of a quality-90 JPEG: mean {np.mean(shares):.2f}, most {max(shares):.2f}")
    sizes = [len(svdimg.compress(svdimg.read_image(p, gray=True), rank=50).data) for p in paths]
    print(f"--rank 50 --gray: mean {np.mean(sizes) / 1000:.1f} kB")
    draw(images, picture)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
