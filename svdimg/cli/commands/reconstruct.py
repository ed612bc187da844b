"""`svdimg face reconstruct`."""

from functools import partial

import click

from svdimg._shared.units import psnr_text
from svdimg.cli import options
from svdimg.cli.options import Keywords, Settings
from svdimg.cli.runner.batch import exit_on_error, run
from svdimg.cli.runner.jobs import Job
from svdimg.cli.runner.planning import plan_files
from svdimg.cli.runner.report import Outcome
from svdimg.faces.eigenfaces import FaceModel, Reconstruction
from svdimg.faces.files.store import load_model, model_path
from svdimg.linalg.rule_keywords import check_ranks_or_rule
from svdimg.listing import FIGURE_FORMATS, probe_image
from svdimg.outputs import image_file
from svdimg.plot.face_sheets import reconstruction_steps
from svdimg.plot.painting import figure_file

# Lossless only, so that the PSNR that is reported is that of the file.
PICTURE_FORMATS = ("png", "tif", "tiff", "npy", "pgm", "bmp", "webp")


def _verdict(result: Reconstruction) -> str:
    if result.is_face:
        return "a face"
    return "near enough, but without a face's edges: not a face" if result.is_near else "not a face"


def _reconstruct(
    job: Job, model: FaceModel, rule: Keywords, ranks: tuple[int, ...] | None
) -> Outcome:
    lost: tuple[str, ...] = ()
    if ranks:
        sheet, best = reconstruction_steps(model, job.source, ranks)
        data = figure_file(sheet, job.extension)
    else:
        best = model.reconstruct(job.source, **rule)
        data, lost = image_file(best.picture, job.extension)
    keys = ("rank", "psnr", "distance", "left_out_distance", "is_face", "box")
    return Outcome(
        {key: getattr(best, key) for key in keys} | {"scores": best.scores.tolist()},
        f"rank {best.rank}, {psnr_text(best.psnr)}, {best.distance:.5g} from face space "
        f"(faces left out of training: {best.left_out_distance:.5g}): " + _verdict(best),
        {job.target: data},
        best.notices + lost,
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
    rule: Keywords,
    ranks: tuple[int, ...] | None,
    settings: Settings,
) -> None:
    """Project faces onto a model's eigenfaces, rebuild them, and say whether each is a face.

    MODEL is the folder that `svdimg eigenfaces` wrote, or the model.npz in it.

    \b
    Examples:
      svdimg face reconstruct faces.eigenfaces probe.png --rank 40
      svdimg face reconstruct faces.eigenfaces probe.png --ranks 5,20,80 -o steps.png
    """
    with options.as_usage_error():
        check_ranks_or_rule(ranks or (), rule)
    with exit_on_error(settings, model):
        loaded = load_model(model)
    formats, default = (FIGURE_FORMATS, "png") if ranks else (PICTURE_FORMATS, loaded.extension)
    plan = plan_files(images, settings, "reconstructed", formats, probe_image, default=default)
    work = partial(_reconstruct, model=loaded, rule=rule, ranks=ranks)
    run(work, plan, settings, [model_path(model)])
