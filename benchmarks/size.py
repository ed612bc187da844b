"""Bytes against other formats at equal quality: size.py FOLDER [CURVES.png].

Each image is compressed with --psnr 30, 34 and 38, and the real file is decoded. A peer's log
bytes at that PSNR, or that SSIM, are interpolated from a sweep of its qualities; points beyond the
sweep are left out. The figures are geometric means of the ratios.
"""

import io
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from measure import heading, images_in, row
from PIL import Image
from skimage.metrics import structural_similarity
from threadpoolctl import threadpool_limits

import svdimg

TARGETS = (30, 34, 38)
AVIF = {"speed": 6, "subsampling": "4:4:4", "advanced": {"tune": "psnr"}}
JPEG_2000 = {"irreversible": True, "mct": 1, "quality_mode": "dB"}
SWEEPS = {
    "JPEG": [{"quality": q, "optimize": True} for q in (10, 15, 20, 30, 50, 70, 80, 90, 95, 98)],
    "WEBP": [{"quality": q} for q in (0, 5, 15, 30, 50, 70, 80, 90, 95, 100)],
    "JPEG2000": [{"quality_layers": [db], **JPEG_2000} for db in range(27, 46, 3)],
    "AVIF": [{"quality": q, **AVIF} for q in range(10, 91, 10)],
}
EFFORTS = ("normal", "high")


def point(image: np.ndarray, decoded: np.ndarray, size: int) -> tuple[float, float, float]:
    """Log bits a pixel, PSNR, and the luma's SSIM in dB."""
    lumas = [np.asarray(Image.fromarray(pixels).convert("L")) for pixels in (image, decoded)]
    dissimilarity = 1 - structural_similarity(*lumas, data_range=255)
    bits = 8 * size / lumas[0].size
    return np.log(bits), svdimg.psnr(image, decoded), -10 * np.log10(dissimilarity)


def curves(path: Path) -> dict[str, np.ndarray]:
    threadpool_limits(1)
    image, found = np.asarray(Image.open(path).convert("RGB")), {}
    for effort in EFFORTS:
        for target in TARGETS:
            data = (result := svdimg.compress(image, psnr=target, effort=effort)).data
            decoded = svdimg.decompress(data)
            assert np.array_equal(decoded, result.pixels), path
            assert target <= result.psnr <= target + 0.15, path
            found.setdefault(effort, []).append(point(image, decoded, len(data)))
    for name, sweep in SWEEPS.items():
        for options in sweep:
            Image.fromarray(image).save(buffer := io.BytesIO(), name, **options)
            size, decoded = buffer.tell(), np.asarray(Image.open(buffer).convert("RGB"))
            found.setdefault(name, []).append(point(image, decoded, size))
    return {name: np.array(points) for name, points in found.items()}


def ratio(images: list[dict], effort: str, peer: str, measure: int) -> str:
    logs = []
    for found in images:
        ours, theirs = found[effort], found[peer]
        level = np.interp(ours[:, measure], theirs[:, measure], theirs[:, 0], np.nan, np.nan)
        logs += [value for value in ours[:, 0] - level if not np.isnan(value)]
    return f"{np.exp(np.mean(logs)):.3f}" if logs else "beyond the sweep"


def shrinkage(path: Path) -> float:
    """What `--energy 0.9` makes of the image saved as a quality-90 JPEG."""
    Image.open(path).convert("RGB").save(buffer := io.BytesIO(), "JPEG", quality=90)
    size, image = buffer.tell(), np.asarray(Image.open(buffer))
    result = svdimg.compress(image, energy=0.9, input_bytes=size)
    assert svdimg.psnr(image, svdimg.decompress(result.data)) >= result.exact.psnr - 0.25, path
    return len(result.data) / size


def draw(images: list[dict], path: Path) -> None:
    figure = Figure((11, 4.5), layout="constrained")
    for axes, measure, label in zip(figure.subplots(1, 2), (1, 2), ("PSNR", "SSIM"), strict=True):
        for name in ("normal", *SWEEPS):
            mean = np.mean([found[name] for found in images], axis=0)
            style = {"label": "svdimg", "color": "black"} if name == "normal" else {"label": name}
            axes.semilogx(np.exp(mean[:, 0]), mean[:, measure], ".-", **style)
        axes.set(xlabel="Bits a pixel", ylabel=f"{label} (dB)")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.legend()
    figure.savefig(path, dpi=100)


def main(folder: Path, picture: Path = Path("curves.png")) -> None:
    paths = images_in(folder)
    with ProcessPoolExecutor() as pool:
        images = list(pool.map(curves, paths))
    heading("Images", "Effort", "Equal", *SWEEPS)
    for name, some in (("all", images), ("2nd, 4th, ...", images[1::2])):
        for effort in EFFORTS if name == "all" else EFFORTS[:1]:
            for measure, label in enumerate(("PSNR", "SSIM"), 1):
                row(name, effort, label, *(ratio(some, effort, peer, measure) for peer in SWEEPS))
    shares = [shrinkage(path) for path in paths]
    print(
        f"\n--energy 0.9 of a quality-90 JPEG: mean {np.mean(shares):.2f}, most {max(shares):.2f}"
    )
    sizes = [len(svdimg.compress(svdimg.read_image(p, gray=True), rank=50).data) for p in paths]
    print(f"--rank 50 --gray: mean {np.mean(sizes) / 1000:.1f} kB")
    draw(images, picture)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
