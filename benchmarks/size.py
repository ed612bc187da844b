"""Measures bytes against other formats at equal quality: size.py FOLDER [CURVES.png].

It takes the 2nd, 4th, ... image of a folder of more than two, since the tables were fitted on the
others. Each codec sweeps its qualities, the real files are decoded, and the log of the bytes is
interpolated at an equal value of each measure. The figures are geometric means of the ratios. The
measures in distortions.py come first, since svdimg's tables were fitted to SSIMULACRA2 and PSNR.
"""

import io
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import imagecodecs
import numpy as np
from distortions import DISTORTIONS
from matplotlib.figure import Figure
from measure import heading, images_in, row
from PIL import Image
from ssimulacra2.ssimulacra2 import compute_ssimulacra2
from threadpoolctl import threadpool_limits

import svdimg

# A rate-distortion curve is an array with a row for each setting of a codec, and these columns:
# the log of the bits a pixel, the SSIMULACRA2 score, the PSNR, and minus the log of each of
# `DISTORTIONS`. So all of them rise together.
LOG_RATE, SCORE, PSNR = range(3)
UNFITTED_COLUMNS = {name: column for column, name in enumerate(DISTORTIONS, start=PSNR + 1)}
FITTED_COLUMNS = {"SSIMULACRA2": SCORE, "PSNR": PSNR}
Curves = dict[str, np.ndarray]  # of one image, by the codec's name

COMPARED_SCORES = np.array([70, 80])
PERFECT_SCORE = 100
COMPARED_PSNR_TARGETS = slice(3)  # those of `--psnr` that are compared at equal PSNR
MAX_QUANTISING_LOSS = 0.25  # in dB, of a stored truncation against the exact one

AVIF = {"speed": 6, "subsampling": "4:4:4", "advanced": {"tune": "psnr"}}
AVIF_FOR_EYE = AVIF | {"advanced": {"tune": "iq"}, "max_threads": 1}
JPEG_2000 = {"irreversible": True, "mct": 1, "quality_mode": "dB"}

RoundTrip = tuple[int, np.ndarray]  # a file's size in bytes, and its decoded pixels


class Codec(NamedTuple):
    """A function that encodes and decodes an image at a setting, and the settings to sweep."""

    round_trip: Callable[[np.ndarray, float], RoundTrip]
    settings: tuple[float, ...]


def with_svdimg(image: np.ndarray, setting: float, target: str, **options: str) -> RoundTrip:
    """Encode and decode `image` in the patch layout, with the keyword `target` at `setting`."""
    data = svdimg.compress(image, layout="patch", **{target: setting}, **options).data
    return len(data), svdimg.decompress(data)


def with_pillow(image: np.ndarray, quality: int, name: str, **options: object) -> RoundTrip:
    """Encode and decode `image` in the format that Pillow calls `name`."""
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, name, quality=quality, **options)
    return buffer.tell(), np.asarray(Image.open(buffer).convert("RGB"))


def with_jpeg_xl(image: np.ndarray, distance: float) -> RoundTrip:
    """Encode and decode `image` as JPEG XL, for which a lower `distance` is a higher quality."""
    data = imagecodecs.jpegxl_encode(image, distance=distance, effort=7, numthreads=1)
    return len(data), imagecodecs.jpegxl_decode(data)


OURS = {
    "`--quality`": Codec(partial(with_svdimg, target="quality"), (40, 60, 75, 85)),
    "`--quality --effort high`": Codec(
        partial(with_svdimg, target="quality", effort="high"), (40, 60, 75, 85)
    ),
    "`--psnr`": Codec(partial(with_svdimg, target="psnr"), (30, 34, 38, 43)),
}
with_avif = partial(with_pillow, name="AVIF")
PEERS = {
    "JPEG": Codec(partial(with_pillow, name="JPEG", optimize=True), (10, 20, 40, 65, 85, 93, 98)),
    "WebP": Codec(partial(with_pillow, name="WEBP"), (5, 30, 70, 85, 93, 100)),
    "JPEG XL": Codec(with_jpeg_xl, (7, 4, 2.6, 1.6, 0.8)),
    "AVIF 6": Codec(partial(with_avif, **AVIF_FOR_EYE), (25, 42, 56, 68, 82, 92)),
    "AVIF 3": Codec(partial(with_avif, **AVIF_FOR_EYE | {"speed": 3}), (42, 56, 68, 82, 92)),
    "AVIF 6, tuned for PSNR": Codec(partial(with_avif, **AVIF), (20, 40, 60, 75, 88)),
}
CODECS = OURS | PEERS


def as_file(image: np.ndarray) -> io.BytesIO:
    """Return `image` as an uncompressed file in memory, since SSIMULACRA2 takes only files."""
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "BMP")
    return buffer


def measure_curve(image: np.ndarray, codec: Codec) -> np.ndarray:
    """Return one codec's rate-distortion curve for `image`."""
    height, width, _ = image.shape
    points = []
    for setting in codec.settings:
        byte_count, decoded = codec.round_trip(image, setting)
        log_rate = np.log(8 * byte_count / (height * width))
        score = compute_ssimulacra2(as_file(image), as_file(decoded))
        unfitted = [-np.log(distortion(image, decoded)) for distortion in DISTORTIONS.values()]
        points.append((log_rate, score, svdimg.psnr(image, decoded), *unfitted))
    return np.array(points)


def measure_curves(path: Path) -> Curves:
    """Return every codec's rate-distortion curve for the image at `path`."""
    threadpool_limits(1)  # each core has an image of its own
    image = np.asarray(Image.open(path).convert("RGB"))
    return {name: measure_curve(image, codec) for name, codec in CODECS.items()}


