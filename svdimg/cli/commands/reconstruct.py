"""`svdimg face reconstruct`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import click

from svdimg.cli import options
from svdimg.cli.options import FIGURE_FORMATS, Settings
from svdimg.cli.runner.batch import preparing, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome, rank_notices
from svdimg.faces.model import FaceModel
from svdimg.io.images.face_folder import read_face
from svdimg.io.images.probes import probe_image
from svdimg.io.images.writer import encode_image
from svdimg.io.models.model_file import model_path, read_model
from svdimg.lowrank.rules import Rank, RankRule
from svdimg.pixels.picture import Picture
from svdimg.units import psnr_text

# Lossless only, so that the PSNR that is reported is that of the file.
PICTURE_FORMATS = ("png", "tif", "tiff", "pgm", "bmp", "webp")


@dataclass(frozen=True)
class _Reconstruct:
    model: FaceModel
    rules: Sequence[RankRule]
    as_montage: bool
    extension: str

    def __call__(self, job: Job) -> Outcome:
        face = read_face(job.source, self.model.size)
        ranks = dict.fromkeys(self.model.rank_for(rule) for rule in self.rules)
        steps = [self.model.reconstruct(face, rank) for rank in ranks]
        best = max(steps, key=lambda step: step.rank)
        if self.as_montage:
            from svdimg.figures.faces import draw_reconstruction

            title = f"{os.path.basename(job.source)}, rebuilt from eigenfaces"
            data = draw_reconstruction(
                "aligned" if self.model.aligner else "", steps, title, self.extension
            )
        else:
            data = encode_image(Picture(best.pixels), self.extension)[0]
        return Outcome(
            {"rank": best.rank, "psnr": best.psnr, "distance": best.distance},
            f"rank {best.rank}, {psnr_text(best.psnr)}, {best.distance:.1f} from face space",
            {job.target: data},
            [notice for rule in self.rules for notice in rank_notices(rule, best.rank)][-1:],
        )


@click.command()
@click.argument("model", type=options.PATH)
@click.argument("images", nargs=-1, required=True, type=options.PATH, metavar="IMAGE...")
@options.rank_rules
@options.ranks
@options.settings(*dict.fromkeys(PICTURE_FORMATS + FIGURE_FORMATS), batch=True)
def reconstruct(
    model: str,
    images: tuple[str, ...],
    rule: RankRule | None,
    ranks: tuple[int, ...] | None,
    settings: Settings,
) -> None:
    """Project faces onto a model's eigenfaces, and rebuild them.

    MODEL is the folder that `svdimg eigenfaces` wrote, or the model.npz in it.

    \b
    Examples:
      svdimg face reconstruct faces.eigenfaces probe.png --rank 40
      svdimg face reconstruct faces.eigenfaces probe.png --ranks 5,20,80 -o steps.png
    """
    if ranks and rule:
        raise click.UsageError("give either --ranks or a rank rule")
    formats = FIGURE_FORMATS if ranks else PICTURE_FORMATS
    plan = plan_files(images, settings, "reconstructed", formats, probe_image)
    with preparing(settings, model):
        loaded = read_model(model)
    rules = [Rank(rank) for rank in ranks] if ranks else [rule or Rank(loaded.rank)]
    work = _Reconstruct(loaded, rules, bool(ranks), plan.extension)
    run(work, plan, settings, [model_path(model)])
