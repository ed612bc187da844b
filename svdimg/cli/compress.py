"""`svdimg compress`."""

from dataclasses import dataclass, replace
from typing import Any

import click

from svdimg.arrays import Array
from svdimg.cli import options
from svdimg.cli.batch import run
from svdimg.cli.options import Settings
from svdimg.cli.planning import plan_files
from svdimg.cli.report import Outcome, rank_notices
from svdimg.codec import compress as codec
from svdimg.codec.truncation import Truncation, truncate
from svdimg.files.image_reader import decode_image
from svdimg.files.image_writer import IMAGE_FORMATS, as_held_by, encode_image, read_back
from svdimg.files.metadata import Policy
from svdimg.files.plan import Job
from svdimg.files.probes import probe_image
from svdimg.files.source import open_source, stream_size
from svdimg.lowrank.rules import DEFAULT_ENERGY, RankRule, Share
from svdimg.pixels.metrics import psnr
from svdimg.pixels.picture import Picture, channel_count
from svdimg.units import bytes_text, psnr_text, share_text

FORMATS = ("svd", *IMAGE_FORMATS)


def _as_image_file(
    original: Picture, pixels: Array, extension: str
) -> tuple[bytes, float, list[str]]:
    """The file, the PSNR of what it really holds, and notices."""
    result = as_held_by(replace(original, pixels=pixels), extension)
    data = encode_image(result, extension)[0]
    held = read_back(data, result.pixels) if IMAGE_FORMATS[extension].lossy else result.pixels
    return data, psnr(as_held_by(original, extension).pixels, held), list(result.notices)


def _share_kept(exact: Truncation, rule: RankRule) -> tuple[str, float]:
    spectrum = exact.factors.spectrum
    if spectrum and isinstance(rule, Share) and rule.power == 1:
        return "energy", spectrum.share(exact.rank, 1)
    return "variance", exact.factors.variance


@dataclass(frozen=True)
class _Compress:
    target: RankRule
    extension: str
    gray: bool
    metadata: Policy

    def __call__(self, job: Job) -> Outcome:
        with open_source(job.source) as stream:
            input_bytes = stream_size(stream)
            picture = decode_image(stream, gray=self.gray, metadata=self.metadata)
        image, notices = picture.pixels, list(picture.notices)
        exact = truncate(image, self.target)
        if self.extension == "svd":
            result = codec.store_factors(picture, exact)
            data, quality, layout = result.data, result.psnr, result.layout
        else:
            data, quality, more = _as_image_file(picture, exact.pixels, self.extension)
            notices, layout = notices + more, "image"
        name, share = _share_kept(exact, self.target)
        record: dict[str, Any] = {
            "width": image.shape[1],
            "height": image.shape[0],
            "channels": channel_count(image),
            "layout": layout,
            "rank": exact.rank,
            name: share,
            "psnr": quality,
            "input_bytes": input_bytes,
            "output_bytes": len(data),
            "stored_values": exact.factors.stored_values,
        }
        summary = (
            f"rank {exact.rank}, {share_text(share)} of the {name}, {psnr_text(quality)}, "
            f"{bytes_text(input_bytes)} -> {bytes_text(len(data))}"
        )
        notices += rank_notices(self.target, exact.rank)
        return Outcome(record, summary, {job.target: data}, notices)


@click.command()
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.rank_rules
@options.gray
@click.option(
    "--metadata",
    type=click.Choice(["safe", "all", "none"]),
    default="safe",
    help="safe, the default, keeps date, camera and copyright, but no location or serial number.",
)
@click.option("--dry-run", is_flag=True, help="Report, and write nothing.")
@options.settings(*FORMATS, batch=True)
def compress(
    images: tuple[str, ...], rule: RankRule | None, gray: bool, metadata: Policy, settings: Settings
) -> None:
    """Compress images, or folders of them, into .svd files.

    \b
    Examples:
      svdimg compress photo.jpg --energy 0.9
      svdimg compress photo.jpg --rank 20 --gray -o rank20.png
    """
    plan = plan_files(images, settings, "compressed", FORMATS, probe_image)
    run(_Compress(rule or DEFAULT_ENERGY, plan.extension, gray, metadata), plan, settings)