def at_compared_scores(curve: np.ndarray, column: int) -> np.ndarray:
    """Interpolate a `column` of `curve` at the compared scores, with NaN outside its range."""
    # Against the log of the distance to a perfect score, a curve is nearly straight.
    known = -np.log(PERFECT_SCORE - curve[:, SCORE])
    wanted = -np.log(PERFECT_SCORE - COMPARED_SCORES)
    return np.interp(wanted, known, curve[:, column], left=np.nan, right=np.nan)


def log_size_ratios(curves: Curves, ours: str, peer: str, metric: int) -> np.ndarray:
    """Return the logs of our bytes over a peer's, where the column `metric` of both is equal.

    The points are where our curve reaches the compared scores. For `--psnr` at equal PSNR, they
    are its own first targets instead.
    """
    our_curve = curves[ours]
    their_curve = curves[peer]
    log_rates = at_compared_scores(our_curve, LOG_RATE)
    if metric == SCORE:
        return log_rates - at_compared_scores(their_curve, LOG_RATE)
    values = at_compared_scores(our_curve, metric)
    if ours == "`--psnr`" and metric == PSNR:
        log_rates = our_curve[COMPARED_PSNR_TARGETS, LOG_RATE]
        values = our_curve[COMPARED_PSNR_TARGETS, PSNR]
    their_log_rates = np.interp(
        values, their_curve[:, metric], their_curve[:, LOG_RATE], left=np.nan, right=np.nan
    )
    return log_rates - their_log_rates


def print_size_ratios(images: list[Curves], targets: list[str], columns: dict[str, int]) -> None:
    """Print a table of our bytes over each peer's, as geometric means over the `images`.

    It has a row for each of our `targets` and each of the measures in `columns`.
    """
    heading("Target", "At equal", *PEERS)
    for ours in targets:
        for label, metric in columns.items():
            cells = []
            for peer in PEERS:
                logs = [log_size_ratios(curves, ours, peer, metric) for curves in images]
                cells.append(f"{np.exp(np.nanmean(logs)):.3f}")
            row(ours, label, *cells)


def print_score_spread(images: list[Curves]) -> None:
    """Print how much the score varies among the `images` at one setting, for svdimg and JPEG."""
    for label, name, setting in (("Quality 75", "`--quality`", 75), ("JPEG at 85", "JPEG", 85)):
        index = CODECS[name].settings.index(setting)
        scores = [curves[name][index, SCORE] for curves in images]
        print(f"{label}: a score of {np.mean(scores):.1f}, standard deviation {np.std(scores):.1f}")


def share_of_jpeg(path: Path) -> float:
    """Save the image at `path` as a quality-90 JPEG; return the share that `--energy 0.9` takes."""
    buffer = io.BytesIO()
    Image.open(path).convert("RGB").save(buffer, "JPEG", quality=90)
    jpeg_bytes = buffer.tell()
    image = np.asarray(Image.open(buffer))
    result = svdimg.compress(image, energy=0.9, input_bytes=jpeg_bytes)
    psnr = svdimg.psnr(image, svdimg.decompress(result.data))
    assert psnr >= result.exact.psnr - MAX_QUANTISING_LOSS, path
    return len(result.data) / jpeg_bytes


def print_rank_rule_sizes(paths: list[Path]) -> None:
    """Print the sizes of the files that two rank rules make of the images at `paths`."""
    shares = [share_of_jpeg(path) for path in paths]
    print(f"--energy 0.9 of a quality-90 JPEG: mean {np.mean(shares):.2f}, most {max(shares):.2f}")
    grays = (svdimg.read_image(path, gray=True) for path in paths)
    sizes = [len(svdimg.compress(gray, rank=50).data) for gray in grays]
    print(f"--rank 50 --gray: mean {np.mean(sizes) / 1000:.1f} kB")


def draw_curves(images: list[Curves], path: Path) -> None:
    """Save a figure of the mean curves, with each metric's panel showing the codecs tuned to it."""
    figure = Figure((11, 4.5), layout="constrained")
    panels = (
        (SCORE, "SSIMULACRA2", (40, 92), "`--quality`", "AVIF 6"),
        (PSNR, "PSNR (dB)", (27, 44), "`--psnr`", "AVIF 6, tuned for PSNR"),
    )
    for axes, panel in zip(figure.subplots(1, 2), panels, strict=True):
        metric, label, limits, ours, avif = panel
        for name in (ours, "JPEG", "WebP", "JPEG XL", avif):
            mean = np.mean([curves[name] for curves in images], axis=0)
            style = {"label": name}
            if name == ours:
                style = {"label": f"svdimg {name.strip('`')}", "color": "black"}
            axes.semilogx(np.exp(mean[:, LOG_RATE]), mean[:, metric], ".-", **style)
        axes.set(xlabel="Bits a pixel", xlim=(0.2, 4), xticks=(0.25, 0.5, 1, 2, 4))
        axes.set(ylabel=label, ylim=limits)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.minorticks_off()
        axes.legend()
    figure.savefig(path, dpi=100)


def main(folder: Path, figure_path: Path = Path("curves.png")) -> None:
    """Print every figure for the images in `folder`, and draw their curves."""
    paths = images_in(folder)
    if len(paths) > 2:
        paths = paths[1::2]
    with ProcessPoolExecutor() as pool:
        images = list(pool.map(measure_curves, paths))
    print_size_ratios(images, ["`--quality`"], UNFITTED_COLUMNS)
    print_size_ratios(images, list(OURS), FITTED_COLUMNS)
    print()
    print_score_spread(images)
    print_rank_rule_sizes(paths)
    draw_curves(images, figure_path)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
